"""An operation as the API and pipelines ask for it."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from tradewind.access.callers import Caller
from tradewind.documents.fields import Name, Team
from tradewind.documents.models import Document
from tradewind.stacks import requests
from tradewind.stacks.requests import Kind, Request
from tradewind.stacks.templates.files import MAX_BYTES, MAX_FILES, Bundle
from tradewind.stacks.templates.values import leaves
from tradewind.storage.database import Transaction
from tradewind.storage.keys import ServerKey


class TemplateFiles(Document):
    main: str
    # Their texts, by their paths.
    files: dict[str, str] = Field(max_length=MAX_FILES)

    @model_validator(mode="after")
    def _is_within_the_limit(self) -> Self:
        if sum(map(len, self.files.values())) > MAX_BYTES:
            raise ValueError(f"the template is larger than the limit of {MAX_BYTES >> 20} MiB")
        return self

    @property
    def bundle(self) -> Bundle:
        return Bundle(self.main, self.files)


class Asked(Document):
    """What is left out stays as the stack has it."""

    kind: Kind
    template: TemplateFiles | None = None
    # Another stack, whose template is used.
    like: Name | None = None
    # A finished plan, which is applied as it was shown. It stands for all the other fields.
    plan: int | None = Field(None, ge=1, lt=2**63)
    parameters: dict[str, JsonValue] = Field({}, max_length=2000)
    connections: list[Name] | None = Field(None, max_length=100)
    owners: list[Team] | None = Field(None, max_length=100)
    imports: dict[str, str] = Field({}, max_length=20_000)
    forget: list[str] = Field([], max_length=20_000)
    # For a plan: that of a destroy.
    destroy: bool = False
    rollback: bool = True
    parallelism: int | None = Field(None, ge=1, le=20_000)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        given = self.model_dump(exclude_defaults=True).keys()
        if self.plan and (self.kind not in ("apply", "destroy") or given - {"kind", "plan"}):
            raise ValueError("a saved plan is applied as it is, and takes nothing else")
        if self.template and self.like:
            raise ValueError("give either a template, or a stack that it is to be like")
        if (self.kind in ("destroy", "drift") or self.destroy) and given & {
            "template",
            "like",
            "parameters",
            "imports",
        }:
            raise ValueError("only a plan or an apply takes a template, parameters or imports")
        if self.destroy and self.kind != "plan":
            raise ValueError("`destroy` is only for a plan")
        if any(isinstance(leaf, int) and abs(leaf) >= 2**63 for leaf in leaves(self.parameters)):
            raise ValueError("give a number of more than 63 bits as text")
        return self

    def submit(
        self,
        transaction: Transaction,
        key: ServerKey,
        caller: Caller,
        stack: str,
        token: str | None = None,
    ) -> int:
        if self.plan:
            return requests.apply_plan(transaction, key, caller, stack, self.plan, self.kind)
        bundle = self.template.bundle if self.template else None
        request = Request(
            bundle=requests.template_of(transaction.connection, key, caller, self.like)
            if self.like
            else bundle,
            parameters=self.parameters,
            connections=self.connections,
            imports=self.imports,
            forget=self.forget,
            destroys=self.destroy or self.kind == "destroy",
            rolls_back=self.rollback,
            parallelism=self.parallelism,
        )
        return requests.submit(
            transaction, key, caller, stack, self.kind, request, owners=self.owners, token=token
        )
