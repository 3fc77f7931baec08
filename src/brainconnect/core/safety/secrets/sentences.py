"""Reads the value that a sentence gives for a password or a key."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets import chosen
from brainconnect.core.safety.secrets.grading import Grade
from brainconnect.core.safety.secrets.names import ATTRIBUTES, Kind, Name
from brainconnect.core.safety.secrets.reading import Value, read_value
from brainconnect.core.safety.secrets.statements import LINKS, Statement, gives_secret

# How far from its keyword a value may begin.
_REACH = 110
_SENTENCE_END = r"""(?x)
      [.?]", | \n```\n
    # "It is now X" goes on from the sentence before, and so does the line after a colon.
    | [.!?。](?:\s|$) (?![Ii]t(?:[ ]is|'s)[ ]|(?:The[ ]n|N)ew[ ]one) (?<!\d!\s)
    | (?<![:`\n])(?<![ ]is)\n
    """
_HEADING = r"(?:^|\n)#{1,6} [^\n]*$"
_CODE_FENCE = r"(?<=:)\s{1,8}```\w{0,12}\n"
_AFTER_WORD = r"[`*]{0,2}(?:[,:)]?[`*]{0,2}\s(?! *(?:=|:=))|'s |[^\x00-\x7f]|\.?$|\.\s)"
_TOKEN = r"""[!-'*-Z^-z¡-ԯ“„‘「█][!-~¡-ԯ█]*|[→—–是为為はが는은]"""
# A flag, an assignment or a link: what follows is no longer said of the keyword.
_NOT_PROSE = (
    r"--?[a-z]+[ =-]|--?[a-z]+$|(?:[a-z_.-]{2,}|[A-Z_]{2,})=[^=]|\S*(?:\]\(|\{\{)|\w+(?:://|=[\"'])"
)
# Every key has a digit, a symbol or a capital inside it.
_SIGN_OF_KEY = r"[\d!@#$%^&*+]|[a-z][A-Z]"
_WORD_LISTS = ("mnemonic", "seed")
_NAMED_AFTERWARDS = (
    r"(?<=\S) (?:is|as|was|when (?:it asks|asked|prompted) for|ist|als|est|comme|es|como) "
    r"(?:(?:the|a|our|my|your|das|der|le|la|el) (?:[\w-]+ ){0,3}|[\w-]+ )?$"
)


def find_values(text: str, name: Name) -> Iterator[Span]:
    """Yield the secrets in the rest of the sentence that a name is in, or just before the name."""
    if not _is_in_sentence(text, name):
        return
    may_be_words = name.kind == Kind.PASSWORD or name.text.lower() in _WORD_LISTS
    nearby = text[max(0, name.start - _REACH) : name.end + _REACH + 20]
    if may_be_words or re.search(_SIGN_OF_KEY, nearby):
        yield from _find_value_before(text, name)
        yield from _find_values_after(text, name)


def _is_in_sentence(text: str, name: Name) -> bool:
    """Whether a name is the subject of prose, and not a part of a path, a command or code."""
    if name.text.startswith("-") or name.text in ("PASS", "passwd"):
        return False
    if text[name.start - 1 : name.start] in ("$", "/", "{", "#", "["):
        return False
    # "The password policy is …" is about the policy.
    following = text[name.end : name.end + 20].lower().split()[:1]
    if following and following[0].strip(".,:") in ATTRIBUTES:
        return False
    return re.compile(_AFTER_WORD).match(text, name.end) is not None


def _find_value_before(text: str, name: Name) -> Iterator[Span]:
    """Yield X in "X is the admin password" and in "use X as the key"."""
    link = re.compile(_NAMED_AFTERWARDS).search(text, max(0, name.start - 50), name.start)
    if not link or (name.kind == Kind.MAYBE and name.text.lower() != "key"):
        return
    if name.text.lower() in ("pin", "pass"):
        return
    word = text[max(0, link.start() - 300) : link.start()].rsplit(maxsplit=1)[-1]
    if value := read_value(text, link.start() - len(word)):
        is_numbered_word = chosen.is_numbered_word(value.text)
        password_needs = Grade.WEAK if is_numbered_word else Grade.STRONG
        if value.grade >= (password_needs if name.kind == Kind.PASSWORD else Grade.RANDOM):
            yield value.span


def _find_values_after(text: str, name: Name) -> Iterator[Span]:
    between: list[str] = []
    position = name.end
    for token in re.compile(_TOKEN).finditer(text, name.end, _find_sentence_end(text, name)):
        if token.start() < position:
            continue
        word, last = token[0], between[-1] if between else ""
        if re.match(_NOT_PROSE, word) and (last not in LINKS or "/" in word):
            return
        if _announces_words(name, last) and (phrase := chosen.find_passphrase(text, token.start())):
            yield phrase
        if (last == "is" or _may_be_value(word)) and (value := read_value(text, token.start())):
            position = value.span[1]
            before = re.split(r"[.!?] |\n", text[max(0, name.start - 60) : name.start])[-1]
            after = text[position : position + 2]
            said = Statement(before.lower(), name, tuple(between), value, after)
            if gives_secret(said) and _is_in_reach(text, name, value):
                yield value.span
        if word.endswith(":") and len(word) > 1:
            between += [word.lower().strip(",;()*`:"), ":"]
        else:
            between.append(word.lower().strip(",;()*`") or word)


def _find_sentence_end(text: str, name: Name) -> int:
    """Return where reading stops. If the name comes again, the rest is read from there."""
    start, limit = name.end, min(len(text), name.end + _REACH)
    if (again := text.find(f" {name.text} is", start, limit)) >= 0:
        limit = again
    if text.startswith("\n", start) and re.search(_HEADING, text[max(0, start - 60) : start]):
        start += len(text[start:limit]) - len(text[start:limit].lstrip("\n"))
    fence = re.compile(_CODE_FENCE).search(text, start, limit)
    end = re.compile(_SENTENCE_END).search(text, start, limit)
    if fence and (end is None or end.start() >= fence.start()):
        end = re.compile(r"\n").search(text, fence.end(), limit)
    return end.start() + 1 if end else limit


def _announces_words(name: Name, last: str) -> bool:
    """Whether a passphrase of plain words may follow."""
    is_password = name.kind == Kind.PASSWORD and len(name.text) > 4
    is_linked = last in ("is", ":", "ist", "lautet", "est", "es")
    return is_linked and (is_password or name.text.lower() in _WORD_LISTS)


def _may_be_value(word: str) -> bool:
    bare = word.rstrip(".,;:)")
    is_plain_word = bare.isalpha() and bare[1:].islower()
    return len(word) >= 16 or (len(word) >= 4 and not is_plain_word)


def _is_in_reach(text: str, name: Name, value: Value) -> bool:
    """On a later line, a value must be all of the line. A command in backticks is no value."""
    start, end = value.span
    if " " in value.text and text[start - 1] == "`":
        return False
    if (line_start := text.rfind("\n", name.end, start)) < 0:
        return True
    line = text[line_start + 1 : end + 4].partition("\n")[0]
    return value.grade >= Grade.WEAK and line.strip("`\"'*>-. \r") == value.text.strip("*>-.")
