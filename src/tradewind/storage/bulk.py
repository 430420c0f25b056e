"""Writing many rows. SQLAlchemy's own work on each costs twice what the database's does."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import msgspec
import sqlalchemy as sa

# All with the same keys.
Rows = Sequence[Mapping[str, Any]]


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def upsert(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    if rows:
        keys, others = _split(table, rows)
        changes = ", ".join(f'"{name}" = excluded."{name}"' for name in others)
        statement = (
            f"INSERT INTO {table.name} ({_listed(keys + others)}) "
            f"VALUES ({', '.join('?' for _ in keys + others)}) "
            f"ON CONFLICT ({_listed(keys)}) DO UPDATE SET {changes}"
        )
        _run(connection, table, statement, keys + others, rows)


def update(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    if rows:
        keys, others = _split(table, rows)
        changes, these = ([f'"{name}" = ?' for name in names] for names in (others, keys))
        statement = f"UPDATE {table.name} SET {', '.join(changes)} WHERE {' AND '.join(these)}"
        _run(connection, table, statement, others + keys, rows)


def _split(table: sa.Table, rows: Rows) -> tuple[list[str], list[str]]:
    keys = [column.name for column in table.primary_key]
    return keys, [table.c[name].name for name in rows[0] if name not in keys]


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _run(
    connection: sa.Connection, table: sa.Table, statement: str, names: list[str], rows: Rows
) -> None:
    values = [list(found) for found in map(itemgetter(*names), rows)]
    for index, name in enumerate(names):
        if isinstance(table.c[name].type, sa.JSON):
            for row in values:
                row[index] = None if row[index] is None else to_json(row[index])
    if connection.dialect.name == "postgresql":
        statement = statement.replace("?", "%s")
    connection.exec_driver_sql(statement, list(map(tuple, values)))
