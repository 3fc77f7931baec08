"""Plans and applies `curate`, which finds duplicates, stale and vague entries, and wrong tiers."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from brainconnect.core.ledger import review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import refs
from brainconnect.core.model.entry import CONFIDENCE, STATEMENT_KINDS, TIERS, Entry
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import plans
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import FLAWS, Action, Curation, CurationFinding, Flaw

_STALE_DAYS = 90
# An entry turns hot with more than this many recalls in this many days.
_HOT_RECALLS = 5
_HOT_DAYS = 7
# It turns cold with fewer than this many recalls ever, and none in this many days.
_COLD_RECALLS = 3
_COLD_DAYS = 30
# An entry is never called vague if this share of its feedback says that it was useful.
_USEFUL_SHARE = 0.3
_MIN_WORDS = 3
_DANGLING_PRONOUN = re.compile(
    r"(?i)(?:it|they|he|she)\b(?! (?:is|takes) .*\b(?:to|that)\b)"
    r"|(?:this|that|these|those)(?= (?:is|are|was|were|has|have|does|did|should|needs?|works?)\b)"
)
_FILLER = re.compile(r"(?i)\b(?:stuff|somehow|some things|or something|or whatever)\b")
# A much faster test, which most texts fail.
_MAY_HOLD_FILLER = re.compile("stuff|some|whatever")


def plan_curation(
    tx: Transaction, inputs: PlanInputs, only: Collection[Flaw]
) -> CurationPlan[Curation]:
    """Find up to the limit of each of these flaws, and what to do about each."""
    finder = _FlawFinder(tx, inputs)
    searches = {
        "duplicate": finder.find_duplicates,
        "stale": finder.find_stale,
        "vague": finder.find_vague,
        "tier": finder.find_tier_changes,
    }
    findings: list[CurationFinding] = []
    more = False
    for flaw in FLAWS:
        if flaw not in only:
            continue
        # An entry that is about to be archived needs no other finding.
        to_archive = {finding.id for finding in findings if finding.action == "archive"}
        candidates = (finding for finding in searches[flaw]() if finding.id not in to_archive)
        new_findings, has_more = plans.take_first(candidates, inputs.limit)
        findings += new_findings
        more = more or has_more
    changes = []
    involved = []
    for finding in findings:
        if finding.action != "none":
            changes.append((finding.id, finding.scope, finding.action, finding.kept))
            involved += [refs.parse_entry_id(ref) for ref in (finding.id, finding.kept) if ref]
    name = inputs.name_plan(["curate", changes])
    return CurationPlan(name, Curation(plan=name, findings=tuple(findings), more=more), involved)


def carry_out_curation(journal: Journal, preview: Curation) -> Curation:
    """Take the action of each finding in a preview."""
    for finding in preview.findings:
        entry = journal.tx.entry(refs.parse_entry_id(finding.id))
        journal.note = f"curate: {finding.reason}"
        with journal.deciding(entry.id):
            if finding.action == "archive":
                review.archive(journal, entry)
            elif finding.action == "recheck":
                _ask_for_recheck(journal, entry)
            elif finding.action != "none":
                review.rate(journal, entry, tier=finding.action)
    return replace(preview, applied=True)


def explain_vagueness(text: str) -> str | None:
    """Return why a statement is too thin to help a reader who has only its text, or None."""
    if dangling := _DANGLING_PRONOUN.match(text):
        return f"It opens with “{dangling[0]}” and does not say what that is."
    if _MAY_HOLD_FILLER.search(text.casefold()) and (filler := _FILLER.search(text)):
        return f"It says “{filler[0]}” where a detail belongs."
    # Other scripts may put no spaces between words, and "Port: 80" says enough.
    if text.isascii() and len(text.split()) < _MIN_WORDS and not re.search(r"[\d:=/]", text):
        return f"It has fewer than {_MIN_WORDS} words."
    return None


class _FlawFinder:
    """Searches for each kind of flaw. Each search is lazy, so that a limit saves work."""

    def __init__(self, tx: Transaction, inputs: PlanInputs) -> None:
        self._tx = tx
        self._inputs = inputs
        self._statements = inputs.select_current(STATEMENT_KINDS, "pending", "promoted")
        self._read_entry = plans.make_entry_reader(tx)

    def find_duplicates(self) -> Iterator[CurationFinding]:
        """Yield each entry that says the same as a better one."""
        from brainconnect.features.curation import agreement  # Slow to load: word lists.

        # Only entries with the same words, scope, kind, dates, key and data are compared.
        buckets: dict[object, list[int]] = defaultdict(list)
        for entry_id, text, *attributes in self._tx.rows("entries_to_compare", self._statements):
            buckets[hash(agreement.collect_words(text)), *attributes].append(entry_id)
        for ids in buckets.values():
            if len(ids) < 2:
                continue
            remaining = [entry for entry in map(self._read_entry, ids) if entry]
            remaining.sort(key=_rank_for_keeping)
            while remaining:
                kept = remaining.pop()
                duplicates = [
                    entry
                    for entry in remaining
                    if agreement.is_same_statement(entry.text, kept.text)
                ]
                remaining = [entry for entry in remaining if entry not in duplicates]
                for entry in duplicates:
                    yield _build_duplicate_finding(entry, kept)

    def find_stale(self) -> Iterator[CurationFinding]:
        """Yield the old facts that were never recalled. They are only queued for a re-check."""
        queued = {entry_id for entry_id, _ in self._tx.rows("entries_to_recheck")}
        promoted = self._inputs.select_current(STATEMENT_KINDS, "promoted")
        before = self._inputs.date_days_ago(_STALE_DAYS)
        for entry_id, vouched_at in self._tx.rows("stale_entries", promoted, before=before):
            if entry_id not in queued:
                reason = (
                    f"Never recalled, and last vouched for on {vouched_at[:10]}. "
                    "Unused is not wrong, so it stays trusted until a person has looked."
                )
                yield from self._report_if_readable(entry_id, "stale", reason, "recheck")

    def find_vague(self) -> Iterator[CurationFinding]:
        """Yield the untagged entries that are vague by their wording or by a reader's report."""
        selection = self._statements
        tallies = {row[0]: row[1:] for row in self._tx.rows("feedback_tallies", selection)}
        for entry_id, text in self._tx.rows("untagged_entries", selection):
            reports, useful, unclear = tallies.get(entry_id, (0, 0, 0))
            if reports and useful / reports >= _USEFUL_SHARE:
                continue
            reason: str | None
            if unclear:
                reason = "A reader found it too broad or short of context."
            else:
                reason = explain_vagueness(text)
            if reason:
                yield from self._report_if_readable(entry_id, "vague", reason, "none")

    def find_tier_changes(self) -> Iterator[CurationFinding]:
        """Yield the entries to make hot, and the warm ones to make cold. None cools from hot."""
        promoted = self._inputs.select_current(None, "promoted")
        since = self._inputs.date_days_ago(_HOT_DAYS - 1)
        rows = self._tx.rows("much_recalled_entries", promoted, since=since, more_than=_HOT_RECALLS)
        for entry_id, times in rows:
            reason = f"Recalled {times} times in {_HOT_DAYS} days."
            yield from self._report_if_readable(entry_id, "tier", reason, "hot")
        since = self._inputs.date_days_ago(_COLD_DAYS)
        rows = self._tx.rows(
            "little_recalled_entries", promoted, since=since, fewer_than=_COLD_RECALLS
        )
        for (entry_id,) in rows:
            reason = f"Recalled fewer than {_COLD_RECALLS} times, and not in {_COLD_DAYS} days."
            yield from self._report_if_readable(entry_id, "tier", reason, "cold")

    def _report_if_readable(
        self, entry_id: int, flaw: Flaw, reason: str, action: Action
    ) -> Iterator[CurationFinding]:
        if entry := self._read_entry(entry_id):
            yield _build_finding(entry, flaw, reason, action)


def _ask_for_recheck(journal: Journal, entry: Entry) -> None:
    """Report an entry stale as part of a decision, so that `undo` takes the report back."""
    details = {"feedback": "stale", "type": "tool"}
    seq = journal.append("feedback", details, entry_id=entry.id, note=journal.note)
    journal.tx.run("add_feedback", seq=seq, entry_id=entry.id, source_id=None, verdict="stale")


def _rank_for_keeping(entry: Entry) -> tuple[float, ...]:
    """Return a sort key by which the duplicate that is most worth keeping comes last."""
    return (
        entry.status == "promoted",
        CONFIDENCE[entry.confidence],
        -TIERS.index(entry.tier),
        len(entry.tags),
        entry.id,
    )


def _build_duplicate_finding(entry: Entry, kept: Entry) -> CurationFinding:
    reason = f"It says the same as {kept.ref}, which stays."
    # Profiles pick by tag, so archiving this one would take the fact from some readers.
    has_own_tags = entry.status == "promoted" and not set(entry.tags) <= set(kept.tags)
    if has_own_tags:
        reason = f"It says the same as {kept.ref} but has other tags; retag one of them first."
    finding = _build_finding(entry, "duplicate", reason, "none" if has_own_tags else "archive")
    return replace(finding, kept=kept.ref, kept_text=kept.text)


def _build_finding(entry: Entry, flaw: Flaw, reason: str, action: Action) -> CurationFinding:
    return CurationFinding(
        id=entry.ref,
        text=entry.text,
        scope=entry.scope,
        status=entry.status,
        finding=flaw,
        reason=reason,
        action=action,
    )
