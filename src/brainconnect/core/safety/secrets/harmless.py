"""Recognises values that stand where a secret could but are not one: references, samples, code."""

import re

from brainconnect.core.safety.secrets import vocabulary
from brainconnect.core.safety.secrets.randomness import is_random, split_words, word_share

MASK = "█"
# A longer value is judged by its start.
_LONGEST_JUDGED = 300

_REFERENCE = r"""(?x)
    # Variables of shells and templates
      \$[{(].* | .*(?:\$\{|\{\{|\}\}|\$\([a-zA-Z_]+[ )]).* | \$env:\w+ | \$\d | \{[a-z]+\}.*
    | \{?[a-z_.]+:[<>,+]?\d{0,2}\.\d[%f]\}?
    | [#%@]?\{[\w .:!\[\]'"()-]*\}? | %\(?\w+(?:%|\)s) | %[sdvq] | %%\w+%%.* | <[%?|].*
    | \$[A-Z]+[a-z]{3}[A-Za-z]*\$ | \^[A-Z]+\^ | @[a-z_.]+@? | __\w+__ | \#[A-Z_]+
    | [!*&:][a-z_]+ | !(?:Ref|Sub|GetAtt|ENV)
    # Blanks to fill in, and values that are cut short
    | .*<[A-Za-z][\w .:/|'-]*>.* | <+[A-Za-z_-]+ | \[[\w .:'-]*\]?
    | .*(?:\.\.\.|…|\*\*\*|•••|[xX]{4}).*
    # Types, choices, regular expressions, links, flags and timings
    | (?:String|str|bytes|string)(?:!|(?:\|\w+)+) | [a-z][a-z\d_-]+(?:\|[a-z][a-z\d_:\#-]+)+
    | .*(?:\(\?[:!=i]|\\[sdw][*+]|\[\^|[a-zA-Z]-[zZfF]0-9|0-9\]|0-9[aA]-).*
    | .*\][(\[].* | --?[a-z][a-z-]*(?:=.*)? | -\w\|--.* | [A-Z\d]+(?:\|[A-Z\d]+){2,}
    | \(\d[\d.]*\w{0,3}\)
    # Addresses and paths
    | (?:[(<]?[a-z][a-z0-9+.-]*://|arn:|urn:|vault:|env:|file:|ssm:|secret:|ref\+).*
    | (?:~|\.{1,2}|\$[A-Z_]+|%\w+%)[/\\].* | [A-Za-z]:\\.* | \\\\[a-z].* | .*/[{$][A-Za-z_]{3}.*
    | [\w.+-]+@[a-z][\w-]*(?:\.[\w-]+)*\.[a-z]{2,}
    # Hashes, encrypted values and public keys
    | \$(?:2[abxy]|argon2\w*|[156y]|apr1|scrypt|pbkdf2[\w-]*)\$.* | pbkdf2_sha\d+\$.*
    | (?:sha|md)\d+[-:].{16,} | (?:ENC[\[(]|AGE-ENC|pk[_.-]|pub[_.-]|ssh-rsa|ssh-ed|age1|-----).*
    """
# These shapes are harmless when made of words, but a generated value can have them by chance.
_CODE_OR_PATH = r"""(?x)
    # A call, a subscript or a generic type; then an attribute
      [A-Za-z_$][\w$]* (?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)* !?
      (?: [(\[] (?:["'$\w, .=/:-]*(?:[)\]].*)? | [(\[{].*) | <[A-Z]\w+.* )
    | [A-Za-z_$][\w$]* (?:(?:\??\.|::|->)[A-Za-z_][A-Za-z_-]*\d?)+ !?
    # A variable
    | \$[A-Za-z_]+\d? | \$[A-Z][A-Z0-9_]+ | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+ | \$\w+_\w+
    # A path, a file or a host
    | /?[\w.@*-]+(?:/[\w.@*:\#-]+)+/? | /[\w.-]+ | [\w.-]+\.[a-z]{2,5}(?::\d+)? | \.[a-z][\w.-]*
    # A version, an option with its value, a handle or a channel
    | v?\d+\.\d+\.\d+\S* | [a-z]+(?:[-_.][a-z0-9]+)*[=:][a-z\d]{1,5} | [@\#][a-z][a-z_-]*\d?
    """
_QUANTITY = r"""(?ix)
    # An amount or a range
      [~<>=^v\#]{0,2}\d{1,3}(?:[.,]\d+)*[-+ %]?(?-i:[a-z-]{0,10}|[KMGT]i?B?)
    | \d{4}-?(?:[kmgs]b?|ms|bits?|bytes?|chars?) | \d{1,3}[-–/]\d{1,3}[a-z-]*
    # A version, a date or a ticket
    | v?\d+(?:\.[\dx]+)+(?:[-+][\w.]+)? | \d{4}-\d\d(?:-\d\d(?:T[\d:.+-]+Z?)?)?
    | \d\d?[/.:]\d\d?(?:[/.:]\d+)? | \d{4}-?q\d | q\d-?\d{4}
    | \#\d+ | (?-i:[A-Z]{2,8})-\d{1,5}(?:-\d+[a-z]?)?
    """
# Such as SHA-256, OAuth2 and Argon2id, alone or as a word of an identifier.
_TECHNICAL_TERM = r"""(?ix)
    (?: (?<![a-z\d]) | (?-i:(?<=[a-z]{3})(?=[A-Z][A-Za-z])) )
    (?: (?:base|sha|md|aes|[hreps]s|rsa|argon|pbkdf|utf|oauth|ed|x\.?|uuid-?v|ipv|pkcs|tls-?v?|rfc
          |iso|fips|wpa|fido|blake|chacha|poly|secp|curve|u?int|float|http|ntlmv|sigv|hmac-?sha
          |saml|soc|win|python|sqlite|route|auth|ec|log|neo|[skvpeiu]) [-\#_]?
        (?:\d|1[0-28]|16|20|32|53|64|128|140|192|224|256|384|448|509|512|521|1305|[248]0\d\d
          |25519|27001)
        (?:id|url|[a-z]\d?)?
      | 1password | 2fa | 3des )
    (?-i:(?![a-z\d]))
    """
# A method, perhaps converted as in `str(uuid.uuid4())`, or a class.
_METHOD_OR_CLASS = r"(?:[a-z]+\((?=[\w.]+\())?[a-z_]+\.\w|(?:[A-Z][a-z]{3,}){2,}\("
_SAMPLE = r"""(?x)
      (?:0?1234567890?abcdef)+ | 0?12345(?:6|678|6789|67890)? | [0-]+
    | (?:dev|test|admin|root|pass|password|secret|user|demo|local|postgres)1234?
    """


def is_reference(value: str) -> bool:
    """Return whether a value points to a secret, leaves a blank for one, or is already masked."""
    return MASK in value or re.fullmatch(_REFERENCE, value[:_LONGEST_JUDGED]) is not None


def is_sample(value: str) -> bool:
    """Return whether a value is a well-known default, or says that it stands for the real one."""
    lower = value.lower()
    if lower.rstrip("!") in vocabulary.DEFAULT_VALUES or len(set(lower)) < 3:
        return True
    is_alphabet = "abcdefghijklmnopqrstuvwxyz" in value and "ABCDEFGHIJKLMNOPQRSTUVWXYZ" in value
    if is_alphabet or re.fullmatch(_SAMPLE, lower):
        return True
    if lower.isalpha() and lower.endswith(("pass", "password", "passwd", "pwd", "secret", "token")):
        return not is_random(value)
    if word_share(value) < 0.5 or re.search(r"[!@#$%^&+]|[a-z]\d[a-z]", value):
        return False
    words = split_words(value[:_LONGEST_JUDGED])
    letters = [word for word in words if not word.isdigit()]
    numbers = [word for word in words if word.isdigit()]
    if any(number not in "0123456789" and number not in ("32", "64", "256") for number in numbers):
        return False
    says_so = not vocabulary.SAMPLE_WORDS.isdisjoint(letters)
    return says_so or vocabulary.FILLER_WORDS.issuperset(letters)


def is_call(value: str) -> bool:
    """Return whether a value begins as a call or a subscript, whatever its arguments are."""
    callee = re.match(r"@?([A-Za-z_][\w.]{2,})[(\[](?!\d+[)\]].)|([a-z_]{3,})\)\.", value)
    if callee is None:
        return False
    is_method_or_class = re.match(_METHOD_OR_CLASS, value) is not None
    return is_method_or_class or word_share(callee[1] or callee[2]) >= 0.6


def is_file_or_variable(value: str) -> bool:
    """Return whether a value is plainly a path or a variable, even if a part of it is random."""
    return (
        re.fullmatch(r"/[a-z]+/.*|.*/.*\.[a-z]{2,4}|\$[A-Z]+_\w+", value[:_LONGEST_JUDGED])
        is not None
    )


def is_quantity(value: str) -> bool:
    """Return whether a value is an amount, a version, a date or a ticket's number."""
    return re.fullmatch(_QUANTITY, value[:_LONGEST_JUDGED]) is not None


def is_code_or_path(value: str) -> bool:
    """Return whether a value is an expression, a variable, a path or a host, made of words."""
    if len(value) > _LONGEST_JUDGED or not re.fullmatch(_CODE_OR_PATH, value):
        return False
    # `x7/Kq2Zp` has the shape of a path, and `Tq4(zP9w` that of a call.
    jumble = r"[a-z]\d+[A-Z]|[A-Z]\d+[a-z]|[a-z]\d[a-z]+[A-Z]|[a-z][A-Z].*[a-z][A-Z]"
    return not re.search(jumble, value) or word_share(value) >= 0.6


def is_resource_name(value: str) -> bool:
    """Return whether a value names a secret, as `shop-db-credentials-v2` and `dbPassword` do."""
    if not re.fullmatch(r"[a-z][a-z\d]*(?:[-_.:][a-z\d]+)+|_?[A-Za-z]+_?", value):
        return False
    words = [
        word for word in split_words(value) if not word.isdigit() and word not in vocabulary.STAGES
    ]
    return bool(words) and words[-1] in vocabulary.RESOURCE_WORDS and not value[-2:].isdigit()


def remove_technical_terms(value: str) -> str:
    """Return a value without terms such as SHA-256, whose digits are no sign of a password.

    A random value that spells such a term by chance is returned whole.
    """
    rest = re.sub(_TECHNICAL_TERM, "", value)
    is_chance = len(rest) > 5 and word_share(rest) < 0.4 and not re.search(r"[-_/ ]", value)
    return value if is_chance else rest
