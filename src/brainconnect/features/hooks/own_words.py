"""Gives a person's wishes back to their own agents, for as long as nobody has decided on them."""

from collections.abc import Iterable
from dataclasses import replace

from brainconnect.core.ledger import wishes
from brainconnect.core.ledger.visibility import VisibleEntry, read_visible
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.selection import Selection
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.hooks.reminder_builder import ReminderBuilder

HEADING = (
    "The user's own words, typed to be remembered (UNREVIEWED; newest first, and the newer holds):"
)


class OwnWords:
    """The caller's pending wishes in a selection's scopes. `ids` has the latest first."""

    def __init__(self, tx: Transaction, actor: Actor, trusted: Selection) -> None:
        pending = wishes.select_own_pending(actor, trusted)
        self._typed_at = wishes.find_wishes(tx, actor, pending)
        self.ids = tuple(self._typed_at)
        self.selection = replace(pending, only_ids=self.ids)

    def add_to(
        self, tx: Transaction, builder: ReminderBuilder, ids: Iterable[int], *, keep_free: int = 0
    ) -> bool:
        """Add these wishes from the latest on, and return whether all had room.

        It stops at the first that has none, or an older wish might stand without its correction.
        """
        wanted = set(ids)
        in_order = [wish_id for wish_id in self.ids if wish_id in wanted]
        return all(
            builder.add(self.date(visible), HEADING, keep_free=keep_free)
            for wish_id in in_order
            for visible in read_visible(tx, [wish_id], self.selection)
        )

    def date(self, visible: VisibleEntry) -> VisibleEntry:
        """Date a wish by when it was last typed."""
        typed_at = self._typed_at[visible.entry.id]
        return visible._replace(entry=replace(visible.entry, occurred_at=typed_at))
