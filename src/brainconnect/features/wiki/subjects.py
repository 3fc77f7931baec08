"""What the vault has pages about: scopes, people, names, tags and sources."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from brainconnect.core.model.entry import Citation
from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.features.wiki import markdown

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
_PLAIN = re.compile(r"[a-z0-9]+(?:[ _-][a-z0-9]+)*")
_NOT_PLAIN = re.compile(r"[^a-z0-9]")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)")
# A link to one of the vault's own pages must have one meaning. And on a disk that ignores case,
# a coding agent would read claude.md as its instructions.
_TAKEN = frozenset(
    """index ledger log preferences projects people scopes entities concepts sources syntheses
    digests agents claude gemini skill""".split()
)
_LONGEST = 40
_HANGUL = "HANGUL SYLLABLE "
# From Devanagari to Myanmar, a vowel is a mark on its consonant.
_VOWEL_MARKS = range(0x900, 0x10A0)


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
        return markdown.link(self.path, self.title)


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
            shown = mask_secrets(scope)
            parts = Scope.of(shown)
            # With a line break, this can be no project's or person's name.
            key = f"scope\n{scope}"
            if parts.scope_type == "project" and shown == scope:
                path = f"projects/{make_file_stem(parts.scope_id)}"
            elif parts.scope_type in ("project", "repo"):
                path = f"projects/{make_file_stem(key, shown=parts.scope_id)}"
            elif parts.scope_type == "user":
                path = f"people/{make_file_stem(key, shown=shown)}"
            else:
                path = f"scopes/{GLOBAL if scope == GLOBAL else make_file_stem(scope, shown=shown)}"
            self._known["scope", scope] = Subject(path, shown, scope=shown)
        return self._known["scope", scope]

    def of_tag(self, tag: str) -> Subject:
        if ("tag", tag) not in self._known:
            self._known["tag", tag] = Subject(f"concepts/{make_file_stem(tag)}", tag)
        return self._known["tag", tag]

    def of_source(self, citation: Citation) -> Subject:
        """Every version of a file or a web page shares one page."""
        location = citation.location
        if ("source", location) not in self._known:
            # Recall gives no location, so nothing has screened it yet.
            screen = Screen("memory_recall")
            shown = screen.text(location)
            shown = "" if screen.is_unsafe else shown
            name = re.split(r"[/\\]", shown.rstrip("/"))[-1] or "source"
            self._known["source", location] = Subject(
                f"sources/{make_file_stem(location, shown=name)}",
                citation.title or name,
                intro=shown and f"Read from {markdown.phrase(shown, 2_000)}",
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
            entity = Subject(f"entities/{make_file_stem(name.key)}", name.spelled, facts=name.facts)
            name.page = entity
            if name.is_person:
                name.page = Subject(
                    f"people/{make_file_stem(name.key)}", name.spelled, facts=name.facts
                )
                self._known["person", name.key] = name.page
                # Links to the page that it had before it was known to be a person still work.
                entity.facts, entity.intro = [], f"A person: see {name.page.link}."
            if name.is_entity:
                self._known["entity", name.key] = entity


def make_file_stem(key: str, *, shown: str | None = None) -> str:
    """A plain key is its own name. Any other gets a hash after `--`, which no plain one holds."""
    is_plain = len(key) <= _LONGEST and _PLAIN.fullmatch(key)
    if is_plain and shown is None and key not in _TAKEN and not _DEVICE.fullmatch(key):
        return key
    slug = "-".join(_letters(shown or key).split())[:_LONGEST].rstrip("-") or "page"
    return f"{slug}--{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def _letters(name: str) -> str:
    """Its words, in characters that no disk takes apart or puts together."""
    if name.isascii():
        return _NOT_PLAIN.sub(" ", name.lower())
    kept = []
    for char in normalize_unicode("NFKC", name.casefold()):
        base = normalize_unicode("NFD", char)[0]
        if (called := unicodedata.name(char, "")).startswith(_HANGUL):
            kept.append(called.removeprefix(_HANGUL))
        elif unicodedata.category(base).startswith("M"):
            kept.append(base if ord(base) in _VOWEL_MARKS else "")
        else:
            kept.append(base if base.isalnum() else " ")
    letters = "".join(kept).casefold()
    is_stable = all(unicodedata.is_normalized(form, letters) for form in ("NFC", "NFD"))
    return letters if is_stable else _NOT_PLAIN.sub(" ", letters)
