"""The `brainconnect-librarian` program. The passes themselves are in `features.librarian`."""

from brainconnect.cli.librarian.commands import librarian, main

__all__ = ["librarian", "main"]
