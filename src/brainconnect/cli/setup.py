from brainconnect.cli.command import command


@command("setup", "brainconnect setup")
def setup(as_json: bool) -> None:
    """To come."""
