"""The subjects of pages (scopes, people, names, tags and sources), and their file names."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

from brainconnect.core.model.scope import GLOBAL, Scope
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.features.wiki import markdown

# In the order of the index, each with its heading.
SUBJECT_FOLDERS = {
    "projects": "Projects",
    "scopes": "Other scopes",
    "people": "People",
    "entities": "Entities",
    "concepts": "Concepts",
    "sources": "Sources",
}
# How many facts must mention a name before it gets a page.
_MIN_MENTIONS = 2

_PLAIN_STEM = re.compile(r"[a-z0-9]+(?:[ _-][a-z0-9]+)*")
_NOT_PLAIN = re.compile(r"[^a-z0-9]")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)")
# A link to one of the vault's own pages must have one meaning. And on a disk that ignores case,
# a coding agent would read claude.md as its instructions.
_RESERVED_STEMS = frozenset(
    """index ledger log preferences projects people scopes entities concepts sources syntheses
    digests agents claude gemini skill""".split()
)
_MAX_STEM_CHARACTERS = 40
_HANGUL_PREFIX = "HANGUL SYLLABLE "
# From Devanagari to Myanmar, a vowel is a mark on its consonant.
_VOWEL_MARKS = range(0x900, 0x10A0)


@dataclass(eq=False)
class Subject:
    """Something that has a page, with the facts that go on it."""

    # From the vault's root, without `.md`.
    path: str
    title: str
    # Markdown for under the title.
    intro: str = ""
    # Of its facts, in order.
    ids: list[int] = field(default_factory=list)
    # The scope that it stands for, if it does.
    scope: str = ""
    # Of a project: the category that its `project` entry gives it.
    category: str = ""
    # Whether it is named for a section, so that its facts go under the plain heading "Facts".
    is_section: bool = False

    @cached_property
    def link(self) -> str:
        """A wikilink to its page."""
        return markdown.format_link(self.path, self.title)


@dataclass(eq=False)
class MentionedName:
    """A name that facts mention, with the evidence that decides whether it gets a page."""

    key: str
    # As it was first written.
    spelling: str
    # Of its facts, in order.
    ids: list[int] = field(default_factory=list)
    # Whether some mention is certain to be a name, and not an ordinary word with a capital.
    is_sure: bool = False
    is_person: bool = False
    # Whether extraction declared it as an entity that is not a person.
    is_declared_thing: bool = False
    # How many facts name it without saying that it is a person.
    plain_mentions: int = 0
    page: Subject | None = None

    @property
    def is_entity(self) -> bool:
        """Whether it gets a page in `entities/`."""
        return self.is_declared_thing or (self.is_sure and self.plain_mentions >= _MIN_MENTIONS)


class SubjectIndex:
    """Holds one `Subject` for each scope, tag, source and name, made when first asked for."""

    def __init__(self) -> None:
        # By kind and key, such as ("tag", "release").
        self._subjects: dict[tuple[str | None, ...], Subject] = {}
        self.names: dict[str, MentionedName] = {}

    def list_folder(self, folder: str) -> list[Subject]:
        """Return the subjects whose pages are in a folder, in order of path."""
        prefix = f"{folder}/"
        subjects = (page for page in self._subjects.values() if page.path.startswith(prefix))
        return sorted(subjects, key=lambda subject: subject.path)

    def get_scope(self, scope: str) -> Subject:
        """Return the subject of a project, a user or another scope."""
        if ("scope", scope) not in self._subjects:
            title = mask_secrets(scope)
            path = _make_scope_path(scope, title)
            self._subjects["scope", scope] = Subject(path, title, scope=title)
        return self._subjects["scope", scope]

    def get_tag(self, tag: str) -> Subject:
        """Return the subject of a tag."""
        if ("tag", tag) not in self._subjects:
            self._subjects["tag", tag] = Subject(f"concepts/{make_file_stem(tag)}", tag)
        return self._subjects["tag", tag]

    def get_source(self, location: str, title: str | None) -> Subject:
        """Return the subject of a cited file or web page, which all its versions share."""
        if ("source", location, title) not in self._subjects:
            # Recall gives no location, so nothing has screened it yet.
            screen = Screen("memory_recall")
            safe_location = screen.text(location)
            if screen.is_unsafe:
                safe_location = ""
            name = re.split(r"[/\\]", safe_location.rstrip("/"))[-1] or "source"
            subject = Subject(f"sources/{make_file_stem(location, label=name)}", title or name)
            if safe_location:
                subject.intro = f"Read from {markdown.escape_phrase(safe_location, 2_000)}"
            self._subjects["source", location, title] = subject
        return self._subjects["source", location, title]

    def get_name(self, spelling: str) -> MentionedName:
        """Return the record of a name, in whatever case it is written."""
        key = spelling.casefold()
        if key not in self.names:
            self.names[key] = MentionedName(key, spelling)
        return self.names[key]

    def assign_name_pages(self) -> None:
        """Give pages to the names of people and entities. Call it once every fact has been seen."""
        for name in self.names.values():
            if not (name.is_entity or name.is_person):
                continue
            stem = make_file_stem(name.key)
            entity = Subject(f"entities/{stem}", name.spelling, ids=name.ids)
            name.page = entity
            if name.is_person:
                name.page = Subject(f"people/{stem}", name.spelling, ids=name.ids)
                self._subjects["person", name.key] = name.page
                # Links to the page that it had before it was known to be a person still work.
                entity.ids = []
                entity.intro = f"A person: see {name.page.link}."
            if name.is_entity:
                self._subjects["entity", name.key] = entity


def make_file_stem(key: str, *, label: str | None = None) -> str:
    """Return a file name, without `.md`, that is unique on every disk and depends on nothing else.

    A plain key is its own name. Any other gets a slug of `label`, or of itself, and then its hash
    after `--`, which no plain key holds.
    """
    is_plain = len(key) <= _MAX_STEM_CHARACTERS and _PLAIN_STEM.fullmatch(key)
    is_reserved = key in _RESERVED_STEMS or _WINDOWS_DEVICE.fullmatch(key)
    if is_plain and not is_reserved and label is None:
        return key
    words = _simplify_letters(label or key).split()
    slug = "-".join(words)[:_MAX_STEM_CHARACTERS].rstrip("-") or "page"
    return f"{slug}--{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def _make_scope_path(scope: str, masked_scope: str) -> str:
    """Return the path of a scope's page, which shows no secret that the scope's name holds."""
    parts = Scope.of(masked_scope)
    # With a line break, this can be no project's or person's name.
    key = f"scope\n{scope}"
    if parts.scope_type == "project" and masked_scope == scope:
        return f"projects/{make_file_stem(parts.scope_id)}"
    if parts.scope_type in ("project", "repo"):
        return f"projects/{make_file_stem(key, label=parts.scope_id)}"
    if parts.scope_type == "user":
        return f"people/{make_file_stem(key, label=masked_scope)}"
    if scope == GLOBAL:
        return f"scopes/{GLOBAL}"
    return f"scopes/{make_file_stem(scope, label=masked_scope)}"


def _simplify_letters(name: str) -> str:
    """Return a name's words in lower-case characters that no disk composes or decomposes."""
    if name.isascii():
        return _NOT_PLAIN.sub(" ", name.lower())
    pieces = []
    for char in normalize_unicode("NFKC", name.casefold()):
        base = normalize_unicode("NFD", char)[0]
        char_name = unicodedata.name(char, "")
        if char_name.startswith(_HANGUL_PREFIX):
            # A syllable decomposes, so it is spelled in Latin letters.
            pieces.append(char_name.removeprefix(_HANGUL_PREFIX))
        elif unicodedata.category(base).startswith("M"):
            pieces.append(base if ord(base) in _VOWEL_MARKS else "")
        else:
            pieces.append(base if base.isalnum() else " ")
    letters = "".join(pieces).casefold()
    is_stable = all(unicodedata.is_normalized(form, letters) for form in ("NFC", "NFD"))
    return letters if is_stable else _NOT_PLAIN.sub(" ", letters)
