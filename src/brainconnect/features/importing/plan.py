"""Plans a file's import: screens its passages, and pairs edited ones with their last version."""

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
from brainconnect.features.importing.documents import GONE, ImportDocument, ImportPassage

# A new passage that is at least this similar to a removed one is a rewording of it.
_LEAST_SIMILARITY = 0.6
_CANDIDATES = 30
# Bounds the work for one passage. Its rarest words are looked up first.
_LOOKUPS = 2_000


class RowKey(NamedTuple):
    """Identifies a row or passage within its file, across edits elsewhere in the file."""

    scope: str
    # A digest of its id, or else of its text. The `imported` table calls this column `anchor`.
    identity: str


class ImportStep(NamedTuple):
    """One passage, screened and ready to propose."""

    passage: ImportPassage
    draft: Draft
    row_key: RowKey
    # Changes when anything that the file says about this passage does.
    version: str
    # The key of the passage that this one is a rewording of.
    reworded_from: RowKey | None = None

    def repeats_body_of(self, entry: Entry) -> bool:
        """Return whether an entry has this text, apart from the headings in front of it."""
        body = self.draft.fields["text"].removeprefix(f"{self.draft.heading}: ")
        return entry.text == body or entry.text.endswith(f": {body}")


@dataclass
class ImportPlan:
    """What to write for one file. `content` is its text, with secrets masked."""

    content: str | None
    steps: list[ImportStep] = field(default_factory=list)
    # Passages that were imported before and that the file no longer has.
    gone: list[RowKey] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)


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
        postings = sorted((self._numbers_with[word] for word in dict.fromkeys(words)), key=len)
        hits = ((number, 1 / len(numbers)) for numbers in postings for number in numbers)
        scores: Counter[int] = Counter()
        for number, weight in islice(hits, _LOOKUPS):
            if number in self._passages:
                scores[number] += round(weight * _LOOKUPS)
        return sorted(number for number, _ in scores.most_common(_CANDIDATES))


def plan_import(document: ImportDocument, scope: str, actor: Actor) -> ImportPlan:
    """Check and screen every passage. This is the slow part, and it holds no lock."""

    def rehearse(screen: Screen) -> None:
        for passage in document.passages:
            with suppress(InvalidRequest):
                _make_draft(document, passage, scope, screen)

    content = document.content
    inspection = run_optional_engines(rehearse, for_secrets=[content or ""])
    if content:
        content = Screen("memory_candidate", inspection=inspection).text(content)
    plan = ImportPlan(content)
    secrets: list[str] = []
    seen: Counter[RowKey] = Counter()
    first_with_id: dict[RowKey, ImportStep] = {}
    for passage in document.passages:
        screen = Screen("memory_candidate", inspection=inspection)
        try:
            if passage.withdrawal_reason:
                plan.gone += _keys_of_withdrawn(passage, scope, actor)
                continue
            step = _make_step(passage, _make_draft(document, passage, scope, screen), seen)
            actor.require_scope(step.row_key.scope)
        except (InvalidRequest, Forbidden) as error:
            plan.problems.append(
                Remark(document.name, passage.line, passage.row_prefix + str(error))
            )
            continue
        first = first_with_id.setdefault(step.row_key, step) if passage.external_id else step
        if first.version != step.version:
            where = f"line {first.passage.line}" if first.passage.line else "another row"
            message = (
                f"{passage.row_prefix}The id is already that of {where}; give each row its own."
            )
            plan.problems.append(Remark(document.name, passage.line, message))
            continue
        plan.steps.append(step)
        secrets += screen.secrets
    # A value can look like a secret only under its heading, so the source must lose it too.
    if content:
        plan.content = mask_spans(content, list(find_repeats(content, secrets)))
    return plan


def inspect_for_promotion(document: ImportDocument, plan: ImportPlan) -> None:
    """Show the optional engines the entries as they will be stored, before any lock is taken."""

    def rehearse(screen: Screen) -> None:
        screen.field(mask_secrets(document.name))
        for step in plan.steps:
            screen.field([*step.draft.fields.values(), step.draft.heading, step.draft.pointer])

    run_optional_engines(rehearse)


def match_edits(tx: Transaction, plan: ImportPlan, location: str, scope: str) -> None:
    """Pair each passage that left a file with the most similar new one, or else mark it gone."""
    current_keys = {step.row_key for step in plan.steps}
    rows = tx.rows("imported_from", location=location, scope=scope)
    entry_ids = {RowKey(scope, identity): entry_id for identity, _, entry_id in rows}
    gone_before = {identity for identity, version, _ in rows if version == GONE}
    removed_keys = [key for key in entry_ids if key not in current_keys and key not in plan.gone]
    entries = tx.entries_by_id(entry_ids[key] for key in removed_keys)
    removed = {
        key: entries[entry_ids[key]]
        for key in removed_keys
        if key.identity not in gone_before
        or versions.find_live_version(tx, entries[entry_ids[key]])
    }
    new = {number: step for number, step in enumerate(plan.steps) if step.row_key not in entry_ids}
    for key, number in zip(removed, pair_rewordings(list(removed.values()), new), strict=True):
        if number is None:
            plan.gone.append(key)
        else:
            plan.steps[number] = plan.steps[number]._replace(reworded_from=key)


def pair_rewordings(old: Sequence[Entry], new: Mapping[int, ImportStep]) -> list[int | None]:
    """Return, for each old entry, the number of the new passage that rewords it, if one does."""
    unpaired = {number: step.draft.fields["text"].split() for number, step in new.items()}
    index = WordIndex(unpaired)
    pairs: list[int | None] = []
    for entry in old:
        old_words = entry.text.split()
        matcher = SequenceMatcher(None, b=old_words, autojunk=False)
        similarity = {}
        for number in index.find_similar(old_words):
            matcher.set_seq1(unpaired[number])
            if new[number].repeats_body_of(entry):
                similarity[number] = 1.0
            elif matcher.quick_ratio() >= _LEAST_SIMILARITY:
                similarity[number] = matcher.ratio()
        best = max(similarity, key=similarity.__getitem__, default=None)
        if best is not None and similarity[best] >= _LEAST_SIMILARITY:
            pairs.append(best)
            del unpaired[best]
        else:
            pairs.append(None)
    return pairs


def _keys_of_withdrawn(passage: ImportPassage, scope: str, actor: Actor) -> list[RowKey]:
    """Return the key under which a withdrawn passage may have been imported, if it has one."""
    scope = parse_scope(passage.scope or scope)
    identity = _explicit_identity(passage)
    return [RowKey(scope, identity)] if identity and actor.sees(scope) else []


def _explicit_identity(passage: ImportPassage) -> str | None:
    name = passage.identity or passage.external_id
    return digest("id", name) if name else None


def _make_draft(
    document: ImportDocument, passage: ImportPassage, scope: str, screen: Screen
) -> Draft:
    """Check and screen a passage as a proposal. A retired one always gets an end date."""
    draft = make_draft(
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
        heading=passage.heading[:LONGEST_HEADING] if passage.heading else None,
        pointer=f"{document.name}:{passage.line}" if passage.line else document.name,
        screen=screen,
    )
    if not passage.retired or passage.valid_until:
        return draft
    # It is no longer true, and the file does not say since when.
    end = times.now()
    start = min(passage.valid_from, end) if passage.valid_from else None
    if passage.never_held:
        start = end = start or end
    return replace(draft, fields={**draft.fields, "valid_from": start, "valid_until": end})


def _make_step(passage: ImportPassage, draft: Draft, seen: Counter[RowKey]) -> ImportStep:
    """Give a passage its key and version. `seen` counts the repeats of each text so far."""
    fields = draft.fields
    if identity := _explicit_identity(passage):
        row_key = RowKey(fields["scope"], identity)
    else:
        # The same words said twice are two episodes, so count which occurrence this is.
        occasion = (passage.at, passage.thread) if passage.kind in ("episode", "session") else ()
        text_key = RowKey(fields["scope"], digest(draft.fingerprint, occasion))
        seen[text_key] += 1
        row_key = text_key._replace(identity=f"{text_key.identity}.{seen[text_key]}")
    version = digest(
        [fields[name] for name in ("text", "kind", "tags", "occurred_at", "thread")],
        passage.valid_from,
        passage.valid_until,
        passage.retired,
        *filter(None, (fields["key"], fields["data"])),
    )
    return ImportStep(passage, draft, row_key, version)


def digest(*parts: object) -> str:
    """Return a short hash of some JSON values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
