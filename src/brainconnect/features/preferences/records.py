"""What the operations on preferences return, and the starter set of rules."""

from typing import Literal, NamedTuple

from brainconnect.core.model.serialization import optional, record

# seeded: it is from the starter set, and has not been confirmed.
# confirmed: a person stated, promoted or confirmed it.
# corrected: it superseded an earlier rule, and has not been confirmed since.
# proposed: no person has reviewed it yet.
PreferenceStatus = Literal["seeded", "confirmed", "corrected", "proposed"]


@record
class Preference:
    """A rule of working style. Follow it only if `trusted` is true."""

    id: str
    rule: str
    reason: str | None
    status: PreferenceStatus
    trusted: bool
    scope: str
    # When a person last vouched for it, or when it was proposed.
    at: str
    tags: tuple[str, ...] = optional(())
    # The rule that it corrected, or would correct.
    replaces: str | None = optional(None)
    warnings: tuple[str, ...] = optional(())
    doubts: tuple[str, ...] = optional(())


@record
class PreferenceList:
    """Preferences, newest first, with warnings about any that were left out."""

    preferences: tuple[Preference, ...]
    warnings: tuple[str, ...]


@record
class StarterRule:
    """A rule of the starter set. `id` is its entry, once it has been taken."""

    name: str
    rule: str
    reason: str
    # offered: it has not been taken. accepted: this call took it.
    # taken: an earlier call did. dropped: it was taken, and then changed or removed.
    state: Literal["offered", "accepted", "taken", "dropped"]
    id: str | None = optional(None)
    warnings: tuple[str, ...] = optional(())


class Seed(NamedTuple):
    """A rule of the starter set, before anyone has taken it."""

    # Its section on the wiki's page of preferences.
    tag: str
    rule: str
    reason: str


STARTER_RULES = {
    "result-first": Seed(
        "communication",
        "Open a reply with the result, and put the background after it.",
        "I often read just the top of a message.",
    ),
    "say-unchecked": Seed(
        "communication",
        "Tell me which of your statements you checked and which you assumed.",
        "A guess that sounds like a finding sends me the wrong way.",
    ),
    "match-style": Seed(
        "code-philosophy",
        "Follow the conventions of the surrounding code, and use the helpers it already has.",
        "A second way of doing one thing is a second thing to maintain.",
    ),
    "stay-on-task": Seed(
        "code-philosophy",
        "Change what the task needs, and mention other problems instead of fixing them unasked.",
        "Unrelated edits make a change hard to review and to revert.",
    ),
    "run-it": Seed(
        "process-discipline",
        "Run the relevant tests before you call a piece of work finished.",
        "Code that looks right still fails.",
    ),
    "ask-if-final": Seed(
        "process-discipline",
        "Check with me ahead of any step that is hard to take back, such as deleting data.",
        "A question costs a minute, and lost work costs days.",
    ),
}
