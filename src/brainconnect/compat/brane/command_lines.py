"""The commands and options of brane that are spelt otherwise here, or that we lack."""

import sys
from collections.abc import Mapping
from itertools import pairwise

from brainconnect.compat.command_lines import Noted, Refused, Replacement, Spelling

ALIASES = {
    "a": "annotation",
    "b": "body",
    "c": "concept",
    "d": "digest",
    "e": "edge",
    "f": "fts",
    "g": "graph",
    "l": "lens",
    "m": "memory",
    "p": "provenance",
    "r": "rule",
}

_JSON = Noted("--json", "This JSON is BrainConnect's; `brainconnect api /PATH` gives brane's.")
_ASK = Refused("`search` looks through the facts; look for concepts with `ask QUERY --limit N`.")
_BY_SCOPE = Refused("Episodes are chosen by scope; give --scope, which `scope list` lists.")
_NAME_AND_TYPE = {"-n X": "--name X", "-t X": "--type X"}
_EDGE = {"-f X": "--from X", "-t X": "--to X", "-r X": "--rel X", "-w X": "--weight X"}
_LIMIT = {"-l X": "--limit X"}
_PREVIEW: dict[str, Replacement] = {"--dry-run": "", "--agent X": _BY_SCOPE}

# The commands that have the same name here, with those of their options that do not.
_OPTIONS: dict[str, Mapping[str, Replacement]] = {
    "init": {"--force": Refused("`init` replaces nothing; for a new ledger, give --home DIR.")},
    "ingest": {},
    "prune": {},
    "ask": _LIMIT,
    "verify": {"-r X": "--rule X", "--exit-code": ""},
    "pr-verify": {"-r X": "--rule X", "-p X": "--path X"},
    "concept create": _NAME_AND_TYPE,
    "concept list": {"-t X": "--type X", **_LIMIT},
    "concept get": {},
    "concept update": _NAME_AND_TYPE,
    "concept delete": {},
    "edge create": _EDGE,
    "edge list": _EDGE,
    "edge get": {},
    "edge update": _EDGE,
    "edge delete": {},
    "rule create": {"-n X": "--name X", "-d X": "--description X", "-b X": "--body X"},
    "rule list": {},
    "rule get": {},
    "rule query": {},
    "rule delete": {},
    "context query": {"-d X": "--depth X", "-m X": "--mode X", **_LIMIT},
    "graph summary": {},
    "graph concepts": {"-t X": "--type X"},
    "graph edges": _EDGE,
    "graph neighbors": {},
    "graph viz": {"-f X": "--format X", "-c X": "--center X", **_LIMIT},
    "lens create": {"-c X": "--config X"},
    "lens use": {},
    "lens list": {},
    "lens show": {},
    "lens delete": {},
    "lens import": {"-r": "--replace"},
    "lens export": {},
    "lens stats": {"-c": "--candidates"},
    "lens bless": {
        "-t X": "--type X",
        "-r X": "--rel X",
        "-d X": "--description X",
        "-s": "--symmetric",
    },
}
_EPISODE = {"-c X": "--context X", "-o X": "--outcome X", "-t X": "--tags X", "-j": ""}
_EPISODE_FILTER = {"-t X": "--tag X", "-j": "", **_LIMIT}


def _is_started_by_a_client(words: list[str]) -> bool:
    """Return whether `mcp` is alone, and reads no terminal. A person who types it wants help."""
    return not words and sys.stdin is not None and not sys.stdin.isatty()


def _joins_two_numbers(words: list[str]) -> bool:
    """Return whether both ends of an edge are brane's ids, which would be taken for new names."""
    ends = [value for name, value in pairwise(words) if name in ("--from", "-f", "--to", "-t")]
    return len(ends) == 2 and all(end.isdecimal() for end in ends)


SPELLINGS = (
    Spelling(
        "mcp",
        Noted("mcp serve --toolset brane", "Serving brane's tools; `mcp --help` has the others."),
        only_if=_is_started_by_a_client,
    ),
    Spelling(
        "edge create",
        Refused("A concept has no number; give --from and --to the names in `concept list`."),
        only_if=_joins_two_numbers,
    ),
    *(Spelling(name, name, {"-j": _JSON, **options}) for name, options in _OPTIONS.items()),
    Spelling("search -l N", _ASK),
    Spelling("search -j", _ASK),
    Spelling("consolidate --dry-run", "consolidate", _PREVIEW),
    Spelling("decay --dry-run", "decay", _PREVIEW),
    Spelling("memory remember TEXT", "/mind/episodes/create --observation TEXT", _EPISODE),
    Spelling("memory remember", "/mind/episodes/create", _EPISODE),
    Spelling("memory recall QUERY", "/mind/episodes/search --query QUERY", _EPISODE_FILTER),
    Spelling("memory list", "/mind/episodes/list", _EPISODE_FILTER),
    Spelling("memory forget ID", "/mind/episodes/delete --id ID", {"-j": ""}),
    Spelling(
        "memory", Refused("Use `memory remember TEXT`, `recall QUERY`, `list` or `forget ID`.")
    ),
    Spelling(
        "digest SOURCE",
        Refused("`digest` takes no source; read code with `learn PATH`, and a text with `add`."),
    ),
    Spelling("lens migrate", Refused("Lenses are in the ledger; add one with `lens import FILE`.")),
    Spelling(
        "annotation",
        Refused("A note on code is a fact: `capture TEXT --anchor PATH::SYMBOL` proposes one."),
    ),
    Spelling(
        "provenance",
        Refused("`learn` ties concepts to their files, and `concept get NAME` shows the place."),
    ),
    Spelling(
        "body", Refused("`learn` tracks the files, and `learn --dry-run` shows what changed.")
    ),
    Spelling("fts", Refused("`learn` indexes the code, and `ask QUERY --mode exact` searches it.")),
)
