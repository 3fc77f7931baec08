"""Rules for secrets: keys with a known shape, and values given under a telling name."""

import re

from brainconnect.safety.rule import Rule

MASK = "█"

_PLACEHOLDER = re.compile(
    r"""(?ix)
      (?: \$[a-z_{(] | [<{\[(%*█…] | \.\.\. | ~/ | \.{0,2}/[a-z]+/ | \w+:// | arn: ) .*
    | x+ | (?:your|my|the|some)[-_]?(?:\w+[-_])?(?:password|token|key|secret)(?:[-_]here)?
    | true | false | yes | no | none | null | nil | required | optional | redacted | masked
    | str | string | bytes | text | pass | passwd | password | secret | token | unset | empty
    """
)
_CODE = re.compile(r"(?:[A-Za-z_]+|\w+(?:\.\w+)+)[(\[].*|[a-z_]+(?:\.[A-Za-z_]+)+\)?")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_QUANTITY = re.compile(r"(?i)\d{1,4}[-+ ]?[a-z]{0,10}|v?\d+(?:\.\d+)+|\d{4}-\d\d-\d\d")
_TECHNICAL = re.compile(
    r"(?i)(?:base|sha-?|md|aes-?|[hre]s|rsa-?|argon|pbkdf|utf-?|oauth|ed|x\.?|uuid-?v?|ipv|s|k)"
    r"\d{1,5}[a-z]{0,2}(?:-[a-z]+)*"
)
# Words that make "the passphrase is ..." a statement about it.
_PROSE = re.compile(
    r"(?i)^\w+(?:ed|ly)\b|\b(?:the|and|not|for|from|with|when|per|only|never|always|every|kept)\b"
)


def is_literal(value: str) -> bool:
    return not (_PLACEHOLDER.fullmatch(value) or _CODE.fullmatch(value) or MASK in value)


def looks_made_up(value: str) -> bool:
    """Whether a value is unlike a word, a name or a quantity."""
    if any(known.fullmatch(value) for known in (_VARIABLE, _QUANTITY, _TECHNICAL)):
        return False
    if re.search(r"\d|.[!@#$%^&*+=].", value):
        return True
    return len(value) >= 20 and len(re.findall(r"[a-z][A-Z]", value)) * 5 >= len(value)


def _is_assigned_secret(match: re.Match[str]) -> bool:
    name, value = match["name"], match["value"]
    if not is_literal(value):
        return False
    is_password = re.search(r"(?i)pass|pw", name) is not None
    # `NAME=x`, `name: "x"` and `--name=x` are settings; "Password: rotated monthly" is prose.
    is_setting = match["quote"] or match["sign"] == "=" or "_" in name
    if is_password:
        return len(value) >= 4 and bool(is_setting or looks_made_up(value))
    return len(value) >= 8 and (looks_made_up(value) or (name.isupper() and match["sign"] == "="))


def _is_stated_secret(match: re.Match[str]) -> bool:
    value = match["value"]
    shortest = 6 if "pass" in match[0].lower() else 16
    return len(value) >= shortest and is_literal(value) and looks_made_up(value)


def _is_password(value: str) -> bool:
    """Unlike OAuth2/OpenID or a path."""
    is_plain = "/" in value or value.isalpha()
    return len(value) >= 6 and not is_plain and is_literal(value) and looks_made_up(value)


def _has_literal(match: re.Match[str]) -> bool:
    return is_literal(match["value"])


def _key(name: str, what: str, hints: str, pattern: str) -> Rule:
    return Rule(
        name, "secret", "critical", what, tuple(hints.split()), rf"(?<![A-Za-z0-9])(?:{pattern})"
    )


_NAME_HINTS = ("pass", "pw", "secret", "token", "key", "credential")
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|[_-](?:pass|pwd?)|\bpwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|licen[cs]e|master)[_ -]?key"
)
# Inside quotes a value runs to the closing one. Outside, sentence punctuation is not part of it.
_VALUE = (
    r"""(?P<quote>["'`])?(?P<value>(?(quote)(?:(?!(?P=quote)).){1,4000}(?=(?P=quote))"""
    r"""|[^\s"'`]{0,4000}[^\s"'`.,;:)]))"""
)

RULES = (
    _key("aws_key", "An AWS access key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _key(
        "github_token",
        "A GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    ),
    _key("brainconnect_token", "A BrainConnect token", "bct_", r"bct_[0-9a-f]{32,}"),
    _key("gitlab_token", "A GitLab token", "glpat-", r"glpat-[\w-]{16,}"),
    _key(
        "slack_token",
        "A Slack token",
        "xox xapp- hooks.slack",
        r"(?:xox[a-z]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    ),
    _key("google_key", "A Google key", "aiza gocspx", r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}"),
    _key("model_api_key", "An OpenAI or Anthropic key", "sk-", r"sk-[\w-]{20,}")._replace(
        confirm=lambda match: re.search(r"[\dA-Z]|^sk-(?:ant|proj)-", match[0])
    ),
    _key(
        "stripe_key",
        "A Stripe key",
        "k_live_ k_test_ whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{12,}",
    ),
    _key(
        "service_token",
        "A service's access token",
        "npm_ pypi- hf_ sg. hvs. dop_v1_",
        r"(?:npm|hf|dop_v1)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}"
        r"|SG\.[\w-]{16,80}\.[\w-]{16,}",
    ),
    _key("jwt", "A JSON Web Token", "eyj", r"(?<![_-])eyJ[\w-]{8,4000}\.[\w-]{8,}\.[\w-]*"),
    Rule(
        "private_key",
        "secret",
        "critical",
        "A private key",
        ("private key",),
        # A key that was cut off has no END line, so take what looks like its body.
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:(?>(?:[^-]|-(?!----)){16,16000})-----END [A-Z0-9 ]{0,40}-----"
        r"|(?:(?:\s|\\n){0,8}[A-Za-z0-9+/=]{16,}+)+)",
    ),
    Rule(
        "url_password",
        "secret",
        "high",
        "A password in a URL",
        ("://",),
        r"://[^\s:/@]{0,200}:(?P<value>(?!\d+/)[^\s/]{1,500})@(?=[\w\[])",
        _has_literal,
    ),
    Rule(
        "authorization",
        "secret",
        "high",
        "A credential in an Authorization header",
        ("bearer", "authorization"),
        r"(?i)(?:\bbearer|authorization[\"']?: ?[\"']?(?:basic|token)) +"
        r"(?P<value>[\w+/=~-][\w.+/=~-]{10,}[\w+/=~-])",
        lambda match: is_literal(match["value"]) and looks_made_up(match["value"]),
    ),
    Rule(
        "assigned_secret",
        "secret",
        "high",
        "A secret given as a setting",
        _NAME_HINTS,
        rf"(?i)(?P<name>_?(?:{_SECRET_NAME})(?:_key_base|_\d+)?)[\"'*`]{{0,2}}"
        rf"(?P<sign>[ \t]{{0,8}}(?::=|=>|=(?!=)|[:：])(?:\*\*)?[ \t]{{0,8}}){_VALUE}",
        _is_assigned_secret,
    ),
    Rule(
        "stated_secret",
        "secret",
        "medium",
        "A secret given in a sentence or a flag",
        _NAME_HINTS,
        rf"(?i)(?:{_SECRET_NAME})(?: (?:for|of|on|to) [^\n.,;]{{1,60}}?)?"
        rf"(?: (?:is|was|to)(?: now| set to)?:?)? {_VALUE}",
        _is_stated_secret,
    ),
    Rule(
        "stated_login",
        "secret",
        "medium",
        "A password given after a user's name",
        ("login", "cred"),
        rf"(?i)\b(?:login|credentials?|creds)(?: is| are|:) [\w.@-]{{2,60}}(?: / |/|:){_VALUE}",
        lambda match: _is_password(match["value"]),
    ),
    Rule(
        "stated_passphrase",
        "secret",
        "medium",
        "A passphrase given in a sentence",
        ("passphrase",),
        r"(?i)passphrase(?: is|:) (?P<value>[a-z]{3,20}(?: [a-z]{3,20}){3,11})(?= *(?:[.\n]|$))",
        lambda match: not _PROSE.search(match["value"]),
    ),
    Rule(
        "command_password",
        "secret",
        "high",
        "A password on a command line",
        ("curl ", "mysql", "sshpass"),
        r"(?:curl\b[^\n]{0,200}? (?:-u|--user) ?[\"']?[^\s:]{1,100}:|mysql\w{0,5} [^\n]{0,200}?"
        r"(?<= )-p[\"']?|sshpass -p ?[\"']?)(?P<value>[^\s\"']{4,})",
        _has_literal,
    ),
)
