"""Runs the librarian with `python -m`, which is how its background worker is started."""

from brainconnect.cli.librarian.commands import main

main()
