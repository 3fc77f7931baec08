from brainconnect.cli.command import command


@command("hook", "brainconnect hook")
def hook(as_json: bool) -> None:
    """To come."""


@command("statusline", "brainconnect statusline")
def statusline(as_json: bool) -> None:
    """To come."""
