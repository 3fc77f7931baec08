"""The JSON of the MCP memory server, mem0 and brane."""

import json

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, files_holding, recalled, write, write_rows
from support.importers import LEAK, SECRET, entries_by_text, statuses_by_text, sum_shares

from brainconnect import File

pytestmark = EVERYWHERE

MINA = {"name": "Mina", "entityType": "person", "observations": ["Speaks Korean", "Likes tea"]}
BILLING = {"name": "Billing", "entityType": "service", "observations": []}
OWNS = {"from": "Mina", "to": "Billing", "relationType": "is_owner_of"}
GRAPH_LINES = [{"type": "entity"} | MINA, {"type": "entity"} | BILLING, {"type": "relation"} | OWNS]
GRAPH_TEXT = "\n".join(map(json.dumps, GRAPH_LINES))
SENTENCES = [
    "Mina — Speaks Korean",
    "Mina — Likes tea",
    "Billing is of the type service.",
    "Mina is owner of Billing.",
]
SPELLINGS = {
    "memory.jsonl": GRAPH_TEXT,
    "memory.json": "\ufeff" + GRAPH_TEXT.replace("\n", "\r\n\r\n"),
    "marked.jsonl": '{"type":"_aim","source":"mcp-knowledge-graph"}\n' + GRAPH_TEXT,
    "my-memory": GRAPH_TEXT,
    "array.json": json.dumps(GRAPH_LINES, indent=2),
    "graph.json": json.dumps({"entities": [MINA, BILLING], "relations": [OWNS]}, indent=2),
}


def memory(text, **fields):
    return {"id": f"id-{text}", "memory": text, "hash": "0", "created_at": "2024-01-31"} | fields


def reply(**result):
    envelope = {"status": "success", "result": result, "errors": None}
    return json.dumps(envelope | {"meta": {"path": "/mind/any/list"}}, indent=2)


CONCEPTS = reply(
    concepts=[
        {"id": n, "name": name, "type": "Entity"} for n, name in enumerate(("Auth", "Users"), 1)
    ]
)
EDGES = reply(edges=[{"id": 1, "source": 1, "target": 2, "relation": "DEPENDS_ON", "weight": 1}])
EPISODE = {
    "id": 1,
    "agent_id": "cli",
    "timestamp": "2024-01-31T09:00:00.000Z",
    "observation": THIRTY,
}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.ledgers("sqlite", "server")
def test_the_memory_servers_graph_is_read_in_each_spelling(brain, name):
    report = brain.import_path(write(name, SPELLINGS[name]), promote=True, scope="project:x")
    assert [text for text, entry in entries_by_text(brain).items() if entry.trusted] == SENTENCES
    assert (report.problems, report.took[0].product) == ((), "MCP memory")
    assert [edge.dst for edge in brain.relations("Mina", scopes="project:x")] == ["Billing"]


def test_an_observation_that_the_server_dropped_is_retired(brain):
    brain.import_path(write("memory.jsonl", GRAPH_TEXT), promote=True)
    again = write("memory.jsonl", GRAPH_TEXT.replace('"Speaks Korean", ', ""))
    assert brain.import_path(again, promote=True).added == 0
    assert statuses_by_text(brain)["Mina — Speaks Korean"] == "superseded"


def test_broken_lines_of_the_graph_are_named_and_retire_nothing(brain):
    path = write("memory.jsonl", GRAPH_TEXT)
    brain.import_path(path, promote=True)
    others = [{"type": "entity", "observations": []}, {"type": "wish"}, GRAPH_LINES[2]]
    write(path, "\n".join([GRAPH_TEXT[:30], *map(json.dumps, others)]))
    report = brain.import_path(path, promote=True)
    assert ([one.line for one in report.problems], report.unchanged) == ([1, 2, 3], 1)
    assert set(statuses_by_text(brain).values()) == {"promoted"}


MEMORIES = [memory("Likes tea", user_id="mina", categories=["food"]), memory("Works nights")]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(MEMORIES),
        json.dumps({"count": 2, "next": None, "results": MEMORIES}, indent=2),
        json.dumps({"memories": MEMORIES}),
        "\n".join(map(json.dumps, MEMORIES)),
        "\n".join(json.dumps({"results": [one]}) for one in MEMORIES),
        json.dumps([{"results": [one]} for one in MEMORIES]),
    ],
    ids=["list", "platform", "memories", "lines", "pages", "list of pages"],
)
@SQLITE
def test_mem0_is_read_in_each_shape(brain, content):
    report = brain.import_path(write("export.json", content))
    assert [
        (e.external_id, e.scope, e.tags, e.status) for e in entries_by_text(brain).values()
    ] == [
        ("id-Likes tea", "user:mina", ("food",), "pending"),
        ("id-Works nights", "global", (), "pending"),
    ]
    assert "--promote" in report.took[0].why


@pytest.mark.parametrize(
    ("count", "page", "notes"), [(20, {}, 1), (21, {}, 0), (20, {"next": None}, 0)]
)
@SQLITE
def test_a_mem0_export_that_stops_at_the_default_limit_gets_a_note(brain, count, page, notes):
    export = {"results": [memory(f"Owns book {n}") for n in range(count)], **page}
    report = brain.import_path(write("m.json", json.dumps(export)))
    assert report.added == count
    assert ["top_k" in note.message for note in report.notes] == [True] * notes


def test_mem0s_users_and_agents_stay_apart_whatever_the_scope(brain, home):
    memories = [
        memory("Likes tea", user_id="mina", agent_id="chef"),
        memory("Likes coffee", user_id=7),
        memory("Answers briefly", agent_id="chef"),
        memory("Has a voucher", expiration_date="2024-02-01"),
        memory("Knows the way", metadata={"note": LEAK}),
    ]
    relations = [{"source": "mina", "relationship": "likes", "target": "tea"}]
    path = write("m.json", json.dumps({"results": memories, "relations": relations}))
    report = brain.import_path(path, promote=True, scope="global")
    assert [one.scope for one in entries_by_text(brain).values()] == [
        "user:mina",
        "user:7",
        "worker:chef",
        "global",
        "global",
    ]
    assert recalled(brain, "likes voucher") == []
    assert "as with --scope user:7." in report.warnings[0]
    assert brain.claim(4).valid_until == "2024-02-02T00:00:00Z"
    assert (sum_shares(report.left), files_holding(home, SECRET)) == ({"relations": 1}, [])


def openmemory(**states):
    rows = [
        {
            "id": text,
            "user_id": "u1",
            "app_id": "a1",
            "content": text,
            "state": state,
            "category_ids": ["c1"],
        }
        for text, state in states.items()
    ]
    export = {
        "user": {"id": "u1", "user_id": "mina"},
        "apps": [{"id": "a1", "name": "cursor"}],
        "categories": [{"id": "c1", "name": "food"}],
        "memories": rows,
        "export_meta": {"version": "1"},
    }
    return write("memories.json", json.dumps(export, indent=2))


def test_openmemorys_states_decide_what_may_be_trusted(brain):
    report = brain.import_path(
        openmemory(Tea="active", Jam="paused", Egg="archived", Ham="deleted"), promote=True
    )
    assert statuses_by_text(brain) == {"Tea": "promoted", "Jam": "pending"}
    assert (brain.claim(1).scope, brain.claim(1).tags) == ("user:mina", ("food",))
    assert sum_shares(report.left) == {"memories": 2}
    brain.import_path(openmemory(Tea="deleted", Jam="archived"), promote=True)
    assert statuses_by_text(brain) == {"Tea": "superseded", "Jam": "archived"}


def test_a_cut_off_export_gives_its_whole_memories_and_an_error(brain):
    page = {"next": "https://example.invalid/?page=2", "results": [*MEMORIES, memory("Sings")]}
    report = brain.import_path(write("m.json", json.dumps(page, indent=2)[:-60]))
    assert (report.added, len(report.problems)) == (2, 1)
    assert "one page of several" in report.notes[0].message


@SQLITE
def test_a_graph_that_is_cut_off_between_its_lists_is_an_error(brain):
    whole = SPELLINGS["graph.json"]
    report = brain.import_path(write("graph.json", whole[: whole.index('"relations"')]))
    assert (report.added, "cut off" in report.problems[0].message) == (3, True)


def test_branes_listings_are_read_together(brain):
    note = {
        "id": 1,
        "target": 1,
        "text": "Never log tokens.",
        "type": "caveat",
        "authority": "infinity",
    }
    episodes = [
        EPISODE | {"outcome": "Retries stopped.", "tags": ["fact"]},
        EPISODE | {"id": 2, "observation": "User: hello", "tags": ["session-log"]},
        EPISODE | {"id": 3, "observation": SIXTY, "archived": True},
    ]
    write("brane/a-edges.json", EDGES)
    write("brane/concepts.json", CONCEPTS)
    write("brane/rest.json", reply(annotations=[note]) + reply(episodes=episodes))
    write("brane/rules.json", reply(rules=[{"name": "cycles", "body": "", "builtin": True}]))
    assert brain.import_path("brane", dry_run=True).added == 6
    assert entries_by_text(brain) == {}
    report = brain.import_path("brane", promote=True)
    assert statuses_by_text(brain) == {
        "Auth depends on Users.": "promoted",
        "Auth is of the type Entity.": "promoted",
        "Users is of the type Entity.": "promoted",
        "Auth — Never log tokens.": "promoted",
        f"{THIRTY}\nOutcome: Retries stopped.": "promoted",
        "User: hello": "pending",
    }
    assert (sum_shares(report.left), report.problems) == ({"episodes": 1, "rules": 1}, ())
    assert recalled(brain, "tokens", profile="known_failures") == ["Auth — Never log tokens."]
    assert brain.import_path("brane", promote=True).unchanged == 6


@SQLITE
def test_a_concept_that_is_a_caveat_is_a_gotcha(brain):
    caveat = {"id": 1, "name": "FlakyClock", "type": "Caveat", "agent_id": "cli"}
    brain.import_path(write("concepts.json", reply(concepts=[caveat])))
    assert brain.claim(1).tags == ("caveat", "gotcha")


@SQLITE
def test_an_id_with_a_decimal_point_is_the_whole_number(brain):
    edge = {"id": 3.0, "source": 1.0, "target": 2, "relation": "CALLS", "weight": 1.0}
    brain.import_path(write("graph.json", CONCEPTS + reply(edges=[edge])))
    assert entries_by_text(brain)["Auth calls Users."].external_id == "brane:edge:3"


def test_branes_edges_need_its_concepts(brain):
    [problem] = brain.import_path(write("edges.json", EDGES)).problems
    assert "brane concept list --json" in problem.message
    assert brain.import_path(["edges.json", write("concepts.json", CONCEPTS)]).added == 3
    given = [File(name="e.json", text=EDGES), File(name="c.json", text=CONCEPTS)]
    assert brain.import_files(given).repeats == 3


@SQLITE
def test_an_error_that_brane_printed_is_named(brain):
    path = write("episodes.json", reply().replace('"success"', '"error"'))
    assert "error from brane" in brain.import_path(path).problems[0].message


@SQLITE
def test_ordinary_rows_and_other_json_are_not_taken_for_a_products(brain):
    write_rows("data/rows.jsonl", [{"text": THIRTY, "memory": "16 GB", "id": 1, "user_id": "mina"}])
    write("data/hosts.json", json.dumps({"results": [{"name": "db", "memory": "16 GB"}]}))
    write("data/api.json", json.dumps({"status": "success", "result": {"edges": [{"id": 1}]}}))
    write("data/schema.json", json.dumps({"entities": [{"name": "User", "entityType": "table"}]}))
    report = brain.import_path("data")
    assert (report.took, report.left, report.problems) == ((), (), ())
    assert [(one.text, one.scope) for one in entries_by_text(brain).values()] == [
        (THIRTY, "global")
    ]
