"""Turns one trusted entry into its list item, and the labels that say which pages it is on."""

import re
from typing import NamedTuple

from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.ledger.visibility import VisibleEntry
from brainconnect.core.model.entry import Citation, Entry
from brainconnect.core.search.names import mentions_name
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.cache import Label, make_checksum
from brainconnect.features.wiki.subjects import Subject, SubjectIndex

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
_LINE_NUMBER = re.compile(r":([0-9]+)")
_MAX_LISTED_SOURCES = 10
_LONGEST_DOUBT = 500


class WikiFact(NamedTuple):
    """A trusted entry, ready to be put on pages."""

    # Its Markdown list item, which is the same on every page.
    item: str
    section: str
    # The entities and people that it mentions, in lower case.
    names: tuple[str, ...]
    # A checksum of the item and the labels.
    version: int


class ItemWriter:
    """Writes facts' items. Give it the facts in the order of their ids."""

    def __init__(self, source_titles: dict[str, str | None]) -> None:
        # By location. All versions of a file share a page, which the first fact gives its title.
        self.source_titles = source_titles
        self._subjects = SubjectIndex()

    def write(self, hit: VisibleEntry) -> tuple[WikiFact, list[Label]]:
        """Return an entry as a fact, and its labels."""
        entry = hit.entry
        item = self._write_item(hit)
        words = {entry.kind, *(tag.casefold() for tag in entry.tags)}
        section = _choose_section(words, SECTIONS, OTHER_FACTS)
        titles: dict[str, str | None] = {}
        for citation in hit.citations:
            if citation.location:
                titles.setdefault(citation.location, citation.title)
        names = _label_names(entry)
        labels: list[Label] = [
            ("scope", entry.scope),
            ("section", section),
            ("day", (entry.reviewed_at or entry.recorded_at)[:10]),
            *(("tag", tag) for tag in dict.fromkeys(entry.tags)),
            *(("source", location, title) for location, title in titles.items()),
            *names.values(),
        ]
        if entry.kind == "project":
            labels.append(("project", entry.scope, entry.key, _read_category(entry)))
        if "preference" in words:
            heading = _choose_section(words, PREFERENCE_SECTIONS, OTHER_PREFERENCES)
            labels.append(("preference", heading))
        return WikiFact(item, section, tuple(names), make_checksum(item, labels)), labels

    def _write_item(self, hit: VisibleEntry) -> str:
        entry = hit.entry
        scope = self._subjects.get_scope(entry.scope)
        provenance = [entry.ref, scope.link, *_describe_review(entry)]
        for doubt in hit.doubts:
            provenance.append(f"**{markdown.escape_phrase(doubt, _LONGEST_DOUBT)}**")
        if hit.citations:
            sources = [self._get_source(citation) for citation in hit.citations]
            provenance.append(_describe_sources(hit.citations, sources))
        if entry.tags:
            links = (self._subjects.get_tag(tag).link for tag in entry.tags)
            provenance.append("tagged " + ", ".join(links))
        return f"- {markdown.escape_blocks(entry.text, '  ')}\n  - {' · '.join(provenance)}"

    def _get_source(self, citation: Citation) -> Subject | None:
        if not citation.location:
            return None
        title = self.source_titles.setdefault(citation.location, citation.title)
        return self._subjects.get_source(citation.location, title)


def _label_names(entry: Entry) -> dict[str, Label]:
    """Return a label for each name in an entry, with what the entry tells of that name."""
    mentions = find_entity_names(entry)
    declared = _read_declared_entities(entry)
    if entry.kind == "contact" and (entry.key or mentions):
        declared[entry.key or mentions[0].text] = "person"
    people = {name.casefold() for name, kind in declared.items() if kind == "person"}
    things = {name.casefold() for name in declared} - people
    sure = {mention.text.casefold() for mention in mentions if mention.is_sure}
    labels: dict[str, Label] = {}
    for spelling in (*declared, *(mention.text for mention in mentions)):
        key = spelling.casefold()
        labels.setdefault(key, ("name", spelling, key in sure, key in people, key in things))
    return labels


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
