"""What hooks tell an agent without being asked."""

from brainconnect.api.at_checkout import AtCheckout, plain_path
from brainconnect.api.glancing import counted
from brainconnect.api.marking import marking_reminder
from brainconnect.api.operation import Many, Scopes, count, operation, several
from brainconnect.domain import limits, refs, text
from brainconnect.domain.kinds import STATEMENT_KINDS
from brainconnect.domain.profiles import DEFAULT_PROFILE, PROFILES
from brainconnect.domain.reminders import Glance, Reminder
from brainconnect.domain.selection import Selection
from brainconnect.ledger.recall import selection_for


class Briefing(AtCheckout):
    @operation("read", "reads", marking_reminder)
    def briefing(
        self,
        *,
        scopes: Scopes = None,
        budget: int = 1_500,
        besides: Many[refs.Ref] | None = None,
        client: str = "python",
    ) -> Reminder:
        """Preferences, constraints, decisions, known failures and the last hand-off, as text.

        `budget` is in tokens. `besides` names entries that the agent has already.
        """
        from brainconnect.ledger.reminding.briefing import brief

        budget, given = count(budget, "budget", None), _ids(besides)
        with self._ledger.store.read() as tx:
            reminder = brief(tx, self._actor, self._statements(scopes), budget, given)
        self._recall_log(client)(reminder.ids)
        return reminder

    @operation("read", "reads", marking_reminder)
    def remind(
        self,
        prompt: str,
        *,
        scopes: Scopes = None,
        budget: int = 400,
        besides: Many[refs.Ref] | None = None,
        client: str = "python",
    ) -> Reminder:
        """The trusted facts that strongly match a person's prompt, as text. Usually none."""
        from brainconnect.ledger.reminding.prompting import remind

        budget, given = count(budget, "budget", None), _ids(besides)
        prompt = text.clean(prompt, "prompt", limits.ENTRY_BYTES)
        reminder = remind(
            self._ledger, self._actor, prompt, self._statements(scopes), budget, given
        )
        self._recall_log(client)(reminder.ids)
        return reminder

    @operation("read", "reads", marking_reminder)
    def remind_of_file(
        self,
        path: str,
        *,
        scopes: Scopes = None,
        budget: int = 400,
        besides: Many[refs.Ref] | None = None,
        client: str = "python",
    ) -> Reminder:
        """The trusted facts that are anchored to a file or name it, as text. Usually none."""
        from brainconnect.ledger.reminding.editing import remind_of_file

        budget, given = count(budget, "budget", None), _ids(besides)
        path, selection = plain_path(path), self._statements(scopes)
        reminder = remind_of_file(
            self._ledger, self._actor, path, self.default_scope, selection, budget, given
        )
        self._recall_log(client)(reminder.ids)
        return reminder

    @operation("read", "reads")
    def glance(self) -> Glance:
        """Count the projects in the index, and the proposals that wait for review."""
        return counted(self._ledger.store, self._actor.visible_scopes)

    def _statements(self, scopes: Scopes) -> Selection:
        return selection_for(
            self._actor, self._scopes(scopes), PROFILES[DEFAULT_PROFILE], kinds=STATEMENT_KINDS
        )


def _ids(given: Many[refs.Ref] | None) -> set[int]:
    return set(map(refs.entry_id, several(given)))
