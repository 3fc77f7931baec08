"""All that is particular to each client, as one description in one module.

To add a client, write a module with its `CLIENT`, and list its name here. Hooks load these modules,
so they import little.
"""

from brainconnect.features.hooks.clients.description import Client, Payload

NAMES = (
    "claude-code",
    "claude-desktop",
    "codex",
    "copilot-cli",
    "cursor",
    "gemini-cli",
    "opencode",
    "vscode",
)


def load_client(name: str) -> Client:
    """Return a client's description. An unknown one is taken to speak as Claude Code does."""
    for known in (name, f"{name}-cli"):
        if known in NAMES:
            # `importlib` would take a hook longer to load than the description does.
            module = __import__(f"{__name__}.{known.replace('-', '_')}", fromlist=["CLIENT"])
            client: Client = module.CLIENT
            return client
    return Client(name=name, title=name)


def load_clients() -> list[Client]:
    """Return the description of every client that we know."""
    return [load_client(name) for name in NAMES]


def identify_caller(name: str, payload: Payload) -> Client:
    """Return the client that runs a hook, which may have been written for another."""
    named = load_client(name)
    others = map(load_client, named.hooks.also_run_by)
    return next((other for other in others if other.is_caller(payload)), named)
