"""Lays facts and links out in pages of bounded size.

A long list is cut at fixed places, by id or by first letters, and no page counts what is in
another. So a change to one fact leaves the other parts as they were.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import NamedTuple

from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.facts import OTHER_FACTS, SECTIONS
from brainconnect.features.wiki.subjects import Subject, WikiFact, make_file_stem

MAX_PAGE_BYTES = 64_000
INDEX_LINK = "[[index|Index]]"
_MAX_RELATED_LINKS = 20
_MAX_LINKS_IN_SECTION = 60
_MAX_LINKS_IN_PAGE = 400


class WikiPage(NamedTuple):
    """A page as it should be, before it gets its checksum."""

    # From the vault's root, with `.md`.
    path: str
    body: str


def make_page(path: str, title: str, *blocks: str) -> WikiPage:
    """Return a page with a title and blocks of Markdown. Empty blocks are left out."""
    heading = f"# {markdown.escape_phrase(title)}"
    return WikiPage(f"{path}.md", "\n\n".join([heading, *filter(None, blocks)]) + "\n")


def join_items(facts: Iterable[WikiFact]) -> str:
    """Return the facts as one Markdown list."""
    return "\n".join(fact.item for fact in facts)


def sum_sizes(facts: Iterable[WikiFact]) -> int:
    """Return how many bytes the facts' items take."""
    return sum(map(attrgetter("size"), facts))


def make_subject_pages(subject: Subject, footer: str = "") -> Iterator[WikiPage]:
    """Yield a subject's page, with `footer` below its facts, and its parts if it needs several."""
    path = subject.path
    facts = subject.facts
    if _fits_one_page(facts):
        blocks = [subject.intro, *_make_sections(facts), footer, _make_see_also(subject)]
        yield make_page(path, subject.title, INDEX_LINK, *blocks)
        return
    links = []
    # The first power of ten above every id.
    width = 10 ** len(str(facts[-1].id))
    for first, last, part_facts in _split_by_id(facts, 0, width):
        title = f"{subject.title}, entries {first} to {last}"
        part = Subject(f"{path}/{first}-{last}", title, facts=part_facts)
        links.append(f"- [[{part.path}|{first} to {last}]]")
        blocks = [*_make_sections(part_facts), _make_see_also(part, parent_path=path)]
        yield make_page(part.path, part.title, f"Part of {subject.link}", *blocks)
    blocks = [subject.intro, "## Facts, by number", "\n".join(links), footer]
    yield make_page(path, subject.title, INDEX_LINK, *blocks)


def make_link_list(folder: str, title: str, lines: dict[str, str]) -> tuple[str, list[WikiPage]]:
    """Return the Markdown that lists a folder's pages, and the index pages that a long list needs.

    `lines` has a list item for each file name.
    """
    if len(lines) <= _MAX_LINKS_IN_SECTION:
        return "\n".join(lines[name] for name in sorted(lines)), []
    links = []
    pages = []
    for prefix, names in _split_by_prefix(sorted(lines), ""):
        key = f"{folder} {prefix}" if prefix else f"all {folder}"
        heading = f"{title}: {prefix}…" if prefix else f"All {title.lower()}"
        path = f"index/{make_file_stem(key)}"
        links.append(f"- {markdown.format_link(path, heading)}")
        pages.append(make_page(path, heading, INDEX_LINK, "\n".join(lines[name] for name in names)))
    return "\n".join(links), pages


def _fits_one_page(facts: Sequence[WikiFact]) -> bool:
    return len(facts) <= 1 or sum_sizes(facts) <= MAX_PAGE_BYTES


def _make_sections(facts: Sequence[WikiFact]) -> Iterator[str]:
    """Yield a heading and a list for each section that has any of these facts."""
    sections: dict[str, list[WikiFact]] = {name: [] for name in SECTIONS}
    for fact in facts:
        sections[fact.section].append(fact)
    for section, section_facts in sections.items():
        if section_facts:
            yield f"## {'Facts' if section == OTHER_FACTS else section}"
            yield join_items(section_facts)


def _make_see_also(subject: Subject, parent_path: str = "") -> str:
    """Return links to the names that a subject's facts mention most. Earlier mentions win ties."""
    counts = Counter(chain.from_iterable(fact.names for fact in subject.facts))
    pages = (name.page for name, _ in counts.most_common())
    others = (page for page in pages if page and page.path not in (subject.path, parent_path))
    links = sorted(page.link for page in islice(others, _MAX_RELATED_LINKS))
    return f"## See also\n\n{' · '.join(links)}" if links else ""


def _split_by_id(
    facts: list[WikiFact], first: int, width: int
) -> Iterator[tuple[int, int, list[WikiFact]]]:
    """Yield the first id, last id and facts of the widest round ranges that each fit a page.

    A range is 1,000 ids wide, or 500, 100, 50 and so on.
    """
    if _fits_one_page(facts):
        yield first, first + width - 1, facts
        return
    narrower = width // 5 if str(width).startswith("5") else width // 2
    for number, group in groupby(facts, lambda fact: fact.id // narrower):
        yield from _split_by_id(list(group), number * narrower, narrower)


def _split_by_prefix(names: list[str], prefix: str) -> Iterator[tuple[str, list[str]]]:
    """Yield sorted names in groups that each fit a page, with the first letters that they share."""
    if len(names) <= _MAX_LINKS_IN_PAGE:
        yield prefix, names
        return
    for longer_prefix, group in groupby(names, lambda name: name[: len(prefix) + 1]):
        yield from _split_by_prefix(list(group), longer_prefix)
