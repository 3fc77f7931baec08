"""Finds generated tokens that have no name beside them, but not hashes, ids or public keys."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.randomness import is_random, split_words, word_share

# Not a part of a path, a URL, an address or a longer string.
_TOKEN = (
    r"(?<![A-Za-z0-9_+/.~%$#@&?\\█-])(?<![A-Za-z0-9]:)"
    r"[_+]?[A-Za-z0-9][A-Za-z0-9_+/.~|:-]{19,2000}+(?:=[0-9A-F]{8}|={0,2}+)(?![A-Za-z0-9@(%█…])"
)
# Shorter ones are mostly ids, unless their prefix says otherwise.
_SHORTEST_WITHOUT_PREFIX = 30
_SECRET_PREFIXES = frozenset(
    "sk rk ak key api apikey pat tok token secret sec live priv private access bearer".split()
)
# How public keys, hashes, ids, addresses and encoded files begin.
_PUBLIC_START = (
    r"(?:pk|pub|public|phc|sha\d*|md5|h1|cs|pi|seti|price|req|msg|resp|evt|toolu|call|chatcmpl|run"
    r"|thread|asst|file|user|usr|org|acct|cus|sub|prj|dpl|team|ws|wrkspc|txn|order|job|id|trace|doc)[-_.:]"
    r"|AAAA|MI[IG]|MF[kw]|MCow|LS0t|ssh-|Qm\w{44}$|12D3Koo|[13][1-9A-HJ-NP-Za-km-z]{32,33}$|0x"
    r"|iVBOR|R0lGOD|H4sI|UEsDB|JVBER|Ag[A-D]|(?:bc|tb|age|npub|cosmos)1|baf[yk]"
)
_PATH_OR_HOST = r"//|\.[a-z]{2,5}(?:$|[/:])|[a-z]{4}/[a-z]{2}[a-z\d_.-]*/|^[a-z-]{3,}/|\.\."
# One of these just before or after a value says that it is no credential.
_PUBLIC_WORDS = frozenset(
    """id ids uid uuid guid ulid ksuid nanoid cuid identifier hash hashes hashed sha md digest
    checksum integrity fingerprint thumbprint etag commit revision public pub pubkey publishable
    site sitekey cert certificate signature verification nonce cursor page next continuation
    idempotency trace request correlation address wallet contract mint cid sheet spreadsheet doc
    document folder drive file playlist video channel cache encoded decode decodes
    base payload image example sample challenge state ssh peer dkim pin recipient alphabet chars
    characters program programs blob data name ref slug tag kid client transaction tx""".split()
)


def find_bare_tokens(text: str) -> Iterator[Span]:
    """Yield each generated token that nothing in or near it marks as harmless."""
    for match in re.finditer(_TOKEN, text):
        token = match[0].rstrip(".:|")
        start = match.start()
        end = start + len(token)
        if _has_secret_shape(token) and not _is_called_public(text, start, end):
            yield start, end


def _has_secret_shape(token: str) -> bool:
    """Return whether a token is random in the way that keys are, and hashes and ids are not."""
    if (token.islower() and not re.search(r"\d", token)) or re.match(_PUBLIC_START, token):
        return False
    if re.search(_PATH_OR_HOST, token):
        return False
    prefix = re.match(r"(?:[A-Za-z][a-z]{0,11}\d?[-_.]){0,3}", token)
    body = token[prefix.end() :] if prefix else token
    if not is_random(body) or grade(token) != Grade.RANDOM:
        return False
    if not _SECRET_PREFIXES.isdisjoint(split_words(token.removesuffix(body))):
        return not re.match(r"[\da-f]{9,10}-|[\da-f]{1,19}$", body)
    # Hashes and most ids have one case. Base64 and base62, which most keys use, have both.
    lower_count = len(re.findall("[a-z]", body))
    upper_count = len(re.findall("[A-Z]", body))
    longest_part = max(map(len, re.split(r"[-_.:|]", body)))
    is_mixed = min(lower_count, upper_count) * 10 >= len(body) and word_share(body) < 0.35
    # A long token in lower case is a key too, if it has too many letters past "f" to be a hash.
    if re.fullmatch(r"[a-z\d]{36,}", body) and len(re.findall("[g-z]", body)) * 3 > len(body):
        return word_share(body) < 0.35
    return is_mixed and len(body) >= _SHORTEST_WITHOUT_PREFIX and longest_part >= 12


def _is_called_public(text: str, start: int, end: int) -> bool:
    """Return whether the text around a token shows that it is not a credential."""
    before = text[max(0, start - 90) : start]
    after = text[end : end + 90]
    # One line of a block of base64, such as a certificate.
    if re.search(r"(?:[A-Za-z0-9+/]{40}|-----)[\s\"']+$", before):
        return True
    if re.match(r"[\"']?\s+[\"']?(?:[A-Za-z0-9+/]{40}|-----END)", after):
        return True
    if re.search(r"://\S*$|base64,$", before):
        return True
    # A JSON Web Key's public members. Its private ones are `d`, `p`, `q` and `k`.
    if re.search(r'"(?:[nxy]|x5[ct])": ?\[?"$', before):
        return True
    sentence = re.split(r"[.!?] |\n(?=.*\S)", before)[-1]
    nearby = split_words(sentence)[-6:] + split_words(re.split(r"[.,;\n]", after)[0])[:4]
    return not _PUBLIC_WORDS.isdisjoint(nearby)
