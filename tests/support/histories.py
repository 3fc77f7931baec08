"""Random histories of a ledger, for comparing what follows changes with what reads everything."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from brainconnect import BrainError
from brainconnect.core.ledger import verdicts
from support import write

NAMES = ["PostgreSQL", "Postgresql", "GitHub", "Ana Lima", "OpenTofu", "Atlas Web"]
SCOPES = ["global", "global", "project:atlas-web", "repo:acme/api"]
TAGS = ["constraint", "gotcha", "failure", "decision", "preference", "release", "communication"]
KINDS = ["fact", "fact", "fact", "decision", "preference", "project"]


def read_files(folder):
    """Return the content of each file under a folder, by its path, leaving out `.git`."""
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    paths = {file.relative_to(folder).as_posix(): file for file in files}
    return {path: file.read_bytes() for path, file in paths.items() if not path.startswith(".git/")}


class RandomHistory:
    """Changes a ledger in every way that a person, an agent, the judge or the clock can."""

    def __init__(self, brain, clock, seed):
        self.brain, self.clock = brain, clock
        self.chance = random.Random(seed)
        self.ids = []
        self._count = 0
        self._changes = [getattr(self, name) for name in dir(self) if name.startswith("change_")]
        self._due = []
        self._lines = [self._make_text() for _ in range(3)]

    def step(self):
        """Make one change, and return its name. Each kind has a turn before any has another."""
        if not self._due:
            self._due = self.chance.sample(self._changes, len(self._changes))
        change = self._due.pop()
        # Not every change suits the entry that it falls on.
        for _ in range(5):
            with suppress(BrainError):
                change()
                break
        return change.__name__

    def add_fact(self, *, promote=True, **options):
        """Propose a fact, and by default promote it. Return its id."""
        pick = self.chance.choice
        soon = datetime.now(UTC) + timedelta(days=pick([1, 3]))
        chosen = {"scopes": pick(SCOPES), "kind": pick(KINDS), "tags": self._pick_tags()}
        chosen |= pick([{}, {}, {}, {"valid_until": soon}, {"valid_from": soon}])
        chosen |= pick([{}, {}, {"key": pick(["Atlas Web", "port"])}])
        text = options.pop("text", None) or self._make_text()
        ref = self.brain.capture(text, **chosen | options).candidate_id
        self.ids.append(int(ref.partition("_")[2]))
        if promote:
            self.brain.promote(ref, confidence=pick(["medium", "high", "verified"]))
        return self.ids[-1]

    def _make_text(self):
        self._count += 1
        words = " ".join(f"w{self.chance.randrange(10**6):x}" for _ in range(4))
        return f"Job {self._count} runs on {' with '.join(self.chance.sample(NAMES, 2))}: {words}."

    def _pick_tags(self):
        return self.chance.sample(TAGS, self.chance.randrange(3))

    def _pick(self):
        return self.chance.choice(self.ids)

    def change_add(self):
        self.add_fact()

    def change_propose(self):
        self.add_fact(promote=False, **self.chance.choice([{}, {"replaces": self._pick()}]))

    def change_propose_by_key(self):
        keyed = {"key": f"k{self._count}", "kind": "fact", "scopes": "global"}
        self.add_fact(**keyed)
        self._due.append(lambda: self.add_fact(promote=False, **keyed))

    def change_decide(self):
        for waiting in self.brain.pending()[:1]:
            if self.chance.random() < 0.5:
                self.brain.promote(waiting.id, confidence="high")
            else:
                self.brain.reject(waiting.id, reason="Not so.")

    def change_contradict(self):
        text = f"The server of job {self._count} listens on port {{}}."
        plain = {"kind": "fact", "scopes": "global", "key": None}
        self._count += 1
        self.add_fact(text=text.format(3000), **plain)

        def challenge():
            proposal = self.add_fact(text=text.format(4000), promote=False, **plain)
            self._due.append(lambda: self.brain.promote(proposal, confidence="high"))

        self._due.append(challenge)

    def change_resolve(self):
        for dispute in self.brain.contradictions()[:1]:
            self.brain.resolve(dispute.id, keep_both=True)

    def change_edit(self):
        self.brain.edit(self._pick(), self._make_text())

    def change_archive(self):
        self.brain.archive(self._pick())

    def change_erase(self):
        self.brain.erase(self._pick())

    def change_undo(self):
        self.brain.undo()

    def change_rescope(self):
        self.brain.rescope(self._pick(), self.chance.choice([*SCOPES, "user:ana"]))

    def change_retag(self):
        self.brain.retag(self._pick(), self._pick_tags())

    def change_rate(self):
        self.brain.rate(self._pick(), tier=self.chance.choice(["hot", "cold"]))

    def change_report(self):
        self.brain.feedback(self._pick(), self.chance.choice(["stale", "wrong", "useful"]))

    def change_confirm(self):
        self.brain.confirm(self._pick())

    def change_clock(self):
        self.clock.shift(timedelta(days=self.chance.choice([2, 2, 20, -2])))

    def change_judge(self):
        first, second, third = sorted(self.chance.sample(self.ids, 3))
        with self.brain.ledger.store.write() as tx:
            verdicts.mark_as_rivals(tx, first, second)
            verdicts.mark_as_rivals(tx, second, third)
        self._due.append(lambda: self.brain.archive(third))

    def change_document(self):
        """Import a file again with its passages on other lines, which changes their citations."""
        self._lines.insert(0, self._make_text())
        passages = (f"## Part {line.split()[1]}\n\n{line}\n" for line in self._lines)
        self.brain.import_path(write("notes/guide.md", "\n".join(passages)), promote=True)
