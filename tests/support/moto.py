"""moto on loopback, and a connection through which the real aws provider reaches only that."""

import json
import sys
import urllib.request

import botocore.session

from tradewind.sandbox.processes import free_ports

AWS_VERSION = "6.46.0"
KEY = "dummy-key-for-moto"
_SERVICES = ("dynamodb", "ec2", "ecs", "iam", "logs", "rds", "s3", "sns", "sqs", "ssm", "sts")


class Moto:
    def __init__(self, processes):
        self._session = botocore.session.Session()
        [port] = free_ports(1)
        self.url = f"http://127.0.0.1:{port}"
        processes.start("moto", sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)
        processes.wait_for("moto", self.reset)

    def reset(self):
        self._keys = {}
        return self._post("reset")

    def keep_tasks_running(self):
        """Else an ECS task moves on to its next status whenever it is described."""
        never = {"model_name": "ecs::task", "transition": {"progression": "manual", "times": 10**9}}
        self._post("state-manager/set-transition", json.dumps(never).encode())

    def _post(self, path, body=b""):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        headers = {"Content-Type": "application/json"}
        with direct.open(
            urllib.request.Request(f"{self.url}/moto-api/{path}", body, headers)
        ) as answer:
            return answer.status

    def client(self, service, region="eu-west-1"):
        return self._session.create_client(
            service, region, endpoint_url=self.url, aws_access_key_id=KEY, aws_secret_access_key=KEY
        )

    def client_in(self, account, service, region="eu-west-1"):
        """Through a role of that account, which is how moto tells accounts apart."""
        if account not in self._keys:
            role = f"arn:aws:iam::{account}:role/tester"
            said = self.client("sts").assume_role(RoleArn=role, RoleSessionName="test")
            self._keys[account] = said["Credentials"]
        keys = self._keys[account]
        return self._session.create_client(
            service,
            region,
            endpoint_url=self.url,
            aws_access_key_id=keys["AccessKeyId"],
            aws_secret_access_key=keys["SecretAccessKey"],
            aws_session_token=keys["SessionToken"],
        )

    def provider(self, region="eu-west-1"):
        config = {
            "region": region,
            "access_key": KEY,
            "secret_key": KEY,
            "skip_metadata_api_check": True,
            "s3_use_path_style": True,
            "endpoints": dict.fromkeys(_SERVICES, self.url),
        }
        # The variable catches any service that is not listed.
        environment = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": self.url}
        return {"name": "aws", "version": AWS_VERSION, "config": config, "environment": environment}

    def connection(self, region="eu-west-1"):
        about = {"kind": "Connection", "name": f"aws-{region}", "type": "terraform"}
        return about | {"provider": self.provider(region)}
