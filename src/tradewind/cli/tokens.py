"""`tradewind token`."""

from typing import Annotated

import typer

from tradewind.cli.options import Yes, confirm
from tradewind.cli.output import Format, show, show_rows
from tradewind.client import Api

token = typer.Typer(help="Create and revoke API tokens.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="NAME", help="Who or what the token is for.")]


@token.command()
def create(
    name: Name,
    team: Annotated[list[str] | None, typer.Option(help="A team it acts for. Repeatable.")] = None,
    admin: Annotated[bool, typer.Option("--admin", help="It may do anything.")] = False,
    output: Format = "text",
) -> None:
    """Create a token. It is shown only this once."""
    teams = [entry.removeprefix("team:") for entry in team or []]
    result = Api.from_environment().post("tokens", name=name, teams=teams, admin=admin)
    show(output, result, result["token"])


@token.command("list")
def list_tokens(output: Format = "text") -> None:
    """List tokens."""
    rows = Api.from_environment().get("tokens")
    show_rows(output, rows, ["name", "admin", "created_at", "teams"], empty="No tokens.")


@token.command()
def revoke(name: Name, yes: Yes = False, output: Format = "text") -> None:
    """Revoke a token."""
    api = Api.from_environment()
    confirm(f"Revoke the token {name}?", yes=yes)
    api.call("DELETE", "tokens", name)
    show(output, {"name": name, "revoked": True}, f"Revoked {name}")
