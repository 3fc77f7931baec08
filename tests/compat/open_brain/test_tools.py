"""Open Brain's tools, over HTTP."""

import pytest
from support import ANY_DATABASE, DIRECTLY, SIXTY, SQLITE, THIRTY, recalled, store

from brainconnect import Where

TOOLS = set(
    """search_brain search_all brain_answer log_thought log_decision session_save session_load
    session_start append_session_event session_context session_wrap lane_upsert lane_load
    upsert_repo_fact list_repo_facts upsert_person find_person get_entry resolve_entry update_entry
    archive_entry bulk_archive set_tier bulk_set_tier rate_entry list_recent list_stale
    tier_recommendations find_duplicates curate_entries tier_lane promote_entry promote_shared
    demote_entry scan_namespace access_report get_stats list_namespaces get_contract
    agent_context_pack agent_reflex_pointers working_set_append recovery_wal_append
    recovery_wal_mark citation_recall ingest_raw_turn decompose_entry operator_doctor upsert_entity
    get_entity list_entities archive_entity link_entities unlink_entities adjacent_context
    hydrate_entities""".split()
)
REVIEWING = {"promote_shared", "demote_entry", "scan_namespace", "operator_doctor"}
WHERE = {"agent": "ann", "platform": "discord", "server_id": "s", "channel_id": "c"}


@pytest.fixture
def ann(tools_of):
    return tools_of("open-brain", "ann")


@pytest.fixture
def promoter(tools_of):
    return tools_of("open-brain", "pat", "reviewer")


def found(tools, query, **options):
    hits = tools.search_brain(query=query, **options)
    return [(one["content_preview"], one["namespace"], one["trusted"]) for one in hits]


def repo_fact(commit="abc1234", path="src/net.py", **changes):
    return {
        "source_system": "qmd",
        "repo": "api",
        "collection": "code",
        "path": path,
        "symbol": "send",
        "fact_type": "gotcha",
        "fact": "Callers must await it, and try again when it does not return.",
        "source_commit": commit,
        "source_url": f"https://github.com/acme/api/blob/{commit}/{path}",
        "verified_at": "2024-05-01T10:00:00Z",
        "staleness_policy": "commit_pinned",
    } | changes


@SQLITE
def test_the_contract_is_what_each_role_is_offered(tools_of, ann, promoter):
    contract, listed = ann.get_contract(), tools_of("open-brain", "root", "admin").listed()
    assert set(listed) == set(contract["tool_contracts"]) == TOOLS
    assert set(ann.listed()) == TOOLS - REVIEWING
    for name, tool in contract["tool_contracts"].items():
        assert list(tool["input_schema"]) == list(listed[name]["inputSchema"]["properties"]), name
    for role in ("readonly", "contributor"):
        promised = {k for k, tool in contract["tool_contracts"].items() if role in tool["roles"]}
        assert set(tools_of("open-brain", role, role).listed()) == promised
    assert contract["tool_contracts"]["search_brain"]["output_shape"] == "array"
    assert contract["tools_hash"] == promoter.get_contract()["tools_hash"]


@DIRECTLY
def test_a_thought_is_its_authors_until_a_promoter_shares_it(tools_of, ann, promoter):
    bo = tools_of("open-brain", "bo")
    logged = ann.log_thought(content=THIRTY, tags=["http"], source_refs=[{"path": "net.py"}])
    assert (logged["namespace"], logged["merged"]) == ("ann", False)
    assert ann.log_thought(content=THIRTY.lower())["merged"]
    assert found(ann, "timeout") == [(THIRTY, "ann", False)]
    assert found(bo, "timeout") == found(ann, "timeout", namespace="shared-kb") == []
    assert bo.refusal("search_brain", query="timeout", namespace="ann")["error"] == "auth_denied"
    assert bo.refusal("log_thought", content="Mine.", namespace="ann")["error"] == "auth_denied"
    assert ann.brain_answer(query="API timeout")["answer"] is None

    named = {"table": "thoughts", "id": logged["id"]}
    assert ann.get_entry(**named)["source_refs"] == [{"path": "net.py"}]
    assert ann.promote_entry(**named)["status"] == "proposed"
    assert [one["id"] for one in promoter.scan_namespace(namespace="ann")["candidates"]] == [
        named["id"]
    ]
    spaces = {one["namespace"]: one["total"] for one in promoter.list_namespaces()["namespaces"]}
    assert spaces == {"shared-kb": 0, "pat": 0, "ann": 1}
    assert promoter.promote_shared(**named, reason="Checked.")["status"] == "dry_run"
    assert found(bo, "timeout") == []

    shared = promoter.promote_shared(**named, reason="Checked.", dry_run=False)
    assert (shared["id"], shared["source_namespace"], shared["source_agent"]) == (
        "claim_1",
        "ann",
        "ann",
    )
    assert found(bo, "timeout", search_mode="keyword") == [(THIRTY, "shared-kb", True)]
    assert bo.search_all(query="timeout")["results"][0]["content"] == THIRTY
    answer = bo.brain_answer(query="API timeout", include_raw=True)
    assert (answer["answer"], answer["evidence_count"]) == (f"[1] {THIRTY}", 1)
    assert answer["citations"][0]["source_ref"]["created_by"] == "ann"
    assert bo.resolve_entry(id=named["id"])["table"] == "thoughts"
    assert bo.refusal("get_entry", table="decisions", id=1)["code"] == "not_found"
    assert bo.get_stats()["entry_counts"]["thoughts"] == 1

    promoter.demote_entry(**named)
    assert found(bo, "timeout") == []


@ANY_DATABASE
def test_an_agent_changes_its_own_entries_and_only_proposes_for_trusted_ones(brain, ann):
    made = ann.log_decision(title="Use NATS", rationale="It is small.", alternatives=["Kafka; big"])
    updated = ann.update_entry(table="decisions", id=made["id"], rationale="We run it.")
    assert (updated["updated"], updated["proposed"]) == (True, False)
    [row] = (
        ann.get_entry(table="decisions", id=hit["id"]) for hit in ann.search_brain(query="NATS")
    )
    assert (row["title"], row["rationale"], row["alternatives"]) == (
        "Use NATS",
        "We run it.",
        ["Kafka; big"],
    )
    assert (
        "title"
        in ann.refusal("update_entry", table="decisions", id=row["id"], content="x")["message"]
    )
    assert ann.archive_entry(table="decisions", id=row["id"])["archived"]
    assert found(ann, "NATS") == []

    named = {"table": "thoughts", "id": store(brain, THIRTY)}
    asked = [
        ann.update_entry(**named, content=SIXTY),
        ann.archive_entry(**named),
        ann.set_tier(**named, tier="hot"),
    ]
    assert [(one["proposed"], one.get("updated", one.get("archived"))) for one in asked] == [
        (True, False)
    ] * 3
    counts = ann.bulk_archive(entries=[named, named | {"id": 99}])
    assert (counts["archived"], counts["proposed"], len(counts["failed"])) == (0, 1, 1)
    assert ann.rate_entry(**named, score=0.9)["usefulness_score"] == 0.5
    assert recalled(brain, "timeout") == [THIRTY]
    assert brain.promote(asked[0]["id"])[0].supersedes == (named["id"],)


@SQLITE
def test_sessions_and_people_have_one_waiting_version(brain, ann):
    ann.session_save(summary="Began.", project="Atlas", session_id="s1")
    again = ann.session_save(summary="Done.", project="Atlas", session_id="s1", next_steps=["ship"])
    ann.session_save(summary="Elsewhere.", project="Other")
    loaded = ann.session_load(project="atlas")
    assert (again["merged"], loaded["summary"], loaded["next_steps"]) == (True, "Done.", ["ship"])
    assert (
        ann.session_save(summary="Done.", project="Atlas", session_id="s1", next_steps=["ship"])[
            "id"
        ]
        == again["id"]
    )
    assert ann.list_recent(table="sessions")["total_count"] == 2
    assert ann.session_load()["summary"] == "Elsewhere."
    assert ann.refusal("session_load", project="Unknown")["code"] == "not_found"

    assert (
        ann.upsert_person(name="Mina Park", context="Leads billing.", warmth=3)["action"]
        == "created"
    )
    assert ann.upsert_person(name="mina park", email="mina@example.com")["action"] == "updated"
    for query, mode in (("NA PA", "name"), ("billing", "semantic")):
        [mina] = ann.find_person(query=query, mode=mode)
        assert [mina[k] for k in ("person_name", "context", "warmth", "email", "trusted")] == [
            *("Mina Park", "Leads billing.", 3, "mina@example.com", False)
        ]
    brain.promote(ann.update_entry(table="relationships", id=mina["id"], warmth=5)["id"])
    assert (brain.contact("Mina Park").warmth, brain.contact("Mina Park").trusted) == (5, True)


@ANY_DATABASE
def test_a_lane_is_resumed_wrapped_and_kept_to_its_scope(brain, tools_of, ann):
    lane, event = (
        {"session_key": "login"},
        {"event_type": "fact", "content": "The loop comes from the cookie's path."},
    )
    assert ann.refusal("append_session_event", **lane, **event)["error"] == "scope_validation"
    assert ann.session_context(**lane)["lane"] is None
    assert ann.session_start(**lane, project="Atlas", topic="Login", agent="ann")["is_new"]
    added = ann.append_session_event(**lane, **event, **WHERE, transcript_ref="log/1")
    assert (added["token_identity"], added["lane_created"]) == ("ann", False)
    ann.append_session_event(
        **lane, event_type="action", content="Ran the tests, all of them, twice."
    )
    ann.append_session_event(**lane, event_type="decision", content="Keep it.")
    assert ann.append_session_event(**lane, **event)["duplicate"]
    for tool, more in (
        ("append_session_event", event),
        ("session_start", {}),
        ("session_wrap", {"summary": "No."}),
    ):
        assert ann.refusal(tool, **lane, **more, channel_id="other")["error"] == "scope_validation"
    [fact] = ann.session_context(channel_id="c", event_types=["fact"])["events"]
    assert (fact["id"], fact["transcript_ref"], fact["trusted"]) == (
        added["event_id"],
        "log/1",
        False,
    )
    assert tools_of("open-brain", "bo").session_context(**lane)["lane"] is None

    wrap = lane | {"summary": "Found the cause.", "next_steps": ["Add a test"]}
    assert (ann.session_wrap(**wrap)["lane_status"], ann.session_wrap(**wrap)["duplicate"]) == (
        "active",
        True,
    )
    assert ann.session_load(project="Atlas")["next_steps"] == ["Add a test"]
    assert ann.get_stats()["entry_counts"]["sessions"] == 1
    [row] = ann.lane_load(project="Atlas")["lanes"]
    assert (row["current_context_md"], row["source"], row["topic"]) == (
        "Found the cause.",
        "discord",
        "Login",
    )

    preview = ann.tier_lane(**lane)
    assert [preview[k] for k in ("scanned", "graduated", "archived", "manual_review")] == [
        3,
        1,
        1,
        1,
    ]
    assert brain.pending() == []
    assert ann.tier_lane(**lane, dry_run=False)["proposed"] == [brain.pending()[0].ref]
    assert ann.tier_lane(**lane)["duplicates"] == 1

    ann.lane_upsert(**lane, status="archived", project="", metadata={"a": 1})
    [row] = ann.lane_load(status="archived")["lanes"]
    assert (row["project"], row["agent"]) == (None, "ann") and row["ended_at"]
    assert row["metadata"] == {"server_id": "s", "a": 1}
    assert ann.refusal("append_session_event", **lane, **event)["error"] == "unsupported_operation"


@DIRECTLY
def test_a_repository_fact_is_known_by_its_place_and_not_its_commit(brain, ann):
    ann.upsert_repo_fact(metadata=repo_fact())
    second = ann.upsert_repo_fact(metadata=repo_fact("def5678"))
    others = [
        ann.upsert_repo_fact(metadata=repo_fact(path="src/net.pyi")),
        ann.upsert_repo_fact(
            metadata=repo_fact("0123abc", symbol="close", fact="It is idempotent.")
        ),
    ]
    [row] = ann.list_repo_facts(repo="api", path="src/net.py", subject="send", fact_type="gotcha")
    assert (row["id"], row["metadata"]["source_commit"], row["trusted"]) == (
        second["id"],
        "def5678",
        False,
    )
    assert [len(ann.list_repo_facts(repo=name)) for name in ("acme/api", "pi", "")] == [3, 0, 3]

    promoted = brain.promote([one["id"] for one in (second, *others)])
    assert [(one.scope, one.trusted) for one in promoted] == [("repo:acme/api", True)] * 3
    third = ann.upsert_repo_fact(metadata=repo_fact("fedcba9"))
    assert brain.promote(third["id"])[0].supersedes == (promoted[0].id,)
    assert {one["source_type"] for one in ann.search_brain(query="await")} == {"entity"}

    for mistake, cause in (
        ({"source_commit": "9999999"}, "source_url must agree"),
        ({"repo": "web"}, "source_url must agree"),
        ({"source_url": "http://github.com/acme/api/blob/abc1234/src/net.py"}, "source_url"),
        ({"verified_at": "2999-01-01"}, "verified_at"),
        ({"fact": "```py\nsend()\n```"}, "prose"),
        ({"symbol": None}, "symbol or a subject"),
        ({"fact_type": "rumour"}, "api_contract"),
        ({"fact": None}, "metadata.fact"),
    ):
        assert cause in ann.refusal("upsert_repo_fact", metadata=repo_fact(**mistake))["message"]


@ANY_DATABASE
def test_use_is_reported_and_tidying_takes_a_reviewer(brain, tools_of, clock):
    ann, promoter = tools_of("open-brain", "ann"), tools_of("open-brain", "pat", "reviewer")
    used, idle = store(brain, THIRTY), store(brain, "Mina prefers tabs for indentation.")
    twin = ann.log_thought(content="For indentation Mina prefers tabs.")["id"]
    clock.shift(40 * 86_400)
    for _ in range(6):
        ann.search_brain(query="timeout")

    def ids(rows):
        return [one["id"] for one in rows]

    assert ids(ann.list_stale()["entries"]) == [twin, idle]
    assert ann.list_stale(limit=1)["has_more"] and ann.list_recent()["entries"] == []
    report = ann.access_report(entry_id=used)
    assert (report["total_accesses"], report["unique_agents"], report["trend"]) == (6, 1, "rising")
    assert ids(ann.tier_recommendations(action="promote")["candidates"]) == [used]
    assert ids(ann.tier_recommendations(action="demote")["candidates"]) == [idle]
    [duplicate] = ann.find_duplicates()["duplicates"]
    assert (duplicate["id"], duplicate["duplicate_of"]) == (twin, idle)
    assert ann.find_duplicates(table="decisions")["duplicates_found"] == 0

    assert ann.refusal("curate_entries", mode="all", dry_run=False)["error"] == "auth_denied"
    assert ids(promoter.curate_entries(mode="duplicates", dry_run=False)["duplicates"]) == [twin]
    assert brain.claim(twin).status == "archived"
    assert (
        promoter.bulk_set_tier(entries=[{"table": "thoughts", "id": used, "tier": "hot"}])[
            "updated"
        ]
        == 1
    )
    assert ids(ann.list_recent(days=90, tier="hot")["entries"]) == [used]


@SQLITE
def test_what_is_not_offered_is_refused_and_never_ignored(brain, tools_of, ann):
    for tool, arguments, cause in (
        ("search_brain", {"query": "a", "source_scope": {"client_id": "x"}}, "source_scope"),
        ("search_all", {"query": "a", "sources": "qmd"}, "no qmd"),
        ("log_thought", {"content": "A.", "body": "B."}, "Unknown argument 'body'"),
        ("search_brain", {"query": "a", "table": "thought"}, "thoughts, decisions"),
        ("search_brain", {"query": "a", "limit": "many"}, "limit"),
    ):
        assert cause in ann.refusal(tool, **arguments)["message"]

    token = brain.create_token("root", "admin", toolset="open-brain").token
    assert tools_of.server.tools(token, X_Namespace="ann").post("tools/list").status_code == 403
    tools_of.server.tools(token, X_Namespace="root", X_Agent_Id="owl").log_thought(content=THIRTY)
    assert [(one.author, one.proposed_by) for one in brain.pending()] == [("root", "owl")]


@SQLITE
def test_an_imported_entry_answers_to_its_uuid(brain, ann):
    uuid = "12345678-90ab-4def-8123-567890abcdef"
    store(brain, THIRTY, external_id=uuid)
    assert ann.get_entry(table="thoughts", id=uuid.upper())["content"] == THIRTY
    brain.promote(ann.update_entry(table="thoughts", id=uuid, content=SIXTY)["id"])
    for old in (uuid, "claim_1"):
        assert ann.get_entry(table="thoughts", id=old)["content"] == SIXTY


@ANY_DATABASE
def test_updates_build_on_each_other_and_only_the_text_named_is_promoted(brain, ann, promoter):
    named = {"table": "decisions", "id": ann.log_decision(title="NATS", rationale="Small.")["id"]}
    ann.update_entry(**named, rationale="Fast.")
    assert ann.get_entry(**named)["rationale"] == "Fast."
    assert promoter.refusal("promote_entry", **named)["code"] == "not_found"
    promoter.promote_entry(table="decisions", id=2)

    ann.update_entry(**named, title="Use NATS")
    assert ann.update_entry(**named, rationale="We run it.")["proposed"]
    assert ann.get_entry(**named)["title"] == "NATS"
    assert [one.text for one in brain.pending()] == ["Use NATS\nWhy: We run it."]


@ANY_DATABASE
def test_two_agents_who_log_the_same_each_have_it_and_it_is_trusted_once(brain, tools_of, ann):
    bo = tools_of("open-brain", "bo")
    first, second = (one.log_thought(content=THIRTY) for one in (ann, bo))
    assert (second["merged"], found(bo, "timeout")) == (False, [(THIRTY, "bo", False)])
    assert [one.id for one in brain.cards(first["id"])[0].twins] == [2]
    promoted, copy = brain.promote(Where())
    assert promoted.trusted and "already says that" in copy.held


@SQLITE
def test_a_promotion_says_when_it_opened_a_contradiction(brain, ann, promoter):
    store(brain, THIRTY)
    made = promoter.promote_entry(table="thoughts", id=ann.log_thought(content=SIXTY)["id"])
    assert not made["trusted"] and "contradiction 1" in made["warnings"][-1]


@ANY_DATABASE
def test_an_imported_personal_namespace_is_its_owners(brain, tools_of, ann, promoter):
    store(brain, THIRTY, scopes="user:ann", external_id="e-1", proposed_by="night-owl")
    own = [(THIRTY, "ann", True)]
    assert found(ann, "timeout") == found(ann, "timeout", namespace="ann") == own
    assert found(promoter, "timeout", namespace="ann") == []
    for reader in (
        tools_of("open-brain", "boss", "admin"),
        tools_of("open-brain", "coach", "reviewer", scopes="user:ann"),
        tools_of("open-brain", "ann-bot", person="ann"),
    ):
        assert found(reader, "timeout", namespace="ann") == own
    assert found(ann, "timeout", namespace="shared-kb") == []
    assert found(tools_of("open-brain", "bo"), "timeout") == []
    assert ann.get_entry(table="thoughts", id=1)["created_by"] == "night-owl"
    assert [one["total"] for one in ann.list_namespaces()["namespaces"]] == [0, 1]
    ann.log_thought(content="Lunch is at noon.")
    assert found(promoter, "lunch", namespace="ann") == [("Lunch is at noon.", "ann", False)]


@SQLITE
def test_a_renamed_person_is_found_by_the_new_name_alone(ann):
    made = ann.upsert_person(name="Bob", warmth=3)
    ann.update_entry(table="relationships", id=made["id"], person_name="Rob")
    assert ann.upsert_person(name="Bob")["action"] == "created"
    people = ann.find_person(query="ob")
    assert [(one["person_name"], one["warmth"]) for one in people] == [("Bob", None), ("Rob", 3)]
    assert "colon" in ann.refusal("upsert_person", name="Dr: Who")["message"]


@SQLITE
def test_lanes_are_picked_before_the_cut_and_a_wrap_up_loads_as_a_session(ann):
    for key, project in (("old", "atlas"), ("new", "other")):
        ann.session_start(session_key=key, project=project)
    for picked in ({"project": "atlas"}, {"session_key": "old"}):
        assert [one["id"] for one in ann.lane_load(limit=1, **picked)["lanes"]] == ["old"]
    assert ann.lane_load(session_key="old", status="wrapped")["count"] == 0
    ann.session_wrap(session_key="old", summary="Done.")
    loaded = ann.session_load()
    assert (loaded["summary"], loaded["project"]) == ("Done.", "atlas")
