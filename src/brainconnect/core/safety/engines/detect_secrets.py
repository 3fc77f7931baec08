"""Finds secrets with the patterns of detect-secrets. Its network checks are never called."""

import re
from collections.abc import Iterator
from importlib.metadata import version

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import SAMPLE_SECRET, CouldNotRun, EngineHit
from brainconnect.core.safety.secrets.grades import Grade, grade

# The baseline finds the same, where these mark too much, too little, or take quadratic time.
_LEFT_TO_BASELINE = (
    "BasicAuthDetector",
    "JwtTokenDetector",
    "NpmDetector",
    "OpenAIDetector",
    "PrivateKeyDetector",
)
_NOT_SECRETS = ("IPPublicDetector",)
# Some patterns take cubic time over a run of spaces.
_WIDE_GAP = re.compile(r" {40,}")
_CHECKSUM = re.compile(r"(?i)sha\d+-")
_SHORTEST_VALUE = 8


class Scanner:
    """The `detect_secrets` engine."""

    sample = SAMPLE_SECRET
    reads_prose = False

    def __init__(self, settings: EngineSettings) -> None:
        try:
            # An optional dependency, which may be missing.
            from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
            from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
        except ImportError:
            reason = "it is not installed; install brainconnect-ledger[secrets]"
            raise CouldNotRun("unavailable", reason) from None
        self.version = version("detect-secrets")
        # The keyword and hex plugins have no `denylist`, and so are left out:
        # they flag prose and commit hashes.
        plugins: list[type] = list(get_mapping_from_secret_type_to_class().values())
        self._patterns: list[tuple[str, re.Pattern[str]]] = [
            (plugin.__name__, pattern)
            for plugin in plugins
            if plugin.__name__ not in (*_LEFT_TO_BASELINE, *_NOT_SECRETS)
            for pattern in getattr(plugin, "denylist", ())
        ]
        self._entropy = Base64HighEntropyString()

    def scan(self, text: str) -> Iterator[EngineHit]:
        """Yield the matches of its patterns, and quoted strings that look random."""
        text = _WIDE_GAP.sub(lambda gap: "\n" * len(gap[0]), text)
        for rule, pattern in self._patterns:
            for match in pattern.finditer(text):
                value, span = _extract_value(match)
                # Artifactory's pattern also fits words such as APACHE2CONFIG.
                is_word = rule == "ArtifactoryDetector" and value.isupper()
                if grade(value) >= Grade.WEAK and not is_word:
                    yield EngineHit("secret", rule, span)
        for match in self._entropy.regex.finditer(text):
            value, span = _extract_value(match)
            if self._is_random(value):
                yield EngineHit("secret", "Base64HighEntropyString", span, 0.7)

    def _is_random(self, value: str) -> bool:
        if _CHECKSUM.match(value) or grade(value) < Grade.WEAK:
            return False
        # A long path or name is varied too, but is made of words.
        in_words = sum(map(len, re.findall(r"[a-z]{4,}", value)))
        entropy = self._entropy.calculate_shannon_entropy(value)
        return entropy > self._entropy.entropy_limit and in_words * 2 < len(value)


def _extract_value(match: re.Match[str]) -> tuple[str, tuple[int, int]]:
    """Return the secret in a match, and its span.

    A pattern's group holds either the value or only its prefix, such as `ghp`. Without a group that
    is long enough, the whole match is the value.
    """
    groups = range(1, match.re.groups + 1)
    group = next((index for index in groups if len(match[index] or "") >= _SHORTEST_VALUE), 0)
    value = match[group].lstrip(' \t\r\n=:"').rstrip(' \t\r\n"')
    start = match.start(group) + match[group].index(value)
    return value, (start, start + len(value))
