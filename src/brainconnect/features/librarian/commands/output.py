"""Prints the librarian's reports in the terminal."""

from typing import Any

from brainconnect.core.operations import queue
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix
from brainconnect.core.terminal.output import join_parts, pluralize, say, warn
from brainconnect.features.librarian import reports
from brainconnect.features.librarian.operations import escalations
from brainconnect.features.sources.operations.extract import sources

# For each kind of work that waits for a person: its noun, what to do, and the command for that.
_WAITING_WORK = {
    "proposals": ("proposal", "to review", "review"),
    "contradictions": ("contradiction", "to settle", "contradiction list"),
    "rechecks": ("fact", "to re-check", "review"),
    "escalations": ("escalation", "to look at", "escalation list"),
    "sources": ("source", "still to extract", "pending"),
}


def show_status(state: dict[str, Any]) -> None:
    """Print whether the model answers, which model has each task, and how many sources wait."""
    say(state["reachable_detail"], fg=None if state["reachable"] else "red")
    for task, model in state["models"].items():
        say(f"{task}: {model or '-'}", indent=2)
    auto = "on" if state["auto_extract"] else "off"
    say(f"{pluralize(state['pending_sources'], 'source')} to extract; auto_extract is {auto}.")


def show_report(report: Any) -> None:
    """Print what one pass did, which items failed, and why it stopped early if it did."""
    match report:
        case reports.ExtractionReport():
            _show_extraction(report)
        case reports.TriageReport():
            proposals = pluralize(report.triaged, "proposal")
            say(f"Advised on {proposals}, {report.deterministic} by rule.")
        case reports.AdjudicationReport():
            say(f"Advised on {pluralize(report.proposed, 'case')}, {report.deterministic} by rule.")
        case reports.SynthesisReport():
            pages = pluralize(report.pages, "page")
            say(f"Drafted {pages} and {pluralize(report.skills, 'skill')}.")
        case reports.RatingReport():
            say(f"Rated {pluralize(report.rated, 'fact')}; see `{command_prefix()} curate`.")
        case reports.DescriptionReport():
            _show_description(report)
    for failure in report.failed:
        if isinstance(failure, reports.FailedSource):
            warn([f"source_{failure.source_id}: {failure.error}"], "error")
        else:
            warn([f"{failure.id}: {failure.error}"], "error")
    if report.stopped:
        warn([report.stopped], "note" if report.capped else "error")


def describe_problem(report: Any) -> str | None:
    """Return what went wrong in a pass, or None. Reaching the cap on calls is no problem."""
    if report.stopped and not report.capped:
        return str(report.stopped)
    if report.failed:
        return f"{len(report.failed)} failed. The first: {report.failed[0].error}"
    return None


def count_waiting_work(session: Session) -> dict[str, int]:
    """Count each kind of work that waits for a person."""
    inbox = queue.inbox(session)
    return {
        "proposals": sum(len(group.entries) for group in inbox.groups),
        "contradictions": len(inbox.contradictions),
        "rechecks": len(inbox.rechecks),
        "escalations": len(escalations(session)),
        "sources": len(sources(session)),
    }


def show_summary(errors: list[dict[str, str]], needs_you: dict[str, int]) -> None:
    """Print the errors of a whole run, and what now waits for a person."""
    warn((f"{error['stage']}: {error['error']}" for error in errors), "error")
    waiting = {name: number for name, number in needs_you.items() if number}
    say("Needs you:" if waiting else "Nothing needs you.", bold=True)
    for name, number in waiting.items():
        noun, action, command = _WAITING_WORK[name]
        say(f"{pluralize(number, noun)} {action}: {command_prefix()} {command}", indent=2)


def show_round(counts: dict[str, int]) -> None:
    """Print what one round of `watch` added and extracted."""
    files = pluralize(counts["dropped"], "file")
    bookmarks = pluralize(counts["bookmarks_added"], "bookmark")
    say(f"Added {files} and {bookmarks}; extracted {pluralize(counts['extracted'], 'source')}.")


def _show_extraction(report: reports.ExtractionReport) -> None:
    for source in report.processed:
        parts = [f"source_{source.source_id}: {pluralize(source.claims, 'draft')}"]
        parts += _describe_unused(source.repeats, source.dropped)
        if source.escalated:
            parts.append("escalated")
        say(join_parts(*parts))
    if not (report.processed or report.failed or report.stopped):
        say(f"No source waits. Add one with `{command_prefix()} add PATH`.")
    if report.gate_promoted is not None:
        say(f"The gate promoted {report.gate_promoted}, and held {report.gate_held}.")
    if report.pages_rendered:
        say(f"Rendered {pluralize(report.pages_rendered, 'page')} of the wiki.")


def _show_description(report: reports.DescriptionReport) -> None:
    read = [file for file in report.files if file.read]
    if report.dry_run:
        files = pluralize(len(read), "file")
        say(f"Dry run. It would send {files} for {report.scope}.", bold=True)
        for file in read:
            say(file.path, indent=2)
        return
    for file in report.files:
        if file.read or (file.missing and not report.stopped):
            _show_described_file(file)
    drafts = sum(file.proposed for file in read)
    say(
        f"Read {len(read):,} of {pluralize(len(report.files), 'file')}, and drafted {drafts:,} in "
        f"{report.scope}. Covered: {_format_coverage(report.coverage)}.",
        bold=True,
    )
    if drafts:
        say(f"Next: `{command_prefix()} review`.")


def _show_described_file(file: reports.DescribedFile) -> None:
    outcome = pluralize(file.proposed, "draft") if file.read else "not read now"
    parts = [f"{file.path}: {outcome}", *_describe_unused(file.repeats, file.dropped)]
    if file.total_sentinels:
        parts.append(_format_coverage(file))
    if file.missing:
        parts.append(f"missing {', '.join(file.missing)}")
    say(join_parts(*parts))


def _describe_unused(repeats: int, dropped: int) -> list[str]:
    """Return a phrase for each kind of draft that made no new proposal."""
    phrases = []
    if repeats:
        phrases.append(f"{repeats} known already")
    if dropped:
        phrases.append(f"{dropped} dropped")
    return phrases


def _format_coverage(coverage: reports.SentinelCoverage) -> str:
    sentinels = pluralize(coverage.total_sentinels, "sentinel")
    return f"{coverage.matched_sentinels:,} of {sentinels} ({coverage.coverage_pct}%)"
