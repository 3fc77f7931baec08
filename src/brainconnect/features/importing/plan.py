"""Compares a file with what earlier imports made of it."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from brainconnect.core.ledger import versions
from brainconnect.core.ledger.drafts import Draft, make_draft
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import LONGEST_HEADING, Entry
from brainconnect.core.model.errors import Forbidden, InvalidRequest
from brainconnect.core.model.reports import Remark
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.safety.baseline import mask_spans
from brainconnect.core.safety.screen import Screen, mask_secrets, run_optional_engines
from brainconnect.core.safety.secrets.values import find_repeats
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.importing.documents import ImportDocument, ImportPassage

_SAME_PASSAGE_REWORDED = 0.6
# The version of a passage that has left its file.
GONE = "gone"
_CANDIDATES = 30
# Bounds the work for one passage. Its rarest words are looked up first.
_LOOKUPS = 2_000


class RowKey(NamedTuple):
    """Identifies a row or passage within its file, across edits elsewhere in the file."""

    scope: str
    anchor: str


class ImportStep(NamedTuple):
    passage: ImportPassage
    draft: Draft
    place: RowKey
    # Changes when anything that the file says about this passage does.
    version: str
    # The place of the passage that this one is a rewording of.
    follows: RowKey | None = None

    def repeats_body_of(self, entry: Entry) -> bool:
        """Whether only the heading or the row's other fields differ."""
        body = self.draft.fields["text"].removeprefix(f"{self.draft.heading}: ")
        return entry.text == body or entry.text.endswith(f": {body}")


@dataclass
class ImportPlan:
    content: str | None
    steps: list[ImportStep] = field(default_factory=list)
    # Passages that were imported before and that the file no longer has.
    gone: list[RowKey] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)


def plan_import(document: ImportDocument, scope: str, actor: Actor) -> ImportPlan:
    """Check and screen every passage. This is the slow part, and it holds no lock."""

    def rehearse(screen: Screen) -> None:
        for passage in document.passages:
            with suppress(InvalidRequest):
                _make_draft(document, passage, scope, screen)

    content = document.content
    inspection = run_optional_engines(rehearse, for_secrets=[content or ""])
    plan = ImportPlan(content and Screen("memory_candidate", inspection=inspection).text(content))
    secrets: list[str] = []
    seen: Counter[RowKey] = Counter()
    first_with_id: dict[RowKey, ImportStep] = {}
    for passage in document.passages:
        screen = Screen("memory_candidate", inspection=inspection)
        try:
            if passage.withdrawn:
                plan.gone += _keys_of_withdrawn(passage, scope, actor)
                continue
            step = _make_step(passage, _make_draft(document, passage, scope, screen), seen)
            actor.require_scope(step.place.scope)
        except (InvalidRequest, Forbidden) as error:
            plan.problems.append(Remark(document.name, passage.line, passage.row + str(error)))
            continue
        if (
            passage.external_id
            and (first := first_with_id.setdefault(step.place, step)).version != step.version
        ):
            where = f"line {first.passage.line}" if first.passage.line else "another row"
            message = f"{passage.row}The id is already that of {where}; give each row its own."
            plan.problems.append(Remark(document.name, passage.line, message))
            continue
        plan.steps.append(step)
        secrets += screen.secrets
    # A value can look like a secret only under its heading, so the source must lose it too.
    plan.content = plan.content and mask_spans(
        plan.content, list(find_repeats(plan.content, secrets))
    )
    return plan


def inspect_for_promotion(document: ImportDocument, plan: ImportPlan) -> None:
    """Show the optional engines the entries as they will be stored, before any lock is taken."""

    def rehearse(screen: Screen) -> None:
        screen.field(mask_secrets(document.name))
        for step in plan.steps:
            screen.field([*step.draft.fields.values(), step.draft.heading, step.draft.pointer])

    run_optional_engines(rehearse)


def match_edits(tx: Transaction, plan: ImportPlan, location: str, scope: str) -> None:
    """Pair each passage that left a file with the new one that most resembles it."""
    places = {step.place for step in plan.steps}
    rows = tx.rows("imported_from", location=location, scope=scope)
    known = {RowKey(scope, anchor): entry_id for anchor, _, entry_id in rows}
    left_earlier = {anchor for anchor, version, _ in rows if version == GONE}
    gone = [place for place in known if place not in places and place not in plan.gone]
    entries = tx.entries_by_id(known[place] for place in gone)
    new = {
        n: step.draft.fields["text"].split()
        for n, step in enumerate(plan.steps)
        if step.place not in known
    }
    index = WordIndex(new)
    for place in gone:
        entry = entries[known[place]]
        if place.anchor in left_earlier and versions.find_live_version(tx, entry) is None:
            continue
        matcher = SequenceMatcher(None, b=entry.text.split(), autojunk=False)
        likeness = {}
        for number in index.find_similar(entry.text.split()):
            matcher.set_seq1(new[number])
            if plan.steps[number].repeats_body_of(entry):
                likeness[number] = 1.0
            elif matcher.quick_ratio() >= _SAME_PASSAGE_REWORDED:
                likeness[number] = matcher.ratio()
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] >= _SAME_PASSAGE_REWORDED:
            plan.steps[best] = plan.steps[best]._replace(follows=place)
            del new[best]
        else:
            plan.gone.append(place)


def _keys_of_withdrawn(passage: ImportPassage, scope: str, actor: Actor) -> list[RowKey]:
    scope, identity = parse_scope(passage.scope or scope), _explicit_identity(passage)
    return [RowKey(scope, identity)] if identity and actor.sees(scope) else []


def _explicit_identity(passage: ImportPassage) -> str | None:
    known_as = passage.anchor or passage.external_id
    return known_as and _digest("id", known_as)


def _make_draft(
    document: ImportDocument, passage: ImportPassage, scope: str, screen: Screen
) -> Draft:
    drafted = make_draft(
        passage.text,
        scopes=[passage.scope or scope],
        proposed_by=passage.proposed_by or "import",
        proposed_by_type="tool",
        kind=passage.kind or "fact",
        tags=passage.tags,
        data=passage.data,
        key=passage.key,
        source_ref=passage.source_ref,
        valid_from=passage.valid_from,
        valid_until=passage.valid_until,
        at=passage.at,
        external_id=passage.external_id,
        thread=passage.thread,
        heading=passage.heading and passage.heading[:LONGEST_HEADING],
        pointer=f"{document.name}:{passage.line}" if passage.line else document.name,
        screen=screen,
    )
    if not passage.retired or passage.valid_until:
        return drafted
    end = times.now()
    start = passage.valid_from and min(passage.valid_from, end)
    if passage.never_held:
        start = end = start or end
    return replace(drafted, fields={**drafted.fields, "valid_from": start, "valid_until": end})


def _make_step(passage: ImportPassage, draft: Draft, seen: Counter[RowKey]) -> ImportStep:
    fields = draft.fields
    if identity := _explicit_identity(passage):
        place = RowKey(fields["scope"], identity)
    else:
        # The same words said twice are two episodes, so count which occurrence this is.
        said = (passage.at, passage.thread) if passage.kind in ("episode", "session") else ()
        text_place = RowKey(fields["scope"], _digest(draft.fingerprint, said))
        seen[text_place] += 1
        place = text_place._replace(anchor=f"{text_place.anchor}.{seen[text_place]}")
    version = _digest(
        [fields[name] for name in ("text", "kind", "tags", "occurred_at", "thread")],
        passage.valid_from,
        passage.valid_until,
        passage.retired,
        *filter(None, (fields["key"], fields["data"])),
    )
    return ImportStep(passage, draft, place, version)


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class WordIndex:
    """Finds passages by their words, since comparing every pair takes minutes on a long file."""

    def __init__(self, passages: Mapping[int, Sequence[str]]) -> None:
        """`passages` has each one's words by its number. The caller may delete from it later."""
        self._passages = passages
        self._numbers_with: dict[str, list[int]] = defaultdict(list)
        for number, words in passages.items():
            for word in set(words):
                self._numbers_with[word].append(number)

    def find_similar(self, words: Sequence[str]) -> list[int]:
        """List the remaining passages that share the most rare words with these, in file order."""
        if len(self._passages) <= _CANDIDATES:
            return list(self._passages)
        holders = sorted((self._numbers_with[word] for word in dict.fromkeys(words)), key=len)
        hits = ((number, 1 / len(numbers)) for numbers in holders for number in numbers)
        scores: Counter[int] = Counter()
        for number, weight in islice(hits, _LOOKUPS):
            if number in self._passages:
                scores[number] += round(weight * _LOOKUPS)
        return sorted(number for number, _ in scores.most_common(_CANDIDATES))
