"""Splits a shell script into its simple commands. It runs and expands nothing."""

import re
from typing import NamedTuple

_OPERATOR = re.compile(r"[;&|()\n]")
_REDIRECTION = re.compile(r"\d*(?:<<<|<<-?|&>>?|[<>]&|>>|>\||<>|[<>])(?!\()")
_UNQUOTED_TEXT = re.compile(r"[^\s;&|()<>'\"`$\\]+")
_QUOTED_TEXT = re.compile(r"[^\"`$\\]+")


class _HereDocument(NamedTuple):
    """What `<<END` says about the text that follows its line."""

    delimiter: str
    # The shell runs the substitutions in it, unless the delimiter is quoted.
    expands: bool


class ShellScript:
    """A script that has been split into commands.

    `commands` has the words of each one, with their quotes removed. It includes the commands in
    substitutions. `here_documents` has the text of each here-document and here-string.
    """

    def __init__(self, text: str) -> None:
        self.commands: list[list[str]] = []
        self.here_documents: list[str] = []
        self._text = text
        self._position = 0
        self._read_commands()

    def _read_commands(self, *, nested: bool = False) -> None:
        """Read commands to the end of the text, or if `nested`, to the `)` that closes them."""
        words: list[str] = []
        # The here-documents that start on the next line.
        announced: list[_HereDocument] = []
        depth = 0
        while char := self._peek():
            if char.isspace() and char != "\n":
                self._position += 1
            elif self._peek(2) == "\\\n":
                self._position += 2
            elif char == "#":
                self._position = self._end_of_line()
            elif redirection := self._take(_REDIRECTION):
                self._read_redirection_target(redirection, announced)
            elif self._take(_OPERATOR):
                self.commands.append(words)
                words = []
                if char == "(":
                    depth += 1
                elif char == ")":
                    depth -= 1
                if nested and depth < 0:
                    return
                while char == "\n" and announced:
                    self._read_here_document(announced.pop(0))
            else:
                words.append(self._read_word())
        self.commands.append(words)

    def _read_redirection_target(self, redirection: str, announced: list[_HereDocument]) -> None:
        """Read the word after a redirection, which is not one of the command's arguments."""
        while self._peek() in (" ", "\t"):
            self._position += 1
        start = self._position
        target = self._read_word()
        if "<<<" in redirection:
            self.here_documents.append(target)
        elif "<<" in redirection:
            is_unquoted = target == self._text[start : self._position]
            announced.append(_HereDocument(delimiter=target, expands=is_unquoted))

    def _read_here_document(self, document: _HereDocument) -> None:
        """Read up to the line with the delimiter, and note the commands in any substitutions."""
        pattern = re.compile(rf"^\t*{re.escape(document.delimiter)}\r?$", re.MULTILINE)
        last_line = pattern.search(self._text, self._position)
        if not last_line:
            # It was a shift, as in $((1 << 2)), or it is cut off: read on as commands.
            return
        self.here_documents.append(self._text[self._position : last_line.start()])
        while document.expands and self._position < last_line.start():
            if self._peek() in "$`":
                self._read_substitution()
            else:
                self._position += 2 if self._peek() == "\\" else 1
        self._position = last_line.end()

    def _read_word(self) -> str:
        """Read one word, and return it without its quotes and escapes."""
        parts = []
        while char := self._peek():
            if plain := self._take(_UNQUOTED_TEXT):
                parts.append(plain)
            elif char == "'":
                parts.append(self._read_until("'"))
            elif char == '"':
                parts.append(self._read_double_quoted())
            elif char == "\\":
                parts.append(self._read_escape())
            elif self._peek(2) == "$'":
                # Skip the dollar sign, and read the rest as an ordinary quoted text.
                self._position += 1
            elif char in "$`" or self._peek(2) in ("<(", ">("):
                parts.append(self._read_substitution())
            else:
                break
        return "".join(parts)

    def _read_double_quoted(self) -> str:
        parts = []
        self._position += 1
        while (char := self._peek()) and char != '"':
            if char == "\\":
                parts.append(self._read_escape())
            else:
                parts.append(self._take(_QUOTED_TEXT) or self._read_substitution())
        self._position += 1
        return "".join(parts)

    def _read_escape(self) -> str:
        """Read a backslash and the character after it, and return what they stand for."""
        escaped = self._peek(2)[1:]
        self._position += 2
        # A backslash before a letter is kept, since there it is a Windows path's separator.
        return f"\\{escaped}" if escaped.isalnum() else escaped.strip("\n")

    def _read_substitution(self) -> str:
        """Note the commands in `$(...)`, `<(...)` or backticks, and return it as it was written."""
        start = self._position
        if self._peek() == "`":
            self.commands += ShellScript(self._read_until("`")).commands
        elif self._peek(2)[1:] == "(":
            self._position += 2
            self._read_commands(nested=True)
        else:
            self._position += 1
        return self._text[start : self._position]

    def _read_until(self, quote: str) -> str:
        """Read from an opening quote to the closing one, and return what is between them."""
        start = self._position + 1
        end = self._text.find(quote, start)
        if end < 0:
            end = len(self._text)
        self._position = end + 1
        return self._text[start:end]

    def _end_of_line(self) -> int:
        end = self._text.find("\n", self._position)
        return len(self._text) if end < 0 else end

    def _peek(self, length: int = 1) -> str:
        return self._text[self._position : self._position + length]

    def _take(self, pattern: re.Pattern[str]) -> str:
        """Read what the pattern matches here, or return an empty text if it does not match."""
        match = pattern.match(self._text, self._position)
        if not match:
            return ""
        self._position = match.end()
        return match[0]
