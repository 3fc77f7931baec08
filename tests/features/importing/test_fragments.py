"""Importing again what release 0.1 split into fragments. `shop.py` has the documents."""

from pathlib import Path

import pytest
from fixtures.fragments import shop
from support import DIRECTLY, EVERYWHERE, SQLITE, files_holding, read_text, recalled, store, write
from support.mirrors import create_remote, open_other_ledger
from support.repositories import commit_all, create_checkout

from brainconnect import Brain

# The fragments' ids.
ALL = range(1, 16)
BADGE, PNPM, BIOME, FRIDAYS, TESTS, TOKEN, ACCOUNT, ALONE, DUTY = ALL[:9]
BROWSER, NOT_BROWSER, REDIS, CHOSEN, IMAGES, JSON = ALL[9:]

TOOLS = (
    "Shop > Tools: Install packages with pnpm, since the lock file is in its format.",
    "Format the code with Biome before a commit.",
    "Deploy from a laptop on Fridays.",
)


def load_fragments(brain, folder):
    export = read_text(Path(shop.__file__).with_name("export.jsonl"))
    brain.import_path(write("../export.jsonl", export.replace(shop.STAGE, folder)), promote=True)


@pytest.fixture
def checkout(home, monkeypatch):
    monkeypatch.chdir(create_checkout("shop", "acme/shop"))
    for name, text in shop.FILES.items():
        write(name, text)
    commit_all()
    return Path.cwd()


@pytest.fixture
def pending(checkout, database, brain, home):
    """The ledger has every fragment, as it would have from the release's command or server."""
    owner = f"given:{brain.whoami().name}:" if database == "server" else ""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("BRAINCONNECT_URL", raising=False)
        with Brain() as on_host:
            load_fragments(on_host, f"{owner}{checkout}")


@pytest.fixture
def trusted(pending, brain):
    brain.promote(list(ALL))


def texts(brain, status="promoted"):
    return sorted(claim.text for claim in brain.claims(status=status))


def describe(brain):
    """Return every entry's status, tags and text, and what waits for a person."""
    claims = [(one.id, one.status, one.tags, one.text) for one in brain.claims(status=None)]
    return claims, [one.id for one in brain.waiting_documents()]


def import_afresh(**options):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("BRAINCONNECT_URL", "BRAINCONNECT_DB"):
            patch.delenv(name, raising=False)
        with open_other_ledger("../fresh") as fresh:
            fresh.import_path(promote=True, **options)
            return sorted((one.text, one.kind, one.tags) for one in fresh.claims(status="promoted"))


def mentions(brain, word):
    return [text for text in texts(brain) if word in text]


@EVERYWHERE
@pytest.mark.parametrize("promote", [False, True])
def test_trusted_fragments_become_the_passages_of_a_new_import(trusted, brain, promote):
    assert len(brain.contradictions()) == 1
    report = brain.import_path(promote=promote)

    passages = brain.claims(status="promoted")
    assert sorted((one.text, one.kind, one.tags) for one in passages) == import_afresh()
    assert (report.added, report.outdated) == (0, 0) and report.merged > 10
    assert brain.contradictions() == [] and brain.waiting_documents() == []
    [tools] = brain.recall("pnpm").items
    assert (tools.text, tools.trusted, tools.stale) == ("\n".join(TOOLS), True, False)
    assert tools.valid_from.startswith("2025-05-28")

    before = describe(brain)
    assert brain.import_path(promote=promote).merged == 0
    assert describe(brain) == before


@SQLITE
def test_the_command_says_what_it_replaced_from_outside_the_repository_too(
    trusted, checkout, cli, monkeypatch
):
    monkeypatch.chdir(checkout.parent)
    said = cli("import", "shop/docs", "--scope", shop.SCOPE)
    assert "0 added, 2 unchanged, 4 fragments merged" in said


@DIRECTLY
def test_pending_fragments_become_pending_passages_until_an_import_promotes(pending, brain):
    brain.import_path()
    expected = [text for text, *_ in import_afresh()]
    assert (texts(brain), texts(brain, "pending")) == ([], expected)
    brain.import_path(promote=True)
    assert (texts(brain), texts(brain, "pending")) == (expected, [])


@SQLITE
@pytest.mark.parametrize("promote", [False, True])
def test_a_pending_fragment_is_trusted_only_by_promoting(pending, brain, promote):
    brain.promote([PNPM, BIOME])
    brain.import_path("AGENTS.md", promote=promote)
    assert mentions(brain, "Tools") == ["\n".join(TOOLS if promote else TOOLS[:2])]
    assert brain.claim(FRIDAYS).status == ("archived" if promote else "pending")


@DIRECTLY
@pytest.mark.parametrize(
    "decide",
    [
        lambda brain: brain.reject(f"claim_{FRIDAYS}", reason="Never."),
        lambda brain: brain.archive(f"claim_{FRIDAYS}"),
        lambda brain: brain.edit(f"claim_{FRIDAYS}", "Deploy from the pipeline."),
        lambda brain: brain.rescope(f"claim_{FRIDAYS}", "repo:acme/other"),
        lambda brain: brain.feedback(FRIDAYS, "wrong"),
        lambda brain: store(brain, "Shop > Tools: Do not deploy from a laptop on Fridays."),
    ],
    ids=["rejected", "archived", "edited", "moved", "reported", "contradicted"],
)
def test_a_fragment_that_was_decided_on_stays_so_and_out_of_its_passage(trusted, brain, decide):
    decide(brain)

    def standing():
        claims = (one for one in brain.claims(status=None) if "deploy from" in one.text.lower())
        return [(one.id, one.text, one.status, one.scope, one.trusted) for one in claims]

    before, rechecks = standing(), brain.inbox().rechecks
    for _ in range(2):
        brain.import_path(promote=True)
        assert (standing(), brain.inbox().rechecks) == (before, rechecks)
        assert mentions(brain, "pnpm") == ["\n".join(TOOLS[:2])]
        assert texts(brain, "pending") == []


@SQLITE
def test_a_fragment_that_is_now_several_passages_keeps_them_all_out(trusted, brain):
    brain.reject(f"claim_{DUTY}", reason="Too much.")
    brain.import_path(promote=True)
    assert mentions(brain, "Releases") == ["Shop > Releases: Nobody releases alone."]
    assert texts(brain, "pending") == []


@SQLITE
def test_a_rejected_decision_does_not_come_back_above_the_options(trusted, brain):
    brain.reject(f"claim_{CHOSEN}", reason="We went back on it.")
    brain.import_path(promote=True)
    assert mentions(brain, "in the browser") and not mentions(brain, "Chosen option")


@SQLITE
def test_a_fragments_tags_go_to_its_passage(trusted, brain):
    brain.retag(f"claim_{BIOME}", ["style"])
    brain.import_path()
    assert set(brain.recall("pnpm").items[0].tags) == {"style", "agent-rule"}


@SQLITE
def test_fragments_that_are_kept_contradict_each_other_no_longer(trusted, brain):
    for option in (BROWSER, NOT_BROWSER):
        brain.feedback(option, "stale")
    brain.import_path()
    assert brain.contradictions() == []
    assert brain.claim(BROWSER).trusted and brain.claim(NOT_BROWSER).trusted


@SQLITE
def test_a_fragment_of_two_files_becomes_a_rule_of_each_folder(trusted, brain):
    brain.import_path()
    assert "description" in brain.remind_of_file("web/page.html").text
    assert "description.\n" in mentions(brain, "JSON")[0]
    assert "JSON" not in brain.remind_of_file("web/page.html").text
    assert len(mentions(brain, "description")) == 2


@EVERYWHERE
def test_what_changed_between_the_imports_is_stale_and_only_proposed(trusted, brain):
    original = shop.FILES["AGENTS.md"]
    write("AGENTS.md", original.replace("with Biome", "with Prettier") + "\n## Pets\n\nNo dogs.\n")
    brain.import_path()

    assert recalled(brain, "Prettier dogs") == []
    assert [len(mentions(brain, word)) for word in ("Prettier", "dogs")] == [0, 0]
    assert len(texts(brain, "pending")) == 2
    assert [(one.text, one.stale) for one in brain.recall("Biome").items] == [
        ("\n".join(TOOLS), True)
    ]
    assert not brain.recall("unit tests").items[0].stale
    [waiting] = brain.waiting_documents()
    assert "Prettier" in repr(brain.document_card(waiting.id))

    write("AGENTS.md", original)
    assert not brain.recall("Biome").items[0].stale
    assert brain.waiting_documents() == []


@SQLITE
def test_promoting_a_changed_file_never_trusts_the_text_that_it_has_lost(pending, brain):
    brain.promote(PNPM)
    write("AGENTS.md", shop.FILES["AGENTS.md"].replace("with Biome", "with Prettier"))
    brain.import_path("AGENTS.md", promote=True)
    assert mentions(brain, "Tools") == ["\n".join(TOOLS).replace("Biome", "Prettier")]
    assert not [text for text in texts(brain, "superseded") if "Biome" in text]
    assert "Biome" not in repr(brain.cards(brain.queue()))


@SQLITE
def test_a_secret_stays_masked_and_its_passage_trusted(trusted, brain, home):
    brain.import_path()
    [access] = mentions(brain, "staging token")
    assert "production account" in access
    assert files_holding(home, shop.TOKEN) == []


@SQLITE
def test_an_erased_fragment_is_not_trusted_again(trusted, brain):
    brain.erase(FRIDAYS)
    brain.import_path()
    assert mentions(brain, "Tools") == ["\n".join(TOOLS[:2])]


@DIRECTLY
def test_one_undo_brings_the_fragments_back_and_they_can_be_merged_again(trusted, brain):
    brain.reject(f"claim_{FRIDAYS}", reason="Never.")
    fragments = texts(brain)
    brain.import_path(["AGENTS.md", "docs"])
    passages = texts(brain)

    brain.undo()
    assert texts(brain) == fragments
    brain.import_path(["AGENTS.md", "docs"])
    assert (texts(brain), texts(brain, "pending")) == (passages, [])


@DIRECTLY
def test_fragments_from_a_mirror_are_merged_without_those_that_were_rejected(checkout, brain):
    with open_other_ledger("../old") as old:
        load_fragments(old, str(checkout))
        old.promote(list(ALL))
        old.reject(f"claim_{FRIDAYS}", reason="Never.")
        old.sync_init(remote := create_remote("../remote.git"))
    brain.sync_init(remote)
    assert brain.import_path(promote=True).added == 0
    assert mentions(brain, "Tools") == ["\n".join(TOOLS[:2])]
    assert brain.waiting_documents() == []


@SQLITE
@pytest.mark.parametrize("promote", [False, True])
def test_erasing_a_passage_names_the_fragments_that_still_hold_it(pending, brain, promote):
    if promote:
        brain.promote(list(ALL))
    brain.import_path()
    [tools] = [one for one in brain.claims(status=None) if one.text == "\n".join(TOOLS)]
    named = brain.erase(tools.id).other_entries
    assert {int(ref.partition("_")[2]) for ref in named} == {PNPM, BIOME, FRIDAYS}
