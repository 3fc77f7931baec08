"""An import lets other clients read and write while it runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

from support import THIRTY, recalled, store, write_rows

from brainconnect import Brain
from brainconnect.core.ledger import journal

# In seconds. A shorter pause could pass while that writer sleeps between two tries.
LONGEST_SLEEP_OF_A_WAITING_WRITER = 0.0061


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


def test_reads_and_writes_get_through_during_a_long_import(brain, cli, monkeypatch):
    """Another process acts during the import's first pause, so nothing depends on who is faster."""
    store(brain, THIRTY)
    rows = [{"text": f"Turn {n} of the chat.", "kind": "episode"} for n in range(600)]
    pauses, meanwhile = [], {}

    def pause(seconds):
        if not pauses:
            meanwhile["capture"] = cli.json("capture", "Written meanwhile.")
            meanwhile["recall"] = cli.json("recall", "timeout")
        pauses.append(seconds)

    # By this clock each row takes 10 ms, so the import lasts six seconds on any machine.
    clock = SimpleNamespace(monotonic=count(step=0.01).__next__, sleep=pause)
    monkeypatch.setattr(journal, "time", clock)
    assert brain.import_path(write_rows("chat.jsonl", rows)).added == 600

    assert len(pauses) > 5
    assert min(pauses) > LONGEST_SLEEP_OF_A_WAITING_WRITER
    assert [item["text"] for item in meanwhile["recall"]["items"]] == [THIRTY]
    assert 2 < brain.candidate(meanwhile["capture"]["candidate_id"]).id < 602
