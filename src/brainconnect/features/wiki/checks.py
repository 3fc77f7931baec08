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
from brainconnect.features.wiki.cache import WikiCache
from brainconnect.features.wiki.contents import WikiContents
from brainconnect.features.wiki.records import LintFinding
from brainconnect.features.wiki.vault import (
    CHANGED_BY_HAND,
    IN_THE_WAY,
    NO_LONGER_WANTED,
    Owner,
    Vault,
    describe_first_secret,
    detect_owner,
    display_path,
    encode_page,
    fold_path,
    lock_wiki,
)

_BLOATED_NOTE_BYTES = 100_000
_BLOATED_FACT_BYTES = 20_000
# A note is also bloated if a line of at least this length is in it more than `_MAX_REPEATS` times.
_REPEATED_LINE_CHARACTERS = 40
_MAX_REPEATS = 2
_RENDER_ADVICE = "run `brainconnect render`."

# A property or an inline #tag that says what a note is about.
_CLASSIFICATION = re.compile(r"(?m)^(?:tags|type|categor(?:y|ies)):|(?<!\S)#[^\W\d]")
# Fenced or inline code, in which a link is only text.
_CODE = re.compile(
    r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|(?<!\\)`[^`\n]+`", re.DOTALL | re.MULTILINE
)
# In a table, the bar before a label has a backslash.
_WIKILINK = re.compile(r"\[(?<!\\\[)\[([^\[\]|#\n]*?)\\?(?:[|#][^\[\]\n]*)?\]\]")
# On our own pages every link has a label, and all other brackets are escaped.
_OWN_WIKILINK = re.compile(r"\[\[([^|]+)\|")
_MARKDOWN_LINK = re.compile(r"(?<!\\)\]\((?:<([^>#:\n]+)|([^)#:\s]+)(?=[)#\s]))")


class _LinkResolver:
    """Finds the file that a link leads to, as Obsidian does."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_path = {fold_path(path): path for path in paths}
        self._by_ending: dict[str, str] = {}
        for folded, path in self._by_path.items():
            parts = folded.split("/")
            for start in range(1, len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), path)

    def resolve(self, target: str, note_path: str) -> str | None:
        """Look from the vault's root, then from the note's folder, then by the end of a path."""
        for name in (fold_path(f"{target}.md"), fold_path(target)):
            path = (
                self._by_path.get(name.lstrip("/"))
                or self._by_path.get(posixpath.normpath(f"{fold_path(note_path)}/../{name}"))
                or self._by_ending.get(name)
            )
            if path:
                return path
        return None


def lint_wiki(ledger: Ledger, actor: Actor, home: Path, progress: Progress) -> list[LintFinding]:
    """Return all that is wrong in the vault. There is nothing until it has a file."""
    if not Vault(home).list_notes():
        return []
    with lock_wiki(home):
        vault = Vault(home)
        with ledger.store.read() as tx:
            # A check trusts no cache.
            contents = WikiContents(tx, actor, vault.find_digest_days(), WikiCache(), progress)
            findings, current_pages = _compare_with_ledger(vault, contents)
        findings += _check_facts(contents)
        findings += _check_files(vault, current_pages, progress)
    return sorted(dict.fromkeys(findings), key=lambda finding: (finding.check, finding.page or ""))


def _compare_with_ledger(
    vault: Vault, contents: WikiContents
) -> tuple[list[LintFinding], set[str]]:
    """Return a finding for each page that is not as a render would write it, and those that are."""
    stale: list[tuple[str, str]] = []
    wanted = set()
    current = set()
    for page in contents.make_pages():
        wanted.add(page.path)
        if obstacle := vault.find_obstacle(page.path):
            stale.append((obstacle, IN_THE_WAY))
        elif page.path not in vault.files:
            stale.append((page.path, f"It is missing; {_RENDER_ADVICE}"))
        else:
            content = _try_read(vault, page.path)
            if content == encode_page(page):
                current.add(page.path)
            elif content is not None:
                stale.append((page.path, _explain_difference(detect_owner(page.path, content))))
    for path in vault.list_notes():
        if path in wanted:
            continue
        owner = vault.read_owner(path)
        if owner == "ours":
            stale.append((path, f"The ledger no longer has anything for it; {_RENDER_ADVICE}"))
        elif owner == "changed":
            stale.append((path, NO_LONGER_WANTED))
    return [_make_finding("stale_page", path, reason) for path, reason in stale], current


def _explain_difference(owner: Owner) -> str:
    if owner == "ours":
        return f"The ledger has changed since it was written; {_RENDER_ADVICE}"
    return CHANGED_BY_HAND if owner == "changed" else IN_THE_WAY


def _check_facts(contents: WikiContents) -> Iterator[LintFinding]:
    """Find projects with no category, facts that are too long, and drafts that are out of date."""
    subjects = contents.facts.subjects
    for project in subjects.list_folder("projects"):
        if not project.category:
            yield _make_finding(
                "unclassified_page",
                f"{project.path}.md",
                f"The project has no category; say what it is with `brainconnect capture --kind "
                f"project --scope {shlex.quote(project.scope)} --tags CATEGORY TEXT`, and "
                "promote that.",
            )
    # A fact is on many pages, and is reported on its scope's.
    scope_pages = [
        subject
        for folder in ("projects", "scopes", "people")
        for subject in subjects.list_folder(folder)
        if subject.scope
    ]
    for subject in scope_pages:
        for entry_id in subject.ids:
            if (size := contents.facts.sizes[entry_id]) > _BLOATED_FACT_BYTES:
                advice = f"claim_{entry_id} takes {size // 1_000} kB; shorten it with `edit`."
                yield _make_finding("bloated_page", f"{subject.path}.md", advice, entry_id)
    for draft in contents.drafts:
        if draft.writeup.stale:
            yield _make_finding(
                "synthesis_unreviewed",
                f"{draft.subject.path}.md",
                "A fact behind this draft is no longer trusted, so its text is left out; "
                "`brainconnect-librarian synthesize` writes it again.",
                *draft.writeup.claims,
            )


def _check_files(
    vault: Vault, current_pages: set[str], progress: Progress
) -> Iterator[LintFinding]:
    """Find secrets, broken links, faults in people's notes, and pages that nothing links to."""
    paths = vault.list_notes()
    resolver = _LinkResolver(paths)
    linked: set[str | None] = set()
    for number, path in enumerate(paths, start=1):
        progress("Reading pages", number, len(paths))
        content = _try_read(vault, path)
        if content is None:
            yield _make_finding(
                "unreadable_page", path, "It cannot be read; check its permissions."
            )
            continue
        # A current page was screened a moment ago, fact by fact.
        if path not in current_pages and (secret := describe_first_secret(content)):
            yield _make_finding("api_key_present", path, secret)
        if not path.endswith(".md"):
            continue
        text = content.decode(errors="replace")
        owner = detect_owner(path, content)
        destinations = set()
        for target in sorted(_find_wikilinks(text, is_ours=owner == "ours")):
            destination = resolver.resolve(target, path)
            destinations.add(destination)
            if not destination:
                advice = "correct the link, or write that page."
                if owner == "ours":
                    advice = _RENDER_ADVICE
                yield _make_finding(
                    "broken_wikilink", path, f"[[{target}]] leads nowhere; {advice}"
                )
        if owner != "ours":
            destinations.update(resolver.resolve(link, path) for link in _find_markdown_links(text))
            yield from _check_note(path, text, len(content), was_our_page=owner == "changed")
        linked |= destinations - {path}
    for path in paths:
        if path.endswith(".md") and path != "index.md" and path not in linked:
            yield _make_finding("orphan_page", path, "No page links to it; link to it from a note.")


def _check_note(path: str, text: str, size: int, *, was_our_page: bool) -> Iterator[LintFinding]:
    """Check that a note which a person wrote or changed is classified, and is not bloated."""
    if not (was_our_page or "/" in path or _CLASSIFICATION.search(text)):
        advice = "The note is in no folder and has no tag; give it one or the other."
        yield _make_finding("unclassified_page", path, advice)
    lines = (line.strip() for line in text.split("\n"))
    line_counts = Counter(line for line in lines if len(line) >= _REPEATED_LINE_CHARACTERS)
    repeats = max(line_counts.values(), default=0)
    if size > _BLOATED_NOTE_BYTES:
        yield _make_finding("bloated_page", path, f"It takes {size // 1_000:,} kB; split it.")
    elif repeats > _MAX_REPEATS:
        yield _make_finding("bloated_page", path, f"One line is in it {repeats} times; keep one.")


def _find_wikilinks(text: str, *, is_ours: bool) -> set[str]:
    if is_ours:
        return set(_OWN_WIKILINK.findall(text))
    return {target.strip() for target in _WIKILINK.findall(_CODE.sub("", text))} - {""}


def _find_markdown_links(text: str) -> set[str]:
    links = _MARKDOWN_LINK.findall(_CODE.sub("", text))
    return {unquote(bracketed or bare) for bracketed, bare in links}


def _try_read(vault: Vault, path: str) -> bytes | None:
    try:
        return vault.read(path)
    except OSError:
        return None


def _make_finding(check: str, path: str, message: str, *entry_ids: int) -> LintFinding:
    page = display_path(path)
    return LintFinding(check, mask_secrets(f"{page}: {message}"), entry_ids, page)
