"""The hook that asks a person before an agent runs a reviewer's command."""

import subprocess
import sys

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brainconnect.cli.main import brainconnect
from brainconnect.features.hooks import guard

DECIDING = """\
promote 7
reject --all
edit 7 'We ship on Fridays.'
import notes.md --promote
import
import --scope global --tags a,b
import $NOTHING
import < keys.txt
gate
ui
review
sync
skill approve deploys
token create bot
restore old.db --yes
erase 7
undo
add page.html
mcp serve --review
preferences add 'Answer first.'
preferences starter --accept
projects scan . --promote
claims supersede 1 2
contradiction resolve 1
source reopen 3
curate --apply=abc
lint --open
file-claims --source 1 --json - --refile
setup codex
concept create --name Billing --type Service --promote
edge delete claim_7
rule delete layers
lens use privacy
confirm 7
unanchor 7
a-command-of-next-year
--home /x promote 7
--home=/x promote 7
--home recall promote 7
pending --home list something-new
promote 7 --note --help
import x --promote --scope --dry-run
$ACTION 7
"pro"mote 7
""".splitlines()

DISGUISED = [
    "cd /srv/app && brainconnect promote 7",
    "brainconnect recall x; brainconnect promote 7",
    "ls\nbrainconnect \\\n  promote 7",
    "A=1 B='x y' brainconnect promote 7",
    "env -u X A=1 brainconnect promote 7",
    "~/.local/bin/brainconnect promote 7",
    '"/opt/my tools/brainconnect" promote 7',
    r".venv\Scripts\brainconnect.exe promote 7",
    "python3.12 -P -m brainconnect promote 7",
    "python -X utf8 -mbrainconnect promote 7",
    "uv run brainconnect promote 7",
    "uv run --directory /x --frozen python -m brainconnect promote 7",
    "uvx --from brainconnect-ledger brainconnect promote 7",
    "sudo -u brain timeout 5s brainconnect promote 7",
    "bash -lc 'cd x && brainconnect promote 7'",
    "sh -c \"sh -c 'brainconnect promote 7'\"",
    "eval 'brainconnect promote 7'",
    "yes | brainconnect erase 7 2>&1 | tail",
    "2>/dev/null brainconnect promote 7",
    "echo 7 | xargs -n 1 -I {} brainconnect promote {}",
    'echo "done: $(brainconnect promote 7)"',
    "echo `brainconnect promote 7`",
    "diff <(brainconnect promote 7) x",
    'brainconnect capture "$(brainconnect promote 7)"',
    "(brainconnect promote 7) &",
    "for n in 1 2; do brainconnect promote $n; done",
    "if ! brainconnect promote 7; then :; fi",
    "echo 'brainconnect promote 7' | bash",
    "bash <<'EOF'\nbrainconnect promote 7\nEOF",
    "cat <<EOF\n$(brainconnect promote 7)\nEOF",
    "cat <<EOF\nit's text\nEOF\nbrainconnect promote 7",
    "echo $((1 << 2))\nbrainconnect promote 7",
    "B='uv run brainconnect'; $B promote 7",
    '"$(which brainconnect)" promote 7',
    "find . -name '*.md' -exec brainconnect import {} --promote \\;",
    "docker compose exec -T brainconnect brainconnect promote 7",
    "docker exec -e A=1 -w /srv brain brainconnect promote 7",
    "ssh -p 22 brain 'brainconnect promote 7'",
    "ssh -i key brain brainconnect promote 7",
    "echo " + "$(" * 2_000 + "brainconnect promote 7",
]

HARMLESS = [
    "ls -la",
    "brainconnect",
    "brainconnect --version",
    "brainconnect promote --help",
    "brainconnect recall 'how do I promote' --json | jq .",
    "brainconnect capture 'Run brainconnect promote; then --promote it.'",
    "brainconnect --home /x pending list",
    "brainconnect import docs/adr",
    "brainconnect import --tags adr --json docs/adr",
    "brainconnect import --dry-run",
    "brainconnect import docs/adr --promote --dry-run",
    "brainconnect gate --dry-run",
    "brainconnect triage",
    "brainconnect mcp serve --read-only",
    "brainconnect-librarian triage",
    "grep -rn 'brainconnect promote' docs",
    "echo brainconnect promote 7",
    "git commit -m 'Make brainconnect promote quicker'",
    "git commit -m \"$(cat <<'EOF'\nDon't (ever) run\nbrainconnect promote 7\nEOF\n)\"",
    "cat > notes.md <<'EOF'\n`brainconnect promote 7`\nEOF",
    "ls # brainconnect promote 7",
    "cd brainconnect && make test",
    "uv run pytest src/brainconnect tests",
    "uv run --frozen mypy src/brainconnect tests",
    "uv run --frozen pyright src/brainconnect",
    "uv add brainconnect-ledger click",
    "python -m pytest brainconnect tests",
    "command -v brainconnect promote",
    "sudo -u brainconnect ls /srv",
    "sudo systemctl status brainconnect nginx",
    "find . -name brainconnect -type d",
    "git ls-files | xargs -r grep brainconnect docs",
    "docker compose logs brainconnect db",
    "docker compose exec brainconnect ls /data",
]


def decision(command):
    return "ask" if guard.check_tool_call({"tool_input": {"command": command}}) else None


def test_it_asks_before_every_command_that_decides():
    assert [one for one in DECIDING if decision(f"brainconnect {one}") != "ask"] == []


def test_it_sees_through_the_ways_in_which_a_shell_runs_a_command():
    assert [one for one in DISGUISED if decision(one) != "ask"] == []


def test_it_is_silent_on_reading_proposing_and_mere_mentions():
    assert [one for one in HARMLESS if decision(one)] == []


@pytest.mark.parametrize("given", [None, "text", {}, {"command": 7}, {"file_path": "brainconnect"}])
def test_another_tools_input_is_left_alone(given):
    assert guard.check_tool_call({"tool_input": given}) is None


@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"'\"`$()<>|&\\\n #=", "<<", "bash", "-c", "env", "python"])))
def test_no_broken_syntax_after_a_command_hides_it(pieces):
    rest = "".join(pieces)
    assert decision(f"{rest} brainconnect") in (None, "ask")
    assert decision(f"brainconnect promote 7; {rest}") == "ask"


def test_the_safe_list_names_real_commands_and_no_group_as_a_whole():
    context = click.Context(brainconnect)
    for name in guard._SAFE_COMMANDS:
        assert not isinstance(brainconnect.get_command(context, name), click.Group | None), name
    for name, subcommands in guard._SAFE_SUBCOMMANDS.items():
        assert set(subcommands.split()) <= set(brainconnect.get_command(context, name).commands)


def test_it_imports_nothing_heavy():
    script = (
        "import sys, brainconnect.features, re, typing, collections.abc\n"
        "before = set(sys.modules)\n"
        "import brainconnect.features.hooks.guard; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "brainconnect.features.hooks.guard" in loaded
    assert [name for name in loaded if not name.startswith("brainconnect.features.hooks")] == []
