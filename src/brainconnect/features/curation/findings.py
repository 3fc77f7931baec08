"""`curate`: duplicates, stale and vague entries, and tiers that no longer match use."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from brainconnect.core.ledger import review
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model import refs
from brainconnect.core.model.entry import CONFIDENCE, STATEMENT_KINDS, TIERS, Entry
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.curation import agreement, plans
from brainconnect.features.curation.plans import CurationPlan, PlanInputs
from brainconnect.features.curation.records import FLAWS, Action, Curation, CurationFinding, Flaw

_STALE_DAYS = 90
_HOT_RECALLS, _HOT_DAYS = 5, 7
_COLD_RECALLS, _COLD_DAYS = 3, 30
_USEFUL_SHARE = 0.3
_FEWEST_WORDS = 3
_DANGLING = re.compile(
    r"(?i)(?:it|they|he|she)\b(?! (?:is|takes) .*\b(?:to|that)\b)"
    r"|(?:this|that|these|those)(?= (?:is|are|was|were|has|have|does|did|should|needs?|works?)\b)"
)
_FILLER = re.compile(r"(?i)\b(?:stuff|somehow|some things|or something|or whatever)\b")


def plan_curation(
    tx: Transaction, basis: PlanInputs, only: Collection[Flaw]
) -> CurationPlan[Curation]:
    sweep = _Sweep(tx, basis)
    searches = {
        "duplicate": sweep.duplicates,
        "stale": sweep.stale,
        "vague": sweep.vague,
        "tier": sweep.tiers,
    }
    findings: list[CurationFinding] = []
    more = False
    for flaw in (one for one in FLAWS if one in only):
        leaving = {one.id for one in findings if one.action == "archive"}
        staying = (one for one in searches[flaw]() if one.id not in leaving)
        found, is_cut = plans.take_first(staying, basis.limit)
        findings += found
        more |= is_cut
    changes = [
        (one.id, one.scope, one.action, one.kept) for one in findings if one.action != "none"
    ]
    name = basis.name_for(["curate", changes])
    preview = Curation(plan=name, findings=tuple(findings), more=more)
    involved = [refs.parse_entry_id(ref) for own, *_, kept in changes for ref in (own, kept) if ref]
    return CurationPlan(name, preview, involved)


def carry_out_curation(journal: Journal, preview: Curation) -> Curation:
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


def _ask_for_recheck(journal: Journal, entry: Entry) -> None:
    # Unlike an agent's feedback, this is part of a decision, so `undo` takes it back.
    details = {"feedback": "stale", "type": "tool"}
    seq = journal.append("feedback", details, entry_id=entry.id, note=journal.note)
    journal.tx.run("add_feedback", seq=seq, entry_id=entry.id, source_id=None, verdict="stale")


class _Sweep:
    """Each search is lazy, so that a limit saves work."""

    def __init__(self, tx: Transaction, basis: PlanInputs) -> None:
        self._tx = tx
        self._basis = basis
        self._statements = basis.current(STATEMENT_KINDS, "pending", "promoted")
        self._read = plans.make_entry_reader(tx)

    def duplicates(self) -> Iterator[CurationFinding]:
        alike: dict[object, list[int]] = defaultdict(list)
        for entry_id, text, *alike_in in self._tx.rows("entries_to_compare", self._statements):
            alike[hash(agreement.collect_words(text)), *alike_in].append(entry_id)
        for ids in (ids for ids in alike.values() if len(ids) > 1):
            left = sorted(filter(None, map(self._read, ids)), key=_worth)
            while left:
                kept = left.pop()
                same = [one for one in left if agreement.is_same_statement(one.text, kept.text)]
                left = [one for one in left if one not in same]
                yield from (_duplicate(one, kept) for one in same)

    def stale(self) -> Iterator[CurationFinding]:
        queued = {entry_id for entry_id, _ in self._tx.rows("entries_to_recheck")}
        promoted = self._basis.current(STATEMENT_KINDS, "promoted")
        before = self._basis.days_back(_STALE_DAYS)
        for entry_id, vouched_at in self._tx.rows("stale_entries", promoted, before=before):
            if entry_id not in queued:
                reason = (
                    f"Never recalled, and last vouched for on {vouched_at[:10]}. "
                    "Unused is not wrong, so it stays trusted until a person has looked."
                )
                yield from self._found(entry_id, "stale", reason, "recheck")

    def vague(self) -> Iterator[CurationFinding]:
        selection = self._statements
        tallies = {row[0]: row[1:] for row in self._tx.rows("feedback_tallies", selection)}
        for entry_id, text in self._tx.rows("untagged_entries", selection):
            reports, useful, unclear = tallies.get(entry_id, (0, 0, 0))
            if reports and useful / reports >= _USEFUL_SHARE:
                continue
            reason = "A reader found it too broad or short of context." if unclear else None
            if reason := reason or explain_vagueness(text):
                yield from self._found(entry_id, "vague", reason, "none")

    def tiers(self) -> Iterator[CurationFinding]:
        promoted, rows = self._basis.current(None, "promoted"), self._tx.rows
        since = self._basis.days_back(_HOT_DAYS - 1)
        for entry_id, times in rows(
            "much_recalled_entries", promoted, since=since, more_than=_HOT_RECALLS
        ):
            reason = f"Recalled {times} times in {_HOT_DAYS} days."
            yield from self._found(entry_id, "tier", reason, "hot")
        since = self._basis.days_back(_COLD_DAYS)
        reason = f"Recalled fewer than {_COLD_RECALLS} times, and not in {_COLD_DAYS} days."
        for (entry_id,) in rows(
            "little_recalled_entries", promoted, since=since, fewer_than=_COLD_RECALLS
        ):
            yield from self._found(entry_id, "tier", reason, "cold")

    def _found(
        self, entry_id: int, flaw: Flaw, reason: str, action: Action
    ) -> Iterator[CurationFinding]:
        if entry := self._read(entry_id):
            yield _finding(entry, flaw, reason, action)


def _worth(entry: Entry) -> tuple[float, ...]:
    standing = entry.status == "promoted", CONFIDENCE[entry.confidence], -TIERS.index(entry.tier)
    return *standing, len(entry.tags), entry.id


def _duplicate(entry: Entry, kept: Entry) -> CurationFinding:
    reason = f"It says the same as {kept.ref}, which stays."
    # Profiles pick by tag, so archiving this one would take the fact from some readers.
    has_own_tags = entry.status == "promoted" and not set(entry.tags) <= set(kept.tags)
    if has_own_tags:
        reason = f"It says the same as {kept.ref} but has other tags; retag one of them first."
    found = _finding(entry, "duplicate", reason, "none" if has_own_tags else "archive")
    return replace(found, kept=kept.ref, kept_text=kept.text)


def _finding(entry: Entry, flaw: Flaw, reason: str, action: Action) -> CurationFinding:
    return CurationFinding(
        id=entry.ref,
        text=entry.text,
        scope=entry.scope,
        status=entry.status,
        finding=flaw,
        reason=reason,
        action=action,
    )


def explain_vagueness(text: str) -> str | None:
    if dangling := _DANGLING.match(text):
        return f"It opens with “{dangling[0]}” and does not say what that is."
    if filler := _FILLER.search(text):
        return f"It says “{filler[0]}” where a detail belongs."
    # Other scripts may put no spaces between words, and "Port: 80" says enough.
    if text.isascii() and len(text.split()) < _FEWEST_WORDS and not re.search(r"[\d:=/]", text):
        return f"It has fewer than {_FEWEST_WORDS} words."
    return None
