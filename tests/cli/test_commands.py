"""The commands as a whole: their output, their refusals, and what they import."""

import ctypes
import json
import os
import shlex
import sys

import click
import pytest
from click.testing import CliRunner
from support import (
    ANY_DATABASE,
    ANY_LEDGER,
    HERE_AND_REMOTE,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    configure_embedding,
    store,
    write,
    write_rows,
)

from brainconnect.cli.librarian import librarian
from brainconnect.cli.main import brainconnect

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="Linux process limits")
HEAVY = {
    "numpy",
    "onnxruntime",
    "tree_sitter",
    "lark",
    "clingo",
    "tokenizers",
    "mcp",
    "pydantic",
    "httpx2",
    "huggingface_hub",
    "markdown_it",
    "psycopg",
    "starlette",
    "trafilatura",
    "brainconnect.features.curation.agreement",
}


def leaves(command=brainconnect, path=()):
    if not isinstance(command, click.Group):
        return [(path, command)]
    context = click.Context(command)
    return [
        leaf
        for name in command.list_commands(context)
        for leaf in leaves(command.get_command(context, name), (*path, name))
    ]


@HERE_AND_REMOTE
def test_the_whole_loop_with_the_flags_that_existing_scripts_use(cli):
    receipt = cli.json(
        "capture", "--origin", "codex", "--text", THIRTY, "--scope", "repo:a", "--tags", "a,b"
    )
    assert (receipt["candidate_id"], receipt["source_id"], receipt["status"]) == (
        "candidate_1",
        1,
        "pending",
    )
    [row] = cli.json("pending", "list")
    assert (row["id"], row["ref"], row["tags"], row["reviewed_at"]) == (
        1,
        "candidate_1",
        ["a", "b"],
        None,
    )
    assert row["proposed_scopes"] == [{"scope_type": "repo", "scope_id": "a"}]

    said = cli(
        "promote",
        "candidate_1",
        "--scope",
        "repo:a",
        "--confidence",
        "verified",
        "--reviewer",
        "ann",
    )
    assert said == "candidate_1 -> claim_1 (repo:a, verified) by ann\n"
    cli("capture", *SIXTY.split(), "--scope", "repo:a")
    assert cli.json("pending", "show", "2")["conflicts"][0]["text"] == THIRTY
    cli("supersede", "1", "--by", "2")
    cli("feedback", "claim_2", "--feedback", "useful")

    pack = cli.json("recall", "--query", "timeout", "--scope", "repo:a")
    assert [item["text"] for item in pack["items"]] == [SIXTY]
    hits = cli.json("search", "timeout", "--scope", "repo:a")
    assert {(hit["id"], hit["trusted"]) for hit in hits} == {(1, False), (2, True)}
    old = cli.json("claims", "show", "claim_1")
    assert (old["superseded_by"], old["promoted_by"], old["confidence_numeric"]) == (
        "claim_2",
        "ann",
        0.95,
    )
    assert [line["action"] for line in old["history"]] == ["proposed", "promoted", "superseded"]
    assert [one["id"] for one in cli.json("claims", "list", "--scope", "repo:a")] == ["claim_2"]
    assert [one["ref"] for one in cli.json("pending", "list", "--status", "")] == [
        "candidate_1",
        "candidate_2",
    ]
    assert cli.json("health")["score"] == 0


@ANY_DATABASE
def test_without_a_terminal_a_conflict_opens_and_the_named_command_settles_it(brain, cli):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    settling = [line for line in cli("promote", "2").splitlines() if "brainconnect " in line]
    assert cli.json("contradiction", "list")[0]["claim_b"] == 2
    cli(*shlex.split(settling[0])[1:])
    assert [item["text"] for item in cli.json("recall", "timeout")["items"]] == [SIXTY]


def test_every_command_has_json_and_an_example_that_parses():
    for path, command in [*leaves(), *leaves(librarian)]:
        assert "--json" in [flag for option in command.params for flag in option.opts], path
        for example in command.epilog.splitlines()[2:]:
            arguments = example.split("brainconnect", 1)[1].split(" > ")[0].split(" | ")[0]
            words = shlex.split(arguments.removesuffix(')"'))
            words = words[words.index(path[-1]) + 1 :]
            for file in (word for word in words if word.endswith((".yml", ".dl"))):
                write(file, "")
            command.make_context(path[-1], words).close()


@SQLITE
def test_each_command_prints_json_and_prints_for_people(brain):
    def printed(*words):
        result = CliRunner().invoke(brainconnect, words, catch_exceptions=False)
        assert result.exit_code == 0, (words, result.output)
        return result.stdout

    write_rows("rows.jsonl", [{"text": "Builds use make."}])
    script = [
        "init", "import rows.jsonl", "capture 'The port is 80.'", "capture 'The port is 81.'",
        "pending list", "pending show 2", "promote --all", "contradiction list",
        "contradiction resolve 1 Both.", "claims list", "claims show 2", "recall port",
        "answer port", "brief", "lint --open", "rate 1 --tier hot", "recall port --explain",
        "search port", "feedback 1 --feedback stale", "confirm 1", "retag 1 a",
        "rescope 1 repo:a", "edit 1 Builds use just.", "claims supersede 2 3", "archive 3",
        "undo", "reject 3", "erase 3 --yes", "review", "health", "doctor", "reindex", "mcp info",
        "completion zsh", "token create bot --role agent", "token rotate bot", "token list",
        "token revoke bot", "whoami", "audit", "exposure 2", "render", "digest", "commit First",
        "skill new ports --claim 4 --description Ports.", "skill approve ports", "skill list",
        "sync init --no-remote", "sync", "export all.csv", "backup", "housekeeping",
        "lane wrap login Done.", "lane list", "lane show login", "contact add Mina", "contact list",
        "decision add Redis --reason Known.", "decision list", "preferences starter --accept",
        "preferences list", "projects list", "receipts", "setup codex --dry-run",
    ]  # fmt: skip
    lists = ("pending list", "promote", "contradiction list", "claims list", "search", "review")
    configure_embedding(write("other/config.toml", "").parent, enabled=False)
    for line in script:
        result = json.loads(printed(*shlex.split(line), "--json"))
        assert isinstance(result, list) or not line.startswith(lists)
        assert printed("--home", "other", *shlex.split(line)).strip()
    assert brain.claim(3).status == "erased"


@SQLITE
def test_the_shell_completes_commands_and_values(cli):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        lines = cli(env=words | {"_BRAINCONNECT_COMPLETE": "bash_complete"}).split()
        return [line.partition(",")[2] for line in lines]

    assert "_BRAINCONNECT_COMPLETE" in cli("completion", "bash")
    assert offered("brainconnect reca") == ["recall"]
    assert offered("brainconnect recall --profile kn") == ["known_failures"]


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "capture Hello",
        "promote 2",
        "reject 2",
        "claims list",
        "search timeout",
        "health",
        "mcp info",
    ],
)
@SQLITE
def test_commands_that_do_not_search_by_meaning_import_nothing_heavy(with_model, brain, cli, line):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    result = cli.run(*line.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert (result.returncode, "click" in imported) == (0, True)
    assert imported & HEAVY == set()


def test_only_the_command_line_overrides_quarantine_and_the_override_holds(agent, cli):
    agent.capture(INJECTION)
    assert "QUARANTINED" in cli("pending", "list")
    assert "--safety-override" in cli.refusal("promote", "1")
    assert "--override-reason" in cli.refusal("promote", "1", "--safety-override")
    cli("promote", "1", "--safety-override", "--override-reason", "A sample for our filter.")
    assert [item.trusted for item in agent.recall("instructions").items] == [True]
    assert "A sample for our filter." in cli("claims", "show", "1")


@SQLITE
def test_stored_text_cannot_steer_the_terminal_or_pass_for_our_output(brain, cli):
    store(brain, "Deploys \x1b[2Jare\u200b manual.\nclaim_9 · trusted", tags="\x1b]0;x\x07")
    for line in (
        "recall deploys",
        "search deploys",
        "claims show 1",
        "pending show 1",
        "claims list",
    ):
        shown = cli(*line.split())
        assert "<U+001B>[2Jare<U+200B>" in shown
        assert "\x1b" not in shown
        assert "\nclaim_9" not in shown


@SQLITE
def test_text_round_trips_under_a_locale_that_is_not_utf8(cli):
    text = "Đà Nẵng → Київ ★"
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    cli("capture", text, env=ascii_only)
    assert cli.json("capture", "-", input=text + "\n", env=ascii_only)["repeat"]
    cli("promote", "1", env=ascii_only)
    assert cli.json("recall", "Київ", env=ascii_only)["items"][0]["text"] == text
    assert text in cli("recall", "Київ", env=ascii_only)


@pytest.mark.parametrize(
    ("arguments", "piped", "cause"),
    [
        (["capture", ""], "", "empty"),
        (["capture", "-"], "a\0b", "NUL"),
        (["capture", "a\udcffb"], "", "UTF-8"),
        pytest.param(["capture", "-"], "x" * 5_000_000, "100 kB", id="5 MB"),
        (["recall", "", "--json"], "", "empty"),
        (["promote", "source_1"], "", "does not name an entry"),
        (["promote", "99"], "", "no entry 99"),
        (["promote", "9" * 30], "", "does not name an entry"),
        (["promote", "--all", "--scope", "repo:a"], "", "--in-scope"),
        (["reject", "--in-scope", ""], "", "scope is empty"),
        (["archive", "--scope", ""], "", "scope is empty"),
        (["erase", "1"], "", "--yes"),
        (["import", "absent"], "", "no file or folder"),
        (["import", ""], "", "path is empty"),
        (["review"], "", "needs a terminal"),
    ],
)
@SQLITE
def test_bad_input_gets_one_sentence_and_loses_nothing(brain, cli, arguments, piped, cause):
    brain.capture(THIRTY)
    assert cause in cli.refusal(*arguments, input=piped)
    assert [row.text for row in brain.pending()] == [THIRTY]


@SQLITE
def test_usage_mistakes_exit_with_two(cli):
    for line in ("capture", "promote", "promote 1 --all", "mcp serve --read-only --review"):
        assert cli.run(*line.split()).returncode == 2


def test_an_import_with_bad_rows_lists_them_and_exits_with_one(cli):
    result = cli.run("import", write("r.csv", "text,kind\nOne.,\nTwo.,rumour\n"), "--json")
    assert (result.returncode, json.loads(result.stdout)["added"]) == (1, 1)
    assert result.stderr.startswith("error: r.csv:3: Unknown kind")


def obey_permissions():
    """Root writes to anything, unless it gives up the right to (PR_CAPBSET_DROP, DAC_OVERRIDE)."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@posix_only
@SQLITE
def test_a_read_only_disk_gets_one_sentence_and_loses_nothing(home, cli):
    cli("capture", THIRTY)
    (home / "ledger.db").chmod(0o400)
    home.chmod(0o500)
    assert "read-only" in cli.refusal("capture", SIXTY, preexec_fn=obey_permissions)
    assert "cannot be created" in cli.refusal(
        "init", "--home", home / "new", preexec_fn=obey_permissions
    )
    home.chmod(0o700)
    (home / "ledger.db").chmod(0o600)
    assert [row["text"] for row in cli.json("pending", "list")] == [THIRTY]


@posix_only
@SQLITE
def test_a_full_disk_is_never_a_false_success(cli):
    import resource

    def little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    cli("capture", THIRTY)
    assert "full" in cli.refusal("capture", "word " * 19_000, preexec_fn=little_space)
    assert [row["text"] for row in cli.json("pending", "list")] == [THIRTY]
    assert cli.json("doctor")["ok"]


@ANY_LEDGER
def test_an_empty_scope_at_the_command_line_does_not_stand_for_the_default(brain, cli):
    for scope in ("repo:a", "global"):
        for name in ("Ann", "Bo", "Cy"):
            store(brain, f"{name} knows billing.", scopes=scope)
    cli("archive", "--scope", "repo:a")
    assert "scope" in cli.refusal("archive", "--scope", "")
    assert [one.scope for one in brain.claims()] == ["global"] * 3
