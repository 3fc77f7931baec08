"""Every page that the vault should have, from one snapshot of the ledger.

The same ledger gives the same bytes on SQLite and PostgreSQL.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.librarian import writeups
from brainconnect.features.librarian.records import Writeup
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.cache import WikiCache
from brainconnect.features.wiki.changes import advance_cache
from brainconnect.features.wiki.facts import UNCLASSIFIED, TrustedFacts
from brainconnect.features.wiki.history import HistorySections
from brainconnect.features.wiki.items import OTHER_FACTS, PREFERENCE_SECTIONS, SECTIONS
from brainconnect.features.wiki.layout import (
    INDEX_LINK,
    MAX_PAGE_BYTES,
    WikiPage,
    join_items,
    make_link_list,
    make_page,
    make_subject_pages,
)
from brainconnect.features.wiki.subjects import SUBJECT_FOLDERS, Subject, make_file_stem

_MAX_SECTION_BYTES = MAX_PAGE_BYTES // 5
_DRAFTS_HEADING = "Drafts, not reviewed"
_ABOUT = (
    "Every fact here was promoted, undisputed and valid when `brainconnect render` last "
    "ran. The line under it says where it came from. To correct one, "
    "use `brainconnect edit`: a page that you change is left alone, and is no longer kept current."
)


class DraftPage(NamedTuple):
    """A write-up by the librarian, and the page that shows it."""

    subject: Subject
    writeup: Writeup


class WikiContents:
    """What the wiki shows of a ledger. `digest_days` are the days that get a digest.

    Making one brings `cache` up to date. Pages can be made only while `tx` is open.
    """

    def __init__(
        self,
        tx: Transaction,
        actor: Actor,
        digest_days: Collection[str],
        cache: WikiCache,
        progress: Progress,
    ) -> None:
        self._history = HistorySections(tx, cache)
        self.facts = TrustedFacts(tx, cache, advance_cache(tx, cache), progress)
        # There is one vault, so a token's scopes must not cut it down.
        drafts = [
            _locate_draft(writeup)
            for writeup in writeups.list_writeups(tx, replace(actor, scopes=()))
            if writeup.kind == "page" and _passes_scan(writeup)
        ]
        self.drafts = sorted(drafts, key=lambda draft: draft.subject.path)
        self.digests = {
            day: Subject(f"digests/{day}", day, ids=self.facts.list_ids("day", day))
            for day in sorted(digest_days)
        }

    def make_pages(self) -> Iterator[WikiPage]:
        """Yield the pages one at a time, since together they can be far larger than the facts."""
        draft_links: dict[Subject | None, list[str]] = {}
        for draft in self.drafts:
            name = self.facts.subjects.names.get(draft.writeup.name.casefold())
            topic = name.page if name else None
            draft_links.setdefault(topic, []).append(f"- {draft.subject.link}")
            yield _make_draft_page(draft, topic)
        for folder in SUBJECT_FOLDERS:
            for subject in self.facts.subjects.list_folder(folder):
                footer = _make_footer(_DRAFTS_HEADING, draft_links.get(subject, []))
                yield from make_subject_pages(self.facts, subject, footer)
        yield from self._make_digests()
        yield from self._make_log()
        yield from self._make_preferences()
        yield from self._make_ledger()
        yield from self._make_index()

    def _make_index(self) -> Iterator[WikiPage]:
        blocks = ["[[ledger|Ledger]] · [[preferences|Preferences]] · [[log|Log]]", _ABOUT]
        folders = [
            (folder, title, self.facts.subjects.list_folder(folder))
            for folder, title in SUBJECT_FOLDERS.items()
        ]
        folders.append(("syntheses", _DRAFTS_HEADING, [draft.subject for draft in self.drafts]))
        folders.append(("digests", "Digests", list(self.digests.values())))
        for folder, title, subjects in folders:
            if subjects:
                links, index_pages = make_link_list(folder, title, _make_index_lines(subjects))
                blocks += [f"## {title}", links]
                yield from index_pages
        yield make_page("index", "Index", *blocks)

    def _make_ledger(self) -> Iterator[WikiPage]:
        blocks, section_pages = _lay_out_sections(self.facts, "ledger", "section", SECTIONS)
        yield from section_pages
        sources = _make_index_lines(self.facts.subjects.list_folder("sources"))
        # `_make_index` yields the pages that a long list of sources links to.
        source_links, _ = make_link_list("sources", SUBJECT_FOLDERS["sources"], sources)
        withheld = self.facts.withheld
        yield make_page(
            "ledger",
            "Ledger",
            INDEX_LINK,
            self._history.describe_disputes(),
            f"Withheld by the safety scan: {withheld:,}." if withheld else "",
            *blocks,
            "## Superseded facts",
            self._history.describe_superseded(),
            "## Pending candidates",
            self._history.describe_pending(),
            "## Sources",
            source_links or "None.",
        )

    def _make_preferences(self) -> Iterator[WikiPage]:
        facts = self.facts
        sections = [name for name in PREFERENCE_SECTIONS if facts.list_ids("preference", name)]
        blocks, section_pages = _lay_out_sections(facts, "preferences", "preference", sections)
        yield from section_pages
        if not blocks:
            blocks = ["None yet. Propose one with `brainconnect capture --kind preference`."]
        yield make_page("preferences", "Preferences", INDEX_LINK, *blocks)

    def _make_log(self) -> Iterator[WikiPage]:
        """Yield a page for each earlier month, and then `log.md`, which has the latest."""
        lines_by_month: dict[str, list[str]] = {}
        for day, lines in self._history.log_by_day.items():
            lines_by_month.setdefault(day[:7], []).extend(lines)
        latest = ["Nothing has been decided yet."]
        if lines_by_month:
            latest = lines_by_month.pop(max(lines_by_month))
        for month, lines in lines_by_month.items():
            title = f"Log of {month}"
            yield make_page(f"log/{month}", title, "Part of [[log|Log]]", "\n".join(lines))
        links = " · ".join(f"[[log/{month}|{month}]]" for month in lines_by_month)
        earlier = f"Earlier: {links}" if links else ""
        yield make_page("log", "Log", INDEX_LINK, earlier, "\n".join(latest))

    def _make_digests(self) -> Iterator[WikiPage]:
        for day, digest in self.digests.items():
            additions = self._history.describe_additions(day)
            opening = "Below are the" if digest.ids else "There are no"
            intro = f"{additions} {opening} facts of that day that still hold."
            subject = replace(digest, title=f"Digest of {day}", intro=intro)
            footer = _make_footer("Log", self._history.log_by_day.get(day, []))
            yield from make_subject_pages(self.facts, subject, footer)


def _make_footer(heading: str, lines: list[str]) -> str:
    return "\n".join([f"## {heading}", "", *lines]) if lines else ""


def _lay_out_sections(
    facts: TrustedFacts, folder: str, label_kind: str, sections: Iterable[str]
) -> tuple[list[str], list[WikiPage]]:
    """Return a page's blocks of Markdown, and the pages in `folder` to which long sections move."""
    blocks = []
    pages: list[WikiPage] = []
    for section in sections:
        ids = facts.list_ids(label_kind, section)
        if facts.sum_sizes(ids) <= _MAX_SECTION_BYTES:
            body = join_items(facts.load(ids)) or "None."
        elif section == OTHER_FACTS:
            # Pages of their own would be a second copy of nearly the whole ledger.
            body = (
                f"There are too many for one page. The {INDEX_LINK} has them by project and scope."
            )
        else:
            name = section.lower().replace("/", " ").replace(" ", "-")
            subject = Subject(f"{folder}/{name}", section, ids=ids, is_section=True)
            body = f"See {subject.link}."
            pages += make_subject_pages(facts, subject)
        blocks += [f"## {section}", body]
    return blocks, pages


def _make_index_lines(subjects: list[Subject]) -> dict[str, str]:
    """Return a list item for each subject, by its file name."""
    lines = {}
    for subject in subjects:
        folder, _, name = subject.path.partition("/")
        lines[name] = f"- {subject.link}"
        if folder == "projects":
            lines[name] += f": {markdown.escape_phrase(subject.category or UNCLASSIFIED, 80)}"
    return lines


def _passes_scan(writeup: Writeup) -> bool:
    screen = Screen("memory_recall")
    screen.field((writeup.name, writeup.description, writeup.body))
    return not screen.is_unsafe


def _locate_draft(writeup: Writeup) -> DraftPage:
    """Give a write-up its page's path and title."""
    name = mask_secrets(writeup.name)
    key = f"{writeup.scope}\n{writeup.name}"
    path = f"syntheses/{make_file_stem(key, label=name)}"
    return DraftPage(Subject(path, f"Draft on {name}, in {mask_secrets(writeup.scope)}"), writeup)


def _make_draft_page(draft: DraftPage, topic: Subject | None) -> WikiPage:
    """Return a page with the write-up inside a warning, and a link to the facts on its topic."""
    writeup = draft.writeup
    claims = ", ".join(f"claim_{number}" for number in writeup.claims)
    model = markdown.escape_actor(writeup.model)
    origin = f"Written by {model} on {writeup.created_at[:10]}, from {claims}."
    if writeup.stale:
        lines = [
            "[!warning] Draft, out of date",
            f"{origin} Some of those are no longer trusted, so its text is left out.",
            "`brainconnect-librarian synthesize` writes it again.",
        ]
    else:
        lines = ["[!warning] Draft: a model's prose, which nobody has reviewed", origin]
        for paragraph in f"{writeup.description}\n\n{writeup.body}".split("\n\n"):
            if paragraph.strip():
                lines += ["", markdown.escape_paragraph(paragraph, "> ")]
    callout = "\n".join(f"> {line}".rstrip() for line in lines)
    see_facts = f"The facts are in {topic.link}." if topic else ""
    return make_page(draft.subject.path, draft.subject.title, INDEX_LINK, callout, see_facts)
