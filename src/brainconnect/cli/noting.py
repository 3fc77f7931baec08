from brainconnect.cli.command import command


@command("contact", "brainconnect contact")
def contact(as_json: bool) -> None:
    """To come."""


@command("decision", "brainconnect decision")
def decision(as_json: bool) -> None:
    """To come."""
