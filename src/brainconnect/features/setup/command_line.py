"""Writes a command so that a POSIX shell, PowerShell and cmd.exe all read the same words.

PowerShell takes a line that starts with a quote for a string, and not for a program. So only the
awkward characters of a word are quoted, as in `C:/Program" "Files/brainconnect.exe`.
"""

import os
import re

# Group 1 is what double quotes protect in every shell. Group 2 needs single quotes, which cmd.exe
# lacks, so a path with one of those characters works only in the other two.
_AWKWARD = re.compile(r"""([^\w/:.=+~@%$`"\\!-]+)|([$`"\\!]+)""")


def join_command(words: list[str]) -> str:
    """Return the line that runs a program with these arguments."""
    return " ".join(_AWKWARD.sub(_quote, word.replace(os.sep, "/")) for word in words)


def _quote(match: re.Match[str]) -> str:
    return f'"{match[1]}"' if match[1] else f"'{match[2]}'"
