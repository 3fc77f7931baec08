"""What a person is told before a fact is replaced by one of another scope."""

from brainconnect.core.model.scope import GLOBAL


def describe_scope_change(ref: str, scope: str, new_scope: str) -> str | None:
    """Return what replacing the entry `ref` with one of another scope would do, or None."""
    if scope == new_scope:
        return None
    if scope == GLOBAL:
        return (
            f"{ref} is global: replacing it removes it from every scope, and the new fact "
            f"holds only in {new_scope}."
        )
    if new_scope == GLOBAL:
        return f"Replacing {ref} removes it from {scope}; the new fact holds everywhere."
    return f"Replacing {ref} removes it from {scope}; the new fact holds only in {new_scope}."
