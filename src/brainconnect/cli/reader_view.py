"""Shows one entry to a caller who may read, but may not review."""

from brainconnect.core.model.display import to_one_line
from brainconnect.core.operations.session import Session
from brainconnect.core.terminal.output import print_result, say


def show_to_reader(session: Session, ref: str, *, as_json: bool) -> None:
    """Print a fact, or one of the caller's own proposals, with its other versions."""
    # A reviewer has no use for either.
    from brainconnect.cli.recall import show_item
    from brainconnect.features.overview.operations import fact

    found = fact(session, ref, client="cli")
    print_result(found, as_json, lambda _: show_item(found.entry))
    if as_json:
        return
    for version in found.versions:
        if version.id != found.entry.id:
            say(f"{version.id} ({version.status}): {to_one_line(version.text, 200)}", indent=2)
    if found.contradicts:
        say(f"contradicts {', '.join(found.contradicts)}", indent=2, fg="red")
    say("A reviewer's token shows its history too.", dim=True)
