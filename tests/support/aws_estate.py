"""Resources of every kind in one region of one of moto's accounts, to create, change and delete."""

import base64
import io
import zipfile
from datetime import UTC, datetime, timedelta
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

# In every place where people keep secrets.
PLANTED = "hunter2-planted-secret"
AMI = "ami-12c6146b"


class Estate:
    def __init__(self, moto, account, region="eu-west-1"):
        self.account, self.region = account, region
        self.client = cache(lambda service: moto.client_in(account, service, region))
        self.ec2, self.ecs, self.elb, self.elbv2, self.acm, self.scaling, self.functions = map(
            self.client, ("ec2", "ecs", "elb", "elbv2", "acm", "autoscaling", "lambda")
        )

    def create(self, name):
        """At least one of every kind. `name` is an application's."""
        return Application(self, name)


class Application:
    def __init__(self, estate, name):
        self.aws, self.name, self.group = estate, name, f"{name}-prod-v001"
        self._network()
        self._balancers()
        self._servers()
        self._containers()
        self._function()
        self.certificate = estate.acm.import_certificate(**_certificate(name))["CertificateArn"]

    def _network(self):
        ec2, name = self.aws.ec2, self.name
        self.vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
        self.subnet = ec2.create_subnet(VpcId=self.vpc, CidrBlock="10.0.0.0/24")["Subnet"][
            "SubnetId"
        ]
        self.firewall = ec2.create_security_group(GroupName=name, Description=name, VpcId=self.vpc)[
            "GroupId"
        ]
        self.address = ec2.allocate_address(Domain="vpc")["AllocationId"]
        self.key = ec2.create_key_pair(KeyName=name)["KeyPairId"]

    def _balancers(self):
        elbv2, name = self.aws.elbv2, self.name
        made = elbv2.create_load_balancer(Name=name, Subnets=[self.subnet])
        self.balancer = made["LoadBalancers"][0]["LoadBalancerArn"]
        made = elbv2.create_target_group(Name=name, Protocol="HTTP", Port=80, VpcId=self.vpc)
        self.targets = made["TargetGroups"][0]["TargetGroupArn"]
        forward = {"Type": "forward", "TargetGroupArn": self.targets}
        elbv2.create_listener(
            LoadBalancerArn=self.balancer, Protocol="HTTP", Port=80, DefaultActions=[forward]
        )
        listener = {"Protocol": "tcp", "LoadBalancerPort": 80, "InstancePort": 80}
        self.aws.elb.create_load_balancer(
            LoadBalancerName=name, Listeners=[listener], Subnets=[self.subnet]
        )

    def _servers(self):
        ec2, name = self.aws.ec2, self.name
        made = ec2.run_instances(ImageId=AMI, MinCount=1, MaxCount=1, UserData=PLANTED)
        self.instance = made["Instances"][0]["InstanceId"]
        self.image = ec2.create_image(InstanceId=self.instance, Name=name)["ImageId"]
        user_data = base64.b64encode(PLANTED.encode()).decode()
        data = {"ImageId": AMI, "InstanceType": "t3.small", "UserData": user_data}
        # moto lists only the tags that a template was created with.
        tags = [{"ResourceType": "launch-template", "Tags": [{"Key": "App", "Value": name}]}]
        made = ec2.create_launch_template(
            LaunchTemplateName=name, LaunchTemplateData=data, TagSpecifications=tags
        )
        self.template = made["LaunchTemplate"]["LaunchTemplateId"]
        self.aws.scaling.create_auto_scaling_group(
            AutoScalingGroupName=self.group,
            LaunchTemplate={"LaunchTemplateName": name, "Version": "1"},
            MinSize=0,
            MaxSize=5,
            DesiredCapacity=1,
            VPCZoneIdentifier=self.subnet,
            TargetGroupARNs=[self.targets],
            LoadBalancerNames=[name],
        )

    def _containers(self):
        ecs, name = self.aws.ecs, self.name
        self.cluster = ecs.create_cluster(clusterName=name)["cluster"]["clusterArn"]
        self.definition = self.define("1")
        self.service = ecs.create_service(
            cluster=name,
            serviceName=self.group,
            taskDefinition=self.definition,
            desiredCount=2,
            loadBalancers=[{"targetGroupArn": self.targets, "containerName": "web"}],
        )["service"]["serviceArn"]
        overrides = [{"name": "web", "environment": [{"name": "PASSWORD", "value": PLANTED}]}]
        self.task = ecs.run_task(
            cluster=name,
            taskDefinition=self.definition,
            launchType="FARGATE",
            group=f"service:{self.group}",
            overrides={"containerOverrides": overrides},
        )["tasks"][0]["taskArn"]

    def define(self, version):
        container = {"name": "web", "image": f"example.com/{self.name}:{version}", "memory": 128}
        container |= {"environment": [{"name": "PASSWORD", "value": PLANTED}], "command": [PLANTED]}
        made = self.aws.ecs.register_task_definition(
            family=self.name, containerDefinitions=[container]
        )
        return made["taskDefinition"]["taskDefinitionArn"]

    def _function(self):
        trust = '{"Version": "2012-10-17", "Statement": []}'
        role = self.aws.client("iam").create_role(
            RoleName=f"{self.name}-{self.aws.region}", AssumeRolePolicyDocument=trust
        )
        common = {"Role": role["Role"]["Arn"], "Environment": {"Variables": {"PASSWORD": PLANTED}}}
        self.function = self.aws.functions.create_function(
            FunctionName=self.name,
            PackageType="Image",
            Code={"ImageUri": f"example.com/{self.name}-function:1"},
            **common,
        )["FunctionArn"]
        with zipfile.ZipFile(code := io.BytesIO(), "w") as archive:
            archive.writestr("main.py", "")
        self.aws.functions.create_function(
            FunctionName=f"{self.name}-zip",
            Runtime="python3.13",
            Handler="main.run",
            Code={"ZipFile": code.getvalue()},
            **common,
        )

    def tag(self, key, value):
        """One of every kind."""
        aws, tags = self.aws, [{"Key": key, "Value": value}]
        in_ec2 = [self.vpc, self.subnet, self.firewall, self.address, self.key]
        aws.ec2.create_tags(
            Resources=[*in_ec2, self.instance, self.image, self.template], Tags=tags
        )
        on_group = {"ResourceId": self.group, "ResourceType": "auto-scaling-group"}
        aws.scaling.create_or_update_tags(Tags=[tags[0] | on_group | {"PropagateAtLaunch": False}])
        aws.elbv2.add_tags(ResourceArns=[self.balancer, self.targets], Tags=tags)
        aws.elb.add_tags(LoadBalancerNames=[self.name], Tags=tags)
        for arn in (self.cluster, self.service, self.task, self.definition):
            aws.ecs.tag_resource(resourceArn=arn, tags=[{"key": key, "value": value}])
        aws.functions.tag_resource(Resource=self.function, Tags={key: value})
        aws.acm.add_tags_to_certificate(CertificateArn=self.certificate, Tags=tags)

    def change(self):
        aws, name = self.aws, self.name
        self.tag("team", "blue")
        aws.ec2.stop_instances(InstanceIds=[self.instance])
        aws.ec2.associate_address(AllocationId=self.address, InstanceId=self.instance)
        aws.ec2.authorize_security_group_ingress(
            GroupId=self.firewall, IpProtocol="tcp", FromPort=443, ToPort=443, CidrIp="10.0.0.0/8"
        )
        data = {"ImageId": self.image, "InstanceType": "t3.large"}
        aws.ec2.create_launch_template_version(LaunchTemplateName=name, LaunchTemplateData=data)
        aws.ec2.modify_launch_template(LaunchTemplateName=name, DefaultVersion="2")
        aws.scaling.set_desired_capacity(AutoScalingGroupName=self.group, DesiredCapacity=2)
        aws.ecs.update_service(cluster=name, service=self.group, taskDefinition=self.define("2"))
        aws.functions.update_function_configuration(FunctionName=name, MemorySize=512)

    def delete(self):
        """At least one of every kind."""
        aws, name = self.aws, self.name
        aws.acm.delete_certificate(CertificateArn=self.certificate)
        aws.functions.delete_function(FunctionName=name)
        aws.ecs.stop_task(cluster=name, task=self.task)
        aws.ecs.delete_service(cluster=name, service=self.group, force=True)
        aws.ecs.deregister_task_definition(taskDefinition=self.definition)
        aws.ecs.delete_cluster(cluster=name)
        aws.scaling.delete_auto_scaling_group(AutoScalingGroupName=self.group, ForceDelete=True)
        aws.elb.delete_load_balancer(LoadBalancerName=name)
        aws.elbv2.delete_load_balancer(LoadBalancerArn=self.balancer)
        aws.elbv2.delete_target_group(TargetGroupArn=self.targets)
        aws.ec2.delete_launch_template(LaunchTemplateName=name)
        aws.ec2.deregister_image(ImageId=self.image)
        aws.ec2.terminate_instances(InstanceIds=[self.instance])
        aws.ec2.delete_key_pair(KeyName=name)
        aws.ec2.release_address(AllocationId=self.address)
        aws.ec2.delete_security_group(GroupId=self.firewall)
        aws.ec2.delete_subnet(SubnetId=self.subnet)
        aws.ec2.delete_vpc(VpcId=self.vpc)


@cache
def _certificate(name):
    """With a kind of key that ACM lists only if it is asked to."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"{name}.example.com")])
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    return {
        "Certificate": builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM),
        "PrivateKey": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    }
