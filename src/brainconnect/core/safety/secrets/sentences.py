"""Finds the secret that a sentence gives, as in "the password for staging is X".

It reads on from the keyword, and judges each value by its grade and by the words before it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets import passwords
from brainconnect.core.safety.secrets.grades import Grade
from brainconnect.core.safety.secrets.names import (
    ATTRIBUTES,
    NameKind,
    SecretName,
    is_fingerprint,
    is_other_kind_of_key,
)
from brainconnect.core.safety.secrets.values import ValueInText, read_value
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
# A flag, an assignment or a link: what follows is no longer about the keyword.
_NOT_PROSE = (
    r"--?[a-z]+[ =-]|--?[a-z]+$|(?:[a-z_.-]{2,}|[A-Z_]{2,})=[^=]|\S*(?:\]\(|\{\{)|\w+(?:://|=[\"'])"
)
# Every key has a digit, a symbol or a capital inside it.
_SIGN_OF_KEY = r"[\d!@#$%^&*+]|[a-z][A-Z]"
# Secrets that are lists of plain words.
_WORD_LIST_NAMES = ("mnemonic", "seed")
_NAMED_AFTERWARDS = (
    r"(?<=\S) (?:is|as|was|when (?:it asks|asked|prompted) for|ist|als|est|comme|es|como) "
    r"(?:(?:the|a|our|my|your|das|der|le|la|el) (?:[\w-]+ ){0,3}|[\w-]+ )?$"
)
# The value comes right after one of these.
_LINKS = word_set(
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
_KEEPS_SUBJECT = (_LINKS | _LOCATORS) | word_set(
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


class _Sentence(NamedTuple):
    """A sentence, cut at its keyword and at a value. The words before the value are lower-case."""

    before: str
    name: SecretName
    between: tuple[str, ...]
    value: ValueInText
    after: str

    @property
    def last_word(self) -> str:
        """The word just before the value, or "" if that is the keyword."""
        return self.between[-1] if self.between else ""

    @property
    def last_noun(self) -> str:
        """The last word before the value that is not a link such as "is", or ""."""
        return next((word for word in reversed(self.between) if word not in _LINKS), "")

    @property
    def is_linked(self) -> bool:
        """Whether the value follows the keyword itself, or a word such as "is"."""
        last = self.last_word
        return not last or last in _LINKS or last.startswith(("```", "*"))

    @property
    def is_stated(self) -> bool:
        """Whether the value follows "is" or a colon."""
        return self.last_word in ("is", ":", "ist", "lautet", "est", "es")

    @property
    def is_about_keyword(self) -> bool:
        """Whether the keyword is the subject, unlike in "password rotation"."""
        first = self.between[0] if self.between else ","
        return first in _KEEPS_SUBJECT or first.endswith("ed") or not first.isascii()


def find_in_sentence(text: str, name: SecretName) -> Iterator[Span]:
    """Yield the secrets in the rest of the sentence that a name is in, or just before the name."""
    if not _is_in_sentence(text, name):
        return
    may_be_words = name.kind == NameKind.PASSWORD or name.text.lower() in _WORD_LIST_NAMES
    nearby = text[max(0, name.start - _REACH) : name.end + _REACH + 20]
    if may_be_words or re.search(_SIGN_OF_KEY, nearby):
        yield from _find_value_before(text, name)
        yield from _find_values_after(text, name)


def _is_in_sentence(text: str, name: SecretName) -> bool:
    """Return whether a name is the subject of prose, and not part of a path, a command or code."""
    if name.text.startswith("-") or name.text in ("PASS", "passwd"):
        return False
    if text[name.start - 1 : name.start] in ("$", "/", "{", "#", "["):
        return False
    # "The password policy is …" is about the policy.
    following = text[name.end : name.end + 20].lower().split()[:1]
    if following and following[0].strip(".,:") in ATTRIBUTES:
        return False
    return re.compile(_AFTER_WORD).match(text, name.end) is not None


def _find_value_before(text: str, name: SecretName) -> Iterator[Span]:
    """Yield X in "X is the admin password" and in "use X as the key"."""
    link = re.compile(_NAMED_AFTERWARDS).search(text, max(0, name.start - 50), name.start)
    if not link or (name.kind == NameKind.MAYBE and name.text.lower() != "key"):
        return
    if name.text.lower() in ("pin", "pass"):
        return
    word = text[max(0, link.start() - 300) : link.start()].rsplit(maxsplit=1)[-1]
    if value := read_value(text, link.start() - len(word)):
        is_numbered_word = passwords.is_numbered_word(value.text)
        password_needs = Grade.WEAK if is_numbered_word else Grade.STRONG
        if value.grade >= (password_needs if name.kind == NameKind.PASSWORD else Grade.RANDOM):
            yield value.span


def _find_values_after(text: str, name: SecretName) -> Iterator[Span]:
    """Yield the secrets among the words from the name to the end of its sentence."""
    between: list[str] = []
    position = name.end
    for token in re.compile(_TOKEN).finditer(text, name.end, _find_sentence_end(text, name)):
        if token.start() < position:
            continue
        word = token[0]
        last = between[-1] if between else ""
        if re.match(_NOT_PROSE, word) and (last not in _LINKS or "/" in word):
            return
        if _announces_words(name, last):
            phrase = passwords.find_passphrase(text, token.start())
            if phrase:
                yield phrase
        value = None
        if last == "is" or _may_be_value(word):
            value = read_value(text, token.start())
        if value:
            position = value.span[1]
            before = re.split(r"[.!?] |\n", text[max(0, name.start - 60) : name.start])[-1]
            after = text[position : position + 2]
            sentence = _Sentence(before.lower(), name, tuple(between), value, after)
            if _gives_secret(sentence) and _is_in_reach(text, name, value):
                yield value.span
        if word.endswith(":") and len(word) > 1:
            between += [word.lower().strip(",;()*`:"), ":"]
        else:
            between.append(word.lower().strip(",;()*`") or word)


def _find_sentence_end(text: str, name: SecretName) -> int:
    """Return where reading stops. If the name comes again, the rest is read from there."""
    start = name.end
    limit = min(len(text), name.end + _REACH)
    again = text.find(f" {name.text} is", start, limit)
    if again >= 0:
        limit = again
    if text.startswith("\n", start) and re.search(_HEADING, text[max(0, start - 60) : start]):
        # The name ends a heading, so the value may be in the text below it.
        start += len(text[start:limit]) - len(text[start:limit].lstrip("\n"))
    fence = re.compile(_CODE_FENCE).search(text, start, limit)
    end = re.compile(_SENTENCE_END).search(text, start, limit)
    if fence and (end is None or end.start() >= fence.start()):
        end = re.compile(r"\n").search(text, fence.end(), limit)
    return end.start() + 1 if end else limit


def _announces_words(name: SecretName, last: str) -> bool:
    """Return whether a passphrase of plain words may follow."""
    is_password = name.kind == NameKind.PASSWORD and len(name.text) > 4
    is_linked = last in ("is", ":", "ist", "lautet", "est", "es")
    return is_linked and (is_password or name.text.lower() in _WORD_LIST_NAMES)


def _may_be_value(word: str) -> bool:
    bare = word.rstrip(".,;:)")
    is_plain_word = bare.isalpha() and bare[1:].islower()
    return len(word) >= 16 or (len(word) >= 4 and not is_plain_word)


def _is_in_reach(text: str, name: SecretName, value: ValueInText) -> bool:
    """Return whether a value is placed so that it can belong to the name.

    On a later line, it must be all of that line. A command in backticks is no value.
    """
    start, end = value.span
    if " " in value.text and text[start - 1] == "`":
        return False
    line_start = text.rfind("\n", name.end, start)
    if line_start < 0:
        return True
    line = text[line_start + 1 : end + 4].partition("\n")[0]
    return value.grade >= Grade.WEAK and line.strip("`\"'*>-. \r") == value.text.strip("*>-.")


def _gives_secret(sentence: _Sentence) -> bool:
    """Return whether a sentence gives its value as a secret, and does not just mention it."""
    name, value = sentence.name, sentence.value
    if value.grade == Grade.HARMLESS or sentence.last_word in _LOCATORS:
        return False
    if re.fullmatch(r"(?:[a-z_]{3,}|[A-Z_]{3,})=[\w.,/-]+", value.text):
        return False
    if re.search(r"(?i)(?:pin\d*|^code)$", name.text):
        return sentence.is_about_keyword and sentence.is_stated and value.text.isdigit()
    # "Pass" is mostly a verb.
    if re.search(r"(?i)(?<![a-z])pass$", name.text) and not sentence.is_stated:
        return value.grade == Grade.STRONG and len(sentence.between) <= 4
    if value.grade == Grade.RANDOM:
        return _gives_random_secret(sentence)
    if name.kind == NameKind.MAYBE or sentence.last_noun in (
        "named",
        "called",
        "name",
        "username",
        "id",
    ):
        return False
    if name.kind == NameKind.KEY:
        return _gives_key(sentence)
    return _gives_password(sentence)


def _gives_random_secret(sentence: _Sentence) -> bool:
    """Judge a random value, which is a secret unless the sentence makes it an id or a hash."""
    name, value = sentence.name, sentence.value.text
    # "The token for the build is X" gives the token. "The token broke build X" does not.
    is_owner = sentence.is_linked and sentence.between[:1] in (("for",), ("of",), ("to",))
    is_vague = name.kind == NameKind.MAYBE and name.text.lower() in _TOO_VAGUE
    if is_vague or (sentence.last_noun in _IDENTIFIERS and not is_owner):
        return False
    if sentence.last_noun == "such" or is_fingerprint(name, value):
        return False
    if name.kind == NameKind.MAYBE and is_other_kind_of_key(name, sentence.before):
        return False
    if re.fullmatch(r"(?i)[\da-f-]+", value):
        # Hashes and ids look the same, so the sentence must say that this is the secret.
        is_key_id = name.kind == NameKind.MAYBE and "-" in value and not sentence.last_noun
        # "Bisected the token refresh bug to X" is about the bug.
        is_about_another = sentence.last_word in ("to", "as") and not sentence.is_about_keyword
        if is_key_id or is_about_another or re.search(_NAMES_A_HASH, sentence.before):
            return False
        return sentence.is_linked
    is_name = value.islower() and re.match(r"[a-z]{3,}(?:-[a-z]{3,}-|:)", value)
    if is_name and name.kind != NameKind.PASSWORD:
        return False
    return sentence.is_linked or not re.fullmatch(r"(?i)[a-z]+_[a-z\d]+|.*[a-z]{4}[-/:].*", value)


def _gives_key(sentence: _Sentence) -> bool:
    """Judge a key or a token that is not random: a person chose it, or it is a name."""
    value = sentence.value
    if re.match(r"[a-z][\w.@-]+[:/]", value.text):
        return False
    is_numbered_phrase = re.fullmatch(r"[a-z]+(?:[A-Z][a-z]+)+\d{2,}", value.text) is not None
    is_made_up = value.grade == Grade.STRONG or is_numbered_phrase
    return is_made_up and sentence.is_about_keyword and sentence.is_linked


def _gives_password(sentence: _Sentence) -> bool:
    """Judge a password that is not random. The plainer it is, the clearer the sentence must be."""
    value = sentence.value
    if value.grade == Grade.STRONG:
        return sentence.is_linked or re.fullmatch(r"[\w!@#$%^&*+?.~-]+", value.text) is not None
    # In another language, the word that links the two may be unknown or missing.
    is_offered = (
        sentence.last_word in ("type", "enter", "use", "try") or not sentence.last_word.isascii()
    )
    if is_offered and passwords.is_numbered_word(value.text):
        return True
    # "The password for staging is hunter2", and not "the password is kept on bastion2".
    is_first_clause = sum(word in ("is", "was", "are") for word in sentence.between) <= 1
    if not (sentence.is_about_keyword and sentence.is_linked and is_first_clause):
        return False
    if value.grade == Grade.WORDS:
        is_quoted_word = value.is_quoted and value.text.islower() and "_" not in value.text
        return is_quoted_word or _gives_plain_word(sentence)
    if sentence.last_word in ("to", "as"):
        # "Set the password to X", and not "move the password to X".
        words = " ".join([sentence.before, *sentence.between])
        return re.search(r"set|chang|updat|rotat|switch|default", words) is not None
    return len(value.text) >= 6


def _gives_plain_word(sentence: _Sentence) -> bool:
    """Return whether a sentence is no more than "the password (for something) is swordfish"."""
    return (
        sentence.name.text.lower() in ("password", "passphrase", "pw", "pwd", "passcode")
        and sentence.last_word == "is"
        and sentence.between[0] in ("is", "for", "to", "on")
        and sentence.after.rstrip() in ("", ".")
        and not re.search(_NOT_THE_SUBJECT, sentence.before)
        and sentence.value.text.islower()
        and passwords.is_chosen_word(sentence.value.text)
    )
