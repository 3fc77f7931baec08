"""The graph of entries and the names that they mention."""

import pytest
from support import EVERYWHERE, INJECTION, SIXTY, THIRTY, sql, store, write

from brainconnect import Forbidden, InvalidRequest, NotFound
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.search.names import find_names, mentions_name


def links(graph):
    return {(link.source, link.relation, link.target) for link in graph.links}


@pytest.mark.parametrize(
    ("text", "sure", "subjects"),
    [
        ("Sessions are cached in Redis.", ["Redis"], ["Sessions"]),
        ("We bill through Stripe Connect on Tuesdays.", ["Stripe Connect"], []),
        (
            "PostgreSQL's `max_wal_size` is in [[Tuning|here]].",
            ["PostgreSQL", "max_wal_size", "Tuning"],
            [],
        ),
        ("Never call getUser from src/net in C++.", ["getUser", "src/net", "C++"], []),
        ("See https://Example.com/A and/or wait, e.g. 30s.", [], []),
        (
            "ask Mina and Omar why the svc12 fails: k8s",
            ["Mina", "Omar", "svc12", "k8s"],
            [],
        ),
        ("Офис находится в Киеве.", ["Киеве"], ["Офис"]),
        ("a) Higher costs.\n- Lower risk.", [], ["Higher", "Lower"]),
    ],
)
def test_names_are_found_by_their_form(text, sure, subjects):
    found = find_names(text)
    assert [name.text for name in found if name.is_sure] == sure
    assert [name.text for name in found if not name.is_sure] == subjects


def test_a_mention_is_a_whole_word_and_an_acronym_keeps_its_case():
    assert mentions_name("We use redis.", "Redis")
    assert mentions_name("我们用Redis做缓存", "Redis")
    assert not mentions_name("Redistribute it.", "Redis")
    assert not mentions_name("Ask about it.", "IT")


@EVERYWHERE
def test_the_graph_has_entries_names_and_each_kind_of_link(brain):
    brain.supersede(store(brain, THIRTY), brain.capture(SIXTY).candidate_id)
    store(brain, "The Redis port is 6379.")
    store(brain, "The Redis port is 6380.")
    store(brain, "We keep the API sessions in Redis.", kind="decision", scopes="repo:a")
    store(brain, "Lunch is at noon.")

    graph = brain.graph()
    assert sorted(graph.entities) == ["API", "Redis"]
    assert links(graph) == {
        ("claim_2", "supersedes", "claim_1"),
        ("claim_4", "contradicts", "claim_3"),
        *((f"claim_{number}", "mentions", "API") for number in (1, 2, 5)),
        *((f"claim_{number}", "mentions", "Redis") for number in (3, 4, 5)),
    }
    assert {one.id for one in graph.entries if one.trusted} == {"claim_2", "claim_5", "claim_6"}
    assert {one.id for one in brain.graph(3).entries} == {"claim_3", "claim_4", "claim_5"}
    assert brain.graph(entity="redis", scopes="repo:a").entities == ("Redis",)
    assert brain.scopes() == {"global": 4, "repo:a": 1}


def test_a_neighbourhood_keeps_to_its_limit_and_says_so(brain):
    for number in range(6):
        store(brain, f"The team of r{number} uses Redis.")
    for around in ({}, {"entity": "Redis"}, {"ref": 1}):
        graph = brain.graph(**around, limit=3)
        assert (len(graph.entries), graph.truncated) == (3, True)
    assert not brain.graph(entity="Redis", limit=6).truncated
    with pytest.raises(InvalidRequest, match="from 1 to 200"):
        brain.graph(limit=201)


def test_the_graph_shows_only_what_a_recall_may(brain, agent):
    store(brain, "The cache is Redis.")
    hidden = [brain.capture(f"Redis is in Zanzibar{n}.").candidate_id for n in range(5)]
    brain.reject(2)
    brain.promote([3, 4, 5])
    brain.archive("claim_3")
    brain.erase(4)
    # As if a newer rule caught what an older one let through.
    sql(f"UPDATE entries SET text = 'Redis of Zanzibar. {INJECTION}' WHERE id = 5")

    for reader in (brain, agent):
        seen = [reader.graph(), reader.graph(1), reader.graph(entity="Redis")]
        assert "Zanzibar" not in dump_json(seen)
        for ref in hidden:
            with pytest.raises(NotFound):
                reader.graph(ref)


def test_only_a_reviewer_can_look_without_being_logged(brain, agent):
    store(brain, THIRTY)
    assert brain.recall("timeout", preview=True).items and brain.graph(preview=True).entries
    assert brain.exposure(1) == []
    for look in (agent.graph, lambda **options: agent.recall("timeout", **options)):
        with pytest.raises(Forbidden):
            look(preview=True)
        look()
    agent.close()
    assert [one.times for one in brain.exposure(1)] == [2]


def test_a_name_is_matched_as_in_a_search_and_its_entries_come_in_pages(brain):
    words = ("billing", "search", "mail", "export", "login")
    refs = {store(brain, f"The {word} service signs its webhooks.") for word in words}
    store(brain, "We keep it on the web.")

    pages = [brain.graph(entity="webhook", limit=2, offset=offset) for offset in (0, 2, 4)]
    assert [page.next_offset for page in pages] == [2, 4, None]
    assert sorted(item.id for page in pages for item in page.entries) == sorted(refs)
    assert set().union(*map(links, pages)) >= {(ref, "mentions", "webhook") for ref in refs}
    assert brain.graph(entity="IT").entries == ()
    assert [item.id for item in brain.graph(limit=2, offset=4).entries] == ["claim_2", "claim_1"]
    with pytest.raises(InvalidRequest, match="offset"):
        brain.graph(offset=-1)


def test_a_concepts_neighbours_come_in_pages_that_each_have_the_concept(brain):
    write("shop/pay.py", "".join(f"def step_{n}(): ...\n" for n in range(5)))
    brain.learn("shop")

    pages = [brain.graph(entity="pay.py", limit=3, offset=offset) for offset in (0, 3)]
    assert [page.next_offset for page in pages] == [3, None]
    assert pages[0].center == pages[1].center is not None
    names = [concept.name for page in pages for concept in page.concepts]
    assert sorted(name for name in names if "step" in name) == [f"step_{n}" for n in range(5)]
