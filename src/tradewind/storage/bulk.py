"""Writing many rows. SQLAlchemy's own work on each costs twice what the database's does.

SQLite is given tuples. PostgreSQL is given one JSON text, which saves a statement for each row.
"""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa

# All with the same keys.
Rows = Sequence[Mapping[str, Any]]


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def insert(connection: sa.Connection, table: sa.Table, rows: Rows, *, overwrite: bool) -> None:
    names, keys = list(rows[0]), table.primary_key.columns.keys()
    head, tail = f"INSERT INTO {table.name} ({_each(table, names, '{}')})", ""
    if overwrite:
        changes = _each(table, [name for name in names if name not in keys], "{0} = excluded.{0}")
        tail = f"ON CONFLICT ({_each(table, keys, '{}')}) DO UPDATE SET {changes}"
    if connection.dialect.name == "sqlite":
        statement = f"{head} VALUES ({_each(table, names, '?')}) {tail}"
        connection.exec_driver_sql(statement, _tuples(table, names, rows))
    else:
        statement = f"{head} SELECT {_each(table, names, '{}')} FROM {_given(table)} {tail}"
        connection.exec_driver_sql(statement, (_text(table, rows),))


def update(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    keys, is_sqlite = table.primary_key.columns.keys(), connection.dialect.name == "sqlite"
    names, value = [name for name in rows[0] if name not in keys], "?" if is_sqlite else "given.{0}"
    head = f"UPDATE {table.name} SET {_each(table, names, '{0} = ' + value)}"
    these = _each(table, keys, f"{table.name}.{{0}} = {value}", " AND ")
    if is_sqlite:
        connection.exec_driver_sql(f"{head} WHERE {these}", _tuples(table, names + keys, rows))
    else:
        statement = f"{head} FROM {_given(table)} WHERE {these}"
        connection.exec_driver_sql(statement, (_text(table, rows),))


def _each(table: sa.Table, names: list[str], form: str, separator: str = ", ") -> str:
    return separator.join(form.format(f'"{table.c[name].name}"') for name in names)


def _given(table: sa.Table) -> str:
    return f"json_populate_recordset(NULL::{table.name}, %s) AS given"


def _tuples(table: sa.Table, names: list[str], rows: Rows) -> list[tuple[Any, ...]]:
    values = [list(found) for found in map(itemgetter(*names), rows)]
    for index, name in enumerate(names):
        if isinstance(table.c[name].type, sa.JSON):
            for row in values:
                row[index] = None if row[index] is None else to_json(row[index])
    return list(map(tuple, values))


def _text(table: sa.Table, rows: Rows) -> str:
    if binary := [name for name in rows[0] if isinstance(table.c[name].type, sa.LargeBinary)]:
        rows = [{**row, **{name: _hex(row[name]) for name in binary}} for row in rows]
    return to_json(rows)


def _hex(data: bytes | None) -> str | None:
    return None if data is None else "\\x" + data.hex()
