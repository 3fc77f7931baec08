"""The `export` command."""

import io
import sys

import click

from brainconnect.core.terminal.command import command, open_session
from brainconnect.core.terminal.options import choice_option, scope_option
from brainconnect.core.terminal.output import pluralize, print_result, say, warn
from brainconnect.features.exporting.operations import export
from brainconnect.features.exporting.records import Exported

_FORMAT_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


@command(
    "export",
    "brainconnect export > memory.jsonl\nbrainconnect export facts.csv\n"
    "brainconnect export --format okf bundle",
)
@click.argument("path", required=False, type=click.Path(readable=False))
@choice_option(
    "--format", "file_format", words=("jsonl", "csv", "okf"), help="Default: by PATH, else jsonl."
)
@click.option("-o", "--output", "--out", type=click.Path(readable=False), help="The same as PATH.")
@scope_option("--scope", "scopes", multiple=True, help="Only this scope. Default: all.")
def export_command(
    path: str | None,
    file_format: str | None,
    output: str | None,
    scopes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Write the ledger as JSON Lines, CSV or an OKF bundle.

    JSON Lines has everything, and `import FILE --promote` reads it back. CSV has a row for each
    entry. OKF is a folder of the trusted facts. Without PATH, it goes to standard output.
    """
    if path and output:
        raise click.UsageError("Give the path once: as an argument or with --output.")
    path = path or output or "-"
    file_format = file_format or _guess_format(path)
    if path != "-":
        result = export(open_session(), path, format=file_format, scopes=scopes)
        print_result(result, as_json, _show_export)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(newline="")
        result = export(open_session(), sys.stdout, format=file_format, scopes=scopes)
    if withheld := result.counts.get("withheld"):
        warn([f"Left out by the safety scan: {withheld:,}. JSON Lines has them."])
    if personal := result.counts.get("personal"):
        warn([f"Left out, in user: scopes: {personal:,}. Name one with --scope."], "note")


def _guess_format(path: str) -> str:
    for suffix, file_format in _FORMAT_BY_SUFFIX.items():
        if path.lower().endswith(suffix):
            return file_format
    return "jsonl"


def _show_export(result: Exported) -> None:
    counts = result.counts
    parts = [pluralize(counts["entry"], "entry", "entries")]
    parts += [
        pluralize(counts[name], name) for name in ("source", "skill", "writeup") if name in counts
    ]
    say(f"Wrote {', '.join(parts)} to {result.path}.")
