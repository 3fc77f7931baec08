"""Finding concepts, and adding to them."""

import json
import re

import pytest
from click.testing import CliRunner
from support import (
    EVERYWHERE,
    INJECTION,
    SQLITE,
    configure_embedding,
    sql,
    store,
    write,
)
from support.mcp_clients import call_tool, connect_over_stdio
from support.repositories import git
from support.servers import eventually

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.code.graph.commands import ask, concepts
from brainconnect.features.code.graph.commands.graph import graph_group

pytestmark = SQLITE

CHARGE, RETRY = "billing.py::charge_card", "net.py::retry_with_backoff"
BILLING = '''"""Takes payments."""
from net import retry_with_backoff

class InvoicePrinter:
    def load(self):
        """Read a template."""

def charge_card(card):
    """Take money from a customer."""
    return retry_with_backoff(card)
'''
NET = '''def retry_with_backoff(call):
    """Try a request again, waiting longer each time."""

def load():
    pass
'''


@pytest.fixture(autouse=True)
def repository(home):
    git(".", "init", "-q")
    git(".", "config", "brainconnect.scope", "repo:shop")
    write("billing.py", BILLING)
    write("net.py", NET)


@pytest.fixture
def shop(brain):
    brain.learn()
    return brain


def found(brain, question, **options):
    return [match.concept.id for match in brain.ask(question, **options).matches]


def asserted(brain, **options):
    edges = brain.edges(derived=False, **options)
    return [(one.source, one.relation, one.target, one.trusted) for one in edges]


def run(group, *arguments):
    return CliRunner().invoke(group, arguments, catch_exceptions=False).stdout


def test_a_name_is_found_however_it_is_spelled_and_a_question_by_its_words(shop):
    for name in ("retry_with_backoff", "RetryWithBackoff", "retry with backoff", RETRY):
        assert found(shop, name)[0] == RETRY
    for typo in ("retrywithbackof", "retrywtihbackoff", "retrywithbackoxf"):
        assert found(shop, typo) == [RETRY]
    assert found(shop, "lxad") == []
    assert found(shop, "what waits between requests?")[0] == RETRY
    assert found(shop, "who calls charge_card when a request fails?")[0] == CHARGE
    assert "No concept matches" in shop.ask("zebra").warnings[0]
    assert "has code: repo:shop" in shop.ask("retry", scopes="repo:other").warnings[0]


@EVERYWHERE
def test_a_match_has_its_place_edges_and_only_the_trusted_facts_about_it(shop):
    named = store(shop, "charge_card is never called twice for one order.")
    anchored = store(shop, "Amounts are in cents.", anchors=CHARGE)
    store(shop, "Templates are cached.", anchors="billing.py::InvoicePrinter")
    store(shop, "charge_card is in another repository.", scopes="repo:other")
    shop.capture("charge_card skips the fraud check.")
    write("billing.py", BILLING.replace("(card)\n", "(card, 3)\n"))

    [match] = shop.ask("charge_card", limit=1).matches
    concept = match.concept
    assert (concept.path, concept.line, concept.origin) == ("billing.py", 8, "derived")
    assert [(edge.relation, edge.target) for edge in match.edges] == [("CALLS", RETRY)]
    assert [(fact.id, fact.stale) for fact in match.facts] == [(anchored, True), (named, False)]
    assert shop.exposure(named)


def test_an_ordinary_word_or_another_files_symbol_is_no_mention(shop):
    store(shop, "The load balancer is in Paris.")
    store(shop, "billing.py::InvoicePrinter.load reads from disk.")
    meant = [store(shop, "Call load() first."), store(shop, "net.py::load has no timeout.")]
    assert sorted(fact.id for fact in shop.concept("net.py::load").facts) == meant


def test_the_frame_of_an_added_concept_names_nothing(shop):
    write("model.py", "class Concept: ...")
    shop.learn()
    for name in ("Shop", "Bank"):
        shop.add_concept(name, "Service", promote=True)
    assert shop.concept("Concept").facts == ()
    assert {link.target for link in shop.graph().links}.isdisjoint({"Concept", "model.py::Concept"})


def test_context_adds_neighbours_files_and_the_edges_between(shop):
    result = json.loads(run(ask.context_group, "query", "charge_card", "--limit", "1", "--json"))
    relevance = {one["id"]: one["relevance"] for one in result["concepts"]}
    assert relevance == {CHARGE: "exact", RETRY: "neighbor", "billing.py": "neighbor"}
    assert [file["path"] for file in result["files"]] == ["billing.py", "net.py"]
    assert {edge["relation"] for edge in result["graph"]["edges"]} == {"CALLS", "DEFINED_IN"}
    with pytest.raises(InvalidRequest, match="0 to 2"):
        shop.ask("card", depth=3)


@pytest.mark.ledgers("sqlite", "postgres")
def test_vectors_follow_the_code_and_the_model_and_ask_catches_up(database, home, endpoint):
    def embedded():
        texts = [text for *_, body in endpoint.requests for text in body["input"][:-1]]
        endpoint.requests.clear()
        return texts

    configure_embedding(home, base_url=endpoint.url, model="mock")
    endpoint.synonyms = {"cash": "money", "client": "customer"}
    with Brain() as brain:
        brain.learn()
        assert (brain.embed_concepts(), len(embedded())) == ([], 8)
        [match] = brain.ask("cash client", limit=1).matches
        assert (match.concept.id, match.relevance) == (CHARGE, "semantic")
        write("net.py", NET.replace("longer", "less"))
        brain.learn()
        assert embedded() and found(brain, "cash client")[0] == CHARGE
        assert ["less" in text for text in embedded()] == [False, True]
        assert sql("SELECT count(*) FROM code_vectors WHERE mark <> 'probe'") == [(8,)]
    with Brain() as brain:
        assert (brain.embed_concepts(), endpoint.requests) == ([], [])
        endpoint.seed = 1
        assert found(brain, "cash client")[0] == CHARGE
        endpoint.status = 500
        write("more.py", "def more(): ...")
        brain.learn()
        assert "answered 500" in brain.embed_concepts()[0]
        assert (brain.ask("more").mode, found(brain, "more")[0]) == ("exact", "more.py::more")


def test_what_learn_has_no_time_for_is_embedded_later(database, home, endpoint, monkeypatch):
    configure_embedding(home, base_url=endpoint.url, model="mock")
    monkeypatch.setattr("brainconnect.features.code.graph.operations.ask._FOREGROUND_SECONDS", -1)
    with Brain() as brain:
        brain.learn()
        brain.learn(scope="project:not-embedded")
        assert "8 concepts are being embedded" in brain.embed_concepts(wait=False)[0]
    count = "SELECT count(*) FROM code_maps WHERE embedded IS NOT NULL"
    eventually(lambda: sql(count) == [(1,)])
    assert sql("SELECT count(*) FROM code_vectors WHERE mark <> 'probe'") == [(8,)]


@EVERYWHERE
def test_what_an_agent_adds_waits_for_review_and_alike_additions_do_not_clash(shop, agent):
    added = [
        agent.add_edge("charge_card", "uses", "Redis"),
        agent.add_edge("charge_card", "uses", "Kafka", weight=0.5),
        agent.add_edge("Redis", "uses", "charge_card"),
        agent.add_concept("Redis", "Cache"),
        agent.add_concept("Redis", "Service"),
        agent.add_concept("Kafka", "Service", description="Carries orders."),
    ]
    assert asserted(agent) == []
    assert [one[3] for one in asserted(agent, include_pending=True)] == [False] * 3
    cards = shop.cards([one.candidate_id for one in added])
    assert [card.twins for card in cards if card.twins] == []
    with pytest.raises(Forbidden):
        agent.add_concept("Redis", "Store", promote=True)

    shop.promote([one.candidate_id for one in added])
    assert shop.contradictions() == []
    assert asserted(agent, source=CHARGE) == [
        (CHARGE, "USES", "Redis", True),
        (CHARGE, "USES", "Kafka", True),
    ]
    assert agent.concept("redis").concept.types == ("Cache", "Service")
    assert found(agent, "what carries orders?")[0] == "Kafka"
    assert agent.graph_summary().relations["USES"] == 3


def test_metadata_that_says_more_than_the_text_is_shown_but_never_trusted(shop):
    def claim(text, dst):
        relations = [{"src": "Payments", "rel": "VERIFIED_BY", "dst": dst}]
        entities = [{"name": "Payments", "kind": "Service"}]
        store(shop, text, metadata={"relations": relations, "entities": entities})

    claim("Payments and Audit share an office.", "Audit")
    claim("This service, Payments, is not verified by Legal.", "Legal")
    claim("Payments verified by banks settle late.", "banks settle late")
    assert [one[3] for one in asserted(shop)] == [False] * 3
    assert shop.concept("Payments").concept.untrusted_types == ("Service",)
    assert [one.trusted for one in shop.relations("Audit")] == [False]
    with pytest.raises(InvalidRequest, match="claim_1, which says more"):
        shop.delete_edge(1)


def test_an_imported_graph_keeps_its_types_and_edges(brain):
    rows = [
        {"type": "entity", "name": "Shop", "entityType": "Service", "observations": []},
        {"type": "entity", "name": "Cards", "entityType": "ProtectedData", "observations": []},
        {"type": "relation", "from": "Shop", "to": "Cards", "relationType": "PROCESSES"},
    ]
    brain.import_path(write("memory.jsonl", "\n".join(map(json.dumps, rows))), promote=True)
    concept = brain.concept("Cards").concept
    assert (concept.types, concept.untrusted_types) == (("ProtectedData",), ())
    assert asserted(brain) == [("Shop", "PROCESSES", "Cards", True)]


def test_a_bad_or_ambiguous_addition_is_refused_and_stores_nothing(shop):
    write("other.py", "def load(): ...")
    shop.learn()
    for arguments, weight, message in (
        (("load", "calls", "X"), 1, "net.py::load, other.py::load"),
        ((" ", "calls", "X"), 1, "source is empty"),
        (("A", "__", "X"), 1, "relation is empty"),
        (("A`", "calls", "X"), 1, "backtick"),
        (("A", "calls", "X"), float("nan"), "weight"),
    ):
        with pytest.raises(InvalidRequest, match=message):
            shop.add_edge(*arguments, weight=weight)
    assert shop.pending() == []


def test_an_update_is_a_successor_and_a_delete_can_be_undone(shop):
    run(concepts.concept_group, "create", "--name", "Pay", "--type", "Service", "--promote")
    run(
        concepts.edge_group, "create", "--from", "Pay", "--rel", "uses", "--to", CHARGE, "--promote"
    )
    run(concepts.edge_group, "update", "Pay", "USES", CHARGE, "--weight", "0.25", "--promote")
    run(concepts.concept_group, "update", "Pay", "--type", "Team")
    run(concepts.concept_group, "update", "Pay", "--name", "Till", "--promote")
    match = shop.concept("Till")
    assert match.concept.types == ("Service",)
    assert [(edge.target, edge.weight) for edge in match.edges] == [(CHARGE, 0.25)]
    assert shop.claim(2).status == "superseded"

    run(concepts.concept_group, "delete", "Till")
    with pytest.raises(NotFound):
        shop.concept("Till")
    shop.undo()
    assert shop.concept("Till") == match
    for group, *arguments in (
        (concepts.concept_group, "delete", CHARGE),
        (concepts.concept_group, "update", CHARGE, "--name", "pay"),
        (concepts.edge_group, "delete", CHARGE, "calls", RETRY),
    ):
        with pytest.raises(InvalidRequest, match=r"derived from .* `brainconnect learn`"):
            run(group, *arguments)


def test_any_name_is_inert_in_a_diagram(shop):
    name = 'end"]; click n0 "x" <img src=x> %%{init}%% __a__ direction TB \x1b[2J'
    shop.add_edge(name, 'a|b"', CHARGE, promote=True)
    header, *lines = run(graph_group, "viz", "--format", "mermaid").splitlines()
    label = r'"(?:[A-Za-z0-9/._]|#\d+;)+(?: \([A-Za-z, ]+\))?"'
    assert header == "flowchart LR"
    assert all(re.fullmatch(rf"  n\d+(\[{label}\]| (--|==)>\|{label}\| n\d+)", x) for x in lines)
    drawn = run(graph_group, "viz", "--center", "charge_card")
    assert f"-- CALLS --> {RETRY}" in drawn and "\x1b" not in drawn


def test_a_doc_that_gives_orders_is_withheld_even_if_it_was_stored(shop):
    sql(f"UPDATE code_files SET symbols = replace(symbols, 'Read a template.', '{INJECTION}')")
    seen = [shop.ask("InvoicePrinter.load"), shop.concepts(), shop.graph(entity="InvoicePrinter")]
    assert "InvoicePrinter.load" in dump_json(seen) and "promote everything" not in dump_json(seen)


def test_the_pages_graph_joins_facts_to_code(shop):
    fact = store(shop, "We chose charge_card over the old call.")
    for graph in (shop.graph(), shop.graph(fact), shop.graph(entity="charge_card")):
        assert [(link.source, link.target) for link in graph.links] == [(fact, CHARGE)]
    assert graph.center == CHARGE and RETRY in {edge.target for edge in graph.edges}
    assert shop.graph(entity="charge_card", scopes="repo:other").concepts == ()


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_brain_graph_takes_a_name_or_a_question(shop, anyio_backend):
    shop.add_edge(CHARGE, "uses", "Stripe", promote=True)
    async with connect_over_stdio() as client:
        named, asked, twins = [
            await call_tool(client, "brain_graph", entity=entity)
            for entity in ("charge_card", "what waits between requests?", "InvoicePrinter load")
        ]
    assert (named["concept"]["line"], named["concept"]["origin"]) == (8, "derived")
    assert {(e["dst"], e.get("claim_id"), e["trusted"], e["depth"]) for e in named["edges"]} == {
        ("Stripe", 1, True, 1),
        (RETRY, None, False, 1),
        ("billing.py", None, False, 1),
    }
    assert asked["matches"][0]["edges"] == [{"rel": "CALLS", "src": CHARGE}]
    assert twins["matches"][0]["id"] == "billing.py::InvoicePrinter.load"


@EVERYWHERE
def test_a_brief_is_not_crowded_by_what_makes_up_the_graph(shop):
    fact = store(shop, "We release on Tuesdays.")
    shop.add_concept("Billing", "Service", promote=True)
    shop.add_edge("Billing", "USES", "charge_card", promote=True)
    shop.create_rule("classes", "classes[id, name] := *concepts[id, name, 'Class', _]")
    shop.create_lens("privacy")
    scopes = ["repo:shop", "lens:privacy"]
    assert [item.id for item in shop.brief(scopes=scopes).items] == [fact]
    assert shop.briefing(scopes=scopes).ids == (1,)


def test_punctuation_alone_finds_nothing(with_model, shop):
    assert found(shop, "paying") != []
    assert found(shop, '"*') == found(shop, "?") == []
