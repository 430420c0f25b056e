"""Many ids as one parameter. With one for each, every statement is parsed and planned anew."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from tradewind.storage.bulk import to_json


class _Among(FunctionElement[bool]):
    inherit_cache = True
    _is_implicitly_boolean = True


class _IdList(sa.TypeDecorator[Iterable[int | str]]):
    impl = sa.types.NullType  # so that PostgreSQL reads it as an array, and only once
    cache_ok = True

    def process_bind_param(self, value: Iterable[int | str] | None, dialect: sa.Dialect) -> str:
        listed = to_json(list(value or ()))
        return listed if dialect.name == "sqlite" else f"{{{listed[1:-1]}}}"


def among(column: sa.ColumnElement[Any], parameter: str) -> sa.ColumnElement[bool]:
    """For numbers, and for texts without control characters."""
    return _Among(column, sa.bindparam(parameter, type_=_IdList))


@compiles(_Among)
def _compile(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, ids = (compiler.process(part, **options) for part in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({ids}))"
    kind = "text" if isinstance(next(iter(element.clauses)).type, sa.Text) else "bigint"
    return f"{column} = ANY(CAST({ids} AS {kind}[]))"
