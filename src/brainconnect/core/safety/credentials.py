"""Rules for secrets: keys with a known shape, and values that their context gives away."""

from collections.abc import Callable, Iterable, Iterator

from brainconnect.core.safety.rule import ScanRule, Span
from brainconnect.core.safety.secrets import (
    bare_tokens,
    commands,
    keywords,
    logins,
    names,
    tables,
    vendors,
)
from brainconnect.core.safety.secrets.harmless import MASK

__all__ = ["BARE_TOKEN", "MASK", "RULES", "SHORTEST_TOKEN", "TOKEN_RULES"]

BARE_TOKEN = "random_token"


def _rule(
    name: str, message: str, hints: Iterable[str], find: Callable[[str], Iterator[Span]]
) -> ScanRule:
    return ScanRule(name, "secret", "high", message, tuple(hints), find)


RULES = (
    vendors.PRIVATE_KEY,
    _rule("url_password", "A password in a URL", ["@"], logins.find_in_urls),
    _rule("secret_url", "A URL that is a credential", ["://"], logins.find_in_webhooks),
    _rule("assigned_secret", "A secret given under its name", names.HINTS, keywords.find_labelled),
    _rule(
        "stated_login",
        "A password given after a user's name",
        logins.LOGIN_HINTS,
        logins.find_in_pairs,
    ),
    _rule("command_password", "A password in a command", commands.HINTS, commands.find_in_commands),
    _rule("call_password", "A password in a call", commands.CALL_HINTS, commands.find_in_calls),
    _rule("table_secret", "A secret in a table", names.HINTS, tables.find_in_tables),
    _rule(
        "inserted_secret", "A secret in an SQL statement", ["insert into"], tables.find_in_inserts
    ),
)
# Each of these matches a long word, so a text without one skips them all.
TOKEN_RULES = (
    *vendors.RULES,
    _rule(BARE_TOKEN, "A random token", [""], bare_tokens.find_bare_tokens),
)
SHORTEST_TOKEN = 15
