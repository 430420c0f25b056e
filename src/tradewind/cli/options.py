"""Arguments and options that several commands share."""

import sys
from typing import Annotated

import typer

from tradewind.errors import Forbidden

Service = Annotated[str, typer.Argument(metavar="SERVICE", help="The service's name.")]
Groups = Annotated[list[str] | None, typer.Option("--group", help="Only this group. Repeatable.")]
Clusters = Annotated[
    list[str] | None, typer.Option("--cluster", help="Only this cluster. Repeatable.")
]
Labels = Annotated[
    list[str] | None, typer.Option("--label", metavar="KEY=VALUE", help="Repeatable.")
]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Print the rollout's id and return.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


def scope(groups: list[str] | None, clusters: list[str] | None) -> dict[str, list[str]]:
    return {"groups": groups or [], "clusters": clusters or []}


def parse_labels(pairs: list[str] | None) -> dict[str, str]:
    labels: dict[str, str] = {}
    for pair in (part for joined in pairs or [] for part in joined.split(",")):
        key, equals, value = pair.partition("=")
        if not equals:
            raise typer.BadParameter(f"the label {pair!r} must look like key=value")
        if labels.setdefault(key, value) != value:
            raise typer.BadParameter(f"the label {key} is given twice")
    return labels


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Forbidden(f"{question} There is no terminal to ask on; give --yes")
    typer.confirm(question, abort=True, err=True)
