"""Stands in for CloudTrail and for the services' own events, of which moto has none."""

import json

from tests.support import aws_events
from tests.support.aws_deploy import pattern

_SERVICES = ("ec2", "ecs", "elb", "elbv2", "acm", "autoscaling", "lambda")


class Trail:
    """Puts an event on the account's bus for each call that the estate makes."""

    def __init__(self, estate):
        self._estate, self._sent = estate, []
        self._events, self._sqs = estate.client("events"), estate.client("sqs")
        self._queue = self._sqs.create_queue(QueueName="forwarded")["QueueUrl"]
        target = {"Id": "q", "Arn": f"arn:aws:sqs:{estate.region}:{estate.account}:forwarded"}
        self._events.put_rule(Name="forward", EventPattern=json.dumps(pattern("forwarding")))
        self._events.put_targets(Rule="forward", Targets=[target])
        for service in _SERVICES:
            hooks = estate.client(service).meta.events
            hooks.register("provide-client-params", self._note_arguments)
            hooks.register("after-call", self._note_call)

    def note_scaling(self, application):
        """What Auto Scaling does by itself, without saying to which instances."""
        elb = "elasticloadbalancing"
        self._sent += [
            aws_events.event("ec2", "EC2 Instance State-change Notification", {}),
            aws_events.call(elb, "RegisterTargets", {"targetGroupArn": application.targets}),
            aws_events.call(
                elb, "RegisterInstancesWithLoadBalancer", {"loadBalancerName": application.name}
            ),
        ]

    def deliver(self, sqs, queue):
        """moto drops an event's account, at a queue or another bus, so this puts it back."""
        sender = {"account": self._estate.account}
        sent, self._sent = self._sent, []
        for start in range(0, len(sent), 10):
            self._events.put_events(Entries=[*map(aws_events.entry, sent[start : start + 10])])
        asked = {"QueueUrl": self._queue, "MaxNumberOfMessages": 10, "VisibilityTimeout": 3600}
        while messages := self._sqs.receive_message(**asked).get("Messages"):
            entries = [
                {
                    "Id": one["MessageId"],
                    "MessageBody": json.dumps(json.loads(one["Body"]) | sender),
                }
                for one in messages
            ]
            sqs.send_message_batch(QueueUrl=queue, Entries=entries)

    def _note_arguments(self, params, context, **_):
        context["asked"] = _in_camel_case(params)

    def _note_call(self, parsed, model, context, **_):
        source, name, asked = model.service_model.endpoint_prefix, model.name, context["asked"]
        if model.name.startswith(("Describe", "List", "Get")):
            return
        if (source, name) == ("ec2", "CreateTags"):
            asked = aws_events.tagging(*asked["resources"])
        name += "20150331v2" * (source == "lambda")
        self._sent.append(aws_events.call(source, name, asked, _in_camel_case(parsed)))


def _in_camel_case(value):
    if isinstance(value, dict):
        return {key[0].lower() + key[1:]: _in_camel_case(part) for key, part in value.items()}
    return [*map(_in_camel_case, value)] if isinstance(value, list) else value
