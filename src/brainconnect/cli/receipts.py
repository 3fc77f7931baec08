from brainconnect.cli.command import command


@command("receipts", "brainconnect receipts")
def receipts(as_json: bool) -> None:
    """To come."""
