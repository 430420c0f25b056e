"""`tradewind stack signal` and `stack init`, for a stack's virtual machines."""

import socket
import time
from typing import Annotated, Any

import typer

from tradewind.cli.output import Format, note, show
from tradewind.errors import TradewindError

commands = typer.Typer()
Url = Annotated[
    str,
    typer.Argument(
        metavar="URL", envvar="TRADEWIND_SIGNAL_URL", help="The resource's signal address."
    ),
]
Sender = Annotated[
    str | None, typer.Option("--id", help="Who is signalling. By default the host's name.")
]


@commands.command()
def signal(
    url: Url,
    exit_code: Annotated[
        int, typer.Option("--exit-code", "-e", help="Other than 0, it is a failure.")
    ] = 0,
    reason: Annotated[str, typer.Option(help="Why it failed.")] = "",
    data: Annotated[str, typer.Option(help="For the wait condition's Data.")] = "",
    sender: Sender = None,
    output: Format = "text",
) -> None:
    """Tell a wait condition or a CreationPolicy how it went. Needs no token."""
    from tradewind.stacks.machines.address import Address

    reason = reason or f"exit code {exit_code}" * bool(exit_code)
    Address(url).signal(
        is_success=not exit_code, sender=sender or socket.gethostname(), reason=reason, data=data
    )
    status = "failure" if exit_code else "success"
    show(output, {"status": status}, f"Signalled a {status}.")


@commands.command()
def init(
    url: Url,
    config_set: Annotated[
        list[str] | None, typer.Option(help="Repeatable. By default `default`.")
    ] = None,
    signals: Annotated[bool, typer.Option("--signal", help="Then signal how it went.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Stay, and apply each change.")] = False,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between looks.")] = 60,
    sender: Sender = None,
    output: Format = "text",
) -> None:
    """Apply a resource's metadata to this machine: packages, files, commands and services."""
    from tradewind.stacks.machines import applying, configs
    from tradewind.stacks.machines.address import Address

    address, sender = Address(url), sender or socket.gethostname()

    def apply(metadata: Any) -> None:
        for config in configs.chosen(metadata, config_set or []):
            applying.Run(config, note).apply()

    try:
        apply(seen := address.metadata())
    except TradewindError as error:
        if signals:
            address.signal(is_success=False, sender=sender, reason=str(error))
        raise
    if signals:
        address.signal(is_success=True, sender=sender)
    show(output, {"status": "success"}, "Applied.")
    while watch:
        time.sleep(interval)
        try:
            if (metadata := address.metadata()) != seen:
                apply(seen := metadata)
                note("Applied a change.")
        except TradewindError as error:  # the next change may put it right
            note(f"error: {error}")
