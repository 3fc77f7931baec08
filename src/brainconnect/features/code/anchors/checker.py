"""Decides whether an anchor's code is the same, changed or gone in a checkout as it is now."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from brainconnect.core.model.anchors import Anchor, Anchored, AnchorState, Sighting
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.code.anchors.checkout import Checkout, FileNotInCheckout, hash_bytes
from brainconnect.features.code.anchors.file_version import FileVersion, match_ending, short_name
from brainconnect.features.code.parsing.languages import detect_language

_MAX_FILES_SEARCHED = 200

# An anchor's state, and the code that was found for it, if that needs to be reported.
_Finding = tuple[AnchorState, Anchor | None]


class AnchorChecker:
    """Checks anchors against a checkout. It reads each file once, so make one for each request."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._shareable_paths: set[str] = set()
        self._contents: dict[str, bytes | None] = {}
        self._versions: dict[tuple[str, bytes], FileVersion] = {}

    def check(self, anchored: Anchored, *, ignore_last_report: bool = False) -> Sighting:
        """Return what this checkout has for an anchor.

        No file is parsed if it is untouched since the anchor was made, or since this checkout's
        last report. That report is then returned as it is, which is without the code.
        """
        anchor = anchored.anchor
        try:
            if anchor.hash and self._is_file_untouched(anchor):
                # If the anchor was confirmed against newer code, report that the code has arrived.
                # From then on, going back to the old code counts as a change.
                found = anchor if anchored.earlier else None
                return Sighting(anchor_id=anchored.id, state="same", found=found)
            if not ignore_last_report and anchored.seen and self._is_current(anchored.seen, anchor):
                return anchored.seen
            state, found = self._examine(anchored)
        except InvalidRequest:
            return Sighting(anchor_id=anchored.id, state="unclear")
        return Sighting(anchor_id=anchored.id, state=state, found=found)

    def _is_file_untouched(self, anchor: Anchor) -> bool:
        content = self._read(anchor.path)
        return content is not None and hash_bytes(content) == anchor.file_hash

    def _is_current(self, report: Sighting, anchor: Anchor) -> bool:
        """Return whether an earlier report is certain to hold still."""
        # Code that had moved to another file may have come back, so it is always looked for again.
        if report.found is None or report.found.path != anchor.path:
            return False
        return self._is_file_untouched(report.found)

    def _examine(self, anchored: Anchored) -> _Finding:
        """Parse the anchor's file, and find the anchor's state."""
        anchor = anchored.anchor
        version = self._get_current_version(anchor.path)
        in_place = version.make_anchor_like(anchor, anchor.symbol) if version else None
        if in_place and in_place.hash == anchor.hash:
            return "same", in_place
        # An anchor made from learned code has no hash. Report the code that it stands for.
        if not anchor.hash and (original := self._remake_original(anchor)):
            state, _ = self._compare(replace(anchored, anchor=original), version)
            if state == "same":
                return "same", original
        return self._compare(anchored, version)

    def _compare(self, anchored: Anchored, version: FileVersion | None) -> _Finding:
        """Compare an anchor with the code in its place, or else with code elsewhere."""
        anchor = anchored.anchor
        in_place = version.make_anchor_like(anchor, anchor.symbol) if version else None
        candidates = [in_place] if in_place else self._find_moved_code(anchored)
        differing = []
        for candidate in candidates:
            if candidate.hash == anchor.hash:
                return "same", candidate
            differing.append(candidate)

        # A newer parser may give the same code another hash, so hash the old code again too.
        original = self._remake_original(anchor) if differing else None
        for candidate in differing:
            if original and candidate.hash == original.hash:
                return "same", candidate
            if candidate.hash in anchored.earlier and self._is_behind(anchored):
                return "same", None

        # Code that differs counts as the anchor's only if it alone has the same name.
        namesakes = [candidate for candidate in differing if candidate.symbol == anchor.symbol]
        if not anchor.symbol and not in_place:
            file_name = PurePosixPath(anchor.path).name
            namesakes = [file for file in namesakes if PurePosixPath(file.path).name == file_name]
        if len(namesakes) == 1:
            return "changed", namesakes[0]
        if version and version.may_hide(anchor.symbol):
            return "unclear", None
        return "gone", None

    def _is_behind(self, anchored: Anchored) -> bool:
        """Return whether the confirmed code has yet to arrive here, or is on another branch."""
        return anchored.seen is None or not self._checkout.contains_commit(anchored.anchor.commit)

    def _remake_original(self, anchor: Anchor) -> Anchor | None:
        """Make the anchor again from the very file that it was made from, if that can be had."""
        if self._is_file_untouched(anchor) and (version := self._get_current_version(anchor.path)):
            return version.make_anchor_like(anchor, anchor.symbol)
        commit = anchor.commit or self._checkout.commit
        committed = self._checkout.read_committed(commit, anchor.path) or b""
        # Git may have changed the line ends when it checked the file out.
        for content in (committed, committed.replace(b"\n", b"\r\n")):
            if hash_bytes(content) == anchor.file_hash:
                return self._get_version(anchor.path, content).make_anchor_like(
                    anchor, anchor.symbol
                )
        return None

    def _find_moved_code(self, anchored: Anchored) -> Iterator[Anchor]:
        """Yield the code that may be this anchor's, from places that did not have it before."""
        anchor = anchored.anchor
        # A default anchor's few words do not identify code, so only the same full name can. For a
        # file, that is the path which the fact gives.
        if anchor.is_default and not anchor.symbol:
            return
        name = short_name(anchor.symbol)
        for path in self._list_likely_paths(anchored):
            with suppress(InvalidRequest):
                version = self._get_current_version(path)
                if version is None:
                    continue
                # The empty symbol is the whole file.
                symbols = match_ending(name, version.symbols) if name else [""]
                if anchor.is_default:
                    symbols = [symbol for symbol in symbols if symbol == anchor.symbol]
                for symbol in symbols:
                    candidate = version.make_anchor_like(anchor, symbol)
                    if candidate and not self._existed_at(anchor.commit, candidate):
                        yield candidate

    def _list_likely_paths(self, anchored: Anchored) -> Iterator[str]:
        """Yield where the code was last seen, and then the similar files that hold its clue."""
        anchor = anchored.anchor
        last_path = None
        if anchored.seen and anchored.seen.found:
            last_path = anchored.seen.found.path
            yield last_path
        if anchor.clue:
            paths = self._checkout.find_files_with(anchor.clue)
        else:
            paths = self._checkout.list_paths()
        file_type = _get_file_type(anchor.path)
        paths = [path for path in paths if _get_file_type(path) == file_type and path != last_path]
        # Those with the same file name come first.
        file_name = PurePosixPath(anchor.path).name
        paths.sort(key=lambda path: (PurePosixPath(path).name != file_name, path))
        yield from paths[:_MAX_FILES_SEARCHED]

    def _existed_at(self, commit: str, candidate: Anchor) -> bool:
        content = self._checkout.read_committed(commit, candidate.path)
        if content is None:
            return False
        if not candidate.symbol:
            return True
        return candidate.symbol in self._get_version(candidate.path, content).symbols

    def _get_current_version(self, path: str) -> FileVersion | None:
        """Return a file as it is now, or None if it is missing or may not be shared."""
        content = self._read(path)
        if content is None:
            return None
        if path not in self._shareable_paths:
            try:
                self._checkout.require_shareable(path)
            except FileNotInCheckout:
                return None
            self._shareable_paths.add(path)
        return self._get_version(path, content)

    def _read(self, path: str) -> bytes | None:
        if path not in self._contents:
            try:
                self._contents[path] = self._checkout.read(path)
            except FileNotInCheckout:
                self._contents[path] = None
        return self._contents[path]

    def _get_version(self, path: str, content: bytes) -> FileVersion:
        if (path, content) not in self._versions:
            self._versions[path, content] = FileVersion(self._checkout, path, content)
        return self._versions[path, content]


def _get_file_type(path: str) -> str:
    return detect_language(path) or PurePosixPath(path).suffix
