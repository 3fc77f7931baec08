"""How the librarian's reports look in the terminal."""

from typing import Any

from brainconnect.core.operations import queue
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.command import command_prefix
from brainconnect.core.terminal.output import join_parts, pluralize, say, warn
from brainconnect.features.librarian import reports
from brainconnect.features.librarian.operations import escalations
from brainconnect.features.sources.operations.extract import sources

_NEEDS = {
    "proposals": ("proposal", "to review", "review"),
    "contradictions": ("contradiction", "to settle", "contradiction list"),
    "rechecks": ("fact", "to re-check", "review"),
    "escalations": ("escalation", "to look at", "escalation list"),
    "sources": ("source", "still to extract", "pending"),
}


def show_status(state: dict[str, Any]) -> None:
    say(state["reachable_detail"], fg=None if state["reachable"] else "red")
    for task, model in state["models"].items():
        say(f"{task}: {model or '-'}", indent=2)
    auto = "on" if state["auto_extract"] else "off"
    say(f"{pluralize(state['pending_sources'], 'source')} to extract; auto_extract is {auto}.")


def show_report(done: Any) -> None:
    match done:
        case reports.ExtractionReport():
            _extraction(done)
        case reports.TriageReport():
            say(f"Advised on {pluralize(done.triaged, 'proposal')}, {done.deterministic} by rule.")
        case reports.AdjudicationReport():
            say(f"Advised on {pluralize(done.proposed, 'case')}, {done.deterministic} by rule.")
        case reports.SynthesisReport():
            say(f"Drafted {pluralize(done.pages, 'page')} and {pluralize(done.skills, 'skill')}.")
        case reports.RatingReport():
            say(f"Rated {pluralize(done.rated, 'fact')}; see `{command_prefix()} curate`.")
        case reports.DescriptionReport():
            _description(done)
    for one in done.failed:
        name = f"source_{one.source_id}" if isinstance(one, reports.FailedSource) else one.id
        warn([f"{name}: {one.error}"], "error")
    warn(filter(None, [done.stopped]), "note" if done.capped else "error")


def describe_problem(done: Any) -> str | None:
    if done.stopped and not done.capped:
        return str(done.stopped)
    return f"{len(done.failed)} failed. The first: {done.failed[0].error}" if done.failed else None


def count_waiting_work(session: Session) -> dict[str, int]:
    inbox = queue.inbox(session)
    return {
        "proposals": sum(len(group.entries) for group in inbox.groups),
        "contradictions": len(inbox.contradictions),
        "rechecks": len(inbox.rechecks),
        "escalations": len(escalations(session)),
        "sources": len(sources(session)),
    }


def show_summary(errors: list[dict[str, str]], needs_you: dict[str, int]) -> None:
    warn((f"{one['stage']}: {one['error']}" for one in errors), "error")
    waiting = {name: number for name, number in needs_you.items() if number}
    say("Needs you:" if waiting else "Nothing needs you.", bold=True)
    for name, number in waiting.items():
        noun, what, step = _NEEDS[name]
        say(f"{pluralize(number, noun)} {what}: {command_prefix()} {step}", indent=2)


def show_round(done: dict[str, int]) -> None:
    added = (
        f"{pluralize(done['dropped'], 'file')} and {pluralize(done['bookmarks_added'], 'bookmark')}"
    )
    say(f"Added {added}; extracted {pluralize(done['extracted'], 'source')}.")


def _extraction(done: reports.ExtractionReport) -> None:
    for one in done.processed:
        say(
            join_parts(
                f"source_{one.source_id}: {pluralize(one.claims, 'draft')}",
                one.repeats and f"{one.repeats} known already",
                one.dropped and f"{one.dropped} dropped",
                one.escalated and "escalated",
            )
        )
    if not (done.processed or done.failed or done.stopped):
        say(f"No source waits. Add one with `{command_prefix()} add PATH`.")
    if done.gate_promoted is not None:
        say(f"The gate promoted {done.gate_promoted}, and held {done.gate_held}.")
    if done.pages_rendered:
        say(f"Rendered {pluralize(done.pages_rendered, 'page')} of the wiki.")


def _description(done: reports.DescriptionReport) -> None:
    read = [one for one in done.files if one.read]
    if done.dry_run:
        say(f"Dry run. It would send {pluralize(len(read), 'file')} for {done.scope}.", bold=True)
        for one in read:
            say(one.path, indent=2)
        return
    for one in done.files:
        if one.read or (one.missing and not done.stopped):
            say(
                join_parts(
                    f"{one.path}: {pluralize(one.proposed, 'draft') if one.read else 'not read now'}",
                    one.repeats and f"{one.repeats} known already",
                    one.dropped and f"{one.dropped} dropped",
                    one.total_sentinels and _covered(one),
                    one.missing and f"missing {', '.join(one.missing)}",
                )
            )
    drafts = sum(one.proposed for one in read)
    say(
        f"Read {len(read):,} of {pluralize(len(done.files), 'file')}, and drafted {drafts:,} in "
        f"{done.scope}. Covered: {_covered(done.coverage)}.",
        bold=True,
    )
    if drafts:
        say(f"Next: `{command_prefix()} review`.")


def _covered(found: reports.SentinelCoverage) -> str:
    sentinels = pluralize(found.total_sentinels, "sentinel")
    return f"{found.matched_sentinels:,} of {sentinels} ({found.coverage_pct}%)"
