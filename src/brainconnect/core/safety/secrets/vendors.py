"""Rules for the keys and tokens that have a known shape, wherever they stand."""

import re

from brainconnect.core.safety.rule import ScanRule
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.randomness import is_random, word_share

# The prefixes of tokens that are short or in one case, and so would pass for a hash or an id.
_PREFIXES = """shpat_ shpca_ shppa_ shpss_ dapi doo_v1_ dor_v1_ gsk_ ya29. 1//0 pplx- xkeysib- PMAK-
    NRAK- NRII- sq0atp- sq0csp- dp.pt. dp.st. pul- rubygems_ sbp_ lsv2_ glrt- gldt- glptt- glsa_
    AGE-SECRET-KEY- tskey- sntrys_ sntryu_ squ_ sqp_ bkua_ ntn_ rnd_ nfp_ fc- tvly- figd_ ATATT
    pscale_ sgp_""".split()


def _has_random_body(match: re.Match[str]) -> bool:
    return grade(match[0]) == Grade.RANDOM and word_share(match[0]) < 0.5


def _is_filled_in(match: re.Match[str]) -> bool:
    """Return whether a key is more than a prefix and a stand-in, like `ghp_xxxx…` in a manual."""
    return not re.search(r"(?i)x{8}|0{16}|[-_]your[-_]|[-_]here$|placeholder", match[0])


def _is_model_api_key(match: re.Match[str]) -> bool:
    """Return whether a match is a key, and not a name such as `sk-learn-pipeline-example`."""
    if not _is_filled_in(match):
        return False
    return is_random(match[0]) or re.search(r"[A-Z]|^sk-(?:ant|proj)-", match[0]) is not None


def _key_rule(name: str, message: str, hints: str, pattern: str) -> ScanRule:
    """Make the rule for one vendor's keys. `hints` are separated by spaces."""
    whole = rf"(?<![A-Za-z0-9])(?:{pattern})"
    return ScanRule(name, "secret", "critical", message, tuple(hints.split()), whole, _is_filled_in)


RULES = (
    _key_rule("aws_key", "An AWS access key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    _key_rule(
        "github_token",
        "A GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    ),
    _key_rule("brainconnect_token", "A BrainConnect token", "bct_", r"bct_[0-9a-f]{32,}"),
    _key_rule("gitlab_token", "A GitLab token", "glpat-", r"glpat-[\w-]{16,}"),
    _key_rule(
        "slack_token",
        "A Slack token",
        "xox xapp- hooks.slack",
        r"(?:xox[a-z]|xapp)-[\w-]{10,}|hooks\.slack\.com/services/[\w/]{20,}",
    ),
    _key_rule("google_key", "A Google key", "aiza gocspx", r"AIza[\w-]{30,}|GOCSPX-[\w-]{20,}"),
    _key_rule("model_api_key", "An OpenAI or Anthropic key", "sk-", r"sk-[\w-]{20,}")._replace(
        confirm=_is_model_api_key
    ),
    _key_rule(
        "stripe_key",
        "A Stripe key",
        "k_live_ k_test_ whsec_",
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{12,}",
    ),
    _key_rule(
        "service_token",
        "A service's access token",
        "npm_ pypi- hf_ sg. hvs. dop_v1_",
        r"(?:npm|hf|dop_v1)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}"
        r"|SG\.[\w-]{16,80}\.[\w-]{16,}",
    ),
    _key_rule(
        "prefixed_token",
        "A service's access token",
        " ".join(_PREFIXES).lower() + " -us",
        rf"(?:{'|'.join(map(re.escape, _PREFIXES))})[\w.+/=-]{{20,2000}}(?<!\.)"
        r"|[0-9a-f]{32}-us\d\d?\b",
    )._replace(confirm=_has_random_body),
    _key_rule("airtable_token", "An Airtable token", "pat", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
    ScanRule(
        "telegram_token",
        "secret",
        "critical",
        "A Telegram bot's token",
        (":aa",),
        r"(?<!\d)\d{8,10}:AA[\w-]{30,40}",
        _is_filled_in,
    ),
    _key_rule("jwt", "A JSON Web Token", "eyj", r"(?<![_-])eyJ[\w-]{8,4000}\.[\w-]{8,}\.[\w-]*"),
)
PRIVATE_KEY = ScanRule(
    "private_key",
    "secret",
    "critical",
    "A private key",
    ("private key",),
    # A key that was cut off has no END line, so take what looks like its body.
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?>(?:[^-]|-(?!----)){16,16000})-----END [A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\n){0,8}[A-Za-z0-9+/=]{16,}+)+)",
)
