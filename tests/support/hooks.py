"""Running a hook as a client does."""

import json

from support import Cli


def run_hook(event, *options, env=None, **payload):
    """Run a hook with this JSON input, and return its parsed reply, or None if it is silent."""
    result = Cli().run("hook", event, *options, input=json.dumps(payload), env=env)
    assert result.returncode == 0
    return json.loads(result.stdout) if result.stdout else None


def hook_context(event, *options, **payload):
    """Return the text that a hook adds to the agent's context."""
    reply = run_hook(event, *options, **payload)
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""
