"""Every page that the vault should have, from one view of the ledger."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.features.librarian import writeups
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.wiki import layout, markdown
from brainconnect.features.wiki.facts import (
    OTHER_FACTS,
    PREFERENCE_SECTIONS,
    SECTIONS,
    UNCLASSIFIED,
    Facts,
    who,
)
from brainconnect.features.wiki.history import History
from brainconnect.features.wiki.layout import HOME, Page, page, subject_pages
from brainconnect.features.wiki.subjects import FOLDERS, Fact, Subject, make_file_stem

_SECTION_BYTES = layout.PAGE_BYTES // 5
_ABOUT = (
    "Every fact here was promoted, undisputed and valid when `brainconnect render` last "
    "ran. The line under it says where it came from. To correct one, "
    "use `brainconnect edit`: a page that you change is left alone, and is no longer kept current."
)


class Draft(NamedTuple):
    page: Subject
    writeup: Writeup


class Contents:
    """`days` are those that have a digest."""

    def __init__(
        self, ledger: Ledger, actor: Actor, days: Collection[str], progress: Progress
    ) -> None:
        with ledger.store.read() as tx:
            self.facts = Facts(tx, progress)
            self._history = History(tx)
            # There is one vault, so a token's scopes must not cut it down.
            written = writeups.list_writeups(tx, replace(actor, scopes=()))
            drafts = [_draft(one) for one in written if one.kind == "page" and _passes(one)]
        self.drafts = sorted(drafts, key=lambda draft: draft.page.path)
        self.digests = {day: Subject(f"digests/{day}", day) for day in sorted(days)}
        for fact in self.facts.all:
            if fact.promoted_on in self.digests:
                self.digests[fact.promoted_on].facts.append(fact)

    def pages(self) -> Iterator[Page]:
        """They are made one at a time, since together they can be far larger than the facts."""
        drafts_on: dict[Subject | None, list[str]] = {}
        for draft in self.drafts:
            name = self.facts.subjects.names.get(draft.writeup.name.casefold())
            about = name.page if name else None
            drafts_on.setdefault(about, []).append(f"- {draft.page.link}")
            yield _draft_page(draft, about)
        for folder in FOLDERS:
            for subject in self.facts.subjects.in_folder(folder):
                links = "\n".join(drafts_on.get(subject, ()))
                yield from subject_pages(subject, links and f"## Drafts, not reviewed\n\n{links}")
        yield from self._digests()
        yield from self._log()
        yield from self._preferences()
        yield from self._ledger()
        yield from self._index()

    def _index(self) -> Iterator[Page]:
        blocks = ["[[ledger|Ledger]] · [[preferences|Preferences]] · [[log|Log]]", _ABOUT]
        in_folder = self.facts.subjects.in_folder
        listed = [(name, title, in_folder(name)) for name, title in FOLDERS.items()]
        listed.append(("syntheses", "Drafts, not reviewed", [draft.page for draft in self.drafts]))
        listed.append(("digests", "Digests", list(self.digests.values())))
        for folder, title, subjects in listed:
            if subjects:
                section, parts = layout.listing(folder, title, _index_lines(subjects))
                blocks += [f"## {title}", section]
                yield from parts
        yield page("index", "Index", *blocks)

    def _ledger(self) -> Iterator[Page]:
        blocks, parts = _sectioned("ledger", SECTIONS, self.facts.all)
        yield from parts
        sources = _index_lines(self.facts.subjects.in_folder("sources"))
        withheld = self.facts.withheld
        yield page(
            "ledger",
            "Ledger",
            HOME,
            *self._history.disputes(),
            f"Withheld by the safety scan: {withheld:,}." if withheld else "",
            *blocks,
            "## Superseded facts",
            self._history.superseded(),
            "## Pending candidates",
            self._history.pending(),
            "## Sources",
            layout.listing("sources", FOLDERS["sources"], sources)[0] or "None.",
        )

    def _preferences(self) -> Iterator[Page]:
        facts = self.facts.preferences
        used = [name for name in PREFERENCE_SECTIONS if any(f.section == name for f in facts)]
        blocks, parts = _sectioned("preferences", used, facts)
        yield from parts
        none = "None yet. Propose one with `brainconnect capture --kind preference`."
        yield page("preferences", "Preferences", HOME, *(blocks or [none]))

    def _log(self) -> Iterator[Page]:
        days = self._history.days
        months = [
            (month, "\n".join(line for day in some for line in days[day]))
            for month, some in groupby(days, lambda day: day[:7])
        ]
        for month, lines in months[:-1]:
            yield page(f"log/{month}", f"Log of {month}", "Part of [[log|Log]]", lines)
        earlier = " · ".join(f"[[log/{month}|{month}]]" for month, _ in months[:-1])
        latest = months[-1][1] if months else "Nothing has been decided yet."
        yield page("log", "Log", HOME, earlier and f"Earlier: {earlier}", latest)

    def _digests(self) -> Iterator[Page]:
        for day, digest in self.digests.items():
            promoted = "Below are the" if digest.facts else "There are no"
            intro = f"{self._history.arrivals(day)} {promoted} facts of that day that still hold."
            lines = "\n".join(self._history.days.get(day, ()))
            titled = replace(digest, title=f"Digest of {day}", intro=intro)
            yield from subject_pages(titled, lines and f"## Log\n\n{lines}")


def _sectioned(
    folder: str, sections: Iterable[str], facts: list[Fact]
) -> tuple[list[str], list[Page]]:
    """A long section moves to pages of its own."""
    blocks, parts = [], list[Page]()
    for section in sections:
        some = [fact for fact in facts if fact.section == section]
        if layout.size(some) <= _SECTION_BYTES:
            body = layout.items(some) or "None."
        elif section == OTHER_FACTS:
            # Pages of their own would be a second copy of nearly the whole ledger.
            body = f"There are too many for one page. The {HOME} has them by project and scope."
        else:
            name = section.lower().replace("/", " ").replace(" ", "-")
            # A page that is one section needs no heading of another's within it.
            plain = [fact._replace(section=OTHER_FACTS) for fact in some]
            own = Subject(f"{folder}/{name}", section, facts=plain)
            body = f"See {own.link}."
            parts += subject_pages(own)
        blocks += [f"## {section}", body]
    return blocks, parts


def _index_lines(subjects: list[Subject]) -> dict[str, str]:
    lines = {}
    for one in subjects:
        folder, _, name = one.path.partition("/")
        category = markdown.phrase(one.category or UNCLASSIFIED, 80)
        lines[name] = f"- {one.link}: {category}" if folder == "projects" else f"- {one.link}"
    return lines


def _passes(writeup: Writeup) -> bool:
    screen = Screen("memory_recall")
    screen.field((writeup.name, writeup.description, writeup.body))
    return not screen.is_unsafe


def _draft(writeup: Writeup) -> Draft:
    name = mask_secrets(writeup.name)
    key = f"{writeup.scope}\n{writeup.name}"
    path = f"syntheses/{make_file_stem(key, shown=name)}"
    return Draft(Subject(path, f"Draft on {name}, in {mask_secrets(writeup.scope)}"), writeup)


def _draft_page(draft: Draft, about: Subject | None) -> Page:
    writeup = draft.writeup
    claims = ", ".join(f"claim_{number}" for number in writeup.claims)
    origin = f"Written by {who(writeup.model)} on {writeup.created_at[:10]}, from {claims}."
    if writeup.stale:
        lines = [
            "[!warning] Draft, out of date",
            f"{origin} Some of those are no longer trusted, so its text is left out.",
            "`brainconnect-librarian synthesize` writes it again.",
        ]
    else:
        lines = ["[!warning] Draft: a model's prose, which nobody has reviewed", origin]
        for part in f"{writeup.description}\n\n{writeup.body}".split("\n\n"):
            if part.strip():
                lines += ["", markdown.escape_paragraph(part, "> ")]
    callout = "\n".join(f"> {line}".rstrip() for line in lines)
    facts = f"The facts are in {about.link}." if about else ""
    return page(draft.page.path, draft.page.title, HOME, callout, facts)
