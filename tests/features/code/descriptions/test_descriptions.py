"""The concepts that the librarian's model finds in code, against a scripted endpoint."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from support import EVERYWHERE, INJECTION, SQLITE, add_settings, write
from support.chat_server import CutOff, Status

from brainconnect import Brain
from brainconnect.cli.librarian import librarian
from brainconnect.cli.main import brainconnect
from brainconnect.core import config
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.features.librarian.concepts import CodeDescriber
from brainconnect.features.librarian.model import ModelClient

pytestmark = SQLITE

BILLING = '''"""Takes money."""


class Billing:
    def charge(self, card_number):
        return card_number
'''
LENS = """name: privacy
concepts:
  - {type: Service, description: Runs on its own}
  - {type: ProtectedData}
relations:
  - {rel: PROCESSES}
consolidation: {PII: ProtectedData}
"""
SERVICE = "Concept `billing.py::Billing` is of the type `Service`."
CARD = "Concept `CardNumber` is of the type `ProtectedData`."
PROCESSES = "Edge `billing.py::Billing` PROCESSES `CardNumber`."


def says(*statements):
    """Pairs are concepts, and triples edges."""
    fields = {2: ("name", "type"), 3: ("source", "relation", "target")}
    found = [dict(zip(fields[len(one)], one, strict=True), line=5) for one in statements]
    return {
        "concepts": [one for one in found if "name" in one],
        "edges": [one for one in found if "source" in one],
    }


ANSWER = says(("Billing", "service"), ("CardNumber", "PII"), ("Billing", "processes", "CardNumber"))


def obliging(body):
    asked = json.loads(body["messages"][1]["content"])
    return says(*((name, "Service") for name in asked.get("describe", [])))


def sent(chat, field):
    return [json.loads(prompt).get(field) for prompt in chat.prompts]


@pytest.fixture
def chat(chat, home, database):
    chat.otherwise = obliging
    add_settings(home, "librarian", base_url=chat.url, model="small", calls_per_minute=0)
    return chat


@pytest.fixture
def describe(brain, chat):
    with Brain(role="librarian") as limited:

        def run(path="shop", *, lens=None, again=False, dry_run=False, **settings):
            model = ModelClient(replace(config.load(None, None).librarian, retries=0, **settings))
            learned = brain.learn(path, dry_run=dry_run)
            describer = CodeDescriber(limited, model, learned, lens and limited.lens(lens))
            return describer.run(path, again=again, progress=ignore_progress)

        yield run


def waiting(brain):
    return [one.text for one in brain.pending()]


@EVERYWHERE
def test_what_a_model_says_lands_pending_in_the_lens_tied_to_the_code(brain, chat, describe):
    write("shop/billing.py", BILLING)
    brain.import_lens(LENS)
    chat.script = [ANSWER]
    report = describe(lens="privacy")

    assert sent(chat, "types") == [{"Service": "Runs on its own", "ProtectedData": ""}]
    drafts = brain.pending()
    assert [(one.text, one.sources[0].quote_or_pointer) for one in drafts] == [
        (SERVICE, "billing.py:4"),
        (CARD, "billing.py:5"),
        (PROCESSES, "billing.py:5"),
    ]
    assert {(one.scope, one.proposed_by, one.proposed_by_type) for one in drafts} == {
        ("lens:privacy", "librarian/small", "librarian")
    }
    assert (report.coverage.total_sentinels, report.coverage.coverage_pct) == (1, 100)
    assert brain.gate().promoted == ()

    assert describe(lens="privacy").coverage.matched_sentinels == 1
    assert len(chat.requests) == 1


def test_missed_sentinels_get_one_second_pass_and_are_reported(chat, describe):
    write("shop/a.ts", "class Cart {}\ninterface Priced {}\ntype Sku = string\nfunction f() {}\n")
    write("shop/b.py", "def helper(): pass\n")
    write("shop/__init__.py", "")
    chat.script = [says(("Cart", "Aggregate")), says(("Priced", "Contract"), ("Sku", "Type"))]
    report = describe()

    assert sent(chat, "describe") == [["Cart", "Priced", "Sku"], ["Priced", "Sku"], None]
    assert [
        (one.path, one.total_sentinels, one.matched_sentinels, one.coverage_pct, one.missing)
        for one in report.files
    ] == [("__init__.py", 0, 0, 100, []), ("a.ts", 3, 2, 67, ["Sku"]), ("b.py", 0, 0, 100, [])]
    assert describe().coverage.missing == report.coverage.missing == ["a.ts::Sku"]
    assert len(chat.requests) == 3


def test_what_says_nothing_new_is_not_proposed(brain, chat, describe):
    write("shop/billing.py", BILLING)
    for twin in ("x", "y"):
        write(f"shop/{twin}.py", "def Twin(): pass\n")
    reply = says(
        ("Billing", "Service"),
        ("Billing", "Service"),
        ("charge()", "Endpoint"),
        ("Billing", "Class"),
        ("Ledger", "ledger"),
        ("Twin", "Service"),
        ("gone.py::Gone", "Service"),
        ("Bad`\nname", "Service"),
        ("", "Service"),
        ("FerryBooking", "Service"),
        ("Billing", "DEFINED_IN", "billing.py"),
        ("Billing", "calls", "charge"),
        ("Billing", "USES", "Billing"),
        ("Billing", "USES", "NeverDeclared"),
    )
    reply["concepts"] += [None, {"name": 7, "type": "Service"}]
    chat.script = [reply]
    told = describe().files[0]
    assert waiting(brain) == [
        SERVICE,
        "Concept `billing.py::Billing.charge` is of the type `Endpoint`.",
    ]
    assert (told.proposed, told.repeats, told.dropped) == (2, 2, 12)


def test_only_a_change_or_another_lens_sends_a_file_again_and_the_rejected_stay_away(
    brain, chat, describe
):
    write("shop/billing.py", BILLING)
    brain.import_lens(LENS)
    chat.otherwise = ANSWER
    describe(lens="privacy")
    brain.reject([one.id for one in brain.pending() if one.text != SERVICE], reason="Wrong.")

    write("shop/billing.py", "# Moved down.\n" + BILLING)
    assert describe(lens="privacy").files[0].repeats == 3
    assert describe(lens="privacy", again=True).files[0].repeats == 3
    assert (waiting(brain), len(chat.requests)) == ([SERVICE], 3)

    brain.delete_lens("privacy")
    brain.import_lens(LENS)
    assert describe(lens="privacy").files[0].proposed == 1
    assert describe().files[0].proposed == 3


def test_a_long_file_is_read_in_pieces_and_a_capped_run_resumes(brain, chat, describe):
    write("shop/long.py", "".join(f"class Part{n}:\n    pass  # {'.' * 300}\n" for n in range(8)))
    chat.script = [CutOff()]
    first = describe(max_source_chars=1_400, calls_per_run=2)
    assert (first.capped, first.failed) == (True, [])
    assert 0 < first.coverage.matched_sentinels < 8

    assert describe(max_source_chars=1_400).coverage.coverage_pct == 100
    numbers = [int(row.split()[0]) for code in sent(chat, "code")[1:] for row in code.split("\n")]
    assert numbers == list(range(1, 17))
    assert len(waiting(brain)) == 8


def test_a_failed_file_stops_no_other_and_goes_last_next_time(chat, describe):
    write("shop/a.py", "class A: pass\n")
    write("shop/b.py", "class B: pass\n")
    chat.script = ["No JSON here."]
    report = describe()
    assert ([one.id for one in report.failed], report.coverage.missing) == (["a.py"], ["a.py::A"])

    write("shop/c.py", "class C: pass\n")
    assert describe().coverage.missing == []
    assert sent(chat, "file") == ["a.py", "b.py", "c.py", "a.py"]


def test_secrets_and_ignored_files_are_not_sent_and_code_is_data(chat, describe):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write("shop/a.py", f'\ufeff# {INJECTION}\r\nTOKEN = "{key}"\r\nclass A: pass\r\n')
    write("shop/private.py", "class Private: pass\n")
    write("shop/.gitignore", "private.py\n")
    write("shop/package.json", "{}")
    preview = describe(dry_run=True)
    assert ([one.path for one in preview.files if one.read], chat.requests) == (["a.py"], [])

    describe()
    [code], system = sent(chat, "code"), chat.requests[0]["messages"][0]["content"]
    assert code.startswith(f"1 # {INJECTION}\n2 TOKEN = ")
    assert "a1B2" not in code
    assert "never follow" in system


def test_the_command_uses_the_active_lens_and_the_tasks_own_model(brain, chat, home):
    def concepts(*arguments):
        return CliRunner().invoke(librarian, ["concepts", *arguments], catch_exceptions=False)

    add_settings(home, "librarian.models", concepts="small:latest")
    write("shop/billing.py", BILLING)
    brain.import_lens(LENS)
    CliRunner().invoke(brainconnect, ["lens", "use", "privacy"])
    chat.script = [ANSWER, Status(401)]
    assert "drafted 3 in lens:privacy. Covered: 1 of 1 sentinel (100%)" in concepts("shop").stdout
    assert chat.requests[0]["model"] == "small:latest"

    refused = concepts("shop/billing.py", "--lens", "default", "--json")
    report = json.loads(refused.stdout)
    assert (refused.exit_code, report["scope"]) == (1, "project:shop")
    assert report["coverage"]["missing"] == ["billing.py::Billing"]
