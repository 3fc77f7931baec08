"""Finds the few facts that bear on a file that is about to be edited.

Nobody asked for them, so a doubtful match is left out.
"""

from brainconnect.core.ledger import anchor_search, anchors
from brainconnect.core.ledger.visibility import find_visible
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.session import Session
from brainconnect.features.hooks.records import Reminder
from brainconnect.features.hooks.reminder_builder import ReminderBuilder, to_safe_line
from brainconnect.features.hooks.rule_list import Known, RuleList

_FILE_PREFACE = "From BrainConnect, the user's memory: reviewed records about {}."
_MAX_PATH_CHARACTERS = 200
_PASSAGES_HEADING = "Passages that name it:"
_MAX_FILE_FACTS = 12
_MAX_FILE_PASSAGES = 2


def build_file_reminder(
    session: Session, path: str, selection: Selection, tokens: int, known: Known
) -> Reminder:
    """Return a file's rules, and the facts that are anchored to it or name it, unless known."""
    store = session.ledger.store
    actor = session.actor
    repository = session.default_scope
    with store.read() as tx:
        about = anchor_search.find_entries_about_file(
            tx, store.index, actor, selection, path, repository
        )
        rules = RuleList(tx, selection, about.rules, known)
        preface = _FILE_PREFACE.format(to_safe_line(path)[-_MAX_PATH_CHARACTERS:])
        headings = ["", *rules.headings, _PASSAGES_HEADING]
        builder = ReminderBuilder(tokens, preface, anchors.make_name_lookup(tx, actor), headings)
        builder.reserve_ending(rules.longest_ending)

        facts = [ranked for ranked in about.facts if ranked.id not in known.ids]
        for match in find_visible(tx, lambda most: facts[:most], selection, _MAX_FILE_FACTS)[0]:
            builder.add(match)
        rules.add_to(builder)
        # Known passages count here too. Otherwise each edit would add some that matter less.
        passages = known.drop_loaded(tx, actor, about.passages)
        matches, _ = find_visible(tx, lambda most: passages[:most], selection, _MAX_FILE_PASSAGES)
        for match in matches:
            if match.entry.id not in known.ids:
                builder.add(match, _PASSAGES_HEADING)
    return builder.build(rules.ending)
