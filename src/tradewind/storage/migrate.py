"""Bringing a database's tables up to this release."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError

from tradewind.errors import Conflict
from tradewind.storage.database import Database


def migrate(database: Database) -> None:
    """In one transaction, so that a crash leaves the tables as they were."""
    config = _config()
    with database.write() as transaction:
        config.attributes["connection"] = transaction.connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Conflict(f"the database was written by a newer release ({error})") from None


def is_current(connection: sa.Connection) -> bool:
    head = ScriptDirectory.from_config(_config()).get_current_head()
    return MigrationContext.configure(connection).get_current_revision() == head


def _config() -> Config:
    config, scripts = Config(), str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", scripts.replace("%", "%%"))
    return config
