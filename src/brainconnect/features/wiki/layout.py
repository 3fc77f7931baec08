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
from brainconnect.features.wiki.subjects import Fact, Subject, make_file_stem

PAGE_BYTES = 64_000
HOME = "[[index|Index]]"
_MOST_RELATED = 20
_LINKS_IN_A_SECTION = 60
_LINKS_IN_A_PAGE = 400


class Page(NamedTuple):
    # From the vault's root, with `.md`.
    path: str
    body: str


def page(path: str, title: str, *blocks: str) -> Page:
    heading = f"# {markdown.phrase(title)}"
    return Page(f"{path}.md", "\n\n".join([heading, *filter(None, blocks)]) + "\n")


def items(facts: Iterable[Fact]) -> str:
    return "\n".join(fact.item for fact in facts)


def size(facts: Iterable[Fact]) -> int:
    return sum(map(attrgetter("size"), facts))


def subject_pages(subject: Subject, *more: str) -> Iterator[Page]:
    """The subject's page, with `more` below its facts, and its parts if one cannot hold them."""
    path, title, facts = subject.path, subject.title, subject.facts
    if len(facts) <= 1 or size(facts) <= PAGE_BYTES:
        yield page(path, title, HOME, subject.intro, *_sections(facts), *more, _related(subject))
        return
    links = []
    for first, last, some in _ranges(facts, 0, 10 ** len(str(facts[-1].id))):
        part = Subject(f"{path}/{first}-{last}", f"{title}, entries {first} to {last}", facts=some)
        links.append(f"- [[{part.path}|{first} to {last}]]")
        related = _related(part, besides=path)
        yield page(part.path, part.title, f"Part of {subject.link}", *_sections(some), related)
    yield page(path, title, HOME, subject.intro, "## Facts, by number", "\n".join(links), *more)


def listing(name: str, title: str, lines: dict[str, str]) -> tuple[str, list[Page]]:
    """A section's Markdown, and the pages that it needs. `lines` has a line for each file name."""
    if len(lines) <= _LINKS_IN_A_SECTION:
        return "\n".join(lines[key] for key in sorted(lines)), []
    links, pages = [], []
    for start, keys in _by_letters(sorted(lines), ""):
        path = f"index/{make_file_stem(f'{name} {start}' if start else f'all {name}')}"
        heading = f"{title}: {start}…" if start else f"All {title.lower()}"
        links.append(f"- {markdown.link(path, heading)}")
        pages.append(page(path, heading, HOME, "\n".join(lines[key] for key in keys)))
    return "\n".join(links), pages


def _sections(facts: Sequence[Fact]) -> Iterator[str]:
    sections: dict[str, list[Fact]] = {name: [] for name in SECTIONS}
    for fact in facts:
        sections[fact.section].append(fact)
    for section, some in sections.items():
        if some:
            yield f"## {'Facts' if section == OTHER_FACTS else section}"
            yield items(some)


def _related(subject: Subject, besides: str = "") -> str:
    """The names that its facts mention most; of equals, those mentioned first."""
    counts = Counter(chain.from_iterable(fact.names for fact in subject.facts))
    pages = (name.page for name, _ in counts.most_common())
    others = (one for one in pages if one and one.path not in (subject.path, besides))
    links = sorted(one.link for one in islice(others, _MOST_RELATED))
    return f"## See also\n\n{' · '.join(links)}" if links else ""


def _ranges(facts: list[Fact], first: int, width: int) -> Iterator[tuple[int, int, list[Fact]]]:
    """The widest round ranges of ids whose facts fit a page: 1,000 wide, or 500, 100, 50…"""
    if len(facts) == 1 or size(facts) <= PAGE_BYTES:
        yield first, first + width - 1, facts
        return
    narrower = width // 5 if str(width)[0] == "5" else width // 2
    for number, some in groupby(facts, lambda fact: fact.id // narrower):
        yield from _ranges(list(some), number * narrower, narrower)


def _by_letters(keys: list[str], start: str) -> Iterator[tuple[str, list[str]]]:
    if len(keys) <= _LINKS_IN_A_PAGE:
        yield start, keys
        return
    for longer, some in groupby(keys, lambda key: key[: len(start) + 1]):
        yield from _by_letters(list(some), longer)
