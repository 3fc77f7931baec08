"""Reads the value given to a name in a configuration file, in code or in a flag."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets import passwords
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.names import (
    NameKind,
    SecretName,
    is_fingerprint,
    is_other_kind_of_key,
)
from brainconnect.core.safety.secrets.randomness import is_random, split_words
from brainconnect.core.safety.secrets.values import ValueInText, read_value

# What may stand between a name and its value. The group's name says which syntax it is.
_LINK = r"""(?x)
    # name: DB_PASSWORD, then value: X
      \\?["']? [ \t]{0,4} [,{]? \s{0,40} (?:\#[^\n]{0,200}\s{1,40}){0,3} (?:--|android:)? \\?["']?
      (?P<pair>(?:Parameter)?[vV]alue|content|default) \\?["']? (?:[ ]{0,8}[:=]|[ ]) [ \t]{0,8}
    # <key>Password</key><string>X, and <password>X
    | (?:</\w{1,12}|["']?)> \s{0,40} <(?P<next_tag>value|string|td)>
    | (?:["']|[ ][\w ="':./\#-]{1,160})? (?P<tag>>) (?:<!\[CDATA\[|\s{0,40})
      (?=[^\n]{1,500}\s{0,40}</)
    # password = X, with or without a type
    | \\?["'`*_\]]{0,3} (?::[ ]?&?[A-Za-z][\w\[\]<>| ]{1,24}?|[ ]string|\[\d*\])? [ \t]{0,40}
      (?P<equals>:=|=>|\?=|<-|=(?![=~])|(?<=[A-Z])=(?==[^\s"'=])) [ \t]{0,8} (?:[bruN@](?=["']))?
    # password: X, and ${PASSWORD:-X}
    | \\?["'`*]{0,3} [ \t]{0,40} (?P<colon>:(?!\?)) (?:-(?=\w)|\*\*|__|[ ][|>]-?\n)? [ \t]{0,40}
    # setPassword("X"), define("PASSWORD", "X"), a fallback or a comparison
    | (?P<call>\( | ["'][ ]?,[ ]{0,20} | ["']\)?[ ]?(?:\|\||\?\?|or)[ ]? | [ ](?:\|\||\?\?|===?)[ ])
      (?=["'])
    | [`*]{0,2} (?P<cell>[ ]{1,40}\||[ ]{0,8}\t) [ \t]{0,40}
    | (?P<space>[ ]{1,40})
    """
# Where a bare value ends in a form's data, a connection string or a list of options.
_NEXT_SETTING = r"&[a-z_][a-z_.%\[\]-]{2,}=|&amp;\w+=|[;,][A-Za-z][\w ]{1,24}=|;[A-Z][a-z]+$"
_APP_PASSWORD = r"(?:[a-z]{4} ){3}[a-z]{4}\b"
_LIST = r"""\[\s{0,40}["'][^\]]{1,2000}\]"""
_AUTH_SCHEME = r"(?i)(?:bearer|basic|token|bot|ssws|splunk|negotiate|ntlm|[a-z]*-?key) +"


class _Setting(NamedTuple):
    """A name and a value in the text, and the syntax that links them: a group of `_LINK`."""

    name: SecretName
    syntax: str
    # What stands between the name and the value.
    link: str
    value: ValueInText
    # The start of the line before the name, and the character after the value.
    before: str
    after: str

    @property
    def is_in_query(self) -> bool:
        """Whether the setting is a parameter in a URL's query."""
        return _opens_parameter(self.before)


def find_in_setting(text: str, name: SecretName) -> Iterator[Span]:
    """Yield the secrets given to a name, if the text after it has the syntax of a setting."""
    link = re.compile(_LINK).match(text, name.end)
    if not link:
        return
    before = text[max(0, name.start - 60) : name.start].rpartition("\n")[2]
    is_in_path_or_arn = link[0] == ":" and before.endswith(("/", ":"))
    if is_in_path_or_arn or is_other_kind_of_key(name, before):
        return
    if items := re.compile(_LIST).match(text, link.end()):
        strings = re.compile(r"""(["'])(.*?)\1""").finditer(text, *items.span())
        yield from (string.span(2) for string in strings if grade(string[2]) == Grade.RANDOM)
    elif phrase := _find_unquoted_phrase(text, name, link):
        yield phrase
    elif value := read_value(text, link.end(), _choose_end(link, before)):
        after = text[value.span[1] : value.span[1] + 1]
        if credential := _find_after_scheme(text, value):
            yield credential
        elif _is_secret(text, _Setting(name, link.lastgroup or "", link[0], value, before, after)):
            yield value.span


def _opens_parameter(before: str) -> bool:
    return before.endswith(("?", "&", "&amp;"))


def _choose_end(link: re.Match[str], before: str) -> str:
    """Return the pattern at which a bare value ends in this syntax."""
    if link.lastgroup in ("tag", "next_tag"):
        return r"\]\]>"
    return "[&#]" if _opens_parameter(before) else _NEXT_SETTING


def _find_unquoted_phrase(text: str, name: SecretName, link: re.Match[str]) -> Span | None:
    """Find a passphrase. After a shell's `PASSWORD=x`, the other words are a command."""
    if name.kind != NameKind.PASSWORD or link.lastgroup not in ("equals", "colon", "tag"):
        return None
    if name.text.isupper() and not re.compile(_APP_PASSWORD).match(text, link.end()):
        return None
    return passwords.find_passphrase(text, link.end(), 3 if link[0] == "=" else 4)


def _find_after_scheme(text: str, value: ValueInText) -> Span | None:
    """Find X in a header's `Bearer X`."""
    scheme = re.compile(_AUTH_SCHEME).match(text, value.span[0])
    credential = read_value(text, scheme.end()) if scheme else None
    return credential.span if credential and credential.grade >= Grade.STRONG else None


def _is_secret(text: str, setting: _Setting) -> bool:
    """Return whether a setting's value is a secret, given its name and its syntax."""
    value = setting.value
    if setting.syntax == "space" and not _is_flag_or_directive(setting):
        return False
    if value.grade < _find_needed_grade(setting) or _is_something_else(setting):
        return False
    if setting.name.kind != NameKind.PASSWORD:
        return _suits_key(setting)
    if "pin" in split_words(setting.name.text)[-2:]:
        return value.text.isdigit()
    if value.text.isdigit():
        return len(value.text) >= 5
    return not _repeats_user(text, value)


def _find_needed_grade(setting: _Setting) -> Grade:
    """Return the lowest grade at which a value is a secret, given how clearly it is assigned."""
    name = setting.name.text
    syntax = setting.syntax
    if setting.name.kind == NameKind.MAYBE:
        is_variable = name.isupper() and syntax == "equals"
        is_for_login = is_variable and name.endswith(("AUTH", "KEY", "SALT", "PEPPER"))
        return Grade.STRONG if is_for_login or name.lower() == "auth" else Grade.RANDOM
    if setting.name.kind == NameKind.PASSWORD:
        return Grade.WORDS if _takes_plain_word(setting) else Grade.WEAK
    is_prose_word = name.isalpha() and (name.islower() or name.istitle())
    is_clear = not is_prose_word or syntax in ("equals", "tag")
    return Grade.WEAK if is_clear and syntax not in ("call", "cell") else Grade.STRONG


def _is_flag_or_directive(setting: _Setting) -> bool:
    """Return whether a space assigns, as in `--password X` and in a line `ENV DB_PASS X`."""
    name = setting.name.text
    ends_line = setting.after in ("", "\n", ";") or setting.value.is_quoted
    return name.startswith("-") or (ends_line and (not name.isalpha() or name.isupper()))


def _takes_plain_word(setting: _Setting) -> bool:
    """Return whether the syntax is so clear that a word is a password, not a remark or variable."""
    name = setting.name.text
    syntax = setting.syntax
    value = setting.value
    if syntax == "cell" or (name.lower() in ("pass", "pin", "clave") and syntax != "equals"):
        return False
    if syntax in ("space", "call"):
        return value.is_quoted and name.startswith("-")
    if value.is_quoted or syntax in ("tag", "next_tag", "pair"):
        return True
    if setting.link.startswith("="):
        # In `connect(password=typed)` the word is a variable.
        return setting.after not in (",", ")")
    is_remark = name.istitle() and not passwords.is_chosen_word(value.text)
    return setting.after in ("", "\n", "\r") and not is_remark


def _is_something_else(setting: _Setting) -> bool:
    """Return whether the value is an attribute, an option, a test's name or a `user:password`."""
    name, value = setting.name.text, setting.value.text
    return bool(
        re.match(r"""[A-Za-z][\w.]+=["']""", value)
        or (name.startswith("-") and re.match(r"[a-z]+=\w|pass:", value))
        or (name == "PASS" and value.lower().startswith("test"))
        or (name.lower() in ("creds", "credentials") and re.match(r"[\w.@-]+[:/]", value))
    )


def _suits_key(setting: _Setting) -> bool:
    """Return whether a value could be a key or a token, and is not a name, an id or a variable."""
    name, value = setting.name, setting.value
    words = split_words(name.text) or [""]
    if words[-1] in ("sig", "signature"):
        # Of signatures, only a URL's is a credential.
        return setting.is_in_query or name.text == "sig"
    if is_fingerprint(name, value.text):
        return False
    if value.text.isdigit():
        return len(value.text) >= 12
    is_vague = name.text.lower().strip("-") in ("session", "sid", "seed", "key", "keys")
    is_path_or_id = re.search(r"[a-z]{3}[/:]|^[\da-f]{8}-|^[a-z]{3,}-[a-z]{3,}-", value.text)
    if is_vague and name.kind == NameKind.MAYBE and is_path_or_id and not setting.is_in_query:
        return False
    if re.fullmatch(r"[a-z\d]+(?:[-_.][a-z\d]+)+", value.text) and not is_random(value.text):
        if name.kind == NameKind.MAYBE:
            return False
        # `secret: grafana-admin` is the name of one.
        if len(words) == 1 and not name.text.isupper():
            return value.is_quoted and passwords.is_joined_passphrase(value.text)
    is_variable = not value.is_quoted and value.text.isidentifier() and not name.text.isupper()
    if is_variable and value.grade == Grade.WEAK and not re.search(r"\d\d", value.text):
        return False
    return len(value.text) >= 8


def _repeats_user(text: str, value: ValueInText) -> bool:
    """Return whether a password is only its user's or database's name, as in development."""
    if value.grade > Grade.WORDS:
        return False
    nearby = text[max(0, value.span[0] - 200) : value.span[1] + 200]
    return value.text in re.findall(r"(?i)(?:user(?:name)?|db|database)\W{1,4}([\w-]+)", nearby)
