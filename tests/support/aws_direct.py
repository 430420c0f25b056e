"""What an estate holds, asked with botocore's paginators and each service's own call for tags.

It shares nothing with the collectors. Each resource is its tags, and some facts to compare.
"""


def direct_listing(estate):
    found = {}
    for part in (_ec2, _balancers, _ecs, _others):
        for kind, name, tags, facts in part(estate):
            facts = {key: str(value) for key, value in facts.items() if value}
            pairs = tags.items() if isinstance(tags, dict) else (tag.values() for tag in tags or ())
            found[kind, name] = facts | {"labels": dict(pairs)}
    return found


def _all(client, action, query, **arguments):
    return list(client.get_paginator(action).paginate(**arguments).search(query))


def _ec2(aws):
    ec2 = aws.ec2
    for one in _all(ec2, "describe_instances", "Reservations[].Instances[]"):
        facts = {"status": one["State"]["Name"], "type": one["InstanceType"], "ami": one["ImageId"]}
        if facts["status"] != "terminated":
            yield (
                "Instance",
                one["InstanceId"],
                one.get("Tags"),
                facts | {"public_ip": one.get("PublicIpAddress")},
            )
    for one in _all(ec2, "describe_launch_templates", "LaunchTemplates"):
        name, version = one["LaunchTemplateName"], str(one["DefaultVersionNumber"])
        said = ec2.describe_launch_template_versions(LaunchTemplateName=name, Versions=[version])
        data = said["LaunchTemplateVersions"][0]["LaunchTemplateData"]
        yield (
            "LaunchTemplate",
            name,
            one.get("Tags"),
            {"ami": data["ImageId"], "type": data["InstanceType"]},
        )
    for one in _all(ec2, "describe_images", "Images", Owners=[aws.account]):
        yield "Image", one["ImageId"], one.get("Tags"), {"name": one["Name"]}
    for one in _all(ec2, "describe_security_groups", "SecurityGroups"):
        rules = [
            f"{rule['IpProtocol']}:{rule['ToPort']}:{peer['CidrIp']}"
            for rule in one["IpPermissions"]
            for peer in rule["IpRanges"]
        ]
        yield (
            "SecurityGroup",
            one["GroupId"],
            one.get("Tags"),
            {"name": one["GroupName"], "ingress": " ".join(rules)},
        )
    for one in _all(ec2, "describe_vpcs", "Vpcs"):
        yield "Vpc", one["VpcId"], one.get("Tags"), {"cidr": one["CidrBlock"]}
    for one in _all(ec2, "describe_subnets", "Subnets"):
        yield (
            "Subnet",
            one["SubnetId"],
            one.get("Tags"),
            {"cidr": one["CidrBlock"], "vpc": one["VpcId"]},
        )
    for one in ec2.describe_addresses()["Addresses"]:
        yield "Address", one["PublicIp"], one.get("Tags"), {"instance": one.get("InstanceId")}
    for one in ec2.describe_key_pairs()["KeyPairs"]:
        yield "KeyPair", one["KeyName"], one.get("Tags"), {"fingerprint": one["KeyFingerprint"]}


def _balancers(aws):
    elb, elbv2 = aws.elb, aws.elbv2

    def tags(client, **asked):
        return client.describe_tags(**asked)["TagDescriptions"][0].get("Tags")

    def ready(states, good):
        return {"ready": f"{states.count(good)}/{len(states)}"}

    for one in _all(elbv2, "describe_load_balancers", "LoadBalancers"):
        labels = tags(elbv2, ResourceArns=[one["LoadBalancerArn"]])
        yield "LoadBalancer", one["LoadBalancerName"], labels, {"dns": one["DNSName"]}
    for one in _all(elbv2, "describe_target_groups", "TargetGroups"):
        said = elbv2.describe_target_health(TargetGroupArn=(arn := one["TargetGroupArn"]))
        states = [target["TargetHealth"]["State"] for target in said["TargetHealthDescriptions"]]
        yield (
            "TargetGroup",
            one["TargetGroupName"],
            tags(elbv2, ResourceArns=[arn]),
            ready(states, "healthy"),
        )
    for name in _all(elb, "describe_load_balancers", "LoadBalancerDescriptions[].LoadBalancerName"):
        said = elb.describe_instance_health(LoadBalancerName=name)
        states = [instance["State"] for instance in said["InstanceStates"]]
        yield (
            "ClassicLoadBalancer",
            name,
            tags(elb, LoadBalancerNames=[name]),
            ready(states, "InService"),
        )


def _ecs(aws):
    ecs = aws.ecs

    def resource(kind, arn, **facts):
        tags = ecs.list_tags_for_resource(resourceArn=arn).get("tags")
        return kind, arn.partition("/")[2], tags, facts

    def image(arn):
        said = ecs.describe_task_definition(taskDefinition=arn)["taskDefinition"]
        return said["containerDefinitions"][0]["image"]

    for arn in _all(ecs, "list_task_definitions", "taskDefinitionArns"):
        yield resource("TaskDefinition", arn, images=image(arn))
    for cluster in _all(ecs, "list_clusters", "clusterArns"):
        if ecs.describe_clusters(clusters=[cluster])["clusters"][0]["status"] == "INACTIVE":
            continue
        yield resource("EcsCluster", cluster, status="ACTIVE")
        for arn in _all(ecs, "list_services", "serviceArns", cluster=cluster):
            [one] = ecs.describe_services(cluster=cluster, services=[arn])["services"]
            ready = f"{one['runningCount']}/{one['desiredCount']}"
            yield resource("EcsService", arn, ready=ready, images=image(one["taskDefinition"]))
        for arn in _all(ecs, "list_tasks", "taskArns", cluster=cluster, desiredStatus="RUNNING"):
            [one] = ecs.describe_tasks(cluster=cluster, tasks=[arn])["tasks"]
            yield resource(
                "EcsTask", arn, status=one["lastStatus"], images=image(one["taskDefinitionArn"])
            )


def _others(aws):
    for one in _all(aws.scaling, "describe_auto_scaling_groups", "AutoScalingGroups"):
        tags = {tag["Key"]: tag["Value"] for tag in one["Tags"]}
        facts = {
            "ready": f"{len(one['Instances'])}/{one['DesiredCapacity']}",
            "max": one["MaxSize"],
        }
        yield "AutoScalingGroup", one["AutoScalingGroupName"], tags, facts
    for name in _all(aws.functions, "list_functions", "Functions[].FunctionName"):
        one = aws.functions.get_function(FunctionName=name)
        facts = {
            "memory": one["Configuration"]["MemorySize"],
            "images": one["Code"].get("ImageUri"),
        }
        yield "Function", name, one.get("Tags"), facts
    for arn in _all(aws.acm, "list_certificates", "CertificateSummaryList[].CertificateArn"):
        one = aws.acm.describe_certificate(CertificateArn=arn)["Certificate"]
        tags = aws.acm.list_tags_for_certificate(CertificateArn=arn)["Tags"]
        yield (
            "Certificate",
            arn.partition("/")[2],
            tags,
            {"domain": one["DomainName"], "issuer": one["Issuer"]},
        )
