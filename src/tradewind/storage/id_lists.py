"""Many ids as one parameter. With one for each, every statement is parsed and planned anew."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class _Among(FunctionElement[bool]):
    inherit_cache = True
    _is_implicitly_boolean = True


class _IdList(sa.TypeDecorator[list[int]]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: list[int] | None, dialect: sa.Dialect) -> str:
        listed = ",".join(map(str, value or ()))
        return f"[{listed}]" if dialect.name == "sqlite" else f"{{{listed}}}"


def among(column: sa.ColumnElement[int], parameter: str) -> sa.ColumnElement[bool]:
    return _Among(column, sa.bindparam(parameter, type_=_IdList))


@compiles(_Among)
def _compile(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, ids = (compiler.process(part, **options) for part in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({ids}))"
    return f"{column} IN (SELECT unnest(CAST({ids} AS bigint[])))"
