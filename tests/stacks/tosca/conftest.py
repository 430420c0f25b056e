import pytest

from tradewind.errors import Invalid
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates.binding import bind
from tradewind.stacks.templates.files import Bundle, Files
from tradewind.stacks.templates.validation import validate
from tradewind.stacks.templates.values import UNKNOWN, revealed

HEAD = "tosca_definitions_version: tosca_simple_yaml_1_3\n"


class Tosca:
    """A file's text lacks its first line, so one that starts with a line break counts from 3."""

    def bundle(self, text, files=None):
        texts = {"main.yaml": text} | (files or {})
        return Bundle("main.yaml", {name: HEAD + one for name, one in texts.items()})

    def validate(self, text, files=None, **given):
        return validate(Files.of(self.bundle(text, files)), "main.yaml", given, schema_of)

    def faults(self, text, files=None, **given):
        with pytest.raises(Invalid) as raised:
            self.validate(text, files, **given)
        return str(raised.value).splitlines()

    def needs(self, text, files=None):
        return {one["name"]: one["depends_on"] for one in self.validate(text, files)["resources"]}

    def bind(self, text, **given):
        return bind(
            self.bundle(text),
            given,
            earlier={},
            connections=[],
            ask=lambda *_: UNKNOWN,
            schema_of=schema_of,
        )

    def outputs(self, text, **given):
        return revealed(self.bind(text, **given).outputs)[0]


@pytest.fixture
def tosca():
    return Tosca()
