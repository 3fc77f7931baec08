"""A token with a list of scopes learns nothing of the others."""

import json
import re
from pathlib import Path

import pytest
from support import SIXTY, SQLITE, THIRTY, recalled, store, write
from support.confinement import LENS, OURS, THEIRS, assert_nothing_of
from support.repositories import git
from support.rivals import suspect
from support.servers import ServerThread
from support.session_logs import keep_conversation

from brainconnect import DocumentReport, Forbidden, NotFound, Where, to_json
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations.declaration import OPERATIONS

QUERY = "atlas timeout port"


def entangle(brain, their_scope):
    """Fill a ledger with every kind of data, in scopes that may be seen and in one that may not.

    Whatever is hidden says "Zanzibar" or 4711, so a reply with either is a leak. A feature that
    stores a new kind of data adds some here. Returns the ids of the hidden entries.
    """
    hidden = []

    def theirs(text, *, promote=True, scope=their_scope):
        receipt = brain.capture(text, scopes=scope, source_ref="zanzibar.md")
        hidden.append(brain.candidate(receipt.candidate_id).id)
        return brain.promote(hidden[-1])[0].id if promote else receipt.candidate_id

    store(brain, "Atlas is due in May.", scopes=OURS)
    store(brain, THIRTY)
    store(brain, "The port is 80.")
    brain.feedback(theirs("Atlas is cancelled by Zanzibar."), "wrong", note="Zanzibar says so.")
    theirs("The Atlas timeout is 4711 seconds.", scope="user:someone-zanzibar")
    theirs("The API timeout is 4711 seconds.")
    theirs("The port is 4711.", promote=False)
    suspect(brain, 3, theirs("Zanzibar has closed all ports."))
    theirs("Backups are kept for 4711 days.")
    brain.capture("Backups are kept for 7 days.")
    brain.capture("Atlas has a wiki.", scopes=[OURS, their_scope])
    brain.rescope(store(brain, "Atlas moved house.", scopes=their_scope), OURS)
    brain.supersede(
        store(brain, "Atlas runs on Mondays.", scopes=OURS),
        theirs("Atlas: 4711."),
        reason="Zanzibar.",
    )
    brain.supersede(theirs("Atlas was Zanzibar's."), store(brain, "Atlas is ours.", scopes=OURS))
    loser = theirs("The lunch break is 4711 minutes.")
    store(brain, "The lunch break is 45 minutes.")
    if their_scope == THEIRS:
        brain.resolve(brain.contradictions()[-1].id, keep=loser)
        brain.advise_on_contradiction(1, reason="Zanzibar is right.")
    for proposal in brain.pending():
        brain.advise(proposal.id, "hold", reason=f"Zanzibar has claim_{hidden[0]}.")
    brain.save_writeup("page", "Zanzibar", hidden[0], "Zanzibar.")
    brain.new_skill("zanzibar", claims=hidden[0], description="Zanzibar.")
    brain.new_skill("atlas", claims=1, description="When Atlas comes up.")
    for scope, name in ((their_scope, "Zanzibar"), (OURS, "Hugo")):
        notes = [
            brain.add_contact(name, scopes=scope),
            brain.add_decision(f"We hired {name}.", rationale="Skill.", scopes=scope),
            brain.capture(f"Ask {name} first.", kind="preference", scopes=scope),
            brain.capture(f"{name}'s tool.", kind="project", key=name, scopes=scope),
            brain.capture(name, kind="session", tags="handoff", thread="lane:a", scopes=scope),
        ]
        promoted = brain.promote([one.candidate_id for one in notes])
        hidden += [brain.candidate(one.id).id for one in promoted if scope == their_scope]
    for verdict in ("useful", "stale"):
        brain.feedback(hidden[0], verdict)
    brain.recall("Zanzibar Atlas", scopes=their_scope)
    for scope, text in ((their_scope, "Atlas is in Zanzibar."), (OURS, "Atlas is here.")):
        source = brain.add_text(text, location=text, scope=scope).source_id
        brain.file_claims(source, {"source_id": source, "claims": [], "low_confidence": True})
        brain.reopen_source(source)
    for kind, scope in (("episode", OURS), ("episode", "global"), ("session", OURS)):
        for when in ("Atlas timeout", "the Atlas timeout"):
            said = brain.capture(
                f"Zanzibar spoke of {when}.", kind=kind, scopes=scope, thread="codex:t"
            )
            hidden.append(brain.candidate(said.candidate_id).id)
    return hidden + entangle_code(brain, their_scope)


def entangle_code(brain, their_scope):
    """Both repositories have an atlas.py::Atlas, with other neighbours, types, rules and facts."""
    hidden = []
    for scope, name in ((their_scope, "Zanzibar"), (OURS, "Hugo")):
        before = len(brain.claims(status=None, limit=None))
        write(f"{name}/atlas.py", f'class Atlas:\n    "Of {name}."\nclass {name}(Atlas): ...\n')
        git(name, "init", "-q")
        git(name, "config", "brainconnect.scope", scope)
        brain.working_folder = Path(name).resolve()
        brain.learn(brain.working_folder)
        store(brain, f"{name} draws the Atlas.", scopes=scope, anchors="atlas.py::Atlas")
        brain.import_path(
            write(f"{name}/AGENTS.md", f"Tell {name} of it."), scope=scope, promote=True
        )
        brain.import_path(write(f"{name}/AGENTS.md", f"Never tell {name} of it."), scope=scope)
        body = f"{name.lower()}[id, name] := *concepts[id, name, 'Class', _]"
        brain.create_rule(name.lower(), body, scope=scope)
        places = [scope]
        if scope.startswith("repo:"):
            brain.create_lens(scope.removeprefix("repo:"))
            places.append(scope.replace("repo:", "lens:"))
        for place in places:
            brain.add_concept("Atlas", f"{name}Service", scope=place, promote=True)
            brain.add_edge("Atlas", "OWNED_BY", f"{name} Team", scope=place, promote=True)
        hidden += (
            range(before + 1, len(brain.claims(status=None, limit=None)) + 1)
            if scope == their_scope
            else ()
        )
    brain.working_folder = None
    return hidden


def code_reads(reviewer, visible):
    both = {"scopes": [OURS, LENS]}
    wide = both | {"include_pending": True}
    return {
        "ask": reviewer.ask("Atlas", depth=2, **wide),
        "concept": reviewer.concept("Atlas", **wide),
        "concepts": reviewer.concepts(**wide),
        "edges": reviewer.edges(**wide),
        "neighbors": [reviewer.neighbors(name, depth=4, **wide) for name in ("Atlas", None)],
        "graph_summary": [reviewer.graph_summary(**wide), reviewer.graph_summary()],
        "anchors_of": reviewer.anchors_of(range(1, max(visible) + 1), clues="Atlas", **both),
        "followed_documents": reviewer.followed_documents(
            range(1, max(visible) + 1), repositories=[OURS, THEIRS]
        ),
        "waiting_documents": (waiting := reviewer.waiting_documents()),
        "document_card": [reviewer.document_card(one.id) for one in waiting],
        "compare_document": reviewer.compare_document(
            DocumentReport(
                location=f"given:{OURS}:AGENTS.md",
                repository=OURS,
                path="AGENTS.md",
                text="",
                file_hash="",
                checkout="1",
            )
        ),
        "remind_of_file": reviewer.remind_of_file("atlas.py", **both),
        "learned_files": reviewer.learned_files(scope=OURS),
        "sentinels": reviewer.sentinels(scope=OURS, lens="ours"),
        "lenses": reviewer.lenses(),
        **{n: getattr(reviewer, n)("ours") for n in ("lens", "lens_terms", "export_lens")},
        "rules": reviewer.rules(**both),
        "rule": reviewer.rule("hugo", **both),
        "query_rule": reviewer.query_rule("hugo", **both),
        "verify": reviewer.verify(**both),
        "check_change": reviewer.check_change("atlas.py", scope=OURS),
    }


def open_history(reviewer, number):
    try:
        return reviewer.history_turns(number)
    except NotFound:
        return None


def read_plainly(reviewer, name):
    """Call a read that has no call of its own below. Each argument that it needs is "Atlas"."""
    parameters = OPERATIONS[name].parameters
    arguments = {key: "Atlas" for key, one in parameters.items() if one.default is one.empty}
    for key in parameters.keys() & {"scope", "scopes"}:
        arguments[key] = OURS
    if "limit" in parameters:
        arguments["limit"] = 100
    try:
        return getattr(reviewer, name)(**arguments)
    except NotFound as refusal:
        return str(refusal)


@pytest.mark.parametrize(
    ("search", "their_scope", "listed"),
    [
        ("keywords", THEIRS, [OURS, LENS]),
        ("meaning", THEIRS, [OURS, LENS]),
        ("keywords", "user:zanzibar", []),
    ],
)
def test_no_read_shows_anything_of_another_scope(
    request, home, database, downloaded_model, search, their_scope, listed
):
    if search == "meaning":
        request.getfixturevalue("with_model")
    brain, token_for = request.getfixturevalue("brain"), request.getfixturevalue("token_for")
    hidden = entangle(brain, their_scope)
    visible = set(range(1, len(brain.claims(status=None, limit=None)) + 1)) - set(hidden)
    reviewer = token_for("ann", "reviewer", *listed)
    wide = {"scopes": OURS, "include_pending": True, "include_superseded": True}
    calls = {
        **code_reads(reviewer, visible),
        "recall": [reviewer.recall(QUERY, **wide, trusted_only=way) for way in (True, False)],
        "answer": reviewer.answer(QUERY, scopes=OURS),
        "brief": reviewer.brief(scopes=OURS),
        "search": reviewer.search(QUERY, scopes=OURS, mode="hybrid", promoted_only=False),
        "pending": reviewer.pending(status=None),
        "episodes": reviewer.pending(Where(kinds=["episode", "session"])),
        "proposals": reviewer.proposals(status=None),
        "claims": reviewer.claims(status=None),
        "candidate": [reviewer.candidate(number) for number in visible],
        "claim": [reviewer.claim(number) for number in visible],
        "exposure": [reviewer.exposure(number) for number in visible],
        "contradictions": reviewer.contradictions(status=None),
        "queue": reviewer.queue(),
        "health": reviewer.health(),
        "status": reviewer.status(),
        "whoami": reviewer.whoami(),
        "lint": reviewer.lint(),
        "curate": reviewer.curate(),
        "consolidate": reviewer.consolidate(),
        "decay": reviewer.decay(min_score=1),
        "entries": [
            reviewer.entries(**picked, all_projects=True, include_pending=True, limit=100)
            for picked in ({}, {"query": QUERY}, {"refs": range(1, 100)}, {"holding": "Atlas"})
        ],
        "tally": reviewer.tally(all_projects=True, include_pending=True),
        "usage": reviewer.usage(1),
        "rivalries": reviewer.rivalries(scopes=OURS),
        "inbox": reviewer.inbox(),
        "cards": reviewer.cards(visible),
        "versions": [reviewer.versions(number) for number in visible],
        "fact": [reviewer.fact(number) for number in visible],
        "overview": reviewer.overview(),
        "scopes": reviewer.scopes(),
        "list_scopes": reviewer.list_scopes(),
        "scopes_in_use": reviewer.scopes_in_use([OURS, their_scope]).held,
        "elsewhere": reviewer.recall("cancelled by", scopes=LENS),
        "relations": reviewer.relations("Atlas", scopes=OURS),
        "sources": (ours := reviewer.sources(status=None)),
        "source": reviewer.source(ours[0].id),
        "next_piece": reviewer.next_piece(ours[0].id),
        "search_sources": reviewer.search_sources("atlas"),
        "skill": reviewer.skill("atlas"),
        "briefing": reviewer.briefing(scopes=OURS),
        "remind": reviewer.remind("When is Atlas due?", scopes=OURS),
        "lane": reviewer.lane("a", scope=OURS),
        "history": [reviewer.history(query, scopes=OURS) for query in ("", "Atlas timeout")],
        "history_turns": [open_history(reviewer, number) for number in range(1, 100)],
        "earlier_error": reviewer.earlier_error("Error: the Atlas timeout", scopes=OURS),
        "contact": reviewer.contact("Hugo", scopes=OURS),
        "project": reviewer.project("Hugo"),
        "everywhere": reviewer.recall("tool", all_projects=True),
        **{
            name: getattr(reviewer, name)(scopes=OURS)
            for name in ("lanes", "decisions", "contacts", "preferences")
        },
        **{
            name: getattr(reviewer, name)()
            for name in ("glance", "projects", "receipts", "starter_preferences")
        },
        "to_triage": reviewer.to_triage(again=True),
        "to_adjudicate": reviewer.to_adjudicate(again=True),
        **{
            name: getattr(reviewer, name)()
            for name in ("triage", "triaged", "escalations", "topics", "writeups", "skills")
        },
        "graph": [
            reviewer.graph(),
            reviewer.graph(entity="Atlas"),
            *(reviewer.graph(one.id) for one in reviewer.claims()),
        ],
    }
    reads = {n for n, op in OPERATIONS.items() if op.effect == "reads"}
    # Only an admin may read tokens and the audit log, and an admin's token has no scopes.
    # `export_user` is for the view of an application's user, which has a test like this of its own.
    for name in reads - set(calls) - {"tokens", "audit", "export_user"}:
        calls[name] = read_plainly(reviewer, name)
    for name, reply in calls.items():
        assert_nothing_of(hidden, reply, given_by=name)
    assert all(
        "Hugo" in dump_json(calls[name]) for name in ("ask", "edges", "verify", "check_change")
    )
    sessions = {one.id for one in calls["candidate"] if one.kind == "session"}
    assert {one.id for one in calls["pending"]} == visible - sessions
    assert set(calls["queue"]) <= visible
    assert {n for group in calls["inbox"].groups for n in group.entries} == set(calls["queue"])
    assert calls["inbox"].contradictions == calls["inbox"].rechecks == ()
    assert (calls["contradictions"], len(brain.contradictions())) == ([], their_scope == THEIRS)
    # Trust has one definition, even where the reason for it is out of sight. A personal fact is
    # only ever an exception to a global one.
    assert reviewer.claim(2).trusted == (their_scope != THEIRS)
    assert not any(item.challenged for pack in calls["recall"] for item in pack.items)


def test_no_count_moves_when_another_scope_does(brain, server, token_for, clock):
    store(brain, THIRTY, scopes=OURS)
    made = brain.create_token("ann", "reviewer", scopes=OURS)
    reviewer = server.brain(made.token)

    def counts():
        gauges = re.findall("brainconnect_ledger.*", server.get("/metrics", made.token).text)
        probes = [server.get("/health", token).json() for token in (made.token, None)]
        views = reviewer.overview(), reviewer.inbox(), reviewer.scopes()
        return reviewer.health(), reviewer.status(), reviewer.lint(), gauges, probes, views

    before = counts()
    store(brain, THIRTY, scopes=THEIRS)
    brain.recall("timeout", scopes=THEIRS)
    brain.feedback(store(brain, SIXTY, scopes=THEIRS), "stale")
    brain.reject(brain.capture("Rejected.", scopes=THEIRS).candidate_id)
    brain.capture("Waiting.", scopes=THEIRS)
    brain.capture("Said.", scopes=THEIRS, kind="episode")
    assert counts() == before
    clock.shift(40 * 86_400)
    assert counts()[:-1] == before[:-1]
    assert before[0].ledger["claims_promoted"] == 1


def test_a_default_scope_that_the_token_lacks_still_recalls_global_and_never_misfiles(
    brain, server
):
    store(brain, THIRTY)
    store(brain, "The Zanzibar timeout is short.", scopes=THEIRS)
    agent = server.brain(brain.create_token("bot", "agent", scopes=OURS).token, scope=THEIRS)
    pack = agent.recall("timeout")
    assert [item.text for item in pack.items] == [THIRTY]
    assert any(OURS in warning for warning in pack.warnings)
    with pytest.raises(Forbidden, match=THEIRS):
        agent.capture("Mine.")


def test_an_agent_sees_its_own_proposals_and_user_scope_and_nobody_elses(brain, server, token_for):
    ann, bob = token_for("ann", "agent", OURS), token_for("bob", "agent", OURS)
    ann.capture("Deploys need approval.", scopes=OURS, source_ref="ann.md")
    theirs = bob.capture("Deploys happen on Tuesday.", scopes=OURS, proposed_by="ann")
    bob.capture("Deploys need approval.", scopes=OURS, source_ref="zanzibar.md")
    brain.promote(bob.capture("Bob deploys from vim.", scopes="user:bob").candidate_id)

    [item] = ann.recall("deploys", scopes=OURS, include_pending=True).items
    assert (item.text, item.trusted) == ("Deploys need approval.", False)
    assert ann.search("deploys", scopes=OURS, promoted_only=False).count == 1
    assert [(one.id, one.author) for one in ann.proposals(status=None)] == [(1, "ann")]
    assert_nothing_of([2, 3], [item, ann.proposals()])
    assert recalled(bob, "deploys") == ["Bob deploys from vim."]
    for call in (
        lambda: ann.feedback(theirs.candidate_id, "wrong"),
        lambda: ann.capture("Mine.", source=theirs.source_id),
    ):
        with pytest.raises(NotFound):
            call()
    assert [one["id"] for one in to_json(brain.pending(Where(author="bob")))] == [2]


def test_a_score_does_not_say_which_words_another_scope_has(brain, token_for):
    agent = token_for("bot", "agent", OURS)
    for text in ("falcon falcon falcon zzyx", "falcon zzyx zzyx zzyx", "falcon is a bird"):
        store(brain, text, scopes=OURS)
    for number in range(20):
        store(brain, f"Room r{number} is free", scopes=THEIRS)

    def scores():
        hits = agent.search("falcon zzyx", scopes=OURS).results
        items = agent.recall("falcon zzyx", scopes=OURS).items
        return [one.score for one in (*hits, *items)]

    before = scores()
    store(brain, "zzyx is a secret", scopes=THEIRS)
    assert scores() == pytest.approx(before, abs=0.001)


@SQLITE
@pytest.mark.parametrize("confined_to", [None, "repo:a"])
def test_no_tools_reply_in_one_scope_changes_when_another_is_filled(brain, clock, confined_to):
    def related(text, scope, neighbour):
        relations = [{"src": "Atlas", "rel": "concerns", "dst": neighbour}]
        store(brain, text, scopes=scope, metadata={"relations": relations})

    def without_scores(value):
        """How rare a word is in the whole ledger moves a score, unless the token is confined."""
        return value if confined_to else {k: v for k, v in value.items() if k != "score"}

    reads = {
        "brain_recall": {"query": "Atlas", "include_pending": True},
        "brain_search": {"terms": "Atlas", "promoted_only": False},
        "brain_hybrid": {"query": "Atlas", "promoted_only": False},
        "brain_answer": {"query": "Atlas"},
        "brain_brief": {},
        "brain_history": {"query": "Atlas"},
        "brain_graph": {"entity": "Atlas", "hops": 3, "promoted_only": False},
        "brain_lane": {"action": "list"},
    }
    related("Atlas is due in May.", "repo:a", "May")
    token = brain.create_token("bot", "agent", scopes=confined_to).token
    with ServerThread() as server:
        client = server.tools(token, BrainConnect_Scope="repo:a")
        tools = client.listed().values()
        assert {one["name"] for one in tools if one["annotations"]["readOnlyHint"]} <= set(reads)

        def replies():
            text = json.dumps({tool: client.call(tool, **reads[tool]) for tool in reads})
            return json.loads(text, object_hook=without_scores)

        own = server.brain(token)
        keep_conversation(own, "a", "2025-05-01", "When is Atlas due?", "In May.", scope="repo:a")
        before = replies()
        keep_conversation(brain, "b", "2025-05-02", "Is Atlas off?", "Yes.", scope="repo:b")
        related("Atlas is cancelled.", "repo:b", "cancelled")
        store(brain, "Atlas is due in June.", scopes="repo:b")
        brain.capture("Atlas is due in July.", scopes="repo:b")
        brain.promote(brain.wrap_lane("atlas", "Atlas is off.", scope="repo:b").id)
        assert replies() == before
    assert [tool for tool in reads if "May" not in json.dumps(before[tool])] == ["brain_lane"]
