"""Adds rules to a reminder in their files' order, and says where the rest begin."""

from collections import defaultdict, deque
from collections.abc import Iterable, Set
from dataclasses import replace
from itertools import takewhile
from pathlib import PureWindowsPath
from typing import NamedTuple

from brainconnect.core.ledger.agent_rules import Rule
from brainconnect.core.ledger.passage_places import Place, read_places
from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.selection import Selection
from brainconnect.core.search.ranking import Ranked
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks.reminder_builder import ReminderBuilder, to_safe_line

# A rule keeps its reason and its example, so it may be longer than a fact.
_MAX_RULE_BYTES = 2_500
_HEADING_SEPARATOR = " > "
# Many more than a brief can hold.
_MAX_RULES_RANKED = 200
# About what a line takes besides its text.
_LINE_BYTES = 60


class Known(NamedTuple):
    """What the agent has already: entries, and the files that its client has loaded."""

    ids: Set[int]
    files: Set[str]

    def has_loaded(self, places: Iterable[Place]) -> bool:
        """Return whether the client has loaded the passage that is in these places."""
        return any(place.file in self.files for place in places)

    def drop_loaded(self, tx: Transaction, actor: Actor, ranking: list[Ranked]) -> list[Ranked]:
        """Return a ranking without the passages that the client has loaded."""
        places = read_places(tx, actor, (ranked.id for ranked in ranking))
        return [ranked for ranked in ranking if not self.has_loaded(places[ranked.id])]


class RuleList:
    """The rules that an agent lacks. They are shown in order, whichever are added first."""

    def __init__(
        self, tx: Transaction, selection: Selection, rules: Iterable[Rule], known: Known
    ) -> None:
        self._tx = tx
        self._selection = selection
        self._rules = [
            rule for rule in rules if rule.id not in known.ids and not known.has_loaded(rule.places)
        ]
        # The positions of those that are still to be added, in the order in which they are tried.
        self._waiting = deque(range(len(self._rules)))
        self._shared_starts = _find_shared_starts(rule.place for rule in self._rules)
        self._started_files: set[str] = set()

    @property
    def headings(self) -> list[str]:
        """A heading for each file, in order."""
        return list(dict.fromkeys(_format_heading(rule.place) for rule in self._rules))

    @property
    def longest_ending(self) -> str:
        """The longest that `ending` can be, for the budget."""
        places = {rule.place.file: rule.place for rule in self._rules}.values()
        endings = (_format_ending(place._replace(line=10**9), len(places)) for place in places)
        return max(endings, key=lambda ending: len(ending.encode()), default="")

    @property
    def ending(self) -> str:
        """A line that says where the rules that did not fit begin. Empty if all did."""
        if not self._waiting:
            return ""
        files = {self._rules[position].place.file for position in self._waiting}
        return _format_ending(self._rules[min(self._waiting)].place, len(files))

    def prefer_orders(self, certain_bytes: int) -> None:
        """Try the rules that give orders first, unless all fit in `certain_bytes`."""
        ids = [rule.id for rule in self._rules[:_MAX_RULES_RANKED]]
        entries = self._tx.entries_by_id(ids)
        texts = [entries[rule_id].text[:_MAX_RULE_BYTES] for rule_id in ids]
        if sum(len(text.encode()) + _LINE_BYTES for text in texts) > certain_bytes:
            from brainconnect.features.hooks.rule_orders import rank_by_orders  # Slow: patterns.

            ranked = sorted(range(len(ids)), key=lambda position: rank_by_orders(texts[position]))
            self._waiting = deque([*ranked, *range(len(ids), len(self._rules))])

    def add_to(self, builder: ReminderBuilder, *, keep_free: int = 0) -> None:
        """Add the next rules until one does not fit, or only `keep_free` bytes are left."""
        while self._waiting:
            rule = self._rules[self._waiting[0]]
            # One at a time, because the safety scan of those that cannot fit would be wasted.
            for visible in read_visible(self._tx, [rule.id], self._selection):
                # A rule is checked against its file each time, so its date would say nothing.
                if not builder.add(
                    visible._replace(entry=self._shorten(visible.entry, rule.place.file)),
                    _format_heading(rule.place),
                    is_dated=False,
                    max_bytes=_MAX_RULE_BYTES,
                    keep_free=keep_free,
                    position=self._waiting[0],
                ):
                    return
                self._started_files.add(rule.place.file)
            self._waiting.popleft()

    def _shorten(self, entry: Entry, file: str) -> Entry:
        """Drop the condition and the title that all of a file's rules repeat, after its first."""
        if file not in self._started_files:
            return entry
        return replace(entry, text=entry.text.removeprefix(self._shared_starts[file]))


def _find_shared_starts(places: Iterable[Place]) -> dict[str, str]:
    """Return for each file the outer headings that all these passages of it are under."""
    headings = defaultdict(list)
    for place in places:
        headings[place.file].append(place.heading.split(_HEADING_SEPARATOR))
    starts = {}
    for file, of_file in headings.items():
        shared = takewhile(lambda level: len(set(level)) == 1, zip(*of_file, strict=False))
        starts[file] = "".join(level[0] + _HEADING_SEPARATOR for level in shared)
    return starts


def _name_file(place: Place) -> str:
    """Return a passage's file as an agent is told it: never with the folders of its machine."""
    return to_safe_line(place.file if place.repository else PureWindowsPath(place.file).name)


def _format_heading(place: Place) -> str:
    return f"Rules from {_name_file(place)}:" if place.file else "Rules:"


def _format_ending(place: Place, file_count: int) -> str:
    where = f" in {_name_file(place)} from line {place.line}" if place.line else ""
    if where and file_count > 1:
        where += ", and in other files"
    return f"\nMore rules follow{where}; brain_recall finds them."
