"""The `lens` command and its subcommands."""

import json
from typing import IO, Any

import click

from brainconnect.core.model import limits
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.serialization import to_json
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix, group, is_interactive, open_session
from brainconnect.core.terminal.options import read_limited_text, yes_option
from brainconnect.core.terminal.output import (
    join_parts,
    pluralize,
    print_result,
    print_table,
    say,
    warn,
)
from brainconnect.features.code.lenses.commands import active_lens
from brainconnect.features.code.lenses.operations import (
    create_lens,
    delete_lens,
    export_lens,
    import_lens,
    lens,
    lens_terms,
    lenses,
)
from brainconnect.features.code.lenses.records import (
    NO_LENS,
    Lens,
    LensChange,
    TermUse,
    Vocabulary,
    parse_lens_scope,
)

_name_argument = click.argument("name", required=False)
_lens_option = click.option("--lens", "name", metavar="NAME", help="Default: your active lens.")


@group("lens", "brainconnect lens create privacy\nbrainconnect lens use privacy")
def lens_group() -> None:
    """Keep a view of the code with its own terms and rules."""


@lens_group.subcommand("create", "brainconnect lens create privacy --config privacy.yml")
@click.argument("name")
@click.option("--config", type=click.File("rb"), help="A YAML file with its vocabulary and rules.")
def create_command(name: str, config: IO[bytes] | None, as_json: bool) -> None:
    """Make a lens: the scope lens:NAME."""
    change = create_lens(open_session(), name, config=_read_file(config) if config else None)
    print_result(change, as_json, _show_change)


@lens_group.subcommand("use", "brainconnect lens use privacy\nbrainconnect lens use default")
@click.argument("name")
def use_command(name: str, as_json: bool) -> None:
    """Make a lens the active one; `default` means none.

    Your own commands then read and write it. No connected agent, hook, server or web page is
    affected.
    """
    session = open_session()
    if name.strip().lower() == NO_LENS:
        active = None
        message = "No lens is active."
    else:
        active = lens(session, name).name
        message = f"Your graph commands now read and write lens:{active}, and `recall` reads it."
    active_lens.save_chosen_lens(session, active)
    print_result({"active": active}, as_json, lambda _: say(message))


@lens_group.subcommand("list", "brainconnect lens list")
def list_lenses_command(as_json: bool) -> None:
    """List the lenses, and mark the active one."""
    session = open_session()
    all_lenses = lenses(session)
    active = active_lens.read_chosen_lens(session)
    result = [to_json(listed) | {"active": listed.name == active} for listed in all_lenses]
    print_result(result, as_json, lambda _: _show_lenses(all_lenses, active))
    if active and all(listed.name != active for listed in all_lenses):
        advice = f"run `{command_prefix()} lens use default`"
        warn([f"Your active lens, {active}, is not among them; {advice}."])


@lens_group.subcommand("show", "brainconnect lens show privacy")
@_name_argument
def show_command(name: str | None, as_json: bool) -> None:
    """Show a lens's vocabulary and rules.

    By default, it shows the active lens.
    """
    session = open_session()
    print_result(lens(session, _named_or_active(session, name)), as_json, _show_lens)


@lens_group.subcommand("delete", "brainconnect lens delete privacy --yes")
@click.argument("name")
@yes_option("Do not ask first.")
def delete_command(name: str, yes: bool, as_json: bool) -> None:
    """Archive a lens and all that is in it.

    `undo` brings it back.
    """
    session = open_session()
    target = delete_lens(session, name, dry_run=True).lens
    if target.name == active_lens.read_chosen_lens(session):
        raise StateConflict(
            f"{target.name} is your active lens; run `{command_prefix()} lens use default` first."
        )
    if (target.entries or target.rules) and not yes:
        at_stake = f"That would archive {target.scope}, with {_describe_contents(target)}"
        if as_json or not is_interactive():
            raise InvalidRequest(f"{at_stake}; add --yes to go on.")
        click.confirm(f"{at_stake}. Go on?", abort=True)
    print_result(delete_lens(session, name), as_json, _show_change)


@lens_group.subcommand("import", "brainconnect lens import privacy.yml --replace")
@click.argument("file", type=click.File("rb"))
@click.option("--lens", "name", metavar="NAME", help="Default: the active one, else the file's.")
@click.option("--replace", is_flag=True, help="Drop the terms and rules that the file lacks.")
def import_lens_command(file: IO[bytes], name: str | None, replace: bool, as_json: bool) -> None:
    """Merge a YAML file's vocabulary and rules into a lens.

    A lens that is new is made.
    """
    session = open_session()
    if name is None:
        name = active_lens.find_active_lens(session)
    change = import_lens(session, _read_file(file), name=name, replace=replace)
    print_result(change, as_json, _show_change)


@lens_group.subcommand("export", "brainconnect lens export privacy > privacy.yml")
@_name_argument
def export_command(name: str | None, as_json: bool) -> None:
    """Print a lens's vocabulary and rules as YAML."""
    session = open_session()
    yaml = export_lens(session, _named_or_active(session, name))
    printable = escape_invisible(yaml) if is_interactive() else yaml
    print_result({"yaml": yaml}, as_json, lambda _: click.echo(printable, nl=False))


@lens_group.subcommand("stats", "brainconnect lens stats --candidates")
@_name_argument
@click.option("--candidates", is_flag=True, help="Only the terms outside the vocabulary.")
def stats_command(name: str | None, candidates: bool, as_json: bool) -> None:
    """Count the types and relations that a lens's entries use."""
    session = open_session()
    uses = lens_terms(session, _named_or_active(session, name))
    if candidates:
        uses = [use for use in uses if not use.golden]
    print_result(uses, as_json, _show_terms)


@lens_group.subcommand(
    "bless", 'brainconnect lens bless --type Queue --description "Holds work for later"'
)
@_lens_option
@click.option("--type", "kind", metavar="TYPE", help="A type to add.")
@click.option("--rel", metavar="RELATION", help="A relation to add.")
@click.option("--description", default="", help="What it means.")
@click.option("--symmetric", is_flag=True, help="The relation holds both ways.")
def bless_command(
    name: str | None,
    kind: str | None,
    rel: str | None,
    description: str,
    symmetric: bool,
    as_json: bool,
) -> None:
    """Put a type or a relation into a lens's vocabulary.

    One that is there already is described anew.
    """
    if (kind is None) == (rel is None) or (symmetric and rel is None):
        raise click.UsageError("Give --type or --rel; --symmetric goes with --rel.")
    session = open_session()
    target = lens(session, _named_or_active(session, name))
    if kind is not None:
        contents = _file_with_type(target.vocabulary, kind, description)
    else:
        contents = _file_with_relation(target.vocabulary, rel or "", description, symmetric)
    try:
        # JSON is YAML too.
        change = import_lens(session, json.dumps(contents, ensure_ascii=False), name=target.name)
    except InvalidRequest as error:
        raise InvalidRequest(str(error).removeprefix("Line 1: ")) from None
    print_result(change, as_json, _show_change)


def _named_or_active(session: Session, name: str | None) -> str:
    """Return the scope of the named lens, or else that of the active one."""
    if name is None:
        name = active_lens.find_active_lens(session)
    if name is None:
        raise InvalidRequest(f"No lens is active; name one from `{command_prefix()} lens list`.")
    return parse_lens_scope(name)


def _file_with_type(vocabulary: Vocabulary, kind: str, description: str) -> dict[str, Any]:
    """Return a lens file of one type. Without a new description, it keeps its old one."""
    old = {concept.type.casefold(): concept.description for concept in vocabulary.concepts}
    description = description or old.get(kind.casefold(), "")
    return {"concepts": [{"type": kind, "description": description}]}


def _file_with_relation(
    vocabulary: Vocabulary, rel: str, description: str, symmetric: bool
) -> dict[str, Any]:
    """Return a lens file of one relation, which keeps whatever the options do not set."""
    for old in vocabulary.relations:
        if old.rel == normalize_relation(rel):
            description = description or old.description
            symmetric = symmetric or old.symmetric
    return {"relations": [{"rel": rel, "description": description, "symmetric": symmetric}]}


def _read_file(file: IO[bytes]) -> str:
    return read_limited_text(file, limits.ENTRY_BYTES, "lens file", "shorten it")


def _describe_contents(lens: Lens) -> str:
    return f"{pluralize(len(lens.rules), 'rule')} and {pluralize(lens.entries, 'entry', 'entries')}"


def _show_change(change: LensChange) -> None:
    lens = change.lens
    contents = _describe_contents(lens)
    if change.outcome == "deleted":
        say(f"Archived {lens.scope}, with {contents}; `{command_prefix()} undo` brings it back.")
        return
    types = pluralize(len(lens.vocabulary.concepts), "type")
    relations = pluralize(len(lens.vocabulary.relations), "relation")
    say(f"{change.outcome.title()}: {lens.scope} has {types}, {relations}, {contents}.")
    warn(lens.warnings)
    if change.outcome == "created":
        say(f"Next: `{command_prefix()} lens use {lens.name}`.")


def _show_lenses(lenses: list[Lens], active: str | None) -> None:
    rows = [
        (
            f"{lens.name} (active)" if lens.name == active else lens.name,
            lens.vocabulary.version,
            len(lens.rules),
            lens.entries,
            lens.vocabulary.description,
        )
        for lens in lenses
    ]
    heading = ("Name", "Version", "Rules", "Entries", "Description")
    if_empty = f"There is no lens; make one with `{command_prefix()} lens create NAME`."
    print_table(heading, rows, if_empty)


def _show_lens(lens: Lens) -> None:
    vocabulary = lens.vocabulary
    version = f"version {vocabulary.version}" if vocabulary.version else ""
    say(join_parts(lens.scope, version, lens.claim, _describe_contents(lens)), bold=True)
    if vocabulary.description:
        say(vocabulary.description)
    sections = {
        "Types": [join_parts(concept.type, concept.description) for concept in vocabulary.concepts],
        "Relations": [
            join_parts(
                relation.rel, "symmetric" if relation.symmetric else "", relation.description
            )
            for relation in vocabulary.relations
        ],
        "Aliases": [f"{alias} → {target}" for alias, target in vocabulary.consolidation.items()],
        "Rules": list(lens.rules),
    }
    for title, lines in sections.items():
        if lines:
            say(title, bold=True)
            say("\n".join(lines), indent=2)
    warn(lens.warnings)


def _show_terms(uses: list[TermUse]) -> None:
    rows = [
        (
            use.term,
            use.kind,
            "yes" if use.golden else "no",
            use.count,
            use.first_seen,
            use.last_seen,
        )
        for use in uses
    ]
    heading = ("Term", "Kind", "In vocabulary", "Uses", "First seen", "Last seen")
    print_table(heading, rows, "There are no such terms.")
