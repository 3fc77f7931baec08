"""What `openbrain-memory`, Open Brain's Python client, sends and checks."""

import uuid

import httpx2
import pytest
from support import ANY_DATABASE, INJECTION, SQLITE, THIRTY, recalled, store

from brainconnect.compat.open_brain.decomposition import split_text

WHERE = {
    "agent": "owl",
    "platform": "chat",
    "server_id": "s",
    "channel_id": "c",
    "session_key": "k",
}
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-03-26",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}
REQUIRED_TOOLS = """append_session_event agent_context_pack agent_reflex_pointers decompose_entry
    get_contract get_entry resolve_entry lane_load lane_upsert list_repo_facts log_thought
    operator_doctor recovery_wal_append recovery_wal_mark search_all session_context session_start
    session_wrap upsert_repo_fact working_set_append citation_recall""".split()


@pytest.fixture
def ann(tools_of):
    return tools_of("open-brain", "ann")


def notes(tools, section, **options):
    pack = tools.agent_context_pack(**WHERE | options, requested_sections=[section])
    return [item["content"] for item in pack["sections"][section]["items"]]


@SQLITE
def test_only_this_toolset_gives_a_session_id_and_none_needs_an_accept_header(brain, tools_of):
    server = tools_of.server
    seen = {}
    for toolset in ("open-brain", "know"):
        token = brain.create_token(toolset, "agent", toolset=toolset).token
        # A request that is built by hand has none of the client's default headers.
        headers = {"Authorization": f"Bearer {token}"}
        request = httpx2.Request("POST", f"{server.url}/mcp", headers=headers, json=INITIALIZE)
        opened = server.http.send(request)
        assert "accept" not in opened.request.headers
        closed = server.request("DELETE", "/mcp", token)
        seen[toolset] = opened.status_code, "mcp-session-id" in opened.headers, closed.status_code
    assert seen == {"open-brain": (200, True, 204), "know": (200, False, 405)}
    health = server.get("/health").json()
    assert (health["status"], health["database"]) == ("healthy", {"connected": True})


@SQLITE
def test_the_contract_has_the_edition_and_the_notation_that_the_client_checks(ann):
    contract = ann.get_contract()
    assert contract["contract_scope"] == "required_openbrain_memory_contract"
    assert contract["contract_version"] == "2026-08-09.memory-tools.v24"
    assert contract["schema_hash"].startswith("b9157706")
    versions = {one["name"]: one["version"] for one in contract["capabilities"]}
    assert versions.keys() >= set(REQUIRED_TOOLS)
    assert (versions["append_session_event"], versions["agent_context_pack"]) == (8, 3)

    def check(field):
        assert field["type"] in "string integer number boolean array object union".split()
        assert not field.keys() & {"$ref", "anyOf", "properties", "minimum"}
        assert ("items" in field) == (field["type"] == "array")
        inner = [*field.get("fields", {}).values(), *field.get("variants", ())]
        for one in filter(None, [*inner, field.get("items")]):
            check(one)

    for tool in contract["tool_contracts"].values():
        for field in tool["input_schema"].values():
            check(field)
    fields = contract["tool_contracts"]["get_entry"]["input_schema"]
    bounds = {"min": 80, "max": 2_000, "default": 500}
    assert fields["max_chars"] == {"type": "integer", "required": False, **bounds}
    assert fields["id"]["required"]


@SQLITE
def test_the_label_that_the_client_puts_in_a_prompt_says_how_far_to_trust(brain, ann):
    def labels():
        return [one["kind"] for one in ann.search_all(query="timeout")["results"]]

    ann.log_thought(content=THIRTY, tags=["http", "idempotency:abc"])
    assert (labels(), brain.candidate(1).tags) == (["thought, untrusted: not reviewed"], ("http",))
    brain.promote(1)
    assert labels() == ["thought"]
    brain.feedback(1, "wrong")
    assert labels()[0].startswith("thought, trusted, but reported wrong")


@SQLITE
def test_an_event_that_asks_for_promotion_is_a_proposal(brain, ann):
    def step(action):
        event = {"event_type": "fact", "content": THIRTY, "project": "shop", "topic": "Limits"}
        metadata = {"memory_lifecycle_action": action}
        return ann.append_session_event(**WHERE, **event, metadata=metadata, create_if_missing=True)

    assert "proposal" not in step("candidate") and brain.queue() == []
    assert "not trusted until a person promotes it" in step("promote")["message"]
    assert ([one.text for one in brain.pending()], recalled(brain, "timeout")) == ([THIRTY], [])
    context = ann.session_context(session_key="k")
    lane = context["lane"]
    assert (context["event_count"], lane["project"], lane["topic"]) == (2, "shop", "Limits")
    assert lane["metadata"] == {"server_id": "s"}
    assert all(ann.session_wrap(**WHERE, summary="Done.")["context_updated"] for _ in range(2))


@SQLITE
def test_each_further_argument_takes_effect_or_is_refused(brain, tools_of, ann):
    pat = tools_of("open-brain", "pat", "reviewer")
    ada = {"table": "relationships", "id": ann.upsert_person(name="Ada", metadata={"a": 1})["id"]}
    ann.update_entry(**ada, metadata={"b": 2})
    assert ann.get_entry(**ada)["metadata"] == {"b": 2}
    assert ann.list_recent(response_format="array") == ann.list_recent()["entries"] != []
    assert ann.list_stale(response_format="array") == []
    assert ann.get_stats(raw=True) == ann.get_stats()
    assert ann.list_namespaces(raw=True) == ann.list_namespaces()
    assert "archived" in ann.refusal("list_recent", include_archived=True)["message"]
    refusal = pat.refusal("scan_namespace", namespace="ann", target_namespace="bo")
    assert "shared-kb" in refusal["message"]
    assert ann.refusal("find_duplicates", namespace="bo")["error"] == "auth_denied"

    store(brain, "Deploys happen on Tuesdays.")
    store(brain, "On Tuesdays deploys happen.")
    counts = [ann.find_duplicates(namespace=name)["duplicates_found"] for name in ("", "ann")]
    assert counts == [1, 0]


@ANY_DATABASE
def test_notes_come_back_only_to_their_author_and_conversation_until_they_expire(
    brain, tools_of, ann, clock
):
    root, unreviewed = (
        tools_of("open-brain", "root", "admin"),
        {"include_unreviewed_recovery": True},
    )
    ann.working_set_append(**WHERE, kind="task_state", content="At step two.")
    assert not ann.working_set_append(**WHERE, kind="task_state", content=INJECTION)["accepted"]
    kept, done, purged = (
        ann.recovery_wal_append(**WHERE, content=f"At step {word}.")["item"]["id"]
        for word in ("kept", "done", "purged")
    )
    for _ in range(2):
        ann.recovery_wal_mark(**WHERE, id=kept, action="defer", status="recovery_pending")
    ann.recovery_wal_mark(**WHERE, id=done, action="review", status="reviewed")
    ann.recovery_wal_mark(**WHERE, id=purged, action="discard", status="active", purge=True)
    assert notes(ann, "working_set") == ["At step two."]
    assert notes(ann, "recovery", **unreviewed) == ["At step kept."]
    assert notes(ann, "recovery") == notes(ann, "working_set", thread_id="t") == []
    assert notes(root, "working_set") == brain.queue() == []
    assert ann.search_brain(query="step", table="session_events") == []
    clock.shift(31 * 60)
    assert (notes(ann, "working_set"), len(notes(ann, "recovery", **unreviewed))) == ([], 1)
    clock.shift(24 * 60 * 60)
    assert notes(ann, "recovery", **unreviewed) == []


@SQLITE
def test_pointers_resolve_and_a_pack_continues_without_what_the_model_has(brain, ann):
    facts = {f"The service {name} logs its timeouts." for name in "BCDEFGHJKL"}
    for fact in facts:
        store(brain, fact)
    ann.log_thought(content="Unreviewed timeouts.")
    asked = WHERE | {"query": "timeouts"}
    reply = ann.agent_reflex_pointers(**asked)
    first, *others = reply["pointers"]["items"]
    assert first["citation_id"] == f"brain_record:thought:{uuid.UUID(first['id'])}"
    assert (len(others), reply["scope"]["namespace_source"]) == (9, "authorization")
    text = ann.get_entry(table="thoughts", id=first["id"])["content"]
    cut = ann.agent_reflex_pointers(**asked, budget={"max_tokens": 300})["pointers"]
    assert cut["truncated"] and 0 < cut["item_count"] < 10

    asked["prior_context"] = [{"citation_id": first["citation_id"]}]
    assert ann.agent_reflex_pointers(**asked)["pointers"]["items"] == others
    page = ann.agent_context_pack(**asked)["sections"]["durable_memory"]
    rest = notes(ann, "durable_memory", **asked, continue_from=page["next"])
    assert sorted([text, *(item["content"] for item in page["items"]), *rest]) == sorted(facts)


@SQLITE
def test_turns_are_kept_once_and_an_event_gives_back_its_transcript(tools_of, ann):
    turns = [
        {"turn_uuid": f"u{index}", "turn_index": index, "role": "user", "content": content}
        for index, content in enumerate(["Ship it.", " ", "Ship it."])
    ]
    replies = [ann.ingest_raw_turn(turns=turns) for _ in range(2)]
    counts = [(one["ingested"], one["duplicates"], one["filtered"]) for one in replies]
    assert counts == [(2, 0, 1), (0, 2, 1)]
    pat = tools_of("open-brain", "pat", "reviewer")
    found = [tools.search_brain(query="ship", table="session_events") for tools in (ann, pat)]
    assert list(map(bool, found)) == [True, False]

    cited = WHERE | {"event_type": "fact", "create_if_missing": True, "transcript_ref": "call/1"}
    ids = [
        ann.append_session_event(**cited, content=f"Fact {word}.", transcript=word)["event_id"]
        for word in ("one", "two", "three")
    ]
    reply = ann.citation_recall(event_id=ids[2], context_limit=1)
    assert (reply["citation"]["status"], reply["citation"]["transcript"]) == ("stored", "three")
    assert [one["transcript"] for one in reply["context"]["before"]] == ["two"]
    assert reply["context"]["expandable"]
    assert pat.refusal("citation_recall", event_id=ids[2])["code"] == "not_found"


@SQLITE
def test_a_long_entrys_parts_are_proposed_in_its_scope(brain, ann):
    text = " ".join(f"Room r{number} is on floor {number}." for number in range(30))
    named = {
        "table": "thoughts",
        "id": store(brain, text, scopes="user:ann"),
        "max_chunk_chars": 500,
    }
    assert ann.decompose_entry(**named)["would_write"] == 2 and brain.queue() == []
    assert "apply_mode" in ann.refusal("decompose_entry", **named, dry_run=False)["message"]
    applied = ann.decompose_entry(**named, dry_run=False, apply_mode="write_replacements")
    listed = brain.entries(refs=applied["written_ids"], scopes="user:ann", include_pending=True)
    assert [(one.status, one.scope) for one in listed.entries] == [("pending", "user:ann")] * 2


@pytest.mark.parametrize("separator", [" ", "\n\n", ""])
@pytest.mark.parametrize("overlap", [0, 20, 49])
def test_splitting_loses_no_word(separator, overlap):
    text = separator.join(f"w{number}" for number in range(200))
    chunks = list(split_text(text, 50, overlap))
    assert max(map(len, chunks)) <= 50
    covered = {at for one in chunks for at in range(text.index(one), text.index(one) + len(one))}
    assert covered >= {at for at, character in enumerate(text) if not character.isspace()}


@ANY_DATABASE
def test_entities_and_links_are_proposals_that_keep_to_an_entitys_versions(brain, tools_of, ann):
    bo, pat = tools_of("open-brain", "bo"), tools_of("open-brain", "pat", "reviewer")
    shop = ann.upsert_entity(entity_type="service", name="shop")["id"]
    host = ann.upsert_entity(entity_type="host", name="db1", metadata={"os": "Debian"})["id"]
    ends = {"from_type": "entity", "from_id": shop, "to_type": "entity", "to_id": host}
    link = ends | {"relation": "depends_on"}
    assert [ann.link_entities(**link)["is_new"] for _ in range(2)] == [True, False]
    assert bo.list_entities() == [] and bo.refusal("get_entity", id=host)["code"] == "not_found"
    brain.promote(brain.queue())

    brain.promote(bo.upsert_entity(entity_type="host", name="DB1", metadata={"ram": 8})["id"])
    [latest] = bo.list_entities(entity_type="host", name="db")
    assert (latest["metadata"], latest["trusted"]) == ({"os": "Debian", "ram": 8}, True)
    [seen] = bo.adjacent_context(type="entity", id=host)["links"]
    assert (seen["direction"], seen["linked_name"], seen["weight"]) == ("incoming", "shop", 1)
    assert bo.adjacent_context(type="entity", id=host, direction="outgoing")["count"] == 0
    assert bo.hydrate_entities()["matched"] == 2

    assert not bo.unlink_entities(**link)["unlinked"] and bo.archive_entity(id=host)["proposed"]
    assert pat.archive_entity(id=host)["links_archived"] == 1
    assert bo.adjacent_context(type="entity", id=shop)["count"] == 0
