"""What is left to decide in one run of `review`, and how to take back what was decided."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.rivals import RivalPair
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import pluralize, say
from brainconnect.features.documents.records import WaitingDocument

# An entry's id, a whole document, or two rivals.
Task = int | WaitingDocument | RivalPair


class PastDecision(NamedTuple):
    """A decision made in this run, with what `undo` needs to put the queue back."""

    # What it was about, and the word for it in the summary.
    tasks: tuple[Task, ...]
    outcome: str
    take_back: Callable[[], None]
    # The proposals that an edit or a split made.
    successor_ids: tuple[int, ...] = ()
    # One key made this decision and the one before it, so they are taken back together.
    with_previous: bool = False


class Sitting:
    """The tasks that wait, first to last.

    An action that leaves its task at the head, such as a retag, has it shown again.
    """

    def __init__(self, session: Session, needed: Sequence[Task], rest: Sequence[Task]) -> None:
        self.session = session
        self.waiting = deque([*needed, *rest])
        # The tasks that nobody has needed, and the passages or parts that those have turned into.
        self._rest_ids = set(map(_get_id, rest))
        self._has_reached_rest = False
        self.decisions: list[PastDecision] = []
        self._skipped: list[Task] = []

    def show_progress(self) -> None:
        """Print the line above a card, and say so when the needed tasks have run out."""
        needed = sum(_get_id(task) not in self._rest_ids for task in self.waiting)
        count = f"{len(self.waiting):,} to go"
        say()
        if needed:
            count += f", {needed:,} needed"
        elif not self._has_reached_rest:
            say("Only proposals that no agent has needed are left. They can wait.", fg="green")
        self._has_reached_rest = not needed
        say(f"── {count} " + "─" * 40, dim=True)

    def act(self, prompt: str, actions: Mapping[str, Callable[[], None]], help_text: str) -> bool:
        """Carry out the action of the next key that has one. Return False if the person quits."""
        actions = {"n": self._skip, " ": self._skip, "u": self.undo, **actions}
        while (key := read_key(prompt)) != "q":
            if key not in actions:
                if len(key) == 1:
                    say(help_text, indent=2, dim=True)
                continue
            try:
                actions[key]()
            except BrainError as refusal:
                say(f"error: {refusal}", fg="red")
            except KeyboardInterrupt:
                say("\nCancelled.", fg="yellow")
            return True
        return False

    def finish(self, decision: PastDecision) -> None:
        """Take a decision's tasks off the queue."""
        self._remove(decision.tasks)
        self.decisions.append(decision)

    def put_first(self, tasks: Iterable[Task]) -> None:
        """Put these tasks at the head of the queue. One that waited further back moves up."""
        new = list(tasks)
        self._remove(new)
        self.waiting.extendleft(reversed(new))

    def replace_first(self, tasks: Iterable[Task]) -> None:
        """Put these tasks in the place of the first."""
        new = list(tasks)
        if _get_id(self.waiting.popleft()) in self._rest_ids:
            self._rest_ids.update(map(_get_id, new))
        self.put_first(new)

    def undo(self) -> None:
        """Take back the last decision, and put its tasks first again."""
        if not self.decisions:
            say("Nothing to undo in this sitting.", fg="yellow")
            return
        last = self.decisions.pop()
        last.take_back()
        self._remove(last.successor_ids)
        self.put_first(last.tasks)
        if last.with_previous:
            self.undo()

    def format_summary(self) -> str:
        """Return a line that counts the decisions, and what is left."""
        tally: Counter[str] = Counter()
        for decision in self.decisions:
            tally[decision.outcome] += len(decision.tasks)
        done = ", ".join(f"{number} {outcome}" for outcome, number in tally.items())
        left = [*self.waiting, *self._skipped]
        documents = sum(isinstance(task, WaitingDocument) for task in left)
        counts = [pluralize(documents, "document")] if documents else []
        if pairs := sum(isinstance(task, RivalPair) for task in left):
            counts.append(f"{pluralize(pairs, 'pair')} of rivals")
        entries = len(left) - documents - pairs
        if entries or not counts:
            counts.append(pluralize(entries, "entry", "entries"))
        return f"{done or 'No decisions'}; {' and '.join(counts)} left."

    def _skip(self) -> None:
        self._skipped.append(self.waiting.popleft())

    def _remove(self, tasks: Collection[Task]) -> None:
        unwanted = set(map(_get_id, tasks))
        self.waiting = deque(task for task in self.waiting if _get_id(task) not in unwanted)


def _get_id(task: Task) -> int | str:
    if isinstance(task, RivalPair):
        return f"{task.older.id} {task.newer.id}"
    return task.id if isinstance(task, WaitingDocument) else task
