"""Judges anchors against a checkout as it is now."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from brainconnect.core.model.anchors import Anchor, Anchored, AnchorState, Sighting
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.code.anchors.checkout import Absent, Checkout, digest
from brainconnect.features.code.anchors.file_version import FileVersion, ending_in, last_part
from brainconnect.features.code.parsing.languages import detect_language

_MOST_FILES_SEARCHED = 200

Finding = tuple[AnchorState, Anchor | None]


class Checker:
    """For one look at the checkout: it reads and parses each file once."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._shareable: set[str] = set()
        self._contents: dict[str, bytes | None] = {}
        self._versions: dict[tuple[str, bytes], FileVersion] = {}

    def check(self, held: Anchored, *, anew: bool = False) -> Sighting:
        """Unless `anew`, a last report that still holds is returned as it is, without code."""
        anchor, seen = held.anchor, held.seen
        try:
            if anchor.hash and self._is_untouched(anchor):
                # Once a checkout has had confirmed code, going back to the old is a change.
                return Sighting(
                    anchor_id=held.id, state="same", found=anchor if held.earlier else None
                )
            # Code that has moved may have come back, so its first place is always looked at.
            in_place = not anew and seen and seen.found and seen.found.path == anchor.path
            if seen and seen.found and in_place and self._is_untouched(seen.found):
                return seen
            state, found = self._look(held)
        except InvalidRequest:
            state, found = "unclear", None
        return Sighting(anchor_id=held.id, state=state, found=found)

    def _is_untouched(self, anchor: Anchor) -> bool:
        content = self._content(anchor.path)
        return content is not None and digest(content) == anchor.file_hash

    def _look(self, held: Anchored) -> Finding:
        anchor, version = held.anchor, self._current(held.anchor.path)
        here = version and version.anchor(anchor.symbol)
        if here and here.hash == anchor.hash:
            return "same", here
        # With no hash, it came from a learned map. The ledger is sent the code that it stands for.
        original = None if anchor.hash else self._original(anchor)
        if original and self._compare(replace(held, anchor=original), version)[0] == "same":
            return "same", original
        return self._compare(held, version)

    def _compare(self, held: Anchored, version: FileVersion | None) -> Finding:
        anchor = held.anchor
        here = version and version.anchor(anchor.symbol)
        differing = []
        for one in [here] if here else self._elsewhere(held):
            if one.hash == anchor.hash:
                return "same", one
            differing.append(one)
        # A newer parser may spell the same code otherwise.
        original = self._original(anchor) if differing else None
        for one in differing:
            if original and one.hash == original.hash:
                return "same", one
            if one.hash in held.earlier and self._is_behind(held):
                return "same", None
        if not anchor.symbol and not here:
            name = PurePosixPath(anchor.path).name
            differing = [one for one in differing if PurePosixPath(one.path).name == name]
        namesakes = [one for one in differing if one.symbol == anchor.symbol]
        if len(namesakes) == 1:
            return "changed", namesakes[0]
        return "unclear" if version and version.may_hide(anchor.symbol) else "gone", None

    def _is_behind(self, held: Anchored) -> bool:
        """Whether the code that was confirmed has yet to arrive here, or is on another branch."""
        return held.seen is None or not self._checkout.has_reached(held.anchor.commit)

    def _original(self, anchor: Anchor) -> Anchor | None:
        """The anchor made anew, if the very file that it was made from can still be had."""
        if self._is_untouched(anchor) and (version := self._current(anchor.path)):
            return version.anchor(anchor.symbol)
        commit = anchor.commit or self._checkout.commit
        content = self._checkout.committed(commit, anchor.path) or b""
        for form in (content, content.replace(b"\n", b"\r\n")):
            if digest(form) == anchor.file_hash:
                return self._version(anchor.path, form).anchor(anchor.symbol)
        return None

    def _elsewhere(self, held: Anchored) -> Iterator[Anchor]:
        """Code that may be this anchor's, in places that did not have the like before."""
        anchor = held.anchor
        last_seen = [held.seen.found.path] if held.seen and held.seen.found else []
        for path in self._likely_paths(anchor, last_seen):
            with suppress(InvalidRequest):
                if not (version := self._current(path)):
                    continue
                name = last_part(anchor.symbol)
                for symbol in ending_in(name, list(version.symbols)) if name else [""]:
                    if (one := version.anchor(symbol)) and not self._was_there(one, anchor):
                        yield one

    def _likely_paths(self, anchor: Anchor, first: list[str]) -> Iterator[str]:
        yield from first
        old = PurePosixPath(anchor.path)
        paths = self._checkout.holding(anchor.clue) if anchor.clue else self._checkout.paths()
        alike = [one for one in paths if _kind(one) == _kind(anchor.path) and one not in first]
        alike.sort(key=lambda one: (PurePosixPath(one).name != old.name, one))
        yield from alike[:_MOST_FILES_SEARCHED]

    def _was_there(self, found: Anchor, anchor: Anchor) -> bool:
        before = self._checkout.committed(anchor.commit, found.path)
        if before is None:
            return False
        return not found.symbol or found.symbol in self._version(found.path, before).symbols

    def _current(self, path: str) -> FileVersion | None:
        if (content := self._content(path)) is None:
            return None
        if path not in self._shareable:
            try:
                self._checkout.require_shareable(path)
            except Absent:
                return None
            self._shareable.add(path)
        return self._version(path, content)

    def _content(self, path: str) -> bytes | None:
        if path not in self._contents:
            try:
                self._contents[path] = self._checkout.read(path)
            except Absent:
                self._contents[path] = None
        return self._contents[path]

    def _version(self, path: str, content: bytes) -> FileVersion:
        if (path, content) not in self._versions:
            self._versions[path, content] = FileVersion(self._checkout, path, content)
        return self._versions[path, content]


def _kind(path: str) -> str:
    return detect_language(path) or PurePosixPath(path).suffix
