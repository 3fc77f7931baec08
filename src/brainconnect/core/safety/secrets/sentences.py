"""Reads the value that a sentence gives for a password or a key."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets import passwords
from brainconnect.core.safety.secrets.grades import Grade
from brainconnect.core.safety.secrets.names import (
    ATTRIBUTES,
    Kind,
    Name,
    is_fingerprint,
    is_other_kind_of_key,
)
from brainconnect.core.safety.secrets.values import Value, read_value
from brainconnect.core.safety.secrets.vocabulary import word_set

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
# The value comes right after one of these.
LINKS = word_set(
    """is are was be now to as still currently always just simply becomes remains stays reads 's
    it's : = => -> - -- → — – ist lautet war auf jetzt est c'est sera devient es era será é è sigue
    este är er jest je wordt luidt adalah là это теперь 是 为 為 は が 는 은"""
)
# The word after one of these is a place, a tool or a person.
_LOCATORS = word_set(
    """in at by from under via into inside see named called than like on for of per ticket issue
    im unter bei für dans sous pour en em para в для"""
)
# After one of these the keyword is still the subject. In "password rotation" it is not.
_KEEPS_SUBJECT = (LINKS | _LOCATORS) | word_set(
    """, it has had will should i we you that which used again here there der des vom von zum zur de
    du del do da di della voor van till"""
)
# The value after one of these identifies something, and does not unlock it.
_IDENTIFIERS = ATTRIBUTES | word_set(
    """uuid guid revision rev tag image request trace run username public md5 sha1 sha256 sha-256
    serial etag ticket pr user account client project tenant job build release"""
)
_TOO_VAGUE = word_set("session sid seed sig signature auth code license licence")
_NAMES_A_HASH = r"\b(?:commit|hash|digest|checksum|fingerprint|sha\S*|id) (?:of|for|that|which)\b"
_NOT_THE_SUBJECT = r"\b(?:of|for|to|with|in|on|if|when|whether|that|a|an) (?:\w+ ){0,2}$"


def find_in_sentence(text: str, name: Name) -> Iterator[Span]:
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
        is_numbered_word = passwords.is_numbered_word(value.text)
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
        if _announces_words(name, last) and (
            phrase := passwords.find_passphrase(text, token.start())
        ):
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


class Statement(NamedTuple):
    """A sentence, in the order that its parts come. The words are lower-case."""

    before: str
    name: Name
    between: tuple[str, ...]
    value: Value
    after: str

    @property
    def last_word(self) -> str:
        return self.between[-1] if self.between else ""

    @property
    def last_noun(self) -> str:
        return next((word for word in reversed(self.between) if word not in LINKS), "")

    @property
    def is_linked(self) -> bool:
        """Whether the value follows the keyword itself, or a word such as "is"."""
        last = self.last_word
        return not last or last in LINKS or last.startswith(("```", "*"))

    @property
    def is_stated(self) -> bool:
        return self.last_word in ("is", ":", "ist", "lautet", "est", "es")

    @property
    def is_about_keyword(self) -> bool:
        first = self.between[0] if self.between else ","
        return first in _KEEPS_SUBJECT or first.endswith("ed") or not first.isascii()


def gives_secret(said: Statement) -> bool:
    """Judge a value by its grade, and by the words between the keyword and it."""
    name, value = said.name, said.value
    if value.grade == Grade.HARMLESS or said.last_word in _LOCATORS:
        return False
    if re.fullmatch(r"(?:[a-z_]{3,}|[A-Z_]{3,})=[\w.,/-]+", value.text):
        return False
    if re.search(r"(?i)(?:pin\d*|^code)$", name.text):
        return said.is_about_keyword and said.is_stated and value.text.isdigit()
    # "Pass" is mostly a verb.
    if re.search(r"(?i)(?<![a-z])pass$", name.text) and not said.is_stated:
        return value.grade == Grade.STRONG and len(said.between) <= 4
    if value.grade == Grade.RANDOM:
        return _gives_random_secret(said)
    if name.kind == Kind.MAYBE or said.last_noun in ("named", "called", "name", "username", "id"):
        return False
    if name.kind == Kind.KEY:
        return _gives_key(said)
    return _gives_password(said)


def _gives_random_secret(said: Statement) -> bool:
    name, value = said.name, said.value.text
    # "The token for the build is X" gives the token. "The token broke build X" does not.
    is_owner = said.is_linked and said.between[:1] in (("for",), ("of",), ("to",))
    is_vague = name.kind == Kind.MAYBE and name.text.lower() in _TOO_VAGUE
    if is_vague or (said.last_noun in _IDENTIFIERS and not is_owner):
        return False
    if said.last_noun == "such" or is_fingerprint(name, value):
        return False
    if name.kind == Kind.MAYBE and is_other_kind_of_key(name, said.before):
        return False
    if re.fullmatch(r"(?i)[\da-f-]+", value):
        # Hashes and ids look the same, so the sentence must say that this is the secret.
        is_key_id = name.kind == Kind.MAYBE and "-" in value and not said.last_noun
        # "Bisected the token refresh bug to X" is about the bug.
        is_about_another = said.last_word in ("to", "as") and not said.is_about_keyword
        if is_key_id or is_about_another or re.search(_NAMES_A_HASH, said.before):
            return False
        return said.is_linked
    is_name = value.islower() and re.match(r"[a-z]{3,}(?:-[a-z]{3,}-|:)", value)
    if is_name and name.kind != Kind.PASSWORD:
        return False
    return said.is_linked or not re.fullmatch(r"(?i)[a-z]+_[a-z\d]+|.*[a-z]{4}[-/:].*", value)


def _gives_key(said: Statement) -> bool:
    """Judge a key or a token that is not random: a person chose it, or it is a name."""
    value = said.value
    if re.match(r"[a-z][\w.@-]+[:/]", value.text):
        return False
    is_numbered_phrase = re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+\d{2,}", value.text) is not None
    is_made_up = value.grade == Grade.STRONG or is_numbered_phrase
    return is_made_up and said.is_about_keyword and said.is_linked


def _gives_password(said: Statement) -> bool:
    value = said.value
    if value.grade == Grade.STRONG:
        return said.is_linked or re.fullmatch(r"[\w!@#$%^&*+?.~-]+", value.text) is not None
    # In another language, the word that links the two may be unknown or missing.
    is_offered = said.last_word in ("type", "enter", "use", "try") or not said.last_word.isascii()
    if is_offered and passwords.is_numbered_word(value.text):
        return True
    # "The password for staging is hunter2", and not "the password is kept on bastion2".
    is_first_clause = sum(word in ("is", "was", "are") for word in said.between) <= 1
    if not (said.is_about_keyword and said.is_linked and is_first_clause):
        return False
    if value.grade == Grade.WORDS:
        is_quoted_word = value.is_quoted and value.text.islower() and "_" not in value.text
        return is_quoted_word or _gives_plain_word(said)
    if said.last_word in ("to", "as"):
        # "Set the password to X", and not "move the password to X".
        sentence = " ".join([said.before, *said.between])
        return re.search(r"set|chang|updat|rotat|switch|default", sentence) is not None
    return len(value.text) >= 6


def _gives_plain_word(said: Statement) -> bool:
    """Whether a sentence is no more than "the password (for something) is swordfish"."""
    return (
        said.name.text.lower() in ("password", "passphrase", "pw", "pwd", "passcode")
        and said.last_word == "is"
        and said.between[0] in ("is", "for", "to", "on")
        and said.after.rstrip() in ("", ".")
        and not re.search(_NOT_THE_SUBJECT, said.before)
        and said.value.text.islower()
        and passwords.is_chosen_word(said.value.text)
    )
