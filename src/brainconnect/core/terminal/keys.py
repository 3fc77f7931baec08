"""Reads single keys and pre-filled lines from the terminal."""

import os
import sys

import click

if sys.platform != "win32":
    import termios
    import tty

_CTRL_D = "\x04"


def read_key(prompt: str) -> str:
    """Show a prompt and return the next key pressed, without waiting for Enter.

    Keys pressed before the prompt showed are dropped, so that nobody decides on an entry that they
    have not seen.
    """
    if sys.platform == "win32":
        click.echo(prompt, nl=False)
        key = click.getchar()
    else:
        saved = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
            click.echo(prompt, nl=False)
            # An arrow key or a paste arrives as several bytes, and matches no command.
            key = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").rstrip("\n") or "\n"
            if key == _CTRL_D:
                raise EOFError
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)
    click.echo()
    return key


def edit_line(label: str, current: str) -> str:
    """Let the person change a value: in place, or in their editor if it has several lines."""
    if sys.platform == "win32" or "\n" in current:
        edited = click.edit(current)
        return current if edited is None else edited.strip()
    import readline  # Windows lacks it, and importing it changes how `input` works.

    readline.set_startup_hook(lambda: readline.insert_text(current))
    try:
        return input(f"{label}: ").strip()
    finally:
        readline.set_startup_hook()
