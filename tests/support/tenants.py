"""Accounts in moto, and a real server that reads them through the proxy."""

import itertools
import json
from contextlib import contextmanager
from pathlib import Path

from tests.support.aws_front import AwsFront
from tests.support.fleet import Fleet, eventually
from tests.support.readings import REGION, document
from tradewind.client import Api
from tradewind.sandbox.fleet import Sandbox

HOOK_SECRET, EXTERNAL_ID = "secret-of-the-webhook", "secret-external-id"
_SECRETS = (HOOK_SECRET, EXTERNAL_ID, "dummy-secret")
_numbers = itertools.count(700_000_000_000)


@contextmanager
def moto_behind_a_front():
    from tests.support.moto import Moto

    with Sandbox() as sandbox:
        moto = Moto(sandbox.processes)
        with AwsFront(moto.url, page_size=5) as front:
            yield moto, front


@contextmanager
def served(aws, *options):
    with Sandbox() as sandbox:
        sandbox.start_server("127.0.0.1", 0, *options)
        yield (landlord := Landlord(sandbox, *aws))
        assert "Traceback" not in landlord.all_logs()
        audit = json.dumps(landlord.api.all("audit")).encode() if landlord.is_up else b""
        assert not [one for one in _SECRETS if one.encode() in landlord.stored() + audit]


class Landlord(Fleet):
    def __init__(self, sandbox, moto, front):
        super().__init__(sandbox)
        self.moto, self.front = moto, front
        self.apply(front.connection())

    @property
    def is_up(self):
        return "server" in self.sandbox.processes.running

    def apply(self, *documents):
        return self.api.post("apply", documents=documents)

    def tenant(self, **more):
        """A new account with one key pair, `first`, which has been read."""
        (tenant := Tenant(self)).add("first")
        tenant.declare(**more)
        eventually(tenant.names)
        return tenant

    def readers(self, server="server"):
        """The ids of its processes that call AWS."""
        threads = Path(f"/proc/{self.sandbox.processes.running[server].pid}/task")
        ids = " ".join(path.read_text() for path in threads.glob("*/children")).split()
        return [int(one) for one in ids if b"reader" in Path(f"/proc/{one}/cmdline").read_bytes()]


class Tenant:
    def __init__(self, landlord, number=None):
        self.landlord, self.api = landlord, landlord.api
        self.id = number or str(next(_numbers))
        self.name, self.ec2 = f"a{self.id}", self.client("ec2")

    def client(self, service, region=REGION):
        return self.landlord.moto.client_in(self.id, service, region)

    def declare(self, **more):
        usual = {"connection": "aws", "kinds": ["KeyPair"], "externalId": EXTERNAL_ID}
        usual |= {"events": {"secret": HOOK_SECRET}, "name": self.name}
        return self.landlord.apply(document(number=self.id, **usual | more))

    def add(self, name, region=REGION):
        self.client("ec2", region).create_key_pair(KeyName=name, KeyType="ed25519")

    def search(self, api=None, **query):
        return (api or self.api).get("inventory", "resources", account=self.id, **query)

    def names(self):
        """From the history, since a search would have it read."""
        last = {one["name"]: one["action"] for one in reversed(self.history())}
        return sorted(name for name, action in last.items() if action in ("found", "added"))

    def history(self):
        return self.api.get("inventory", "history", account=self.id)

    def freshness(self):
        return self.api.get("inventory", "freshness", account=self.id)[0]

    def reads(self):
        return self.landlord.front.count(account=self.id, action="DescribeKeyPairs")

    def event(self):
        about = {"account": self.id, "region": REGION, "source": "aws.ec2"}
        detail = {"eventName": "CreateKeyPair"}
        return about | {"detail-type": "AWS API Call via CloudTrail", "detail": detail}

    def hook(self, body=None, secret=HOOK_SECRET, name=None, api=None):
        sender = Api((api or self.api).route, secret)
        sender.call("POST", "hooks", "accounts", name or self.name, body=body or self.event())
