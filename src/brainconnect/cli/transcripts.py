from brainconnect.cli.command import command


@command("ingest-sessions", "brainconnect ingest_sessions")
def ingest_sessions(as_json: bool) -> None:
    """To come."""
