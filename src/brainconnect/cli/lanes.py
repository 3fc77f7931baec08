from brainconnect.cli.command import command


@command("lane", "brainconnect lane")
def lane(as_json: bool) -> None:
    """To come."""
