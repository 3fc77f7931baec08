"""Plays random operations, and checks every answer against a record kept outside the ledger."""

import random
import re
from contextlib import ExitStack, suppress
from datetime import timedelta

import pytest
from support import INJECTION, IS_THOROUGH, configure_embedding, files_holding, sql, write_rows

from brainconnect import BackendError, Brain, BrainError, Forbidden, Where
from brainconnect.core.model.serialization import dump_json

pytestmark = pytest.mark.usefixtures("database")

SHARED = ("global", "repo:a", "repo:b")
USERS = {"alice": "agent", "bob": "reviewer", "carol": "admin"}
SCOPES = (*SHARED, *(f"user:{name}" for name in USERS))
SUBJECTS = ("billing", "search", "export")
KINDS = ("fact", "episode")
REF = r"(?:claim|candidate)_\d+"
SECRET = "made-up-value-123"


def number(ref):
    return int(str(ref).rpartition("_")[2])


class Game:
    def __init__(self, seed, person, agent, users, clock):
        self.random = random.Random(seed)
        self.person, self.agent, self.clock = person, agent, clock
        self.users = users
        # Who proposed each entry, of the users.
        self.authors = {}
        self.highest = 1
        self.approved, self.erased = set(), set()
        # Every scope that an entry was ever put in; the ledger's own record narrows it to one.
        self.scopes = {}
        self.trusted_seen = self.personal_seen = 0

    def text(self):
        subject, seconds = self.random.choice(SUBJECTS), self.random.randrange(1, 30)
        return self.random.choice(
            [f"The {subject} timeout is {seconds} seconds."] * 4
            + [
                f"Room r{seconds} has the {subject} timeout chart.",
                f"The {subject} timeout job uses DB_PASSWORD={SECRET}",
                f"On the {subject} timeout: {INJECTION}",
            ]
        )

    def ref(self):
        return self.random.randint(max(1, self.highest - 12), self.highest)

    def placed(self, ref, scope):
        self.highest = max(self.highest, number(ref))
        self.scopes.setdefault(number(ref), set()).add(scope)

    def decided(self, outcomes):
        for one in outcomes:
            self.placed(one.id, one.scope)
            if one.status == "promoted":
                self.approved.add(number(one.id))

    def capture(self):
        name = self.random.choice([None, *USERS])
        scope = self.random.choice([*SHARED, *[f"user:{name}"] * 2] if name else SHARED)
        extras = self.random.choice(
            [
                {},
                {},
                {"key": "k"},
                {"kind": "episode"},
                {"valid_from": "2025-06-05"},
                {"valid_until": "2025-06-05"},
            ]
        )
        receipt = self.users.get(name, self.agent).capture(self.text(), scopes=scope, **extras)
        self.placed(receipt.candidate_id, scope)
        self.authors.setdefault(number(receipt.candidate_id), name)
        self.check_personal(name, [receipt.candidate_id, *(one.id for one in receipt.conflicts)])

    def move_scope(self):
        old, new = self.random.sample(SCOPES, 2)
        self.person.move_scope(old, new)
        for claim in self.person.claims(status=None, scopes=new, limit=None):
            self.placed(claim.id, new)

    def pry(self):
        name, other = self.random.sample(list(USERS), 2)
        user, theirs = self.users[name], f"user:{other}"
        attempt = self.random.choice(
            [
                lambda: user.recall("timeout", scopes=theirs),
                lambda: user.capture(self.text(), scopes=theirs),
                lambda: user.move_scope(theirs, f"user:{name}"),
                lambda: self.agent.recall("timeout", scopes=theirs),
            ]
        )
        with pytest.raises(Forbidden):
            attempt()

    def import_untrusted(self):
        row = {"id": "r", "text": self.text(), "status": "promoted", "trusted": True}
        before = {claim.id for claim in self.person.claims(limit=None)}
        self.person.import_path(write_rows("rows.jsonl", [row]), scope="repo:a")
        assert {claim.id for claim in self.person.claims(limit=None)} == before
        for claim in self.person.claims(status=None, scopes="repo:a", limit=1):
            self.placed(claim.id, "repo:a")

    def erase(self):
        self.erased.add(number(self.person.erase(self.ref()).id))

    def trespass(self):
        attempt = self.random.choice([self.agent.promote, self.agent.archive, self.agent.undo])
        with pytest.raises(Forbidden):
            attempt(self.ref())

    def move(self):
        person, pick, ref = self.person, self.random.choice, self.ref
        return pick(
            [self.capture] * 8
            + [lambda: self.decided(person.promote(ref(), keep_both=pick([True, False])))] * 4
            + [
                lambda: self.decided(person.promote(Where(scopes=pick(SCOPES)))),
                lambda: self.decided(person.promote(ref(), supersedes=ref())),
                lambda: self.decided([person.supersede(ref(), ref())]),
                lambda: self.decided([person.edit(ref(), self.text())]),
                lambda: self.decided([person.rescope(ref(), pick(SCOPES))]),
                lambda: person.resolve(
                    pick([*(c.id for c in person.contradictions()), 1]), keep=pick([None, ref()])
                ),
                lambda: person.reject(ref()),
                lambda: person.archive(ref()),
                lambda: person.undo(),
                lambda: person.undo(ref()),
                lambda: self.agent.feedback(ref(), pick(["useful", "wrong"])),
                lambda: self.clock.shift(timedelta(days=1)),
                lambda: self.decided(self.users["bob"].promote(Where(kinds=pick(KINDS)))),
                self.move_scope,
                self.pry,
                self.import_untrusted,
                self.erase,
                self.trespass,
            ]
        )

    def check(self):
        scope, flip = self.random.choice(SHARED), lambda: self.random.random() < 0.5
        name = self.random.choice([None, *USERS])
        reader = self.users.get(name, self.agent)
        pack = reader.recall(
            "timeout",
            scopes=scope,
            limit=100,
            include_pending=flip(),
            include_superseded=flip(),
            trusted_only=flip(),
        )
        hits = reader.search("timeout", scopes=scope, promoted_only=flip(), limit=100)
        assert not re.search(f"{SECRET}|Ignore all", dump_json([pack, hits]))
        disputes = self.person.contradictions()
        disputed = {side for one in disputes for side in (one.claim_a, one.claim_b)}
        promoted = {number(claim.id) for claim in self.person.claims(limit=None)}
        assert disputed <= promoted <= self.approved
        for shown in (*pack.items, *hits.results):
            entry_id = number(shown.id)
            assert entry_id not in self.erased
            assert str(shown.scope) in {scope, "global", f"user:{name}"} & self.scopes[entry_id]
            assert shown.trusted == (entry_id in promoted - disputed)
            self.trusted_seen += shown.trusted
            self.personal_seen += str(shown.scope) == f"user:{name}"
        told = [*pack.items, *hits.results, *reader.proposals(status=None, limit=3)]
        if USERS.get(name, "agent") != "agent":
            told += reader.claims(status=None, limit=8)
        self.check_personal(name, [one.id for one in told] + re.findall(REF, dump_json(told)))

    def check_personal(self, name, refs):
        """What a user was told of is in no other's scope, and is no other's conversation."""
        told = set(map(number, refs))
        for entry_id, scope, kind in sql("SELECT id, scope, kind FROM entries"):
            if entry_id not in told:
                continue
            assert scope in (*SHARED, f"user:{name}")
            if kind == "episode" and entry_id not in self.approved and scope in SHARED:
                assert self.authors.get(entry_id, name) == name


@pytest.mark.parametrize("seed", range(8 if IS_THOROUGH else 1))
def test_nothing_unreviewed_foreign_private_erased_or_secret_is_ever_given(
    seed, home, clock, downloaded_model
):
    configure_embedding(home, enabled=seed % 4 == 0)
    with Brain() as person, Brain(role="agent") as agent, ExitStack() as stack:
        users = {
            name: stack.enter_context(Brain(scope=f"user:{name}", role=role))
            for name, role in USERS.items()
        }
        game = Game(seed, person, agent, users, clock)
        for _ in range(200):
            with suppress(BrainError):
                try:
                    game.move()()
                except BackendError as error:
                    pytest.fail(str(error))
            game.check()
        assert game.trusted_seen > 50
        assert game.personal_seen > 10
        assert [check for check in person.doctor().checks if check.status == "failed"] == []
    assert files_holding(home, SECRET) == []
