"""`tradewind secret` and `tradewind key`."""

import sys
from typing import Annotated

import typer

from tradewind.cli.output import Format, note, show
from tradewind.client import Api

secret = typer.Typer(help="Seal secrets for the config tree.", no_args_is_help=True)
key = typer.Typer(help="The server's age key.", no_args_is_help=True)


@secret.command()
def seal(
    service: Annotated[list[str], typer.Option(help="One that may use it. Repeatable.")],
    public_key: Annotated[
        str | None, typer.Option("--key", help="From `key show`. With it, no server is needed.")
    ] = None,
    output: Format = "text",
) -> None:
    """Seal standard input, and print one line for the `secrets:` map of a config file."""
    from tradewind.config import sealing

    public_key = public_key or Api.from_environment().get("key")["public_key"]
    if sys.stdin.isatty():
        value = typer.prompt("Secret", hide_input=True, err=True).encode()
    else:
        value = sys.stdin.buffer.read(sealing.MAX_BYTES + 8).removeprefix(b"\xef\xbb\xbf")
    if value.count(b"\n") == 1:  # the line ending that `echo` and editors add
        value = value.removesuffix(b"\r\n").removesuffix(b"\n")
    service = [name.strip() for listed in service for name in listed.split(",")]
    sealed = sealing.seal(public_key, service, value)
    show(output, {"sealed": sealed, "services": service}, sealed)


@key.command("show")
def show_key(output: Format = "text") -> None:
    """Print the public key that secrets are sealed with."""
    result = Api.from_environment().get("key")
    show(output, result, result["public_key"])


@key.command()
def rotate(output: Format = "text") -> None:
    """Make a new key, and encrypt all that is stored with it. Sealed values keep working."""
    result = Api.from_environment().post("key", "rotation")
    note("Back up the server's key file now: the database needs its new last line.")
    show(output, result, result["public_key"])
