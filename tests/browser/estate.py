"""Accounts in moto that run an application, and are read through the real collectors."""

SHOP, LAB, LOCKED = "111111111111", "222222222222", "333333333333"
EU, US = "eu-west-1", "us-east-1"
AMI = "ami-12c6146b"


def clients(moto, account_id, region):
    return lambda service: moto.client_in(account_id, service, region)


def account(name, account_id, **spec):
    role = f"arn:aws:iam::{account_id}:role/tradewind-inventory"
    return dict(kind="Account", name=name, role=role, regions=[EU, US], connection="aws", **spec)


def build_server_group(client, application):
    """Its target group and its load balancer have no tags."""
    ec2, balancing = client("ec2"), client("elbv2")
    subnets = ec2.describe_subnets()["Subnets"][:2]
    [balancer] = balancing.create_load_balancer(
        Name="front-door", Subnets=[one["SubnetId"] for one in subnets]
    )["LoadBalancers"]
    [targets] = balancing.create_target_group(
        Name="blue", Protocol="HTTP", Port=80, VpcId=subnets[0]["VpcId"]
    )["TargetGroups"]
    balancing.create_listener(
        LoadBalancerArn=balancer["LoadBalancerArn"],
        Protocol="HTTP",
        Port=80,
        DefaultActions=[{"Type": "forward", "TargetGroupArn": targets["TargetGroupArn"]}],
    )
    data = {"ImageId": AMI, "InstanceType": "m7g.large"}
    ec2.create_launch_template(LaunchTemplateName=application, LaunchTemplateData=data)
    client("autoscaling").create_auto_scaling_group(
        AutoScalingGroupName=f"{application}-v042",
        LaunchTemplate={"LaunchTemplateName": application},
        MinSize=2,
        MaxSize=4,
        VPCZoneIdentifier=subnets[0]["SubnetId"],
        TargetGroupARNs=[targets["TargetGroupArn"]],
    )


def build_ecs_service(client, application):
    ecs = client("ecs")
    ecs.create_cluster(clusterName="main")
    container = {"name": "main", "image": f"acme/{application}:7", "memory": 128}
    ecs.register_task_definition(family=application, containerDefinitions=[container])
    ecs.create_service(
        cluster="main",
        serviceName="worker",
        taskDefinition=application,
        desiredCount=2,
        tags=[{"key": "application", "value": application}],
    )


def run_instance(client, name):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": name}]}]
    started = client("ec2").run_instances(
        ImageId=AMI, MinCount=1, MaxCount=1, TagSpecifications=tags
    )
    return started["Instances"][0]["InstanceId"]
