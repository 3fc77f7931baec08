"""An import lets other clients read and write while it runs."""

import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from support import COMMAND, THIRTY, recalled, store, write_rows
from support.servers import eventually

from brainconnect import Brain


def test_a_client_that_starts_during_an_import_reads_at_once_and_its_write_lands(brain):
    store(brain, THIRTY)
    for chat in "ab":
        rows = [{"text": f"Turn {n} of chat {chat}.", "kind": "episode"} for n in range(200)]
        write_rows(f"chats/{chat}.jsonl", rows)
    has_read, clients = threading.Event(), []

    def second_client():
        with Brain() as client:
            found = recalled(client, "timeout")
            has_read.set()
            return found, client.capture("Written meanwhile.").candidate_id

    def stand_still(stage, done, total):
        if stage == "Importing" and 0 < done < total and not clients:
            clients.append(pool.submit(second_client))
            assert has_read.wait(60)

    with ThreadPoolExecutor(1) as pool:
        report = brain.import_path("chats", progress=stand_still)
    found, written = clients[0].result()
    assert (report.added, found) == (400, [THIRTY])
    assert brain.candidate(written).text == "Written meanwhile."


def test_reads_and_writes_get_through_during_a_long_import(brain):
    store(brain, THIRTY)
    rows = [{"text": f"Turn {n} of the chat.", "kind": "episode"} for n in range(6_000)]
    command = [*COMMAND, "import", write_rows("chat.jsonl", rows), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as importer:
        eventually(lambda: brain.health().ledger["episodes_pending"])
        receipt = brain.capture("Written meanwhile.")
        assert recalled(brain, "timeout") == [THIRTY]
        assert json.load(importer.stdout)["added"] == 6_000
    assert 2 < brain.candidate(receipt.candidate_id).id < 6_002
