"""A secret that is given to the ledger is written nowhere, whichever feature handles it."""

from support import ANY_DATABASE, SQLITE, files_holding, write
from support.servers import ServeCommand

pytestmark = SQLITE


@ANY_DATABASE
def test_a_secret_reaches_no_log_and_no_file_that_is_made_from_the_ledger(brain, home, tmp_path):
    secret, text = "made-up-value-123", "export DB_PASSWORD=made-up-value-123"
    token = brain.create_token("bot", "agent").token
    with ServeCommand(env={"BRAINCONNECT_DEBUG": "1"}) as server:
        assert server.post("/v1/capture", token, text=text).status_code == 200
        assert server.tools(token, BrainConnect_Scope="global").call("brain_capture", text=text)[
            "accepted"
        ]
        server.post("/v1/recall", token, query=text)
        write(home / "server.log", server.stop())
    brain.promote(1)
    brain.add_text(text, location="notes")
    brain.file_evidence(include_new=True)
    brain.render()
    brain.sync_init(None)
    brain.sync()
    brain.export(home / "exported" / "all.jsonl")
    brain.backup()
    for folder in ("wiki", "raw", "mirror", "exported", "backups"):
        assert any(b"DB_PASSWORD" in one.read_bytes() for one in files_in(home / folder)), folder
    assert files_holding(tmp_path, secret) == []


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]
