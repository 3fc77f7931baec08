"""Finds secrets in URLs and DSNs, and passwords given after a user's name."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.passwords import find_obvious_passwords
from brainconnect.core.safety.secrets.randomness import is_random
from brainconnect.core.safety.secrets.values import read_value

# The password runs to the last @ before the host, so it may hold an @, a slash or a #.
_URL_LOGIN = (
    r"""://(?P<user>[^\s:/?\["'`]{0,200}):(?!\d{1,5}[/?,)\]])(?P<value>(?:(?!://)[^\s"`]){1,300}?)"""
    r"""@(?P<host>[\w.${}\[\]<>%-]*+)(?![^\s/?"'`,]{0,100}@)"""
)
_BARE_LOGIN = (
    r"""(?<![^\s"'`=(])(?P<user>[\w.-]{1,64}):(?!//)(?P<value>[^\s"'`|]{1,200})"""
    r"@(?P<host>(?:tcp|unix)\(|[a-z][\w.-]{1,100}[:/]\w|[\d.]{7,15}\b)"
)
_TOKEN_AS_USER = (
    r"(?<!ssh)://(?P<value>[\w.~%+=-]{16,300})(?::|:x-oauth-basic)?@(?![\w.-]{0,80}sentry)"
)
# Whoever has such a URL can use it.
_CAPABILITY_URL = (
    r"https?://[^\s\"'`<>]{0,100}?(?:hook|infura\.io|alchemy|quiknode|hc-ping|/trigger/)"
    r"(?P<path>[^\s\"'`<>?)]{1,300})"
)
# After these, "a / b" is a user and a password.
_LOGIN_WORD = (
    r"log(?:ged|s)?[ -]?(?:in|on)(?:to)?|sign[ -]?in|cred(?:ential)?s?|account|auth|user(?:name)?"
    r"|zugang\w*|anmeld\w+|identifiants?|credenciales|usuario|логин|доступ"
)
# After these, only what plainly looks like a password is one.
_ACCESS_WORD = (
    r"unlock\w*|admin\w*|root|ssh|sudo|vpn|wi-?fi|decrypt\w*|authenticat\w+|connect|get into"
)
_LOGIN_OR_ACCESS = rf"(?i)\b(?:(?P<login>{_LOGIN_WORD})|{_ACCESS_WORD})\b"
LOGIN_HINTS = """log sign cred account auth user unlock admin root ssh sudo vpn wifi wi-fi decrypt
    connect into zugang anmeld identifiant usuario логин доступ""".split()
_PAIR = (
    r"""(?<![^\s("'`])[`"']?(?P<user>[A-Za-z][\w.@\\+-]{1,60})[`"']?"""
    r"(?P<sign> ?/ ?|:| and | with |, )(?=\S)"
)
_MAY_HOLD_PASSWORD = r"[A-Za-z][\d!@#$%^&*]|\d[A-Za-z]{3}"
_LONGEST_CHOSEN = 45
_LOCAL_HOSTS = ("localhost", "127.0.0.1")


def find_in_urls(text: str) -> Iterator[Span]:
    """Yield the password of each `user:password@host`, and each token given as a URL's user."""
    for pattern in (_URL_LOGIN, _BARE_LOGIN):
        for match in re.finditer(pattern, text):
            is_certain = pattern is _URL_LOGIN or match["host"].endswith("(")
            needs = Grade.WORDS if is_certain else Grade.WEAK
            is_image = match["host"].startswith("sha") or match["user"] in ("mailto", "npm")
            if _grade_url_password(match) >= needs and not is_image:
                yield match.span("value")
    for match in re.finditer(_TOKEN_AS_USER, text):
        if grade(match["value"]) == Grade.RANDOM:
            yield match.span("value")


def find_in_webhooks(text: str) -> Iterator[Span]:
    """Yield the generated end of a URL that is itself the credential."""
    for match in re.finditer(_CAPABILITY_URL, text):
        if re.search(r"//(?:www\.)?git(?:hub|lab)\.com|/docs[./]", match[0]):
            continue
        for part in re.compile(r"(?<=/)[\w@=-]{20,}").finditer(text, *match.span("path")):
            if is_random(part[0]):
                yield part.span()


def find_in_pairs(text: str) -> Iterator[Span]:
    """Yield X in "log in with admin / X" and in "credentials: deploy:X"."""
    if not re.search(_MAY_HOLD_PASSWORD, text):
        return
    searched_until = 0
    for word in re.finditer(_LOGIN_OR_ACCESS, text):
        start = max(word.end(), searched_until)
        line = text[word.end() : word.end() + 100].partition("\n")[0]
        searched_until = word.end() + len(line)
        for pair in re.compile(_PAIR).finditer(text, start, searched_until):
            value = read_value(text, pair.end())
            if value and _is_password_of_pair(pair, value.text, (word["login"] or "").lower()):
                yield value.span
        yield from find_obvious_passwords(text, start, searched_until)
        # "Use X to log in"
        if text.endswith(" to ", 0, word.start()):
            yield from find_obvious_passwords(text, word.start() - _LONGEST_CHOSEN, word.start())


def _grade_url_password(match: re.Match[str]) -> Grade:
    """Grade a URL's password. Its user's name, or a plain word on localhost, is harmless."""
    value = match["value"]
    if value == match["user"]:
        return Grade.HARMLESS
    value_grade = grade(value)
    return (
        Grade.HARMLESS
        if value_grade == Grade.WORDS and match["host"] in _LOCAL_HOSTS
        else value_grade
    )


def _is_password_of_pair(pair: re.Match[str], value: str, announced_by: str) -> bool:
    """Return whether the value after a user's name and a separator is that user's password.

    `announced_by` is the word for a login that came before, or "" for a vaguer word like "ssh".
    """
    if re.search(r"/|::|\w[=:]|@[a-z]+\.", value):
        return False
    value_grade = grade(value)
    if value_grade == Grade.HARMLESS:
        return False
    if value_grade == Grade.RANDOM:
        # `user:<uuid>` is a key in a store, and `account/<id>` a path.
        is_id = re.fullmatch(r"(?i)[\da-f-]+|[a-z]+_.*", value)
        return (
            not is_id and pair["sign"] in (" / ", ":") and not pair["user"].lower().endswith("id")
        )
    if pair["sign"].strip() not in ("/", ":") or not announced_by:
        return value_grade == Grade.STRONG and re.search(r"[!@#$%^&*]", value) is not None
    if value_grade == Grade.STRONG:
        return True
    is_numbered_word = re.fullmatch(r"[A-Za-z]{4,}[\d!]+|[A-Z][\w-]+\d\d", value) is not None
    is_account = pair["user"].islower() or pair["user"] in ("Admin", "Administrator")
    is_sure = is_account and (pair["sign"] == " / " or announced_by.startswith(("cred", "log")))
    return value_grade == Grade.WEAK and is_numbered_word and is_sure
