"""Bringing a database's tables up to this release."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from tradewind.errors import Conflict
from tradewind.storage.database import Database


def migrate(database: Database) -> None:
    """In one transaction, so that a crash leaves the tables as they were."""
    config = Config()
    scripts = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", scripts.replace("%", "%%"))
    with database.write() as transaction:
        config.attributes["connection"] = transaction.connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Conflict(f"the database was written by a newer release ({error})") from None
