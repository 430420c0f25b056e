"""The designer's own code for reading and editing text, run by Node."""

import json
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tradewind.programs import program
from tradewind.stacks.designing.fields import described
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates import reading
from tradewind.stacks.templates.nodes import Report

TESTS = Path(__file__).parents[2] / "ui/tests"


class Refused(Exception):
    pass


def data_of(text):
    """As the server reads it."""
    return reading.read(text.removeprefix("\ufeff"), "template", Report()).value


@cache
def type_named(name):
    return described(name, schema_of(name)).model_dump(mode="json", exclude_defaults=True)


def command(*arguments):
    return [program("node"), "--import", TESTS / "resolving.ts", *arguments]


@contextmanager
def designer():
    """Gives a function that makes one of the calls in `serving.ts`."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command(TESTS / "serving.ts"), encoding="utf-8", **pipes) as node:

        def ask(*call):
            print(json.dumps(call), file=node.stdin, flush=True)
            if "refusal" in (answer := json.loads(node.stdout.readline())):
                raise Refused(answer["refusal"])
            return answer["result"]

        yield ask
