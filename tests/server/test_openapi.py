"""The OpenAPI description, checked against the running server by schemathesis."""

import os
import subprocess
import sys

from support import DIRECTLY, INJECTION, IS_THOROUGH, POSTGRES, ROOT, SIXTY, THIRTY, store
from support.servers import ServerThread

from brainconnect.core.operations.declaration import OPERATIONS

# A schema cannot say which text is a scope or a reference, so it admits input that is refused.
# As in brainconnect-ai, a wrong method can get 400 or 404, and a missing token gets 403.
_NOT_PROMISED = "positive_data_acceptance,unsupported_method,ignored_auth,missing_required_header"
# The routes that are written by hand, and operations with each kind of argument.
_OF_EVERY_SHAPE = "^/(?!v1/)|^/v1/(recall|capture|promote|decide|edges|add_outlines)$"
_EXAMPLES = "25" if IS_THOROUGH else "2"


def test_the_description_is_the_same_in_every_process():
    described = {
        subprocess.check_output(
            [sys.executable, ROOT / "web" / "openapi.py"], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(described) == 1


def fuzz(server, token, phases, *selection):
    """For a deeper run, set SCHEMATHESIS_PHASES and SCHEMATHESIS_EXAMPLES."""
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {token}", *selection),
            *("--checks", "all", "--exclude-checks", _NOT_PROMISED),
            *("--phases", os.environ.get("SCHEMATHESIS_PHASES", phases)),
            *("--max-examples", os.environ.get("SCHEMATHESIS_EXAMPLES", _EXAMPLES)),
            *("--seed", "1", "--suppress-health-check", "all", "--no-color"),
        ],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    print(result.stdout)
    assert result.returncode == 0, result.stderr


# Of the two, PostgreSQL is the stricter about what it is given.
@(DIRECTLY if IS_THOROUGH else POSTGRES)
def test_it_describes_every_route_and_the_server_keeps_to_it(brain, database):
    store(brain, THIRTY, tags="constraint")
    store(brain, SIXTY)
    for text in (INJECTION, *(f"Room r{number} is free." for number in range(5))):
        brain.capture(text)
    token = brain.create_token("fuzzer", "admin").token
    with ServerThread(rate_limit=0) as server:
        paths = set(server.get("/openapi.json").json()["paths"])
        assert {f"/v1/{name}" for name, one in OPERATIONS.items() if one.effect != "local"} < paths
        assert len([path for path in paths if not path.startswith("/v1/")]) == 8
        # This phase tries the parsing of requests, which no database and no operation changes.
        if database == "postgres" and IS_THOROUGH:
            fuzz(server, token, "examples,coverage", "--include-path-regex", _OF_EVERY_SHAPE)
        fuzz(server, token, "fuzzing", "--exclude-path-regex", "(rotate|revoke)_token")
        # These go last, since the fuzzer finds its own token's name and uses it.
        fuzz(server, token, "fuzzing", "--include-path-regex", "(rotate|revoke)_token")
    succeeded = {call.operation for call in brain.audit(actor="fuzzer", outcome="ok", limit=10**6)}
    assert len(succeeded) > 20
    assert brain.doctor().ok
