"""Lenses: their files, their vocabulary's effect, and whom `lens use` reaches."""

import json
import os

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from support import COMMAND, DIRECTLY, INJECTION, SQLITE, recalled, store, write

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound, SafetyRefused, StateConflict
from brainconnect.cli.main import brainconnect
from brainconnect.features.code.lenses import lens_file

pytestmark = SQLITE

VOCABULARY = """name: privacy
version: 1.10
description: no
concepts:
  - type: Service
    description: Runs on its own
  - type: ProtectedData
relations:
  - rel: PROCESSES
    symmetric: false
  - rel: PAIRS_WITH
    symmetric: true
consolidation:
  PII: ProtectedData
"""
RULES = """rules:
  - name: exposed
    description: Protected data is paired with nothing
    body: |
      exposed[id, name] := *concepts[id, name, 'ProtectedData', _],
        *edges[_, id, _, 'PAIRS_WITH', _]
"""
LENS = "lens:privacy"
CARDS = "Card numbers are kept in the vault."
BOMB = "".join(f"x{n}: &x{n} [{f'*x{n - 1}, ' * 9 if n else 'x'}]\n" for n in range(30))


def test_values_are_read_as_they_were_typed():
    words = lens_file.parse_lens_file(VOCABULARY).vocabulary
    assert (words.version, words.description) == ("1.10", "no")
    assert [(one.rel, one.symmetric) for one in words.relations] == [
        ("PROCESSES", False),
        ("PAIRS_WITH", True),
    ]
    assert [words.preferred(one) for one in ("pii", "service", "Queue")] == [
        "ProtectedData",
        "Service",
        "Queue",
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + VOCABULARY.replace("\n", "\r\n"),
        "---\n# Ours\n\n" + VOCABULARY.replace("\n", " \t\n").rstrip(),
        VOCABULARY.replace("  ", "\xa0 "),
        VOCABULARY.replace("true", "Yes").replace("false", "no").replace("type:", "Type:"),
        VOCABULARY.replace("- type: ProtectedData", "- ProtectedData.\n  - ProtectedData\n  -"),
        VOCABULARY.replace("PAIRS_WITH", "pairs with").replace("Service", "Ｓervice"),
        VOCABULARY.replace("type: Prot", "type: &p Prot").replace("PII: ProtectedData", "PII: *p"),
        VOCABULARY + BOMB,
    ],
    ids=["windows", "spacing", "pasted", "case", "bare", "spelling", "anchor", "unused"],
)
def test_a_file_as_people_type_it_reads_as_the_clean_one(typed):
    assert (
        lens_file.parse_lens_file(typed).vocabulary
        == lens_file.parse_lens_file(VOCABULARY).vocabulary
    )


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("concepts:\n\t- type: A", "Line 2: YAML takes no tabs"),
        ("```yaml\nname: a\n```", "Line 1: A Markdown fence"),
        ("name: a\nversion: 1\nName: b", "Line 3: 'name' is on line 1 too"),
        ("concepts:\n- {type: A, description: x}\n- a", "Line 3: 'a' is described twice"),
        ("relations:\n- rel: A\n  symmetric: maybe", "Line 3: .* write true or false"),
        ("concepts:\n- description: x", "Line 2: This item has no `type:`"),
        ("concepts:\n- type:A", "Line 2: .* a space after"),
        ("concepts:\n- “A”", "Line 2: .* cannot be a type"),
        ("concepts: A, B", "Line 1: A list is needed"),
        ("name: a\ndescription: b: c", "Line 2: .* quote any value"),
        ("name: a\n---\nname: b", "Line 2: This is not one valid YAML document"),
        ("name: a\ndescription: \x07", "Line 2: "),
        ("consolidation: {A: B, b: a}", "Line 1: The alias A leads in a circle"),
        ("x: &x {rel: A}\nrelations:\n- <<: *x", "Line 3: `<<` is not supported"),
        (BOMB + "description: *x29", "Line 30: Text is needed"),
        ("concepts: &a [*a]", "Line 1: Lines of `key: value`"),
        (f"concepts: [&a {{type: A, description: {'x' * 9000}}}{', *a' * 20}]", "Line 1: .*100 kB"),
        ("[" * 400, "nested too deeply|Line 1"),
        ("services: {}", "Line 1: This is no lens file"),
        ("# Nothing", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_in_a_file_is_told_with_its_line(typed, told):
    with pytest.raises(InvalidRequest, match=told):
        lens_file.parse_lens_file(typed)


@DIRECTLY
def test_an_export_round_trips_and_deleting_is_one_decision(brain):
    made = brain.import_lens(VOCABULARY + RULES)
    assert (made.outcome, made.lens.rules, made.lens.entries) == ("created", ("exposed",), 0)
    exported = brain.export_lens("privacy")
    assert brain.import_lens(exported, replace=True).outcome == "unchanged"
    copy = brain.create_lens("copy", config=exported).lens
    assert copy.vocabulary == lens_file.parse_lens_file(VOCABULARY).vocabulary
    assert brain.export_lens("copy") == exported.replace("privacy", "copy")
    assert (
        lens_file.parse_lens_file(exported).rules[0][:3]
        == lens_file.parse_lens_file(RULES).rules[0][:3]
    )

    store(brain, CARDS, scopes=LENS)
    brain.capture("Names are personal data.", scopes=LENS)
    before = brain.lens("privacy")
    assert brain.delete_lens("privacy").lens.entries == 2
    assert [one.name for one in brain.lenses()] == ["copy"]
    assert (recalled(brain, "vault", scopes=LENS), brain.pending()) == ([], [])
    brain.undo()
    assert (brain.lens("privacy"), len(brain.pending())) == (before, 1)
    assert recalled(brain, "vault", scopes=LENS) == [CARDS]


def test_an_import_merges_or_replaces_and_is_all_or_nothing(brain):
    before = brain.import_lens(VOCABULARY + RULES).lens
    merged = brain.import_lens("name: privacy\nconcepts: [Queue, service]\nowner: us").lens
    assert [one.type for one in merged.vocabulary.concepts] == ["service", "ProtectedData", "Queue"]
    assert (merged.vocabulary.version, merged.rules) == ("1.10", ("exposed",))
    assert merged.warnings[0].startswith("Line 3: The key 'owner' was left out")
    brain.undo()

    replaced = brain.import_lens("concepts: [Queue]", name="privacy", replace=True).lens
    assert (len(replaced.vocabulary.concepts), replaced.rules) == (1, ())
    brain.undo()
    with pytest.raises(InvalidRequest, match=r"Line 3: .*broken"):
        brain.import_lens("concepts: [Queue]\nrules:\n- {name: broken, body: x}", name="privacy")
    with pytest.raises(SafetyRefused):
        brain.import_lens(f"description: {INJECTION}", name="privacy")
    now = brain.lens("privacy")
    assert (now.vocabulary, now.rules) == (before.vocabulary, before.rules)

    recased = RULES.replace("ProtectedData", "Protecteddata")
    brain.import_lens(f"description: No\n{recased}", name="privacy")
    exported = lens_file.parse_lens_file(brain.export_lens("privacy"))
    assert exported.vocabulary.description == "No"
    assert "'Protecteddata'" in exported.rules[0].body


def test_aliases_and_symmetry_reach_the_rules_and_other_terms_are_counted(brain):
    brain.import_lens(VOCABULARY + RULES)
    for name, kind in (("CardNumber", "pii"), ("Jobs", "Queue")):
        brain.add_concept(name, kind, scope=LENS, promote=True)
    brain.add_edge("Jobs", "PAIRS_WITH", "CardNumber", scope=LENS, promote=True)

    [checked] = brain.verify(rules="exposed", scopes=LENS).rules
    assert [one.name for one in checked.violations] == ["CardNumber"]
    assert {(one.term, one.golden, one.count) for one in brain.lens_terms("privacy")} == {
        ("ProtectedData", True, 1),
        ("PAIRS_WITH", True, 1),
        ("Queue", False, 1),
        ("Service", True, 0),
        ("PROCESSES", True, 0),
    }


@pytest.mark.parametrize("condition", ["'pii', _]", "t, _], t in ['PII']", "'Class', _]"])
def test_a_rule_may_name_an_alias_and_the_parsers_types_stay(brain, condition):
    write("shop/cards.py", "class Card: pass\n")
    code = brain.learn("shop").scope
    brain.import_lens(VOCABULARY + "  Class: Service\n")
    brain.add_concept("Card", "PII", scope=code, promote=True)
    brain.create_rule("r", f"r[id, name] := *concepts[id, name, {condition}")
    checked = brain.verify("r", scopes=[code, LENS])
    assert ([one.name for one in checked.rules[0].violations], checked.warnings) == (["Card"], ())


def test_a_misspelt_lens_is_no_pass(brain):
    for call in (
        lambda: brain.verify(scopes="lens:privcy"),
        lambda: brain.check_change([], scopes="lens:privcy"),
        lambda: brain.create_rule("r", "r[a, b] := *provenance[a, b]", scope="lens:privcy"),
    ):
        with pytest.raises(NotFound, match="no lens privcy"):
            call()


def test_blessing_a_term_again_keeps_what_is_not_said(brain):
    brain.import_lens(VOCABULARY)
    run("lens", "bless", "--lens", "privacy", "--rel", "pairs with", "--description", "Goes with")
    run("lens", "bless", "--lens", "privacy", "--type", "Service")
    words = brain.lens("privacy").vocabulary
    assert (words.relations[1].description, words.relations[1].symmetric) == ("Goes with", True)
    assert words.concepts[0].description == "Runs on its own"


def test_an_import_says_when_its_file_names_another_lens(brain):
    brain.import_lens(VOCABULARY)
    [warning] = brain.import_lens("name: owners\nconcepts: [Team]", name="privacy").lens.warnings
    assert "'owners', and it changed lens:privacy" in warning


def test_names_are_checked(brain):
    for name in ("", "default", "Export", "-a", "a b", "é", "a" * 65):
        with pytest.raises(InvalidRequest):
            brain.create_lens(name)
    assert brain.create_lens("2nd_try-B").lens.scope == "lens:2nd_try-B"
    with pytest.raises(StateConflict, match="exists already"):
        brain.create_lens("2nd_try-B")
    with pytest.raises(InvalidRequest, match="--lens"):
        brain.import_lens("name: Ethics board")


def test_an_agents_vocabulary_is_only_a_proposal(brain, agent):
    before = brain.import_lens(VOCABULARY).lens
    with pytest.raises(Forbidden):
        agent.import_lens(VOCABULARY)
    proposal = agent.capture("Lunch is at noon.", scopes=LENS, key=LENS)
    assert agent.lens("privacy").vocabulary == before.vocabulary

    brain.promote(proposal.candidate_id)
    assert "is not in use" in brain.lens("privacy").warnings[0]
    assert "is not in use" in brain.verify(scopes=LENS).warnings[-1]
    assert brain.import_lens(VOCABULARY, replace=True).lens.vocabulary == before.vocabulary


def run(*arguments, **env):
    """The command line in this process, which is quicker. A refusal is raised."""
    return CliRunner().invoke(brainconnect, arguments, env=env, catch_exceptions=False)


@pytest.mark.anyio
async def test_lens_use_reaches_the_command_line_and_no_agent(brain):
    run("lens", "create", "privacy", "--config", str(write("privacy.yml", VOCABULARY)))
    store(brain, CARDS, scopes=LENS)
    run("lens", "use", "privacy")
    recall = run("recall", "vault")
    assert CARDS in recall.stdout
    assert "Using the lens privacy" in recall.stderr
    run("concept", "create", "--name", "Vault", "--type", "Store")
    assert "Store" in run("lens", "stats", "--candidates").stdout
    run("lens", "bless", "--type", "Store")
    assert json.loads(run("lens", "stats", "--candidates", "--json").stdout) == []
    with pytest.raises(StateConflict, match="your active lens"):
        run("lens", "delete", "privacy", "--yes")
    assert "lens" not in run("recall", "vault", BRAINCONNECT_DB="other.db").stderr

    assert recalled(brain, "vault") == []
    arguments = [*COMMAND[1:], "mcp", "serve"]
    server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        found = await client.call_tool("brain_recall", {"query": "vault"})
        await client.call_tool("brain_capture", {"text": "The vault opens at nine."})
    assert json.loads(found.content[0].text)["items"] == []
    assert [one.scope for one in brain.pending() if "nine" in one.text] == ["global"]

    run("lens", "use", "default")
    with pytest.raises(InvalidRequest, match="0 rules and 2 entries; add --yes"):
        run("lens", "delete", "privacy")


@pytest.mark.ledgers("server")
def test_a_lens_that_is_out_of_reach_or_deleted_says_so(brain):
    brain.import_lens(VOCABULARY + RULES)
    assert brain.import_lens(brain.export_lens("privacy")).outcome == "unchanged"
    brain.add_concept("Jobs", "Queue", scope=LENS)
    inside = brain.create_token("inside", "agent", scopes=LENS).token
    outside = brain.create_token("outside", "reviewer", scopes="repo:acme/api").token
    with Brain(token=inside) as member, Brain(token=outside) as stranger:
        assert (brain.lens("privacy").entries, member.lens("privacy").entries) == (1, 0)
        assert all(one.golden for one in member.lens_terms("privacy"))
        assert stranger.lenses() == []
        with pytest.raises(Forbidden):
            stranger.delete_lens("privacy")

    run("lens", "use", "privacy")
    with pytest.raises(Forbidden, match=r"lens use default.* does not cover lens:privacy"):
        run("recall", "vault", BRAINCONNECT_TOKEN=outside)
    brain.delete_lens("privacy")
    with pytest.raises(NotFound, match="has been deleted"):
        run("recall", "vault")
