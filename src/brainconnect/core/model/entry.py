"""`Entry`, the ledger's main record, and how each of its fields is handled.

To add a field, declare it on `Entry` with its `FieldRules`, add its column in a migration, and give
it a sample value in `test_entry_fields.py`. If a proposer chooses its value, also add an argument
to `drafts.make_draft`. The SQL, the safety scan, erasure, edits and restores follow the rules.
"""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Annotated, Any, Literal, NamedTuple, get_args

from brainconnect.core.model.serialization import positional_record, record
from brainconnect.core.model.times import format_day

Status = Literal["pending", "promoted", "superseded", "rejected", "archived", "erased"]
STATUSES: tuple[Status, ...] = get_args(Status)

Confidence = Literal["low", "medium", "high", "verified"]
CONFIDENCE: dict[Confidence, float] = {"low": 0.3, "medium": 0.6, "high": 0.85, "verified": 0.95}

Tier = Literal["hot", "warm", "cold"]
TIERS: tuple[Tier, ...] = get_args(Tier)

Verdict = Literal["useful", "irrelevant", "stale", "wrong", "too_broad", "missing_context"]
FEEDBACK: tuple[Verdict, ...] = get_args(Verdict)

Recommendation = Literal["promote", "reject", "hold"]
RECOMMENDATIONS: tuple[Recommendation, ...] = get_args(Recommendation)

ContradictionStatus = Literal["open", "resolved", "false_positive", "withdrawn"]
CONTRADICTION_STATUSES: tuple[ContradictionStatus, ...] = get_args(ContradictionStatus)

# Characters of a passage's heading that its citation keeps.
LONGEST_HEADING = 200
# Starts the `thread` of every entry in a lane.
THREAD_PREFIX = "lane:"


@positional_record
class EntryKind:
    """The rules that differ between the kinds of entry."""

    # A statement waits in the review queue, is checked for conflicts, and is stored once however
    # often it is proposed. The other kinds record events, which can happen twice and contradict
    # nothing.
    statement: bool


KINDS = {
    "fact": EntryKind(statement=True),
    "decision": EntryKind(statement=True),
    "preference": EntryKind(statement=True),
    "contact": EntryKind(statement=True),
    "project": EntryKind(statement=True),
    "session": EntryKind(statement=False),
    "episode": EntryKind(statement=False),
}
STATEMENT_KINDS = tuple(name for name, kind in KINDS.items() if kind.statement)


class FieldRules(NamedTuple):
    """How one field of `Entry` is handled. There are no defaults, so each must be decided."""

    # How the safety scan reads it, both when it is proposed and when it is shown:
    # "text": as the main text. "label": as any other free text, through lists and dicts.
    # "no": it is a number, a time or a fixed word, or a scope or name with a check of its own.
    scan: Literal["text", "label", "no"]
    # Whether `erase` blanks it.
    erased: bool
    # Whether an edit's draft starts with the value of the entry that it rewords.
    inherited: bool
    # What happens to the value when the entry arrives from another ledger:
    # "screened": it passes through `drafts.make_draft`, as a new proposal's would.
    # "checked": it passes through its own check, in `history_validation.check_field`.
    # "if_trusted": the same, but it is reset to its default unless the sender is trusted.
    # "as_sent": it is a number or a flag, and needs no check. Entry ids are renumbered later.
    restore: Literal["screened", "checked", "if_trusted", "as_sent"]
    # Whether a review may change it. History records each such change.
    is_state: bool


_TEXT = FieldRules(scan="text", erased=True, inherited=False, restore="screened", is_state=False)
# Free text that the proposer gives beside the main text.
_LABEL = FieldRules(scan="label", erased=True, inherited=True, restore="screened", is_state=False)
_TAGS = FieldRules(scan="label", erased=True, inherited=True, restore="screened", is_state=True)
# A fixed word or a time that describes the text.
_DETAIL = FieldRules(scan="no", erased=False, inherited=True, restore="screened", is_state=False)
# Where and when the entry holds. The proposer suggests it, and a reviewer may change it.
_EXTENT = FieldRules(scan="no", erased=False, inherited=True, restore="checked", is_state=True)
# What only a review sets.
_REVIEW = FieldRules(scan="no", erased=False, inherited=False, restore="if_trusted", is_state=True)
# What a request said about itself. An edit is another request, so it inherits neither of these.
_NAME = FieldRules(scan="label", erased=False, inherited=False, restore="screened", is_state=False)
_REQUEST = FieldRules(scan="no", erased=False, inherited=False, restore="screened", is_state=False)
# What the ledger sets when it stores the entry.
_STAMP = FieldRules(scan="no", erased=False, inherited=False, restore="checked", is_state=False)
_INTERNAL = FieldRules(scan="no", erased=False, inherited=False, restore="as_sent", is_state=False)


@record
class Entry:
    """A proposed or decided piece of memory. Its text never changes; an edit is a successor."""

    id: Annotated[int, _INTERNAL]
    text: Annotated[str, _TEXT]
    kind: Annotated[str, _DETAIL]
    scope: Annotated[str, _EXTENT]
    status: Annotated[Status, _REVIEW] = "pending"
    confidence: Annotated[Confidence, _REVIEW] = "low"
    tier: Annotated[Tier, _REVIEW] = "warm"
    tags: Annotated[tuple[str, ...], _TAGS] = ()
    data: Annotated[Mapping[str, Any], _LABEL] = field(default_factory=dict)
    key: Annotated[str | None, _LABEL] = None
    external_id: Annotated[str | None, _LABEL] = None
    thread: Annotated[str | None, _LABEL] = None

    valid_from: Annotated[str | None, _EXTENT] = None
    valid_until: Annotated[str | None, _EXTENT] = None
    occurred_at: Annotated[str | None, _DETAIL] = None
    recorded_at: Annotated[str, _STAMP]

    # Who was authenticated. The rest of this group is what the request said: attribution only.
    author: Annotated[str, _STAMP]
    proposed_by: Annotated[str, _NAME]
    proposed_by_type: Annotated[str, _REQUEST]
    proposed_scopes: Annotated[tuple[str, ...], _REQUEST]
    source_ref: Annotated[str | None, _LABEL] = None
    task_id: Annotated[str | None, _LABEL] = None
    # The entry that this one is a newer version of, and will supersede when promoted.
    replaces: Annotated[int | None, _INTERNAL] = None
    # Its source says that it no longer holds, so promotion files it as superseded.
    retired: Annotated[bool, _INTERNAL] = False

    quarantined: Annotated[bool, _INTERNAL] = False
    overridden: Annotated[bool, _REVIEW] = False
    reviewed_at: Annotated[str | None, _REVIEW] = None
    reviewed_by: Annotated[str | None, _REVIEW] = None
    superseded_by: Annotated[int | None, _REVIEW] = None
    # The number of the event at which a person last promoted or confirmed it, or 0 if none has. A
    # later report that it is stale or wrong queues it for a re-check.
    verified_seq: Annotated[int, _REVIEW] = 0

    @property
    def ref(self) -> str:
        """The reference that users see: `candidate_7` until it is promoted, then `claim_7`."""
        was_promoted = self.verified_seq > 0
        return f"claim_{self.id}" if was_promoted else f"candidate_{self.id}"

    @property
    def date(self) -> str:
        """The local day on which it was said, or else recorded. It gives "tomorrow" a meaning."""
        return format_day(self.occurred_at or self.recorded_at)

    @property
    def withheld(self) -> bool:
        """Whether the safety scan has quarantined it, and no person has overridden that."""
        return self.quarantined and not self.overridden

    def valid_at(self, moment: str) -> bool:
        """Return whether the moment lies in the period for which the entry claims to be true."""
        started = self.valid_from is None or self.valid_from <= moment
        return started and not self.ended_by(moment)

    def ended_by(self, moment: str) -> bool:
        """Return whether the entry's period of validity is over at that moment."""
        return self.valid_until is not None and self.valid_until <= moment

    def overlaps(self, other: "Entry") -> bool:
        """Return whether there is a moment at which both entries claim to be true."""
        return not (
            (other.valid_from is not None and self.ended_by(other.valid_from))
            or (self.valid_from is not None and other.ended_by(self.valid_from))
        )


def read_field_rules(record_type: Any) -> dict[str, FieldRules]:
    """Return the rules of each field of a record. Raise TypeError if any are missing or unsafe."""
    rules_by_field = {}
    for declared in fields(record_type):
        name = declared.name
        rules = getattr(declared.type, "__metadata__", [None])[0]
        if not isinstance(rules, FieldRules):
            raise TypeError(f"Declare the field `{name}` as Annotated[TYPE, FieldRules(...)].")
        if rules.scan != "no" and rules.restore != "screened":
            raise TypeError(f'The field `{name}` is scanned, so it needs restore="screened".')
        rules_by_field[name] = rules
    return rules_by_field


FIELD_RULES = read_field_rules(Entry)
# Each field's type, without its rules.
FIELD_TYPES = {declared.name: get_args(declared.type)[0] for declared in fields(Entry)}

ERASED_FIELDS = tuple(name for name, rules in FIELD_RULES.items() if rules.erased)
INHERITED_FIELDS = tuple(name for name, rules in FIELD_RULES.items() if rules.inherited)
STATE_FIELDS = tuple(name for name, rules in FIELD_RULES.items() if rules.is_state)
# In the order of the scan's report: the entry's content first, and then who proposed it.
LABEL_FIELDS = sorted(
    (name for name, rules in FIELD_RULES.items() if rules.scan == "label"),
    key=lambda name: name not in ERASED_FIELDS,
)


def is_trusted(entry: Entry, *, contradicted: bool) -> bool:
    """Return whether an entry is promoted and in no open contradiction.

    This is the only definition of trust.
    """
    return entry.status == "promoted" and not contradicted


class Contradiction(NamedTuple):
    """Two promoted entries that disagree. `claim_a` was there first."""

    id: int
    claim_a: int
    claim_b: int
    status: ContradictionStatus

    def other(self, entry_id: int) -> int:
        """Return the id of the entry on the other side."""
        return self.claim_b if entry_id == self.claim_a else self.claim_a


class Citation(NamedTuple):
    """An entry's link to one of its sources."""

    entry_id: int
    source_id: int
    evidence_type: str
    origin: str
    location: str
    title: str | None
    heading: str | None
    pointer: str | None
    # Whether a person saw it when promoting. One that an agent adds later must not look trusted.
    reviewed: bool

    @property
    def line(self) -> int:
        """The line that a pointer such as `AGENTS.md:12` names, or else 0."""
        number = (self.pointer or "").rpartition(":")[2]
        return int(number) if number.isdecimal() else 0
