"""One of each thing that the stub lists, with the fields that AWS fills in for a usual one.

`@N` stands for its number, `@P` for its application, `@A` for the account and `@R` for the region.
"""

# ruff: noqa: E501
from typing import Any

AT, ID, UUID = "2026-03-01T12:00:00.000Z", "0123456789abcdef0", "0b6f1c2e-77aa-4d1c-9e55-3f2a@N"
SECONDS, DIGEST = 1772366400.0, f"sha256:{'5e' * 32}"
VPC, SUBNET, GROUP, AMI = (f"{one}-{ID}" for one in ("vpc", "subnet", "sg", "ami"))
ROLE, IMAGE = "arn:aws:iam::@A:role/@P", "@A.dkr.ecr.@R.amazonaws.com/@P:1.42.0"
ECS, ELB = "arn:aws:ecs:@R:@A", "arn:aws:elasticloadbalancing:@R:@A"
BALANCER_ARN, GROUP_ARN = f"{ELB}:loadbalancer/app/lb-@N/{ID}", f"{ELB}:targetgroup/tg-@N/{ID}"
CLUSTER_ARN, DEFINITION_ARN = f"{ECS}:cluster/cluster-00000000", f"{ECS}:task-definition/job-@N:7"
SERVICE_ARN, TASK_ARN = f"{ECS}:service/cluster-00000000/web-@N", f"{ECS}:task/cluster-00000000/@N"
FUNCTION_ARN = "arn:aws:lambda:@R:@A:function:handler-@N"
LABELS = {"Name": "@P-@N", "application": "@P", "environment": "production", "team": "payments"}
TAGS = [{"Key": key, "Value": value} for key, value in LABELS.items()]
ECS_TAGS = [{"key": key, "value": value} for key, value in LABELS.items()]
ZONES = ["@Ra", "@Rb", "@Rc"]
SETTINGS = {f"SETTING_{number}": f"https://@P.internal.example/{number}" for number in range(8)}
TEMPLATE = {"LaunchTemplateId": "lt-0abcdef12@N", "LaunchTemplateName": "template-@N"}
GROUPS = [{"GroupId": GROUP, "GroupName": "@P"}]
ADDRESS = {"PrivateIpAddress": "10.1.2.3", "PrivateDnsName": "ip-10-1-2-3.@R.compute.internal"}
PLACE = {"SubnetId": SUBNET, "VpcId": VPC, "SourceDestCheck": True, **ADDRESS}
ATTACHED = {"AttachTime": AT, "DeleteOnTermination": True, "Status": "attached"}
NETWORK = {"awsvpcConfiguration": {"subnets": [SUBNET] * 3, "securityGroups": [GROUP]}}
FARGATE = {"launchType": "FARGATE", "platformVersion": "1.4.0", "platformFamily": "Linux"}
COUNTS = {"desiredCount": 3, "runningCount": 3, "pendingCount": 0, "createdAt": SECONDS}

# fmt: off
INSTANCE = {
    "InstanceId": "i-0abcdef12@N", "ImageId": AMI, "InstanceType": "m7g.large", "KeyName": "ops",
    "State": {"Code": 16, "Name": "running"}, "LaunchTime": AT, "AmiLaunchIndex": 0, **PLACE,
    "PublicDnsName": "", "StateTransitionReason": "", "ProductCodes": [], "ClientToken": UUID,
    "Placement": {"AvailabilityZone": "@Ra", "GroupName": "", "Tenancy": "default"},
    "Monitoring": {"State": "disabled"}, "Architecture": "arm64", "EbsOptimized": True,
    "EnaSupport": True, "Hypervisor": "xen", "RootDeviceName": "/dev/xvda", "RootDeviceType": "ebs",
    "BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeId": f"vol-{ID}", **ATTACHED}}],
    "IamInstanceProfile": {"Arn": "arn:aws:iam::@A:instance-profile/@P", "Id": f"AIPA{ID}"},
    "NetworkInterfaces": [{
        "Attachment": {"AttachmentId": f"eni-attach-{ID}", "DeviceIndex": 0, **ATTACHED},
        "Description": "", "Groups": GROUPS, "Ipv6Addresses": [], "MacAddress": "0a:1b:2c:3d:4e:5f",
        "NetworkInterfaceId": f"eni-{ID}", "OwnerId": "@A", "Status": "in-use", **PLACE,
        "PrivateIpAddresses": [{"Primary": True, **ADDRESS}], "InterfaceType": "interface",
    }],
    "SecurityGroups": GROUPS, "VirtualizationType": "hvm", "BootMode": "uefi",
    "CpuOptions": {"CoreCount": 2, "ThreadsPerCore": 1}, "HibernationOptions": {"Configured": False},
    "CapacityReservationSpecification": {"CapacityReservationPreference": "open"},
    "MetadataOptions": {"State": "applied", "HttpTokens": "required", "HttpEndpoint": "enabled",
                        "HttpPutResponseHopLimit": 2, "InstanceMetadataTags": "disabled"},
    "EnclaveOptions": {"Enabled": False}, "PlatformDetails": "Linux/UNIX",
    "UsageOperation": "RunInstances", "UsageOperationUpdateTime": AT,
    "PrivateDnsNameOptions": {"HostnameType": "ip-name", "EnableResourceNameDnsARecord": False},
    "MaintenanceOptions": {"AutoRecovery": "default"}, "CurrentInstanceBootMode": "uefi",
    "Tags": [*TAGS, {"Key": "aws:autoscaling:groupName", "Value": "@P-v001"},
             {"Key": "aws:ec2launchtemplate:id", "Value": f"lt-{ID}"}],
}
RULE = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "Ipv6Ranges": [], "PrefixListIds": [],
        "IpRanges": [{"CidrIp": "10.0.0.0/8", "Description": "From the office"}],
        "UserIdGroupPairs": [{"GroupId": GROUP, "UserId": "@A"}]}
DISK = {"DeviceName": "/dev/xvda", "Ebs": {
    "SnapshotId": f"snap-{ID}", "VolumeSize": 30, "VolumeType": "gp3", "Encrypted": True}}
CONTAINERS = [("main", IMAGE), ("proxy", "public.ecr.aws/appmesh/aws-appmesh-envoy:v1.29")]

# By kind: the action that lists it, the key of the list, and an item.
LISTED: dict[str, tuple[str, str, Any]] = {
    "Instance": ("ec2 DescribeInstances", "Reservations", {
        "ReservationId": "r-0abcdef12@N", "OwnerId": "@A", "Groups": [], "Instances": [INSTANCE]}),
    "LaunchTemplate": ("ec2 DescribeLaunchTemplates", "LaunchTemplates", {
        **TEMPLATE, "CreateTime": AT, "CreatedBy": ROLE, "DefaultVersionNumber": 1,
        "LatestVersionNumber": 4, "Tags": TAGS}),
    "Image": ("ec2 DescribeImages", "Images", {
        "ImageId": "ami-0abcdef12@N", "Name": "@P-@N", "ImageLocation": "@A/@P-@N", "OwnerId": "@A",
        "State": "available", "CreationDate": AT, "Public": False, "Architecture": "arm64",
        "ImageType": "machine", "PlatformDetails": "Linux/UNIX", "EnaSupport": True, "Tags": TAGS,
        "BlockDeviceMappings": [DISK], "RootDeviceName": "/dev/xvda", "RootDeviceType": "ebs",
        "Hypervisor": "xen", "VirtualizationType": "hvm", "UsageOperation": "RunInstances"}),
    "SecurityGroup": ("ec2 DescribeSecurityGroups", "SecurityGroups", {
        "GroupId": "sg-0abcdef12@N", "GroupName": "@P-@N", "Description": "Traffic for @P",
        "OwnerId": "@A", "VpcId": VPC, "Tags": TAGS, "IpPermissionsEgress": [RULE],
        "IpPermissions": [RULE | {"FromPort": port, "ToPort": port} for port in (80, 443, 8080)]}),
    "Vpc": ("ec2 DescribeVpcs", "Vpcs", {
        "VpcId": "vpc-0abcdef12@N", "State": "available", "CidrBlock": "10.1.0.0/16", "Tags": TAGS,
        "DhcpOptionsId": f"dopt-{ID}", "OwnerId": "@A", "InstanceTenancy": "default",
        "IsDefault": False, "CidrBlockAssociationSet": [{
            "AssociationId": f"vpc-cidr-assoc-{ID}", "CidrBlock": "10.1.0.0/16",
            "CidrBlockState": {"State": "associated"}}]}),
    "Subnet": ("ec2 DescribeSubnets", "Subnets", {
        "SubnetId": "subnet-0abcdef12@N", "State": "available", "VpcId": VPC, "OwnerId": "@A",
        "CidrBlock": "10.1.2.0/24", "AvailableIpAddressCount": 200, "AvailabilityZone": "@Ra",
        "AvailabilityZoneId": "az1", "DefaultForAz": False, "MapPublicIpOnLaunch": False,
        "SubnetArn": "arn:aws:ec2:@R:@A:subnet/subnet-0abcdef12@N", "Tags": TAGS,
        "AssignIpv6AddressOnCreation": False, "EnableDns64": False, "Ipv6Native": False}),
    "AutoScalingGroup": ("autoscaling DescribeAutoScalingGroups", "AutoScalingGroups", {
        "AutoScalingGroupName": "group-@N", "MinSize": 2, "MaxSize": 12, "DesiredCapacity": 6,
        "AutoScalingGroupARN": f"arn:aws:autoscaling:@R:@A:autoScalingGroup:{UUID}", "Tags": TAGS,
        "LaunchTemplate": TEMPLATE, "DefaultCooldown": 300, "AvailabilityZones": ZONES,
        "TargetGroupARNs": [GROUP_ARN], "HealthCheckType": "ELB", "CreatedTime": AT,
        "VPCZoneIdentifier": SUBNET, "TerminationPolicies": ["Default"], "Instances": 6 * [{
            "InstanceId": f"i-{ID}", "InstanceType": "m7g.large", "AvailabilityZone": "@Ra",
            "LifecycleState": "InService", "HealthStatus": "Healthy", "LaunchTemplate": TEMPLATE,
            "ProtectedFromScaleIn": False}]}),
    "LoadBalancer": ("elbv2 DescribeLoadBalancers", "LoadBalancers", {
        "LoadBalancerArn": BALANCER_ARN, "LoadBalancerName": "lb-@N", "CreatedTime": AT,
        "DNSName": "lb-@N.@R.elb.amazonaws.com", "CanonicalHostedZoneId": "Z32O12XQLNTSW2",
        "Scheme": "internal", "VpcId": VPC, "State": {"Code": "active"}, "Type": "application",
        "AvailabilityZones": [{"ZoneName": zone, "SubnetId": SUBNET} for zone in ZONES],
        "SecurityGroups": [GROUP], "IpAddressType": "ipv4"}),
    "TargetGroup": ("elbv2 DescribeTargetGroups", "TargetGroups", {
        "TargetGroupArn": GROUP_ARN, "TargetGroupName": "tg-@N", "Protocol": "HTTP", "Port": 8080,
        "VpcId": VPC, "HealthCheckProtocol": "HTTP", "HealthCheckPort": "traffic-port",
        "HealthCheckEnabled": True, "HealthCheckIntervalSeconds": 30, "HealthCheckPath": "/health",
        "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 2, "Matcher": {"HttpCode": "200"},
        "LoadBalancerArns": [BALANCER_ARN], "TargetType": "instance", "ProtocolVersion": "HTTP1"}),
    "EcsCluster": ("ecs ListClusters", "clusterArns", f"{ECS}:cluster/cluster-@N"),
    "EcsService": ("ecs ListServices", "serviceArns", SERVICE_ARN),
    "EcsTask": ("ecs ListTasks", "taskArns", TASK_ARN),
    "TaskDefinition": ("ecs ListTaskDefinitions", "taskDefinitionArns", DEFINITION_ARN),
    "Function": ("lambda ListFunctions", "Functions", {
        "FunctionName": "handler-@N", "FunctionArn": FUNCTION_ARN, "Runtime": "python3.13",
        "Role": ROLE, "Handler": "app.handle", "CodeSize": 5_000_000, "Description": "Part of @P",
        "Timeout": 30, "MemorySize": 512, "LastModified": AT, "CodeSha256": DIGEST[7:51],
        "Version": "$LATEST", "Environment": {"Variables": SETTINGS}, "RevisionId": UUID,
        "TracingConfig": {"Mode": "PassThrough"}, "PackageType": "Zip", "Architectures": ["arm64"],
        "EphemeralStorage": {"Size": 512},
        "LoggingConfig": {"LogFormat": "Text", "LogGroup": "/aws/lambda/handler-@N"}}),
}
# By action: the key of its answer, and an item for each that is asked about.
DESCRIBED: dict[str, tuple[str, Any]] = {
    "ec2 DescribeLaunchTemplateVersions": ("LaunchTemplateVersions", {
        **TEMPLATE, "VersionNumber": 1, "CreateTime": AT, "DefaultVersion": True,
        "LaunchTemplateData": {"ImageId": AMI, "InstanceType": "m7g.large", "UserData": "IyEv" * 400,
                               "BlockDeviceMappings": [DISK], "SecurityGroupIds": [GROUP]}}),
    "elbv2 DescribeTags": ("TagDescriptions", {"ResourceArn": "@X", "Tags": TAGS}),
    "elbv2 DescribeTargetHealth": ("TargetHealthDescriptions", {
        "Target": {"Id": "i-0abcdef12@N", "Port": 8080}, "HealthCheckPort": "8080",
        "TargetHealth": {"State": "healthy"}}),
    "ecs DescribeClusters": ("clusters", {
        "clusterArn": f"{ECS}:cluster/cluster-@N", "clusterName": "cluster-@N", "status": "ACTIVE",
        "runningTasksCount": 9, "capacityProviders": ["FARGATE"], "tags": ECS_TAGS}),
    "ecs DescribeServices": ("services", {
        "serviceArn": SERVICE_ARN, "serviceName": "web-@N", "clusterArn": CLUSTER_ARN, **COUNTS,
        "status": "ACTIVE", "taskDefinition": DEFINITION_ARN, "roleArn": ROLE, **FARGATE,
        "loadBalancers": [{"targetGroupArn": GROUP_ARN, "containerName": "main"}], "tags": ECS_TAGS,
        "networkConfiguration": NETWORK, "schedulingStrategy": "REPLICA", "deployments": [{
            "id": "ecs-svc/@N", "status": "PRIMARY", "taskDefinition": DEFINITION_ARN, **COUNTS,
            "rolloutState": "COMPLETED", "networkConfiguration": NETWORK, **FARGATE}],
        # A service keeps its last hundred.
        "events": 100 * [{"id": UUID, "createdAt": SECONDS,
                          "message": "(service web-@N) has reached a steady state."}]}),
    "ecs DescribeTasks": ("tasks", {
        "taskArn": TASK_ARN, "clusterArn": CLUSTER_ARN, "taskDefinitionArn": DEFINITION_ARN,
        "lastStatus": "RUNNING", "desiredStatus": "RUNNING", "healthStatus": "HEALTHY", **FARGATE,
        "group": "service:web-00000000", "availabilityZone": "@Ra", "cpu": "512", "memory": "1024",
        **dict.fromkeys(["createdAt", "startedAt", "pullStartedAt", "pullStoppedAt"], SECONDS),
        "attachments": [{"id": UUID, "type": "ElasticNetworkInterface", "status": "ATTACHED",
                         "details": 5 * [{"name": "subnetId", "value": SUBNET}]}],
        "tags": ECS_TAGS, "containers": [{
            "containerArn": f"{ECS}:container/{UUID}", "taskArn": TASK_ARN, "name": name,
            "image": image, "imageDigest": DIGEST, "runtimeId": UUID, "lastStatus": "RUNNING",
            "networkInterfaces": [{"attachmentId": UUID, "privateIpv4Address": "10.1.2.3"}],
            "healthStatus": "HEALTHY", "cpu": "0"} for name, image in CONTAINERS]}),
    "ecs DescribeTaskDefinition": ("taskDefinition", {
        "taskDefinitionArn": DEFINITION_ARN, "family": "job-@N", "revision": 7, "status": "ACTIVE",
        "taskRoleArn": ROLE, "executionRoleArn": ROLE, "networkMode": "awsvpc", "cpu": "512",
        "memory": "1024", "registeredAt": SECONDS, "compatibilities": ["EC2", "FARGATE"],
        "requiresAttributes": 8 * [{"name": "com.amazonaws.ecs.capability.task-iam-role"}],
        "containerDefinitions": [{
            "name": name, "image": image, "cpu": 0, "essential": True,
            "portMappings": [{"containerPort": 8080, "hostPort": 8080, "protocol": "tcp"}],
            "environment": [{"name": key, "value": value} for key, value in SETTINGS.items()],
            "logConfiguration": {"logDriver": "awslogs", "options": {"awslogs-group": "/ecs/@P"}},
        } for name, image in CONTAINERS]}),
    "resourcegroupstaggingapi GetResources": (
        "ResourceTagMappingList", {"ResourceARN": "@X", "Tags": TAGS}),
    "organizations ListAccounts": ("Accounts", {
        "Id": "1000@N", "Name": "account-@N", "Email": "aws+@N@example.com", "State": "ACTIVE"}),
    "sts AssumeRole": ("Credentials", {
        "AccessKeyId": "ASIA@X", "SecretAccessKey": "s" * 40, "SessionToken": "t" * 800,
        "Expiration": "2099-01-01T00:00:00Z"}),
}
# fmt: on
