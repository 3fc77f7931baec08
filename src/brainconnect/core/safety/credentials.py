"""The list of rules for secrets: keys with a known shape, and values in a telling context.

The functions that find them are in the package `secrets`.
"""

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

# The name of the rule for a random string that has no known prefix and no name beside it.
BARE_TOKEN = "random_token"


def _secret_rule(
    name: str, message: str, hints: Iterable[str], find: Callable[[str], Iterator[Span]]
) -> ScanRule:
    return ScanRule(name, "secret", "high", message, tuple(hints), find)


RULES = (
    vendors.PRIVATE_KEY,
    _secret_rule("url_password", "A password in a URL", ["@"], logins.find_in_urls),
    _secret_rule("secret_url", "A URL that is a credential", ["://"], logins.find_in_webhooks),
    _secret_rule(
        "assigned_secret", "A secret given under its name", names.HINTS, keywords.find_by_keyword
    ),
    _secret_rule(
        "stated_login",
        "A password given after a user's name",
        logins.LOGIN_HINTS,
        logins.find_in_pairs,
    ),
    _secret_rule(
        "command_password", "A password in a command", commands.HINTS, commands.find_in_commands
    ),
    _secret_rule(
        "call_password", "A password in a call", commands.CALL_HINTS, commands.find_in_calls
    ),
    _secret_rule("table_secret", "A secret in a table", names.HINTS, tables.find_in_tables),
    _secret_rule(
        "inserted_secret", "A secret in an SQL statement", ["insert into"], tables.find_in_inserts
    ),
)
# Each of these needs a word of `SHORTEST_TOKEN` characters, so a text without one skips them all.
TOKEN_RULES = (
    *vendors.RULES,
    _secret_rule(BARE_TOKEN, "A random token", [""], bare_tokens.find_bare_tokens),
)
SHORTEST_TOKEN = 15
