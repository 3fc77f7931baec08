"""Keeps track of what an agent has been given, and of what is true."""

import json
import re
from collections import Counter

from brainconnect.core.model.limits import BYTES_PER_TOKEN
from brainconnect.core.model.rivals import is_only_a_pointer

_ENTRY_LINE = re.compile(r"^- (\w+_\d+): (.*)", re.MULTILINE)
_MARK = re.compile(r"\[(?:STALE: |DOUBTED: |may be outdated by )")
_KINDS = ("file", "said", "learned", "history")


class Score:
    def __init__(self, facts: dict[str, dict]) -> None:
        self._facts = facts
        # The id of the fact that has replaced each outdated one.
        self._successors: dict[str, str] = {}
        # All that is in the present conversation's context, and the entries in that by their ids.
        self._context = ""
        self._entries: dict[str, str] = {}
        # The facts that have reached the memory, in a capture, a wish or a followed file.
        self._told: set[str] = set()
        self._counts: Counter[str] = Counter()
        self.decisions = 0
        self.trace: list[str] = []

    def begin_conversation(self, instructions: str) -> None:
        """Start with the `CLAUDE.md` that the client loads by itself."""
        self._context, self._entries = instructions, {}
        self._counts["conversations"] += 1
        self._counts["outdated in file"] += len(self.find_outdated(instructions))
        self.count(instructions)
        self.trace.append("\n=== A new conversation")

    def count(self, text: str) -> None:
        self._counts["bytes"] += len(text.encode())

    def tell(self, text: str) -> None:
        """Take note of a text that the memory has been given."""
        self._told.update(fact for fact in self._facts if self._states(text, fact))

    def give_text(self, text: str) -> None:
        """Take what a hook has printed."""
        self._give(text)
        for ref, line in _ENTRY_LINE.findall(text):
            self._give_entry(ref, line, is_marked=bool(_MARK.search(line)))

    def give_reply(self, tool: str, reply: str) -> None:
        """Take a tool's reply. History is labelled as such, so it gives no outdated fact."""
        self._give(reply)
        for item in json.loads(reply)["items"] if tool == "recall" else ():
            doubts = item.get("doubts", ())
            is_doubted = not all(map(is_only_a_pointer, doubts))
            is_marked = is_doubted or "stale" in item or "challenged" in item
            self._give_entry(item["id"], " ".join([item["text"], *doubts]), is_marked=is_marked)

    def end_turn(self, turn: dict) -> None:
        """Count the turn's needs, and take note of what it has made outdated."""
        needs = turn.get("needs", ())
        missed = [fact for fact in needs if not self._states(self._context, fact)]
        self._counts["prompts"] += bool(needs)
        self._counts["prompts given"] += bool(needs) and not missed
        for fact in needs:
            kind = self._facts[fact]["kind"]
            self._counts[kind] += 1
            self._counts[f"{kind} given"] += fact not in missed
        self.trace += [f"MISSED {fact}: {self._facts[fact]}" for fact in missed]
        for fact in turn.get("establishes", ()):
            if older := self._facts[fact].get("outdates"):
                self._successors[older] = fact

    def find_outdated(self, text: str) -> list[str]:
        """Return the outdated facts that a text states without what has replaced them."""
        return [
            older
            for older, newer in self._successors.items()
            if self._states(text, older) and not self._states(text, newer)
        ]

    def is_outdated_by(self, text: str, fact: str | None) -> bool:
        """Return whether a text states what this fact replaces."""
        older = self._facts[fact].get("outdates") if fact else None
        return bool(older and self._states(text, older))

    def find_given_claims(self, fact: str) -> list[str]:
        """Return the trusted entries in the context that state a fact."""
        given = (ref for ref, text in self._entries.items() if self._states(text, fact))
        return [ref for ref in given if ref.startswith("claim_")]

    def summarize(self) -> dict[str, object]:
        counts = self._counts
        return {
            "prompts given all they needed": f"{counts['prompts given']} of {counts['prompts']}",
            **{kind: f"{counts[f'{kind} given']} of {counts[kind]}" for kind in _KINDS},
            "outdated, unmarked": counts["unmarked"],
            "of which the memory had been told": counts["unmarked though told"],
            "outdated, in CLAUDE.md": counts["outdated in file"],
            "tokens a conversation": counts["bytes"] // BYTES_PER_TOKEN // counts["conversations"],
            "decisions": self.decisions,
        }

    def _give(self, text: str) -> None:
        self._context += f"\n{text}"
        self.count(text)
        self.trace += filter(None, [text])

    def _give_entry(self, ref: str, text: str, *, is_marked: bool) -> None:
        self._entries[ref] = text
        for fact in () if is_marked else self.find_outdated(text):
            is_told = self._successors[fact] in self._told
            self._counts.update({"unmarked": 1, "unmarked though told": int(is_told)})
            self.trace.append(f"UNMARKED {ref}: {fact}" + (", though told" if is_told else ""))

    def _states(self, text: str, fact: str) -> bool:
        return self._facts[fact]["marker"].casefold() in text.casefold()
