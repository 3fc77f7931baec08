"""Lints the vault: our pages against the ledger, and every note for links, size and secrets."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import Progress
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.wiki.contents import Contents
from brainconnect.features.wiki.records import LintFinding
from brainconnect.features.wiki.vault import (
    CHANGED,
    Vault,
    first_secret,
    fold_path,
    in_the_way,
    locked,
    no_longer_wanted,
    owner,
    shown,
    stamped,
)

_BLOATED_NOTE_BYTES = 100_000
_BLOATED_FACT_BYTES = 20_000
_REPEATED_LINE_CHARACTERS = 40
_MOST_REPEATS = 2
_CLASSIFIED = re.compile(r"(?m)^(?:tags|type|categor(?:y|ies)):|(?<!\S)#[^\W\d]")
_RENDER = "run `brainconnect render`."
_CODE = re.compile(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|(?<!\\)`[^`\n]+`", re.DOTALL | re.MULTILINE
)
# In a table, the bar before a label has a backslash.
_WIKILINK = re.compile(r"\[(?<!\\\[)\[([^\[\]|#\n]*?)\\?(?:[|#][^\[\]\n]*)?\]\]")
_OWN_WIKILINK = re.compile(r"\[\[([^|]+)\|")
_MARKDOWN_LINK = re.compile(r"(?<!\\)\]\((?:<([^>#:\n]+)|([^)#:\s]+)(?=[)#\s]))")


def findings(ledger: Ledger, actor: Actor, home: Path, progress: Progress) -> list[LintFinding]:
    """There are none until the vault has a file."""
    if not Vault(home).notes():
        return []
    with locked(home):
        vault = Vault(home)
        contents = Contents(ledger, actor, vault.digest_days(), progress)
        current: set[str] = set()
        found = [*_against_the_ledger(vault, contents, current), *_in_the_facts(contents)]
        found += _in_the_files(vault, current, progress)
    return sorted(dict.fromkeys(found), key=lambda one: (one.check, one.page or ""))


def _against_the_ledger(
    vault: Vault, contents: Contents, current: set[str]
) -> Iterator[LintFinding]:
    """Adds to `current` the pages that are just as they should be."""
    wanted = set()
    for page in contents.pages():
        wanted.add(page.path)
        if obstacle := vault.obstacle(page.path):
            yield _finding("stale_page", obstacle, in_the_way(obstacle).reason)
        elif page.path not in vault.files:
            yield _finding("stale_page", page.path, f"It is missing; {_RENDER}")
        elif (content := _content(vault, page.path)) == stamped(page):
            current.add(page.path)
        elif content is not None:
            reason = {
                "ours": f"The ledger has changed since it was written; {_RENDER}",
                "changed": CHANGED,
                "theirs": in_the_way(page.path).reason,
            }[owner(page.path, content)]
            yield _finding("stale_page", page.path, reason)
    for path in vault.notes():
        if path not in wanted and (whose := vault.owner_of(path)) != "theirs":
            gone = f"The ledger no longer has anything for it; {_RENDER}"
            yield _finding(
                "stale_page", path, gone if whose == "ours" else no_longer_wanted(path).reason
            )


def _in_the_facts(contents: Contents) -> Iterator[LintFinding]:
    subjects = contents.facts.subjects
    for project in subjects.in_folder("projects"):
        if not project.category:
            yield _finding(
                "unclassified_page",
                f"{project.path}.md",
                f"The project has no category; say what it is with `brainconnect capture --kind "
                f"project --scope {shlex.quote(project.scope)} --tags CATEGORY TEXT`, and "
                "promote that.",
            )
    for folder in ("projects", "scopes", "people"):
        for scope in (one for one in subjects.in_folder(folder) if one.scope):
            for fact in (one for one in scope.facts if one.size > _BLOATED_FACT_BYTES):
                advice = f"claim_{fact.id} takes {fact.size // 1_000} kB; shorten it with `edit`."
                yield _finding("bloated_page", f"{scope.path}.md", advice, fact.id)
    for draft in contents.drafts:
        if draft.writeup.stale:
            yield _finding(
                "synthesis_unreviewed",
                f"{draft.page.path}.md",
                "A fact behind this draft is no longer trusted, so its text is left out; "
                "`brainconnect-librarian synthesize` writes it again.",
                *draft.writeup.claims,
            )


def _in_the_files(vault: Vault, current: set[str], progress: Progress) -> Iterator[LintFinding]:
    paths = vault.notes()
    resolver, linked = Resolver(paths), set[str | None]()
    for done, path in enumerate(paths, start=1):
        progress("Reading pages", done, len(paths))
        if (content := _content(vault, path)) is None:
            yield _finding("unreadable_page", path, "It cannot be read; check its permissions.")
            continue
        # A current page was screened a moment ago, fact by fact.
        if path not in current and (secret := first_secret(content)):
            yield _finding("api_key_present", path, secret)
        if not path.endswith(".md"):
            continue
        text, whose = content.decode(errors="replace"), owner(path, content)
        targets = set()
        for target in sorted(wikilinks(text, is_ours=whose == "ours")):
            targets.add(found := resolver.resolve(target, path))
            if not found:
                advice = _RENDER if whose == "ours" else "correct the link, or write that page."
                yield _finding("broken_wikilink", path, f"[[{target}]] leads nowhere; {advice}")
        if whose != "ours":
            targets.update(resolver.resolve(one, path) for one in markdown_links(text))
            yield from _in_a_note(path, text, len(content), is_page=whose == "changed")
        linked |= targets - {path}
    for path in paths:
        if path.endswith(".md") and path != "index.md" and path not in linked:
            yield _finding("orphan_page", path, "No page links to it; link to it from a note.")


def _in_a_note(path: str, text: str, size: int, *, is_page: bool) -> Iterator[LintFinding]:
    if not (is_page or "/" in path or _CLASSIFIED.search(text)):
        advice = "The note is in no folder and has no tag; give it one or the other."
        yield _finding("unclassified_page", path, advice)
    lines = (line.strip() for line in text.split("\n"))
    repeats = Counter(line for line in lines if len(line) >= _REPEATED_LINE_CHARACTERS)
    if size > _BLOATED_NOTE_BYTES:
        yield _finding("bloated_page", path, f"It takes {size // 1_000:,} kB; split it.")
    elif (most := max(repeats.values(), default=0)) > _MOST_REPEATS:
        yield _finding("bloated_page", path, f"One line is in it {most} times; keep one.")


def _content(vault: Vault, path: str) -> bytes | None:
    try:
        return vault.read(path)
    except OSError:
        return None


def _finding(check: str, path: str, message: str, *entries: int) -> LintFinding:
    return LintFinding(check, mask_secrets(f"{shown(path)}: {message}"), entries, shown(path))


def wikilinks(text: str, *, is_ours: bool) -> set[str]:
    if is_ours:
        return set(_OWN_WIKILINK.findall(text))
    return {target.strip() for target in _WIKILINK.findall(_CODE.sub("", text))} - {""}


def markdown_links(text: str) -> set[str]:
    return {unquote(one or other) for one, other in _MARKDOWN_LINK.findall(_CODE.sub("", text))}


class Resolver:
    def __init__(self, paths: Iterable[str]) -> None:
        self._exact = {fold_path(path): path for path in paths}
        self._by_ending: dict[str, str] = {}
        for key, path in self._exact.items():
            parts = key.split("/")
            for start in range(1, len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), path)

    def resolve(self, target: str, inside: str) -> str | None:
        """From the vault's root, else from the note's folder, else by the end of a path."""
        for name in (fold_path(f"{target}.md"), fold_path(target)):
            found = (
                self._exact.get(name.lstrip("/"))
                or self._exact.get(posixpath.normpath(f"{fold_path(inside)}/../{name}"))
                or self._by_ending.get(name)
            )
            if found:
                return found
        return None
