"""An HTTP request, whose answer must meet a CEL condition."""

import json
import re
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from tradewind.checks.base import CheckType, Context, Result
from tradewind.documents.expressions import compiled, evaluate
from tradewind.documents.fields import checked_by
from tradewind.errors import Invalid

_VARIABLES = ("status", "headers", "body", "text")


def _check_path(path: str) -> None:
    if not re.fullmatch(r"(/[^\s?#\\]*)?", path) or ".." in unquote(path).split("/"):
        raise Invalid("a path starts with '/' and has no '..'; put parameters in `query`")


class Http(CheckType):
    connection_type = "http"

    connection: str
    method: Literal["GET", "POST"] = "GET"
    path: Annotated[str, checked_by(_check_path)] = ""
    query: dict[str, str | int] = {}
    body: Any = None
    condition: Annotated[str, checked_by(lambda text: compiled(text, _VARIABLES))] = (
        "status >= 200 && status < 300"
    )

    async def run(self, context: Context) -> Result:
        answer = await context.call(
            self.connection, self.method, self.path, params=self.query, json=self.body
        )
        text = answer.body.decode(errors="replace")
        try:
            body = json.loads(text)
        except ValueError:
            body = {}
        headers = {name.lower(): value for name, value in answer.headers.items()}
        values = dict(zip(_VARIABLES, [answer.status, headers, body, text], strict=True))
        said = f"{self.connection} answered {answer.status}"
        try:
            holds = evaluate(self.condition, values)
        except Invalid as error:  # such as a field that an error page lacks
            return Result("inconclusive", f"{said}; {error}")
        if not isinstance(holds, bool):
            return Result("inconclusive", f"`{self.condition}` is neither true nor false")
        if holds:
            return Result("passed", said)
        return Result("failed", f"{said}, and `{self.condition}` is false")
