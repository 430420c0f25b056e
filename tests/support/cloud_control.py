"""A Cloud Control on loopback, written from its API reference and the resource schemas.

Every request and answer is checked against botocore's model. It also tells who the caller is,
and passes calls of other services on to `others`, if that is set.
"""

import copy
import json
import re
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import aiohttp
import botocore.session
import jsonpatch
from aiohttp import web
from botocore.validate import ParamValidator

from tradewind.stacks.drivers.aws.catalog import kind_of

ACCOUNT = "123456789012"
_CALLER = f"""<GetCallerIdentityResponse><GetCallerIdentityResult><Account>{ACCOUNT}</Account>
</GetCallerIdentityResult></GetCallerIdentityResponse>"""
_TYPES = {
    "array": [list],
    "boolean": [bool],
    "integer": [int],
    "number": [int, float],
    "object": [dict],
    "string": [str],
}


@cache
def _service():
    return botocore.session.get_session().get_service_model("cloudcontrol")


def conform(value, shape):
    """botocore's own validator leaves out enumerations, patterns and greatest lengths."""
    report = ParamValidator().validate(value, shape)
    assert not report.has_errors(), report.generate_report()
    if shape.type_name == "structure":
        for name, member in value.items():
            if shape.members[name].type_name == "structure":
                conform(member, shape.members[name])
            elif isinstance(member, str):
                limits = shape.members[name].metadata
                assert member in limits.get("enum", [member]), name
                assert len(member) <= limits.get("max", len(member)), name
                assert re.fullmatch(limits.get("pattern", "(?s).*"), member), name


class Refusal(Exception):
    """Its arguments are a code and a message."""


@dataclass
class Request:
    event: dict
    # Does the work, and may raise a Refusal with a handler's code.
    work: object
    polls_left: int = 1
    document: str = ""


@dataclass
class FakeCloudControl:
    # By type and identifier, with their write-only properties.
    things: dict = field(default_factory=dict)
    # Each an operation and its input.
    calls: list = field(default_factory=list)
    # By type: what the service does to a model that it stores.
    habits: dict = field(default_factory=dict)
    # By operation, for its next calls: a code to refuse with, or "lose" to act and then hang up.
    upsets: dict = field(default_factory=lambda: defaultdict(list))
    # By type, for its next request: a handler's code, its message, and whether it acts first.
    failures: dict = field(default_factory=dict)
    # Types whose requests do not end.
    held: set = field(default_factory=set)
    requests: dict = field(default_factory=dict)
    client_tokens: dict = field(default_factory=dict)
    signers: set = field(default_factory=set)
    violations: list = field(default_factory=list)
    others: str = ""

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        assert not self.violations

    def of(self, type):
        return {id: model for (its, id), model in self.things.items() if its == type}

    def only(self, type):
        [model] = self.of(type).values()
        return model

    def asked(self, operation):
        return [given for name, given in self.calls if name == operation]

    async def _serve(self, request):
        key, service = re.search(
            r"=([^/]+)/\d+/[^/]+/(\w+)", request.headers["Authorization"]
        ).groups()
        if service != "cloudcontrolapi":
            return await self._pass_on(request)
        self.signers.add(key)
        try:
            operation = _service().operation_model(request.headers["X-Amz-Target"].split(".")[1])
            conform(given := json.loads(await request.read()), operation.input_shape)
            self.calls.append((operation.name, given))
            upset = self.upsets[operation.name].pop(0) if self.upsets[operation.name] else None
            try:
                if upset not in (None, "lose"):
                    raise Refusal(upset, "as the test has asked")
                answer, status = getattr(self, f"_{operation.name}")(**given), 200
                conform(answer, operation.output_shape)
            except Refusal as refusal:
                code, message = refusal.args
                # The latter two are common to all of AWS, so the model leaves them out.
                known = [shape.name for shape in operation.error_shapes]
                assert code in (*known, "ValidationException", "AccessDeniedException"), code
                answer, status = {"__type": code, "Message": message}, 400
        except Exception as error:
            self.violations.append(repr(error))
            answer, status, upset = {"__type": "BrokenFake"}, 400, None
        if upset == "lose":
            request.transport.abort()
        return web.json_response(answer, status=status, content_type="application/x-amz-json-1.0")

    async def _pass_on(self, request):
        body = await request.read()
        if not self.others:
            assert b"GetCallerIdentity" in body
            return web.Response(text=_CALLER)
        async with (
            aiohttp.ClientSession() as session,
            session.post(self.others + request.path, data=body, headers=request.headers) as answer,
        ):
            return web.Response(body=await answer.read(), status=answer.status)

    def _CreateResource(self, TypeName, DesiredState, ClientToken):
        if earlier := self.client_tokens.get(ClientToken):
            if earlier.document != DesiredState:
                raise Refusal("ClientTokenConflictException", "it was used for another request")
            return {"ProgressEvent": earlier.event}
        schema, model = kind_of(TypeName).schema, json.loads(DesiredState)
        _check_types(model, schema, schema)
        named = _identifier(schema, model)

        def create():
            for name in _names(schema, "readOnlyProperties") | _names(schema, "primaryIdentifier"):
                if schema["properties"][name].get("type") == "string":
                    model.setdefault(name, f"{name.lower()}-{uuid.uuid4().hex[:8]}")
            self.habits.get(TypeName, id)(model)
            begun.event["Identifier"] = _identifier(schema, model)
            if (key := (TypeName, begun.event["Identifier"])) in self.things:
                raise Refusal("AlreadyExists", f"{key[1]} already exists")
            self.things[key] = model

        begun = self.client_tokens[ClientToken] = self._begin("CREATE", TypeName, named, create)
        begun.document = DesiredState
        return {"ProgressEvent": begun.event}

    def _GetResource(self, TypeName, Identifier):
        described = {"Properties": json.dumps(self._readable(TypeName, Identifier))}
        return {"TypeName": TypeName, "ResourceDescription": described | {"Identifier": Identifier}}

    def _UpdateResource(self, TypeName, Identifier, PatchDocument, ClientToken):
        schema, read = kind_of(TypeName).schema, self._readable(TypeName, Identifier)
        if "update" not in schema["handlers"]:
            raise Refusal("UnsupportedActionException", "it has no update handler")
        model = jsonpatch.apply_patch(read, json.loads(PatchDocument))
        _check_types(model, schema, schema)
        fixed = _names(schema, "createOnlyProperties") | _names(schema, "readOnlyProperties")
        if changed := [name for name in fixed if read.get(name) != model.get(name)]:
            raise Refusal("NotUpdatableException", f"{changed} cannot be updated")

        def update():
            self.habits.get(TypeName, id)(model)
            had = self.things[TypeName, Identifier]
            self.things[TypeName, Identifier] = model | {k: had[k] for k in fixed & had.keys()}

        return {"ProgressEvent": self._begin("UPDATE", TypeName, Identifier, update).event}

    def _DeleteResource(self, TypeName, Identifier, ClientToken):
        def delete():
            if self.things.pop((TypeName, Identifier), None) is None:
                raise Refusal("NotFound", f"{Identifier} was not found")

        return {"ProgressEvent": self._begin("DELETE", TypeName, Identifier, delete).event}

    def _GetResourceRequestStatus(self, RequestToken):
        if not (request := self.requests.get(RequestToken)):
            raise Refusal("RequestTokenNotFoundException", "there is no such request")
        request.polls_left -= 1
        event = request.event
        is_due = request.polls_left < 0 and event["TypeName"] not in self.held
        if is_due and event["OperationStatus"] == "IN_PROGRESS":
            self.finish(request)
        return {"ProgressEvent": event}

    def finish(self, request):
        code, message, acts = self.failures.pop(request.event["TypeName"], (None, None, True))
        try:
            if acts:
                request.work()
        except Refusal as refusal:
            code, message = refusal.args
        failed = {"OperationStatus": "FAILED", "ErrorCode": code, "StatusMessage": message}
        request.event |= failed if code else {"OperationStatus": "SUCCESS"}

    def _begin(self, operation, type, identifier, work):
        running = {"TypeName": type, "Identifier": identifier, "OperationStatus": "IN_PROGRESS"}
        if any(running.items() <= one.event.items() for one in self.requests.values()):
            raise Refusal("ConcurrentOperationException", "another request is under way")
        event = {name: value for name, value in running.items() if value}
        event |= {"RequestToken": str(uuid.uuid4()), "Operation": operation}
        self.requests[event["RequestToken"]] = Request(event | {"EventTime": time.time()}, work)
        return self.requests[event["RequestToken"]]

    def _readable(self, type, identifier):
        if (type, identifier) not in self.things:
            raise Refusal("ResourceNotFoundException", f"{identifier} was not found")
        model = copy.deepcopy(self.things[type, identifier])
        for pointer in kind_of(type).schema.get("writeOnlyProperties", []):
            _drop(model, pointer.split("/")[2:])
        return model


def _names(schema, section):
    return {one.split("/")[2] for one in schema.get(section, []) if one.count("/") == 2}


def _identifier(schema, model):
    parts = [model.get(pointer.split("/")[2]) for pointer in schema["primaryIdentifier"]]
    return "|".join(parts) if all(parts) else None


def _drop(value, steps):
    if isinstance(value, list):
        for item in value:
            _drop(item, steps[1:])
    elif isinstance(value, dict) and steps[1:]:
        _drop(value.get(steps[0]), steps[1:])
    elif isinstance(value, dict):
        value.pop(steps[0], None)


def _check_types(value, schema, root):
    while "$ref" in schema:
        schema = root["definitions"][schema["$ref"].rpartition("/")[2]]
    names = [names] if isinstance(names := schema.get("type", []), str) else names
    if names and not any(type(value) in _TYPES[name] for name in names):
        raise Refusal("ValidationException", f"expected {names}, found {value!r}")
    for item in value if isinstance(value, list) else ():
        _check_types(item, schema.get("items", {}), root)
    for name, item in value.items() if isinstance(value, dict) else ():
        _check_types(item, schema.get("properties", {}).get(name, {}), root)
