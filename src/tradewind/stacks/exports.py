"""Values that stacks share. One that another stack imports can neither change nor go."""

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from tradewind.errors import Conflict, Invalid, NotFound, near_miss
from tradewind.stacks.tables import exports, imports
from tradewind.stacks.templates.values import is_known, revealed
from tradewind.storage.database import Transaction, in_batches


def value_of(connection: sa.Connection, name: str, importer: str) -> Any:
    others = exports.c.stack != importer
    if row := connection.execute(sa.select(exports).filter_by(name=name).where(others)).first():
        return row.value
    hint = near_miss(name, connection.scalars(sa.select(exports.c.name).where(others)))
    raise NotFound(f"no other stack exports {name}{hint}")


def check(connection: sa.Connection, stack: str, wanted: Mapping[str, Any]) -> list[str]:
    """Returns warnings, for values that are not known yet."""
    warnings = []
    for name, value in wanted.items():
        if revealed(value)[1]:
            raise Invalid(f"the export {name} is secret, and any stack could import it")
    for batch in in_batches(wanted):
        taken = sa.select(exports).where(exports.c.name.in_(batch), exports.c.stack != stack)
        if row := connection.execute(taken).first():
            raise Conflict(f"the stack {row.stack} already exports {row.name}")
    used = sa.select(exports.c.name, exports.c.value, imports.c.stack).join(
        imports, imports.c.name == exports.c.name
    )
    for name, value, importer in connection.execute(used.where(exports.c.stack == stack)):
        if name not in wanted or (is_known(wanted[name]) and wanted[name] != value):
            fate = "change" if name in wanted else "go"
            raise Conflict(f"the export {name} cannot {fate} while the stack {importer} imports it")
        if not is_known(wanted[name]):
            warnings.append(f"if the export {name} changes, the apply fails: {importer} imports it")
    return sorted(warnings)


def made_by(connection: sa.Connection, stack: str) -> dict[str, Any]:
    return {
        row.name: row.value for row in connection.execute(sa.select(exports).filter_by(stack=stack))
    }


def publish(transaction: Transaction, stack: str, wanted: Mapping[str, Any]) -> None:
    check(transaction.connection, stack, wanted)
    transaction.execute(
        exports.delete().filter_by(stack=stack).where(exports.c.name.not_in(wanted))
    )
    transaction.upsert(
        exports, [{"name": n, "stack": stack, "value": v} for n, v in wanted.items()]
    )


def take(transaction: Transaction, stack: str, planned: Mapping[str, Any]) -> None:
    for name, value in planned.items():
        if value_of(transaction.connection, name, stack) != value:
            raise Conflict(f"the export {name} changed while the plan was made; try again")
    held = set(transaction.connection.scalars(sa.select(imports.c.name).filter_by(stack=stack)))
    transaction.insert(imports, [{"stack": stack, "name": name} for name in planned.keys() - held])


def imported_by(connection: sa.Connection, stack: str) -> list[str]:
    return list(connection.scalars(sa.select(imports.c.name).filter_by(stack=stack)))


def keep_only(transaction: Transaction, stack: str, names: Collection[str]) -> None:
    transaction.execute(imports.delete().filter_by(stack=stack).where(imports.c.name.not_in(names)))
