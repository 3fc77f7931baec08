"""The `concept` and `edge` commands, which list, add and change concepts and edges."""

from typing import Any

import click

from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.results import Captured, Decided
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import Command, command, command_prefix, group, open_session
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import print_result, print_table, say, warn
from brainconnect.features.code.graph.commands.shared import (
    open_with_lens,
    reading_options,
    scopes_option,
    show_match,
)
from brainconnect.features.code.graph.diagrams import describe_trust, format_location, format_types
from brainconnect.features.code.graph.operations.add import add_concept, add_edge
from brainconnect.features.code.graph.operations.edit import (
    delete_concept,
    delete_edge,
    update_concept,
    update_edge,
)
from brainconnect.features.code.graph.operations.read import concept, concepts, edges
from brainconnect.features.code.graph.records import Concept, Edge
from brainconnect.features.code.lenses.commands.active_lens import scope_or_active_lens

_target_scope_option = scope_option(
    "--scope", help="Default: the active lens, else this repository."
)
_promote_option = click.option("--promote", is_flag=True, help="Trust it at once. For reviewers.")
_derived_option = click.option(
    "--derived/--asserted", default=None, help="From code, or from entries."
)
_limit_option = click.option(
    "--limit", default=100, show_default=True, help="The most to list, to 1,000."
)
_offset_option = click.option("--offset", default=0, help="Skip this many.")
_edge_argument = click.argument("which", nargs=-1, required=True, metavar="REF | SOURCE REL TARGET")


@group("concept", "brainconnect concept get Billing")
def concept_group() -> None:
    """List, add and change the code graph's concepts."""


@group("edge", "brainconnect edge list --from src/billing.py")
def edge_group() -> None:
    """List, add and change edges between concepts."""


@concept_group.subcommand(
    "create", "brainconnect concept create --name Billing --type Service --promote"
)
@click.option("--name", required=True, help="A new name, or a parsed concept's id or name.")
@click.option("--type", required=True, help="Any word, such as Service.")
@click.option("--description", help="What it is.")
@_target_scope_option
@_promote_option
def create_concept_command(as_json: bool, scope: str | None, **options: Any) -> None:
    """Propose a concept, or give a parsed one another type."""
    session = open_session()
    receipt = add_concept(session, **options, scope=scope_or_active_lens(scope), origin="cli")
    print_result(receipt, as_json, _show_receipt)


@edge_group.subcommand(
    "create", "brainconnect edge create --from Billing --rel PROCESSES --to CardNumber"
)
@click.option("--from", "source", required=True, metavar="NAME", help="A concept's id or name.")
@click.option("--to", "target", required=True, metavar="NAME", help="A concept's id or name.")
@click.option("--rel", "relation", required=True, help="Any word, such as DEPENDS_ON.")
@click.option("--weight", type=float, default=1.0, help="Default: 1.")
@_target_scope_option
@_promote_option
def create_edge_command(as_json: bool, scope: str | None, **options: Any) -> None:
    """Propose an edge between two concepts."""
    session = open_session()
    receipt = add_edge(session, **options, scope=scope_or_active_lens(scope), origin="cli")
    print_result(receipt, as_json, _show_receipt)


def make_list_concepts_command(group_name: str, name: str) -> Command:
    """Build the command that is both `concept list` and `graph concepts`."""

    @command(name, f"brainconnect {group_name} {name} --type Class")
    @click.option("--type", help="Only this type.")
    @_derived_option
    @_limit_option
    @_offset_option
    @reading_options
    def list_concepts_command(as_json: bool, **options: Any) -> None:
        """List concepts."""
        session = open_with_lens(options)
        page = concepts(session, **options, client="cli")
        print_result(page, as_json, _show_concepts)
        _note_next_page(len(page), options)

    return list_concepts_command


def make_list_edges_command(group_name: str, name: str) -> Command:
    """Build the command that is both `edge list` and `graph edges`."""

    @command(name, f"brainconnect {group_name} {name} --rel DEPENDS_ON --from src/billing.py")
    @click.option("--from", "source", metavar="NAME", help="Only those out of this concept.")
    @click.option("--to", "target", metavar="NAME", help="Only those into this concept.")
    @click.option("--rel", "--relation", "relation", help="Only this relation.")
    @_derived_option
    @_limit_option
    @_offset_option
    @reading_options
    def list_edges_command(as_json: bool, **options: Any) -> None:
        """List edges."""
        session = open_with_lens(options)
        page = edges(session, **options, client="cli")
        print_result(page, as_json, _show_edges)
        _note_next_page(len(page), options)

    return list_edges_command


concept_group.add_command(make_list_concepts_command("concept", "list"))
edge_group.add_command(make_list_edges_command("edge", "list"))


@concept_group.subcommand("get", "brainconnect concept get Billing")
@click.argument("name")
@reading_options
def get_concept_command(as_json: bool, **options: Any) -> None:
    """Show a concept, with its edges and trusted facts.

    NAME is its id, or a name that no other has.
    """
    session = open_with_lens(options)
    print_result(concept(session, **options, client="cli"), as_json, show_match)


@concept_group.subcommand(
    "update", "brainconnect concept update Billing --name Invoicing --promote"
)
@click.argument("name")
@click.option("--name", "new_name", help="Its new name, which goes into its edges too.")
@click.option("--type", help="Its new type.")
@click.option("--description", help="Its new description.")
@scopes_option
@_promote_option
def update_concept_command(as_json: bool, **options: Any) -> None:
    """Propose a new version of a concept that was added."""
    session = open_with_lens(options)
    print_result(update_concept(session, **options, origin="cli"), as_json, _show_receipts)


@concept_group.subcommand("delete", "brainconnect concept delete Billing")
@click.argument("name")
@click.option("--type", help="Take only this type from it.")
@scopes_option
def delete_concept_command(as_json: bool, **options: Any) -> None:
    """Archive a concept that was added, and its edges.

    For reviewers.
    """
    session = open_with_lens(options)
    print_result(delete_concept(session, **options), as_json, _show_archived)


@edge_group.subcommand(
    "get", "brainconnect edge get claim_7\nbrainconnect edge get charge CALLS retry"
)
@_edge_argument
@reading_options
def get_edge_command(as_json: bool, which: tuple[str, ...], **options: Any) -> None:
    """Show an edge, by its entry or by its ends and relation."""
    session = open_with_lens(options)
    edge = _find_edge(session, which, **options)
    print_result(edge, as_json, lambda _: _show_edges([edge]))


@edge_group.subcommand("update", "brainconnect edge update claim_7 --weight 0.5 --promote")
@_edge_argument
@click.option("--from", "source", metavar="NAME", help="Its new source.")
@click.option("--to", "target", metavar="NAME", help="Its new target.")
@click.option("--rel", "relation", help="Its new relation.")
@click.option("--weight", type=float, help="Its new weight.")
@scopes_option
@_promote_option
def update_edge_command(as_json: bool, which: tuple[str, ...], **options: Any) -> None:
    """Propose a new version of an edge that was added."""
    session = open_with_lens(options)
    ref = _find_edge_entry(session, which, options["scopes"])
    print_result(update_edge(session, ref, **options, origin="cli"), as_json, _show_receipt)


@edge_group.subcommand("delete", "brainconnect edge delete claim_7")
@_edge_argument
@scopes_option
def delete_edge_command(as_json: bool, which: tuple[str, ...], **options: Any) -> None:
    """Archive an edge that was added.

    For reviewers.
    """
    session = open_with_lens(options)
    ref = _find_edge_entry(session, which, options["scopes"])
    print_result(delete_edge(session, ref, **options), as_json, _show_archived)


def _find_edge(session: Session, which: tuple[str, ...], **options: Any) -> Edge:
    """Return the edge that the arguments name, by its entry or as SOURCE REL TARGET."""
    match which:
        case (ref,):
            options |= {"ref": ref}
        case (source, relation, target):
            options |= {"source": source, "relation": relation, "target": target}
        case _:
            raise click.UsageError(
                "Name its entry, such as claim_7, or its source, relation and target."
            )
    if matching := edges(session, **options, limit=1, client="cli"):
        return matching[0]
    raise NotFound(f"There is no such edge in these scopes; see `{command_prefix()} edge list`.")


def _find_edge_entry(session: Session, which: tuple[str, ...], scopes: tuple[str, ...]) -> str:
    """Return the entry that makes an edge. A parsed edge has none, and is refused."""
    edge = _find_edge(session, which, scopes=scopes, include_pending=True)
    if edge.claim is None:
        raise InvalidRequest(
            f"It is derived from {format_location(edge)}; "
            f"change the code and run `{command_prefix()} learn`."
        )
    return edge.claim


def _note_next_page(listed: int, options: dict[str, Any]) -> None:
    if listed == options["limit"]:
        warn([f"There may be more; add --offset {options['offset'] + listed}."], "note")


def _show_concepts(page: list[Concept]) -> None:
    rows = [
        (
            concept.id,
            format_types(concept),
            describe_trust(concept),
            concept.line,
            " ".join(concept.claims),
        )
        for concept in page
    ]
    print_table(("Concept", "Types", "Standing", "Line", "Entries"), rows, "No concept matches.")


def _show_edges(page: list[Edge]) -> None:
    rows = [
        (
            edge.source,
            edge.relation,
            edge.target,
            f"{edge.weight:g}",
            describe_trust(edge),
            edge.claim or format_location(edge),
        )
        for edge in page
    ]
    heading = ("Source", "Relation", "Target", "Weight", "Standing", "From")
    print_table(heading, rows, "No edge matches.")


def _show_receipt(receipt: Captured) -> None:
    say(receipt.message)


def _show_receipts(receipts: list[Captured]) -> None:
    for receipt in receipts:
        _show_receipt(receipt)


def _show_archived(archived: list[Decided]) -> None:
    refs = ", ".join(entry.id for entry in archived)
    say(f"Archived {refs}; `{command_prefix()} undo` takes that back.")
