from brainconnect.cli.command import command


@command("preferences", "brainconnect preferences")
def preferences(as_json: bool) -> None:
    """To come."""
