"""Lays facts and links out in pages of bounded size.

A long list is cut at fixed places, by id or by first letters, and no page counts what is in
another. So a change to one fact leaves the other parts as they were.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, islice
from typing import NamedTuple

from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.cache import make_checksum
from brainconnect.features.wiki.facts import Ranges, TrustedFacts
from brainconnect.features.wiki.items import OTHER_FACTS, SECTIONS, WikiFact
from brainconnect.features.wiki.subjects import Subject, make_file_stem

MAX_PAGE_BYTES = 64_000
INDEX_LINK = "[[index|Index]]"
_MAX_RELATED_LINKS = 20
_MAX_LINKS_IN_SECTION = 60
_MAX_LINKS_IN_PAGE = 400


class WikiPage(NamedTuple):
    """A page as it should be, before it gets its checksum."""

    # From the vault's root, with `.md`.
    path: str
    # A checksum of all that the body is made from, but for the facts themselves.
    signature: int
    make_body: Callable[[], str]
    # Whether any of those is new or different since the last render.
    has_changed_facts: bool = False


def make_page(path: str, title: str, *blocks: str) -> WikiPage:
    """Return a page with a title and blocks of Markdown. Empty blocks are left out."""
    return WikiPage(f"{path}.md", make_checksum(title, blocks), lambda: _join_blocks(title, blocks))


def join_items(facts: Iterable[WikiFact]) -> str:
    """Return the facts as one Markdown list."""
    return "\n".join(fact.item for fact in facts)


def make_subject_pages(
    facts: TrustedFacts, subject: Subject, footer: str = ""
) -> Iterator[WikiPage]:
    """Yield a subject's page, with `footer` below its facts, and its parts if it needs several."""
    path, ids = subject.path, subject.ids
    ranges, has_changed = facts.find_parts(subject, lambda: _split_by_id(ids, facts.sizes))
    if not ranges:
        page = _make_page_of_facts(facts, subject, [INDEX_LINK, subject.intro], footer, path)
        yield page._replace(has_changed_facts=has_changed)
        return
    links = []
    for first, last in ranges:
        part_ids = ids[bisect_left(ids, first) : bisect_right(ids, last)]
        title = f"{subject.title}, entries {first} to {last}"
        part = Subject(f"{path}/{first}-{last}", title, ids=part_ids, is_section=subject.is_section)
        links.append(f"- [[{part.path}|{first} to {last}]]")
        page = _make_page_of_facts(facts, part, [f"Part of {subject.link}"], "", path)
        yield page._replace(has_changed_facts=has_changed and facts.has_changed(part_ids))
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


def _join_blocks(title: str, blocks: Iterable[str]) -> str:
    heading = f"# {markdown.escape_phrase(title)}"
    return "\n\n".join([heading, *filter(None, blocks)]) + "\n"


def _make_page_of_facts(
    facts: TrustedFacts, subject: Subject, header: list[str], footer: str, parent_path: str
) -> WikiPage:
    """Return a page whose facts are read only if its body is asked for."""

    def make_body() -> str:
        loaded = facts.load(subject.ids)
        sections = _make_sections(loaded, as_one=subject.is_section)
        see_also = _make_see_also(facts, loaded, besides=(subject.path, parent_path))
        return _join_blocks(subject.title, [*header, *sections, footer, see_also])

    # The count shows that a fact has left.
    signature = make_checksum(subject.title, header, footer, len(subject.ids))
    return WikiPage(f"{subject.path}.md", signature, make_body)


def _make_sections(facts: Sequence[WikiFact], *, as_one: bool) -> Iterator[str]:
    """Yield a heading and a list for each section that has any of these facts."""
    sections: dict[str, list[WikiFact]] = {name: [] for name in SECTIONS}
    for fact in facts:
        sections[OTHER_FACTS if as_one else fact.section].append(fact)
    for section, section_facts in sections.items():
        if section_facts:
            yield f"## {'Facts' if section == OTHER_FACTS else section}"
            yield join_items(section_facts)


def _make_see_also(facts: TrustedFacts, listed: list[WikiFact], besides: Sequence[str]) -> str:
    """Return links to the names that the listed facts mention most. Earlier mentions win ties."""
    counts = Counter(chain.from_iterable(fact.names for fact in listed))
    pages = (facts.subjects.names[key].page for key, _ in counts.most_common())
    others = (page for page in pages if page and page.path not in besides)
    links = sorted(page.link for page in islice(others, _MAX_RELATED_LINKS))
    return f"## See also\n\n{' · '.join(links)}" if links else ""


def _split_by_id(ids: list[int], sizes: dict[int, int]) -> Ranges:
    """Return the widest round ranges of ids that each fit a page, or none if all fit on one.

    A range is 1,000 ids wide, or 500, 100, 50 and so on.
    """
    bytes_before = [0, *accumulate(map(sizes.__getitem__, ids))]
    if len(ids) <= 1 or bytes_before[-1] <= MAX_PAGE_BYTES:
        return []

    def split(first: int, width: int) -> Iterator[tuple[int, int]]:
        start, end = bisect_left(ids, first), bisect_left(ids, first + width)
        if start == end:
            return
        if end - start == 1 or bytes_before[end] - bytes_before[start] <= MAX_PAGE_BYTES:
            yield first, first + width - 1
            return
        narrower = width // 5 if str(width).startswith("5") else width // 2
        for part_first in range(first, first + width, narrower):
            yield from split(part_first, narrower)

    # The first power of ten above every id.
    return list(split(0, 10 ** len(str(ids[-1]))))


def _split_by_prefix(names: list[str], prefix: str) -> Iterator[tuple[str, list[str]]]:
    """Yield sorted names in groups that each fit a page, with the first letters that they share."""
    if len(names) <= _MAX_LINKS_IN_PAGE:
        yield prefix, names
        return
    for longer_prefix, group in groupby(names, lambda name: name[: len(prefix) + 1]):
        yield from _split_by_prefix(list(group), longer_prefix)
