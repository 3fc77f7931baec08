"""Lists the words that announce a secret, and classifies the names that contain them."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from brainconnect.core.safety.secrets.randomness import split_words
from brainconnect.core.safety.secrets.vocabulary import STAGES


class NameKind(IntEnum):
    """What a name says of its value."""

    NOTHING = 0  # key_id, public_key, password_file, keyboard
    MAYBE = 1  # STRIPE_KEY, sig, auth: a secret if the value is random
    KEY = 2  # client_secret, api_key, access_token
    PASSWORD = 3  # a person may have chosen it, so it can be any word


class SecretName(NamedTuple):
    """A name that announces a secret, and where it stands in the text."""

    text: str
    start: int
    end: int
    kind: NameKind


# The Japanese and Hindi words are also given as the scan reads them, without their marks.
_PASSWORDS = """password passwd passphrase passcode passwort kennwort wachtwoord contraseña senha
    contrasena lösenord lösenordet losenord passord passordet adgangskode salasana hasło haslo heslo
    jelszó şifre şifresi parola пароль пароля паролем κωδικός סיסמה 密码 密碼 口令 パスワード
    ハスワート 비밀번호 암호 पासवरड""".split()
_PASSWORDS += "mot de passe,palavra-passe,mật khẩu,kata sandi,كلمة المرور,كلمة السر".split(",")
# These count only as words of their own, since they are also parts of other words.
_SHORT_PASSWORDS = "pass pw pwd pswd psw psk pword mdp clave pin".split()
_KEYS = """secret token credential apikey geheimnis secreto segredo jeton токен секрет 密钥 密鑰
    秘钥 令牌 トークン シークレット 토큰""".split()
_MAYBES = """
    key auth signature sig cred cookie session sid salt pepper hmac bearer pat code licen mnemonic
    seed     schlüssel clé chave chiave sleutel klucz ключ キー 키""".split()

# "pass" is the hint for all the words that begin with it.
HINTS = tuple(
    word
    for word in (*_PASSWORDS, *_SHORT_PASSWORDS, *_KEYS, *_MAYBES)
    if not word.startswith("pass") or word == "pass"
)
# For lower-case text. The longest comes first, so that "password" is not found as "pass".
KEYWORD = "|".join(
    sorted((*_PASSWORDS, *_SHORT_PASSWORDS, *_KEYS, *_MAYBES), key=len, reverse=True)
)

_PASSWORD_ENDINGS = (
    *_PASSWORDS,
    "passwords",
    "pwd",
    "requirepass",
    "masterauth",
    "storepass",
    "keypass",
    "dbpass",
    "sshpass",
    "rootpw",
    "bindpw",
    "userpass",
    "adminpass",
    "pgpass",
)
_KEY_ENDINGS = (*_KEYS, "credentials", "creds", "secretkey", "accesskey", "authkey", "privatekey")
_MAYBE_WORDS = frozenset(_MAYBES) - {"code", "licen"} | frozenset(
    "keys tokens secrets authorization license licence sessionid jsessionid phpsessid".split()
)
# Before "key", these say that it is a credential.
_KEY_PURPOSES = frozenset(
    """api access secret private account auth signing encryption license licence master app
    application client consumer shared preshared admin service subscription deploy write unseal
    recovery hmac jwt product activation webhook integration""".split()
)
_CODE_PURPOSES = frozenset("access recovery backup door alarm gate unlock activation".split())
# Before a key or a token, these say that it is no credential.
_OTHER_PURPOSES = frozenset(
    """public pub publishable site cache partition sort foreign idempotency dedup dedupe object row
    lock apt s3 page next continuation pagination cursor sync lookup shard host project issue
    translation message recv gpg pgp kms existing pull design max num first last second single multi
    render compiler forward backward you we they""".split()
)
_OTHER_KIND_OF_KEY = r"(?i)cache|public|idempoten|fingerprint|bucket|gpg|keyserver"
# After the keyword, these leave the meaning as it is.
_NEUTRAL_WORDS = STAGES | frozenset(
    "value base b hex plain raw string str data phrase code".split()
)
# After the keyword, these make it a name for something about the secret.
ATTRIBUTES = frozenset(
    """id ids name names file filename path dir url uri endpoint ref arn hash hashes hashing digest
    checksum sha fingerprint thumbprint length len size count limit ttl type kind format prefix
    pattern regex policy policies field header label version algorithm encoder manager store
    provider reset rotation expiry expires expiration timeout env var command cmd method mode
    strength rules requirements pair ring server vault alias address contract mint commit
    scanner scanning prompt page form input validation validator check usage budget""".split()
)


@lru_cache(maxsize=1_024)
def classify_name(name: str) -> NameKind:
    """Return what a name such as `DB_PASSWORD`, `apiKey` or "signing key" says of its value."""
    lower = name.lower()
    if not name.isascii() or lower.endswith(("mot de passe", "palavra-passe", "kata sandi")):
        if lower.endswith(_PASSWORD_ENDINGS):
            return NameKind.PASSWORD
        if lower.endswith(_KEY_ENDINGS):
            return NameKind.KEY
        if lower.endswith(tuple(word for word in _MAYBES if not word.isascii())):
            return NameKind.MAYBE
    words = split_words(name)
    # The last keyword in the name decides.
    for index in reversed(range(len(words))):
        if kind := _classify_word(words[index], words[index - 1] if index else ""):
            break
    else:
        return NameKind.NOTHING
    if (
        index
        and words[index - 1] in _OTHER_PURPOSES
        and (kind < NameKind.PASSWORD or "pass" in words)
    ):
        return NameKind.NOTHING
    after = [word for word in words[index + 1 :] if not word.isdigit()]
    if words[index:] == ["key", "material"]:
        return NameKind.PASSWORD
    if not ATTRIBUTES.isdisjoint(after):
        # Vault's AppRole calls its password a secret id.
        return (
            NameKind.MAYBE
            if words[-2:] == ["secret", "id"] and "aws" not in words
            else NameKind.NOTHING
        )
    if "public" in words and kind < NameKind.PASSWORD and "secret" not in words:
        return NameKind.NOTHING
    return kind if _NEUTRAL_WORDS.issuperset(after) else NameKind.MAYBE


def is_fingerprint(name: SecretName, value: str) -> bool:
    """Return whether the value of a "key" is written as OpenPGP writes a public key's id."""
    is_plain_key = name.text.lower().endswith(("key", "keys")) and "api" not in name.text.lower()
    return is_plain_key and re.fullmatch(r"(?:0x)?(?:[\dA-F]{16}|[\dA-F]{40})", value) is not None


def is_other_kind_of_key(name: SecretName, before: str) -> bool:
    """Return whether the words before a plain "key" make it, say, a cache key or a public one."""
    is_bare_key = name.text.lower().strip("-") in ("key", "keys")
    return is_bare_key and re.search(_OTHER_KIND_OF_KEY, before) is not None


def _classify_word(word: str, before: str) -> NameKind:
    """Classify one word of a name, given the word before it."""
    if word in _SHORT_PASSWORDS or word.endswith(_PASSWORD_ENDINGS):
        return NameKind.PASSWORD
    if word == "key" and before in ("wifi", "fi", "wpa", "wlan", "wireless"):
        return NameKind.PASSWORD
    if word == "seed" and before in ("totp", "otp", "mfa", "fa", "authenticator"):
        return NameKind.KEY
    if word in ("code", "codes") and before in _CODE_PURPOSES:
        return NameKind.PASSWORD
    if word.endswith(_KEY_ENDINGS) or (word == "key" and before in _KEY_PURPOSES):
        return NameKind.KEY
    if word in _MAYBE_WORDS or (word.endswith("key") and word[:-3] not in _OTHER_PURPOSES):
        return NameKind.MAYBE
    return NameKind.NOTHING
