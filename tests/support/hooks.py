"""Running a hook as a client does."""

import json

from support import Cli


def run_hook(event, *options, env=None, **payload):
    result = Cli().run("hook", event, *options, input=json.dumps(payload), env=env)
    assert result.returncode == 0
    return json.loads(result.stdout) if result.stdout else None


def hook_context(event, *options, **payload):
    reply = run_hook(event, *options, **payload)
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""
