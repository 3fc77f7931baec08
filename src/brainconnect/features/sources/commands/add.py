"""The commands that add sources: `add`, `transcribe`, `drop`, `bookmarks` and `websearch`."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.model.display import to_one_line
from brainconnect.core.terminal.command import (
    LIBRARIAN_COMMAND,
    command,
    command_prefix,
    get_chosen_home,
    group,
    open_session,
)
from brainconnect.core.terminal.options import scope_option
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say, warn
from brainconnect.features.sources.auto_extract import LIBRARIAN_LOG, wake_librarian
from brainconnect.features.sources.operations.add import (
    add,
    drop,
    sync_bookmarks,
    transcribe,
    websearch,
)
from brainconnect.features.sources.records import Added, WebPage

_title_option = click.option("--title", help="Default: the document's own, or its name.")
_scope_option = scope_option(
    "--scope", help="Where its facts will apply. Default: this repository."
)
_MAX_LISTED_SKIPS = 20
_VERB_FOR_OUTCOME = {"updated": "added a new version as", "known": "now the same as"}


@command("add", "brainconnect add docs/handbook.pdf\nbrainconnect add https://example.com/post")
@click.argument("target", metavar="PATH|URL", type=click.Path(readable=False))
@click.option("--origin", default="clip", help="Default: clip, which the gate may let through.")
@_title_option
@_scope_option
def add_command(target: str, as_json: bool, **options: Any) -> None:
    """Add a file or web page, to draft facts from.

    It becomes a source. For notes that already read as facts, use `import`.
    """
    added = add(open_session(), target, **options)
    print_result(added, as_json, _show_added)
    _start_or_suggest_extraction([added], as_json)


@command("transcribe", "brainconnect transcribe meeting.vtt")
@click.argument("target", metavar="PATH|URL", type=click.Path(readable=False))
@_title_option
@_scope_option
def transcribe_command(target: str, as_json: bool, **options: Any) -> None:
    """Add subtitles, a video or a recording as a source.

    Of a YouTube video, it takes the captions.
    """
    added = transcribe(open_session(), target, **options)
    print_result(added, as_json, _show_added)
    _start_or_suggest_extraction([added], as_json)


@command("drop", "brainconnect drop")
@click.option("--no-move", is_flag=True, help="Move nothing, whatever the settings say.")
def drop_command(no_move: bool, as_json: bool) -> None:
    """Add the new and changed files in the drop folder.

    It also reads the folders in [[paths.sources]].
    """
    with progress_bars() as progress:
        results = drop(open_session(), move=not no_move, progress=progress)
    folder = config.load(get_chosen_home(), None).intake.folders[0].path
    _report_results(results, f"There are no files. Put some in {folder}.", as_json)


@group("bookmarks", "brainconnect bookmarks sync")
def bookmarks() -> None:
    """Add the pages in a folder of a browser's bookmarks."""


@bookmarks.subcommand("sync", "brainconnect bookmarks sync")
@click.option("--retry", is_flag=True, help="Also those that could not be fetched before.")
def sync_command(retry: bool, as_json: bool) -> None:
    """Fetch the bookmarked pages that the ledger has not seen."""
    with progress_bars() as progress:
        results = sync_bookmarks(open_session(), retry=retry, progress=progress)
    _report_results(results, "There are no new bookmarks.", as_json)


@command("websearch", 'brainconnect websearch "postgres hnsw tuning"')
@click.argument("words", nargs=-1, required=True, metavar="QUERY...")
@click.option("--limit", type=int, default=10, show_default=True, help="The most pages to list.")
def websearch_command(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """List web pages that you might add.

    Nothing is fetched or stored.
    """
    print_result(websearch(open_session(), " ".join(words), limit=limit), as_json, _show_pages)


def _report_results(results: list[Added], if_none: str, as_json: bool) -> None:
    """Print what became of each file or page, and exit with 1 if any failed."""
    print_result(results, as_json, _show_results if results else lambda _: say(if_none))
    _start_or_suggest_extraction(results, as_json)
    if any(added.outcome == "failed" for added in results):
        sys.exit(1)


def _start_or_suggest_extraction(results: Sequence[Added], as_json: bool) -> None:
    """If there is new text, wake the librarian or say how to run it."""
    if not any(added.outcome in ("added", "updated") for added in results):
        return
    settings = config.load(get_chosen_home(), None)
    step = f"Next: `{command_prefix(LIBRARIAN_COMMAND)} catch-up` drafts facts from it."
    if not (settings.librarian.models["extract"] or settings.librarian.command):
        step += f" First name a [librarian] model in {settings.home / 'config.toml'}."
    if settings.librarian.auto_extract:
        wake_librarian(settings.home)
        step = f"The librarian is reading in the background; see {settings.home / LIBRARIAN_LOG}."
    if not as_json:
        say(step, dim=True)


def _show_added(added: Added) -> None:
    verb = _VERB_FOR_OUTCOME.get(added.outcome, "added")
    say(f"{verb} source #{added.source_id} (origin {added.origin})")
    if added.rechecks:
        facts = pluralize(len(added.rechecks), "fact")
        say(f"{facts} from its earlier version to re-check: `{command_prefix()} review`.", indent=2)
    if added.warning:
        warn([added.warning])


def _show_results(results: Sequence[Added]) -> None:
    skipped = [added for added in results if added.outcome == "skipped"]
    for added in results:
        if added.outcome in ("added", "updated") or added.rechecks:
            say(to_one_line(added.file, 200), bold=True)
            _show_added(added)
        elif added.outcome == "failed":
            warn([f"{added.file}: {added.warning}"], "error")
    warn((f"{added.file}: {added.warning}" for added in skipped[:_MAX_LISTED_SKIPS]), "note")
    tally = Counter(added.outcome for added in results)
    more = " --json lists them all." if len(skipped) > _MAX_LISTED_SKIPS else ""
    say(", ".join(f"{number:,} {outcome}" for outcome, number in tally.items()) + f".{more}")


def _show_pages(pages: Sequence[WebPage]) -> None:
    for page in pages:
        say(to_one_line(page.title), bold=True)
        say(to_one_line(page.url, 2_000), indent=2)
        say(to_one_line(page.snippet, 200), indent=2, dim=True)
    say(f"Add one with `{command_prefix()} add URL`." if pages else "Nothing was found.")
