"""Splits a shell script into its simple commands. It runs and expands nothing."""

import re

_OPERATOR = re.compile(r"[;&|()\n]")
_REDIRECTION = re.compile(r"\d*(?:<<<|<<-?|&>>?|[<>]&|>>|>\||<>|[<>])(?!\()")
_ORDINARY = re.compile(r"[^\s;&|()<>'\"`$\\]+")
_QUOTED = re.compile(r"[^\"`$\\]+")


class Script:
    """`commands` has the words of each, nested ones too. `inputs` has the here-documents."""

    def __init__(self, text: str) -> None:
        self.commands: list[list[str]] = []
        self.inputs: list[str] = []
        self._text, self._at = text, 0
        self._read_commands()

    def _read_commands(self, *, nested: bool = False) -> None:
        words: list[str] = []
        documents: list[tuple[str, bool]] = []
        depth = 0
        while char := self._peek():
            if char.isspace() and char != "\n":
                self._at += 1
            elif self._peek(2) == "\\\n":
                self._at += 2
            elif char == "#":
                self._at = self._end_of_line()
            elif redirection := self._take(_REDIRECTION):
                self._read_target(redirection, documents)
            elif self._take(_OPERATOR):
                self.commands.append(words)
                words = []
                depth += (char == "(") - (char == ")")
                if nested and depth < 0:
                    return
                while char == "\n" and documents:
                    self._read_document(*documents.pop(0))
            else:
                words.append(self._read_word())
        self.commands.append(words)

    def _read_target(self, redirection: str, documents: list[tuple[str, bool]]) -> None:
        while self._peek() in (" ", "\t"):
            self._at += 1
        start = self._at
        target = self._read_word()
        if "<<<" in redirection:
            self.inputs.append(target)
        elif "<<" in redirection:
            documents.append((target, target == self._text[start : self._at]))

    def _read_document(self, closing: str, expands: bool) -> None:
        pattern = re.compile(rf"^\t*{re.escape(closing)}\r?$", re.MULTILINE)
        if not (found := pattern.search(self._text, self._at)):
            # It was a shift, as in $((1 << 2)), or it is cut off: read on as commands.
            return
        self.inputs.append(self._text[self._at : found.start()])
        while expands and self._at < found.start():
            if self._peek() in "$`":
                self._read_substitution()
            else:
                self._at += 2 if self._peek() == "\\" else 1
        self._at = found.end()

    def _read_word(self) -> str:
        parts = []
        while char := self._peek():
            if plain := self._take(_ORDINARY):
                parts.append(plain)
            elif char == "'":
                parts.append(self._read_until("'"))
            elif char == '"':
                parts.append(self._read_double_quoted())
            elif char == "\\":
                parts.append(self._read_escape())
            elif self._peek(2) == "$'":
                self._at += 1
            elif char in "$`" or self._peek(2) in ("<(", ">("):
                parts.append(self._read_substitution())
            else:
                break
        return "".join(parts)

    def _read_double_quoted(self) -> str:
        parts = []
        self._at += 1
        while (char := self._peek()) and char != '"':
            if char == "\\":
                parts.append(self._read_escape())
            else:
                parts.append(self._take(_QUOTED) or self._read_substitution())
        self._at += 1
        return "".join(parts)

    def _read_escape(self) -> str:
        escaped = self._peek(2)[1:]
        self._at += 2
        # Before a letter it is kept, since there it is a Windows path's separator.
        return f"\\{escaped}" if escaped.isalnum() else escaped.strip("\n")

    def _read_substitution(self) -> str:
        """Notes the commands in it, and returns it as it was written."""
        start = self._at
        if self._peek() == "`":
            self.commands += Script(self._read_until("`")).commands
        elif self._peek(2)[1:] == "(":
            self._at += 2
            self._read_commands(nested=True)
        else:
            self._at += 1
        return self._text[start : self._at]

    def _read_until(self, quote: str) -> str:
        start = self._at + 1
        end = self._text.find(quote, start)
        end = len(self._text) if end < 0 else end
        self._at = end + 1
        return self._text[start:end]

    def _end_of_line(self) -> int:
        end = self._text.find("\n", self._at)
        return len(self._text) if end < 0 else end

    def _peek(self, length: int = 1) -> str:
        return self._text[self._at : self._at + length]

    def _take(self, pattern: re.Pattern[str]) -> str:
        if not (found := pattern.match(self._text, self._at)):
            return ""
        self._at = found.end()
        return found[0]
