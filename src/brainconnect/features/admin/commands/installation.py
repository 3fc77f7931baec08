"""The `init`, `health` and `reindex` commands, which keep the installation in order."""

from brainconnect.core.model.reports import Health, Reindexed
from brainconnect.core.terminal.command import command, command_prefix, open_session
from brainconnect.core.terminal.output import pluralize, print_result, progress_bars, say, warn
from brainconnect.features.admin.operations.installation import health, init, reindex
from brainconnect.features.admin.records import Initialised


@command("init", "brainconnect init")
def init_command(as_json: bool) -> None:
    """Write a config file and fetch the models (optional)."""
    print_result(init(open_session()), as_json, _show_init)


@command("health", "brainconnect health")
def health_command(as_json: bool) -> None:
    """Count what the ledger holds and what waits for you."""
    print_result(health(open_session()), as_json, _show_health)


@command("reindex", "brainconnect reindex")
def reindex_command(as_json: bool) -> None:
    """Rebuild the search indexes."""
    with progress_bars() as progress:
        result = reindex(open_session(), progress=progress)
    print_result(result, as_json, _show_reindexed)


def _show_init(result: Initialised) -> None:
    say(f"Ledger: {result.database}\nConfig: {result.config}")
    warn(result.warnings)
    say(f"Next: `{command_prefix()} setup CLIENT` connects an agent.")


def _show_health(report: Health) -> None:
    counts = report.ledger
    for label, number, next_step in (
        ("Promoted", counts["claims_promoted"], ""),
        ("Superseded", counts["claims_superseded"], ""),
        ("Pending episodes", counts["episodes_pending"], ""),
        ("Sources", counts["sources"], ""),
        ("Proposals waiting", counts["candidates_pending"], "review"),
        ("  for too long", report.stale_candidates, ""),
        ("Reported stale or wrong", report.rechecks, "review"),
        ("Open contradictions", report.open_contradictions, "contradiction list"),
        ("Promoted with no source", report.unsourced_promoted, "doctor"),
        ("Score (0 is best)", report.score, ""),
    ):
        hint = f"  {command_prefix()} {next_step}" if number and next_step else ""
        say(f"{label:<24}{number:>9,}{hint}")


def _show_reindexed(result: Reindexed) -> None:
    say(
        f"Indexed {pluralize(result.entries, 'entry', 'entries')} and embedded {result.embedded:,}."
    )
    warn(result.warnings)
