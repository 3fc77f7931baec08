from brainconnect.cli.command import command


@command("projects", "brainconnect projects")
def projects(as_json: bool) -> None:
    """To come."""
