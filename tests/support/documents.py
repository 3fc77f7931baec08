"""A small instruction file, and ways to look at how it is followed."""

from brainconnect import SealedDocument
from support import write

PNPM = "Install packages with pnpm, never with npm."
YARN = "Install packages with yarn, never with pnpm."
TESTS = "Run the unit tests before every commit."
LUNCH = "The team has lunch at noon on Fridays."
CHANGED = "AGENTS.md has changed"
FRESH = {PNPM: None, TESTS: None}


def reverse_the_rule():
    write("AGENTS.md", make_rules(YARN, TESTS))


def make_rules(*rules):
    """Return a document that has a section for each of these rules."""
    headings = {PNPM: "Packages", YARN: "Packages", TESTS: "Testing", LUNCH: "Habits"}
    return "".join(f"## {headings.get(rule, 'More')}\n\n{rule}\n\n" for rule in rules)


def stale_marks(brain, query="packages tests lunch", **options):
    """Return the reason, or None, for each recalled passage, by its text without the heading."""
    items = brain.recall(query, **options).items
    return {item.text.partition(": ")[2]: item.stale_reason for item in items}


def decide_all(brain, action):
    """Decide on every waiting document at once."""
    waiting = brain.waiting_documents()
    return brain.decide_documents(
        [SealedDocument(id=one.id, seal=one.seal) for one in waiting], action
    )


def only_card(brain):
    """Return the card of the one document that waits."""
    [waiting] = brain.waiting_documents()
    return brain.document_card(waiting.id)
