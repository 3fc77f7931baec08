"""A source file, and a fact that is anchored to it."""

from support import write

FACT = "The client waits thirty seconds for a reply."


SEND = "src/client.py::Client.send"


CLIENT = """\
def connect_to(host):
    return (host, 80)


class Client:
    def send(self, request):
        return post(request, timeout=30)

    def close(self):
        pass


class Pool:
    def close(self):
        pass
"""


def change_client(old="timeout=30", new="timeout=60"):
    """Rewrite `src/client.py` with one change from how it was committed."""
    write("src/client.py", CLIENT.replace(old, new))


def recall_stale_reason(brain):
    """Recall the fact, and return why it is marked as stale, or None."""
    [item] = brain.recall("client reply").items
    assert item.trusted
    assert item.stale == bool(item.stale_reason)
    return item.stale_reason
