"""What the vault has pages about: scopes, people, names, tags and sources."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from brainconnect.core.model.entry import Citation
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.safety.screen import Screen, masked
from brainconnect.features.wiki import prose
from brainconnect.features.wiki.filenames import stem

# In the order of the index, each with its heading.
FOLDERS = {
    "projects": "Projects",
    "scopes": "Other scopes",
    "people": "People",
    "entities": "Entities",
    "concepts": "Concepts",
    "sources": "Sources",
}
_FEWEST_MENTIONS = 2


class Fact(NamedTuple):
    """A trusted entry. `item` is its Markdown, which is the same on every page."""

    id: int
    item: str
    size: int
    section: str
    promoted_on: str
    # The entities and people that it mentions.
    names: tuple["Name", ...]


@dataclass(eq=False)
class Subject:
    # From the vault's root, without `.md`.
    path: str
    title: str
    # Markdown for under the title.
    intro: str = ""
    facts: list[Fact] = field(default_factory=list)
    # Of a project: its scope, and the category that its `project` entry gives it.
    scope: str = ""
    category: str = ""

    @cached_property
    def link(self) -> str:
        return prose.link(self.path, self.title)


@dataclass(eq=False)
class Name:
    """A name that facts mention. It has a page once it is sure to be one, and is not alone."""

    key: str
    spelled: str
    facts: list[Fact] = field(default_factory=list)
    is_sure: bool = False
    is_person: bool = False
    is_declared_thing: bool = False
    # How many facts name it without saying that it is a person.
    plain_mentions: int = 0
    page: Subject | None = None

    @property
    def is_entity(self) -> bool:
        return self.is_declared_thing or (self.is_sure and self.plain_mentions >= _FEWEST_MENTIONS)


class Subjects:
    """Gives each subject its one `Subject`, making it when it is first asked for."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Subject] = {}
        self.names: dict[str, Name] = {}

    def in_folder(self, folder: str) -> list[Subject]:
        found = (one for one in self._known.values() if one.path.startswith(f"{folder}/"))
        return sorted(found, key=lambda one: one.path)

    def of_scope(self, scope: str) -> Subject:
        if ("scope", scope) not in self._known:
            shown = masked(scope)
            parts = Scope.of(shown)
            # With a line break, this can be no project's or person's name.
            key = f"scope\n{scope}"
            if parts.scope_type == "project" and shown == scope:
                path = f"projects/{stem(parts.scope_id)}"
            elif parts.scope_type in ("project", "repo"):
                path = f"projects/{stem(key, shown=parts.scope_id)}"
            elif parts.scope_type == "user":
                path = f"people/{stem(key, shown=shown)}"
            else:
                path = f"scopes/{GLOBAL if scope == GLOBAL else stem(scope, shown=shown)}"
            self._known["scope", scope] = Subject(path, shown, scope=shown)
        return self._known["scope", scope]

    def of_tag(self, tag: str) -> Subject:
        if ("tag", tag) not in self._known:
            self._known["tag", tag] = Subject(f"concepts/{stem(tag)}", tag)
        return self._known["tag", tag]

    def of_source(self, citation: Citation) -> Subject:
        """Every version of a file or a web page shares one page."""
        location = citation.location
        if ("source", location) not in self._known:
            # Recall gives no location, so nothing has screened it yet.
            screen = Screen("memory_recall")
            shown = screen.text(location)
            shown = "" if screen.stopped else shown
            name = re.split(r"[/\\]", shown.rstrip("/"))[-1] or "source"
            self._known["source", location] = Subject(
                f"sources/{stem(location, shown=name)}",
                citation.title or name,
                intro=shown and f"Read from {prose.phrase(shown, 2_000)}",
            )
        return self._known["source", location]

    def name(self, spelled: str) -> Name:
        key = spelled.casefold()
        if key not in self.names:
            self.names[key] = Name(key, spelled)
        return self.names[key]

    def settle_names(self) -> None:
        """Give the names their pages, once every fact has been seen."""
        for name in (one for one in self.names.values() if one.is_entity or one.is_person):
            entity = Subject(f"entities/{stem(name.key)}", name.spelled, facts=name.facts)
            name.page = entity
            if name.is_person:
                name.page = Subject(f"people/{stem(name.key)}", name.spelled, facts=name.facts)
                self._known["person", name.key] = name.page
                # Links to the page that it had before it was known to be a person still work.
                entity.facts, entity.intro = [], f"A person: see {name.page.link}."
            if name.is_entity:
                self._known["entity", name.key] = entity
