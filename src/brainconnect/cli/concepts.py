"""`concept` and `edge`."""

from typing import Any

import click

from brainconnect.cli.command import command, open_brain, scope_option
from brainconnect.cli.lens_choice import scope_to_write
from brainconnect.cli.output import emit, say

_scope = scope_option("--scope", help="Default: the lens in use, else this repository.")
_promote = click.option("--promote", is_flag=True, help="Trust it at once. For reviewers.")


@command("create", "brainconnect concept create --name Billing --type Service --promote")
@click.option("--name", required=True, help="A new name, or a parsed concept's id or name.")
@click.option("--type", required=True, help="Any word, such as Service.")
@click.option("--description", help="What it is.")
@_scope
@_promote
def create_concept(as_json: bool, scope: str | None, **options: Any) -> None:
    """Propose a concept, or give a parsed one another type."""
    added = open_brain().add_concept(**options, scope=scope_to_write(scope), origin="cli")
    emit(added, as_json, lambda _: say(added.message))


@command("create", "brainconnect edge create --from Billing --rel PROCESSES --to CardNumber")
@click.option("--from", "source", required=True, metavar="NAME", help="A concept's id or name.")
@click.option("--to", "target", required=True, metavar="NAME", help="A concept's id or name.")
@click.option("--rel", "relation", required=True, help="Any word, such as DEPENDS_ON.")
@click.option("--weight", type=float, default=1.0, help="Default: 1.")
@_scope
@_promote
def create_edge(as_json: bool, scope: str | None, **options: Any) -> None:
    """Propose an edge between two concepts."""
    added = open_brain().add_edge(**options, scope=scope_to_write(scope), origin="cli")
    emit(added, as_json, lambda _: say(added.message))


concept = click.Group("concept", [create_concept], help="List, add and change concepts.")
edge = click.Group("edge", [create_edge], help="List, add and change edges between concepts.")
