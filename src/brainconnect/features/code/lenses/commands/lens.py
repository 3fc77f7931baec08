"""`lens`."""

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

_name = click.argument("name", required=False)
_into = click.option("--lens", "name", metavar="NAME", help="Default: your active lens.")


@group("lens", "brainconnect lens create privacy\nbrainconnect lens use privacy")
def lens_group() -> None:
    """Keep a view of the code with its own terms and rules."""


@lens_group.subcommand("create", "brainconnect lens create privacy --config privacy.yml")
@click.argument("name")
@click.option("--config", type=click.File("rb"), help="A YAML file with its vocabulary and rules.")
def create_command(name: str, config: IO[bytes] | None, as_json: bool) -> None:
    """Make a lens: the scope lens:NAME."""
    made = create_lens(open_session(), name, config=_text_of(config) if config else None)
    print_result(made, as_json, _changed)


@lens_group.subcommand("use", "brainconnect lens use privacy\nbrainconnect lens use default")
@click.argument("name")
def use_command(name: str, as_json: bool) -> None:
    """Make a lens the active one; `default` means none.

    Your own commands then read and write it. No connected agent, hook, server or web page is
    affected.
    """
    session = open_session()
    active = None if name.strip().lower() == NO_LENS else lens(session, name).name
    active_lens.save_chosen_lens(session, active)
    told = f"Your graph commands now read and write lens:{active}, and `recall` reads it."
    print_result(
        {"active": active}, as_json, lambda _: say(told if active else "No lens is active.")
    )


@lens_group.subcommand("list", "brainconnect lens list")
def list_lenses_command(as_json: bool) -> None:
    """List the lenses, and mark the active one."""
    session = open_session()
    found, active = lenses(session), active_lens.read_chosen_lens(session)
    rows = [
        (
            one.name + " (active)" * (one.name == active),
            one.vocabulary.version,
            len(one.rules),
            one.entries,
            one.vocabulary.description,
        )
        for one in found
    ]
    heading = ("Name", "Version", "Rules", "Entries", "Description")
    empty = f"There is no lens; make one with `{command_prefix()} lens create NAME`."
    listed = [to_json(one) | {"active": one.name == active} for one in found]
    print_result(listed, as_json, lambda _: print_table(heading, rows, empty))
    if active and all(one.name != active for one in found):
        warn(
            [
                f"Your active lens, {active}, is not among them; run `{command_prefix()} lens use default`."
            ]
        )


@lens_group.subcommand("show", "brainconnect lens show privacy")
@_name
def show_command(name: str | None, as_json: bool) -> None:
    """Show a lens's vocabulary and rules.

    By default, it shows the active lens.
    """
    session = open_session()
    print_result(lens(session, _meant(session, name)), as_json, _show)


@lens_group.subcommand("delete", "brainconnect lens delete privacy --yes")
@click.argument("name")
@yes_option("Do not ask first.")
def delete_command(name: str, yes: bool, as_json: bool) -> None:
    """Archive a lens and all that is in it.

    `undo` brings it back.
    """
    session = open_session()
    found = delete_lens(session, name, dry_run=True).lens
    if found.name == active_lens.read_chosen_lens(session):
        raise StateConflict(
            f"{found.name} is your active lens; run `{command_prefix()} lens use default` first."
        )
    if (found.entries or found.rules) and not yes:
        at_stake = f"That would archive {found.scope}, with {_contents(found)}"
        if as_json or not is_interactive():
            raise InvalidRequest(f"{at_stake}; add --yes to go on.")
        click.confirm(f"{at_stake}. Go on?", abort=True)
    print_result(delete_lens(session, name), as_json, _changed)


@lens_group.subcommand("import", "brainconnect lens import privacy.yml --replace")
@click.argument("file", type=click.File("rb"))
@click.option("--lens", "name", metavar="NAME", help="Default: the active one, else the file's.")
@click.option("--replace", is_flag=True, help="Drop the terms and rules that the file lacks.")
def import_lens_command(file: IO[bytes], name: str | None, replace: bool, as_json: bool) -> None:
    """Merge a YAML file's vocabulary and rules into a lens.

    A lens that is new is made.
    """
    session = open_session()
    into = active_lens.find_active_lens(session) if name is None else name
    print_result(
        import_lens(session, _text_of(file), name=into, replace=replace), as_json, _changed
    )


@lens_group.subcommand("export", "brainconnect lens export privacy > privacy.yml")
@_name
def export_command(name: str | None, as_json: bool) -> None:
    """Print a lens's vocabulary and rules as YAML."""
    session = open_session()
    written = export_lens(session, _meant(session, name))
    shown = escape_invisible(written) if is_interactive() else written
    print_result({"yaml": written}, as_json, lambda _: click.echo(shown, nl=False))


@lens_group.subcommand("stats", "brainconnect lens stats --candidates")
@_name
@click.option("--candidates", is_flag=True, help="Only the terms outside the vocabulary.")
def stats_command(name: str | None, candidates: bool, as_json: bool) -> None:
    """Count the types and relations that a lens's entries use."""
    session = open_session()
    terms = lens_terms(session, _meant(session, name))
    print_result([one for one in terms if not (candidates and one.golden)], as_json, _show_terms)


@lens_group.subcommand(
    "bless", 'brainconnect lens bless --type Queue --description "Holds work for later"'
)
@_into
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
    into = lens(session, _meant(session, name))
    terms = _with_term(into.vocabulary, kind, rel or "", description, symmetric)
    try:
        done = import_lens(session, json.dumps(terms, ensure_ascii=False), name=into.name)
    except InvalidRequest as error:
        raise InvalidRequest(str(error).removeprefix("Line 1: ")) from None
    print_result(done, as_json, _changed)


def _meant(session: Session, name: str | None) -> str:
    if name is None and not (name := active_lens.find_active_lens(session)):
        raise InvalidRequest(f"No lens is active; name one from `{command_prefix()} lens list`.")
    return parse_lens_scope(name)


def _with_term(
    words: Vocabulary, kind: str | None, rel: str, description: str, symmetric: bool
) -> dict[str, Any]:
    """A lens file of one term, which keeps what the options do not say."""
    if kind is not None:
        said = {one.type.casefold(): one.description for one in words.concepts}
        description = description or said.get(kind.casefold(), "")
        return {"concepts": [{"type": kind, "description": description}]}
    for old in words.relations:
        if old.rel == normalize_relation(rel):
            description, symmetric = description or old.description, symmetric or old.symmetric
    return {"relations": [{"rel": rel, "description": description, "symmetric": symmetric}]}


def _text_of(file: IO[bytes]) -> str:
    return read_limited_text(file, limits.ENTRY_BYTES, "lens file", "shorten it")


def _contents(found: Lens) -> str:
    return (
        f"{pluralize(len(found.rules), 'rule')} and {pluralize(found.entries, 'entry', 'entries')}"
    )


def _changed(change: LensChange) -> None:
    found, words = change.lens, change.lens.vocabulary
    if change.outcome == "deleted":
        say(
            f"Archived {found.scope}, with {_contents(found)}; `{command_prefix()} undo` brings it back."
        )
        return
    terms = (
        f"{pluralize(len(words.concepts), 'type')}, {pluralize(len(words.relations), 'relation')}"
    )
    say(f"{change.outcome.title()}: {found.scope} has {terms}, {_contents(found)}.")
    warn(found.warnings)
    if change.outcome == "created":
        say(f"Next: `{command_prefix()} lens use {found.name}`.")


def _show(found: Lens) -> None:
    words = found.vocabulary
    version = words.version and f"version {words.version}"
    say(join_parts(found.scope, version, found.claim, _contents(found)), bold=True)
    if words.description:
        say(words.description)
    for title, lines in {
        "Types": [join_parts(one.type, one.description) for one in words.concepts],
        "Relations": [
            join_parts(one.rel, one.symmetric and "symmetric", one.description)
            for one in words.relations
        ],
        "Aliases": [f"{alias} → {meant}" for alias, meant in words.consolidation.items()],
        "Rules": list(found.rules),
    }.items():
        if lines:
            say(title, bold=True)
            say("\n".join(lines), indent=2)
    warn(found.warnings)


def _show_terms(terms: list[TermUse]) -> None:
    rows = [
        (
            one.term,
            one.kind,
            "yes" if one.golden else "no",
            one.count,
            one.first_seen,
            one.last_seen,
        )
        for one in terms
    ]
    heading = ("Term", "Kind", "In vocabulary", "Uses", "First seen", "Last seen")
    print_table(heading, rows, "There are no such terms.")
