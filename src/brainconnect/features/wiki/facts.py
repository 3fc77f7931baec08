"""Reads the trusted facts as recall does, and files each under its subjects."""

import re
from bisect import insort
from functools import lru_cache
from operator import attrgetter

from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.ledger.visibility import filter_visible
from brainconnect.core.model import times
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.names import mentions_name
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.subjects import Fact, Name, Subject, Subjects

OTHER_FACTS = "Project facts"
# A fact is under the first section that has its kind or one of its tags.
SECTIONS = {
    OTHER_FACTS: frozenset[str](),
    "Decisions": frozenset({"decision"}),
    "Constraints": frozenset({"constraint"}),
    "Known failures": frozenset({"known-failure", "failure", "gotcha"}),
    "Model/worker performance": frozenset({"model-performance"}),
}
OTHER_PREFERENCES = "Other preferences"
PREFERENCE_SECTIONS = {
    "Communication": frozenset({"communication"}),
    "Code philosophy": frozenset({"code-philosophy", "code philosophy"}),
    "Process discipline": frozenset({"process-discipline", "process discipline"}),
    OTHER_PREFERENCES: frozenset[str](),
}
UNCLASSIFIED = "unclassified"
_LINE = re.compile(r":([0-9]+)")
_BATCH = 2_000
_MOST_SOURCES = 10


class Facts:
    """Every fact that is trusted, valid now and not withheld, in the order of their ids."""

    def __init__(self, tx: Transaction, progress: Progress) -> None:
        self.all: list[Fact] = []
        self.preferences: list[Fact] = []
        self.subjects = Subjects()
        self.withheld = 0
        self._project_entries: list[tuple[Entry, Fact]] = []
        current = Selection(statuses=("promoted",), valid_at=times.now())
        ids = [row[0] for row in tx.rows("wiki_promoted_ids", current)]
        for start in range(0, len(ids), _BATCH):
            offered = [Ranked(entry_id, {}) for entry_id in ids[start : start + _BATCH]]
            sifted = filter_visible(tx, offered, current, len(offered), with_disputed=False)
            self.withheld += sifted.withheld
            for shown in sifted.shown:
                self._add(shown.entry, shown.citations)
            progress("Reading facts", start + len(offered), len(ids))
        self.subjects.settle_names()
        self._describe_projects()

    def _add(self, entry: Entry, citations: list[Citation]) -> None:
        scope = self.subjects.of_scope(entry.scope)
        tags = [self.subjects.of_tag(tag) for tag in entry.tags]
        sources = [self.subjects.of_source(one) if one.location else None for one in citations]
        about = " · ".join(
            [
                entry.ref,
                scope.link,
                *_standing(entry),
                *_cited(citations, sources),
                *(["tagged " + ", ".join(tag.link for tag in tags)] if tags else []),
            ]
        )
        item = f"- {markdown.blocks(entry.text, '  ')}\n  - {about}"
        marks = {entry.kind, *(tag.casefold() for tag in entry.tags)}
        fact = Fact(
            id=entry.id,
            item=item,
            size=len(item.encode()),
            section=_section(marks, SECTIONS, OTHER_FACTS),
            promoted_on=(entry.reviewed_at or entry.recorded_at)[:10],
            names=self._names(entry),
        )
        self.all.append(fact)
        for subject in {scope, *tags, *sources, *fact.names}:
            if subject:
                subject.facts.append(fact)
        if entry.kind == "project":
            self._project_entries.append((entry, fact))
        if "preference" in marks:
            section = _section(marks, PREFERENCE_SECTIONS, OTHER_PREFERENCES)
            self.preferences.append(fact._replace(section=section))

    def _describe_projects(self) -> None:
        """A `project` entry goes on its project's page, and gives it a category."""
        by_name = {_alike(one.scope): one for one in self.subjects.in_folder("projects")}
        scopes = {one.scope for one in self.subjects.in_folder("projects")}
        for entry, fact in self._project_entries:
            project = self.subjects.of_scope(entry.scope)
            if not project.path.startswith("projects/"):
                if not entry.key:
                    continue
                scope = f"project:{entry.key}"
                if scope in scopes or _alike(scope) not in by_name:
                    project = self.subjects.of_scope(scope)
                else:
                    project = by_name[_alike(scope)]
                insort(project.facts, fact, key=attrgetter("id"))
            given = entry.data.get("category")
            category = given.strip() if isinstance(given, str) else next(iter(entry.tags), "")
            if category and category.casefold() != UNCLASSIFIED:
                project.category = category

    def _names(self, entry: Entry) -> tuple[Name, ...]:
        mentioned = find_entity_names(entry)
        declared = _declared(entry)
        if entry.kind == "contact" and (entry.key or mentioned):
            declared[entry.key or mentioned[0].text] = "person"
        people = {name.casefold() for name, kind in declared.items() if kind == "person"}
        found: dict[str, Name] = {}
        for spelled in declared:
            name = found[spelled.casefold()] = self.subjects.name(spelled)
            name.is_declared_thing |= name.key not in people
        for one in mentioned:
            name = found[one.text.casefold()] = self.subjects.name(one.text)
            name.is_sure |= one.is_sure
        for key, name in found.items():
            name.is_person |= key in people
            name.plain_mentions += key not in people
        return tuple(found.values())


def _alike(scope: str) -> str:
    """People give the key "Atlas Web" to what has the scope `project:atlas-web`."""
    return re.sub(r"[\s_-]+", "-", scope.casefold())


def _declared(entry: Entry) -> dict[str, object]:
    """The kind of each entity that extraction declared. A reviewer saw only those in the text."""
    listed = entry.data.get("entities")
    return {
        name: one.get("kind")
        for one in (listed if isinstance(listed, list) else ())
        if isinstance(one, dict) and isinstance(name := one.get("name"), str)
        if name.strip() and mentions_name(entry.text, name)
    }


def _section(marks: set[str], sections: dict[str, frozenset[str]], otherwise: str) -> str:
    return next((name for name, wanted in sections.items() if wanted & marks), otherwise)


def _standing(entry: Entry) -> list[str]:
    parts = [entry.kind] if entry.kind != "fact" else []
    proposer = who(entry.proposed_by)
    # The proposer's name is only what the request said.
    if entry.author != entry.proposed_by:
        proposer += f" (as {who(entry.author)})"
    promoter = f" by {who(entry.reviewed_by)}" if entry.reviewed_by else ""
    day = f" on {entry.reviewed_at[:10]}" if entry.reviewed_at else ""
    parts += [f"{entry.confidence} confidence", f"proposed by {proposer}"]
    parts.append(f"promoted{promoter}{day}")
    if entry.valid_until:
        parts.append(f"valid until {entry.valid_until.removesuffix('T00:00:00Z')}")
    return parts


def _cited(citations: list[Citation], pages: list[Subject | None]) -> list[str]:
    cited = []
    for citation, page in zip(citations[:_MOST_SOURCES], pages, strict=False):
        details, pointer = [page.link if page else who(citation.origin)], citation.pointer or ""
        if page and (line := _LINE.fullmatch(pointer.removeprefix(page.title))):
            details.append(f"line {line[1]}")
        elif pointer:
            details.append(markdown.phrase(pointer))
        cited.append(f"source_{citation.source_id} ({', '.join(details)})")
    if len(citations) > _MOST_SOURCES:
        cited.append(f"and {len(citations) - _MOST_SOURCES:,} more")
    return ["from " + ", ".join(cited)] if cited else []


@lru_cache(maxsize=1_024)
def who(name: str) -> str:
    return markdown.phrase(mask_secrets(name))
