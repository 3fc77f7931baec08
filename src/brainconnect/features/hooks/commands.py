"""The `brainconnect hook` and `brainconnect statusline` commands.

They are here for `--help` and `--json`. When a client runs them, `cli/launch.py` goes straight to
`events.main`, and does not load Click.
"""

import sys
from typing import Any

import click

from brainconnect.core import config
from brainconnect.core.terminal.command import command, get_chosen_home, open_session
from brainconnect.core.terminal.output import print_result
from brainconnect.features.hooks import events
from brainconnect.features.hooks.ledger_status import has_ledger
from brainconnect.features.hooks.operations import glance
from brainconnect.features.hooks.records import Glance

_SINGLE_OPTIONS = ("url", "token-file", "db-file")
_url_option = click.option("--url", metavar="URL", help="A server. Default: $BRAINCONNECT_URL.")
_token_option = click.option("--token-file", metavar="FILE", help="Read BRAINCONNECT_TOKEN here.")
_db_option = click.option("--db-file", metavar="FILE", help="Read BRAINCONNECT_DB here.")
_env_option = click.option("--env", metavar="NAME=VALUE", multiple=True, help="Set a variable.")


@command("hook", 'echo \'{"prompt": "Ship it today?"}\' | brainconnect hook user-prompt-submit')
@click.argument("event", type=click.Choice(events.EVENTS))
@_url_option
@_token_option
@_db_option
@_env_option
@click.option("--client", metavar="NAME", help="Who is calling. Default: claude-code.")
def hook_command(**_options: object) -> None:
    """Answer a coding agent's hook, which `setup` installs.

    It reads the client's JSON on standard input, prints JSON or nothing, and always exits with 0.
    """
    events.main(sys.argv[1:])


@command("statusline", "brainconnect statusline")
@_url_option
@_token_option
@_db_option
@_env_option
def statusline_command(as_json: bool, **options: Any) -> None:
    """Print the statusline: projects and waiting proposals."""
    if not as_json:
        events.main(sys.argv[1:])  # It does not return.
    given = [(f"--{name}", options[name.replace("-", "_")]) for name in _SINGLE_OPTIONS]
    given += [("--env", assignment) for assignment in options["env"]]
    events.export_options([(name, value) for name, value in given if value])
    server = config.load_remote(None, None, None, False)
    if server or has_ledger(config.load(get_chosen_home(), None).database):
        counts = glance(open_session())
    else:
        # Opening a session would create the ledger.
        counts = Glance(projects=0, waiting=0)
    print_result(counts, as_json, print)
