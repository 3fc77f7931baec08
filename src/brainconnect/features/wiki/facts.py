"""Reads the trusted facts as recall does, and files each under its subjects."""

import re
from bisect import insort
from operator import attrgetter

from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.ledger.visibility import filter_visible
from brainconnect.core.model import times
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.names import mentions_name
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.subjects import MentionedName, Subject, SubjectIndex, WikiFact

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
_LINE_NUMBER = re.compile(r":([0-9]+)")
_BATCH_SIZE = 2_000
_MAX_LISTED_SOURCES = 10
_LONGEST_DOUBT = 500


class TrustedFacts:
    """Every fact that is trusted, valid now and not withheld, in the order of their ids."""

    def __init__(self, tx: Transaction, progress: Progress) -> None:
        self.all: list[WikiFact] = []
        self.preferences: list[WikiFact] = []
        self.subjects = SubjectIndex()
        # How many facts the safety scan keeps out.
        self.withheld = 0
        self._project_entries: list[tuple[Entry, WikiFact]] = []
        current = Selection(statuses=("promoted",), valid_at=times.now())
        ids = [row[0] for row in tx.rows("wiki_promoted_ids", current)]
        for start in range(0, len(ids), _BATCH_SIZE):
            batch = [Ranked(entry_id, {}) for entry_id in ids[start : start + _BATCH_SIZE]]
            visible = filter_visible(tx, batch, current, len(batch), with_disputed=False)
            self.withheld += visible.withheld
            for hit in visible.shown:
                self._add(hit.entry, hit.citations, hit.doubts)
            progress("Reading facts", start + len(batch), len(ids))
        self.subjects.assign_name_pages()
        self._file_project_entries()

    def _add(self, entry: Entry, citations: list[Citation], doubts: tuple[str, ...]) -> None:
        """Write an entry's list item, and file it under each of its subjects."""
        scope = self.subjects.get_scope(entry.scope)
        tags = [self.subjects.get_tag(tag) for tag in entry.tags]
        sources = [
            self.subjects.get_source(citation) if citation.location else None
            for citation in citations
        ]
        provenance = [entry.ref, scope.link, *_describe_review(entry)]
        provenance += (f"**{markdown.escape_phrase(doubt, _LONGEST_DOUBT)}**" for doubt in doubts)
        if citations:
            provenance.append(_describe_sources(citations, sources))
        if tags:
            provenance.append("tagged " + ", ".join(tag.link for tag in tags))
        item = f"- {markdown.escape_blocks(entry.text, '  ')}\n  - {' · '.join(provenance)}"
        labels = {entry.kind, *(tag.casefold() for tag in entry.tags)}
        fact = WikiFact(
            id=entry.id,
            item=item,
            size=len(item.encode()),
            section=_choose_section(labels, SECTIONS, OTHER_FACTS),
            promoted_on=(entry.reviewed_at or entry.recorded_at)[:10],
            names=self._record_names(entry),
        )
        self.all.append(fact)
        for subject in {scope, *tags, *sources, *fact.names}:
            if subject:
                subject.facts.append(fact)
        if entry.kind == "project":
            self._project_entries.append((entry, fact))
        if "preference" in labels:
            section = _choose_section(labels, PREFERENCE_SECTIONS, OTHER_PREFERENCES)
            self.preferences.append(fact._replace(section=section))

    def _file_project_entries(self) -> None:
        """Put each `project` entry on its project's page, and take the category from it."""
        projects = self.subjects.list_folder("projects")
        scopes = {project.scope for project in projects}
        by_folded_scope = {_fold_scope(project.scope): project for project in projects}
        for entry, fact in self._project_entries:
            project = self.subjects.get_scope(entry.scope)
            if not project.path.startswith("projects/"):
                # It is in some other scope, so only its key says which project it is about.
                if not entry.key:
                    continue
                scope = f"project:{entry.key}"
                if scope not in scopes and _fold_scope(scope) in by_folded_scope:
                    project = by_folded_scope[_fold_scope(scope)]
                else:
                    project = self.subjects.get_scope(scope)
                insort(project.facts, fact, key=attrgetter("id"))
            category = _read_category(entry)
            if category and category.casefold() != UNCLASSIFIED:
                project.category = category

    def _record_names(self, entry: Entry) -> tuple[MentionedName, ...]:
        """Return the names in an entry, and add what it tells of them to their records."""
        mentions = find_entity_names(entry)
        declared = _read_declared_entities(entry)
        if entry.kind == "contact" and (entry.key or mentions):
            declared[entry.key or mentions[0].text] = "person"
        people = {name.casefold() for name, kind in declared.items() if kind == "person"}
        names: dict[str, MentionedName] = {}
        for spelling in declared:
            name = self.subjects.get_name(spelling)
            names[name.key] = name
            if name.key not in people:
                name.is_declared_thing = True
        for mention in mentions:
            name = self.subjects.get_name(mention.text)
            names[name.key] = name
            if mention.is_sure:
                name.is_sure = True
        for name in names.values():
            if name.key in people:
                name.is_person = True
            else:
                name.plain_mentions += 1
        return tuple(names.values())


def _fold_scope(scope: str) -> str:
    """Ignore case and separators, so that the key "Atlas Web" finds `project:atlas-web`."""
    return re.sub(r"[\s_-]+", "-", scope.casefold())


def _read_category(entry: Entry) -> str:
    """Return the `category` in a project entry's data, or else its first tag."""
    category = entry.data.get("category")
    if isinstance(category, str):
        return category.strip()
    return entry.tags[0] if entry.tags else ""


def _read_declared_entities(entry: Entry) -> dict[str, object]:
    """Return the kind of each entity that extraction declared, by its name.

    Names that are not in the entry's text are left out, since its reviewer did not see them.
    """
    entities = entry.data.get("entities")
    if not isinstance(entities, list):
        return {}
    kinds: dict[str, object] = {}
    for entity in entities:
        name = entity.get("name") if isinstance(entity, dict) else None
        if isinstance(name, str) and name.strip() and mentions_name(entry.text, name):
            kinds[name] = entity.get("kind")
    return kinds


def _choose_section(labels: set[str], sections: dict[str, frozenset[str]], default: str) -> str:
    return next((name for name, wanted in sections.items() if wanted & labels), default)


def _describe_review(entry: Entry) -> list[str]:
    """Return phrases for an entry's kind and confidence, and for who proposed and promoted it."""
    parts = [entry.kind] if entry.kind != "fact" else []
    proposer = markdown.escape_actor(entry.proposed_by)
    # The proposer's name is only what the request said.
    if entry.author != entry.proposed_by:
        proposer += f" (as {markdown.escape_actor(entry.author)})"
    promoter = f" by {markdown.escape_actor(entry.reviewed_by)}" if entry.reviewed_by else ""
    day = f" on {entry.reviewed_at[:10]}" if entry.reviewed_at else ""
    parts += [f"{entry.confidence} confidence", f"proposed by {proposer}"]
    parts.append(f"promoted{promoter}{day}")
    if entry.valid_until:
        parts.append(f"valid until {entry.valid_until.removesuffix('T00:00:00Z')}")
    return parts


def _describe_sources(citations: list[Citation], pages: list[Subject | None]) -> str:
    """Return the phrase "from source_1 (...), ...". `pages` has each citation's page, if any."""
    phrases = []
    for citation, page in zip(citations[:_MAX_LISTED_SOURCES], pages, strict=False):
        details = [page.link if page else markdown.escape_actor(citation.origin)]
        pointer = citation.pointer or ""
        line = _LINE_NUMBER.fullmatch(pointer.removeprefix(page.title)) if page else None
        if line:
            details.append(f"line {line[1]}")
        elif pointer:
            details.append(markdown.escape_phrase(pointer))
        phrases.append(f"source_{citation.source_id} ({', '.join(details)})")
    if len(citations) > _MAX_LISTED_SOURCES:
        phrases.append(f"and {len(citations) - _MAX_LISTED_SOURCES:,} more")
    return "from " + ", ".join(phrases)
