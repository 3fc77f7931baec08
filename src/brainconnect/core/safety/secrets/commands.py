"""Finds passwords by their place in a command line, a statement or a call."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.safety.rule import Span, make_hint_filter
from brainconnect.core.safety.secrets.grades import Grade
from brainconnect.core.safety.secrets.values import read_value


class PasswordPlace(NamedTuple):
    """A place where a password goes. The pattern ends where the value begins."""

    # Lower-case snippets, one of which every match holds.
    hints: tuple[str, ...]
    pattern: str
    # The lowest grade at which a value here is a password.
    needs: Grade
    # A pattern at which an unquoted value ends, or "".
    stop_at: str


# The rest of one command, which may go on after a backslash.
_ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
_WORD = r"""[^\s|;&]{1,100} +"""


def _place(
    hints: str, pattern: str, needs: Grade = Grade.WORDS, stop_at: str = ""
) -> PasswordPlace:
    """Make a place. `hints` are separated by spaces, and `_` stands for a space in one."""
    return PasswordPlace(
        tuple(hint.replace("_", " ") for hint in hints.split()), pattern, needs, stop_at
    )


def _flag_place(programs: str, flag: str, needs: Grade = Grade.WORDS) -> PasswordPlace:
    """Make the place that follows a flag of any of these programs."""
    return _place(programs, rf"(?:{'|'.join(programs.split())}){_ARGUMENTS}\s{flag}", needs)


PLACES = (
    _flag_place("mysql mariadb 7z unrar", "-p"),
    _flag_place("login mongo sshpass rabbitmqadmin cqlsh keychain", "-p(?:[ =]|(?![a-z]+\\b))"),
    _flag_place("redis-cli valkey-cli keydb-cli", "-a +"),
    _flag_place("sqlcmd bcp osql isql mosquitto ipmitool zip", "-P ?"),
    _flag_place("ldap -password", "-w +"),
    _flag_place("openssl", "-[kK] +"),
    _flag_place("ssh-keygen", "-[NP] +"),
    _flag_place(
        "curl wget", r"""(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:]{0,100}:(?!/)"""
    ),
    _place("http_-a xh_-a", r"\b(?:https?|xh) -a [^\s:]{1,100}:"),
    _place("basic_", r"\bBasic (?=[A-Za-z0-9+/]{16,}={0,2}(?![\w-]))", Grade.RANDOM),
    _flag_place("smbclient rpcclient", r"""-U ?["']?[^\s%]{1,100}%"""),
    _place("pass:", r"-pass(?:in|out|word)? pass:"),
    _place(
        "htpasswd",
        rf"htpasswd +(?:-\w+ +){{0,3}}-\w{{0,5}}b\w{{0,5}} +"
        rf"(?:-\w+ +){{0,3}}(?:(?=\S{{0,99}}[./]){_WORD})?{_WORD}",
        Grade.WEAK,
    ),
    _place("rabbitmqctl", rf"rabbitmqctl +(?:add_user|change_password|authenticate_user) +{_WORD}"),
    _place("passphrase", rf"wpa_passphrase +{_WORD}", Grade.WEAK),
    _place("mysqladmin", rf"mysqladmin{_ARGUMENTS} password +"),
    _place(
        "mc_alias mc_config",
        rf"\bmc (?:alias set|config host add) +{_WORD}{_WORD}{_WORD}",
        Grade.WEAK,
    ),
    _place("/user:", rf"/user:{_WORD}", Grade.WEAK),
    _place("net_user", rf"\bnet user +{_WORD}", Grade.STRONG),
    _place(
        "securestring",
        r"(?i)ConvertTo-SecureString +(?:-String +|-AsPlainText +|-Force +)*(?=[\"'])",
    ),
    _place(
        "sqlplus expdp impdp rman sqlldr jdbc:oracle",
        r"(?:(?:sqlplus|expdp|impdp|rman|sqlldr)(?: -\w+| target)* +|jdbc:oracle:\w+:)\w{1,30}/",
        stop_at=r"@[^@]*$",
    ),
    _place("_login_ unseal", r"\b[a-z]{2,20} (?:login|operator unseal) +", Grade.RANDOM),
    _place("code= appid=", r"[?&](?:code|appid)=(?![\da-f]{8}-)", Grade.RANDOM, stop_at="[&#]"),
    _flag_place("snmp", "-[cAX] +", Grade.WEAK),
    _flag_place("snmp", "-X +", Grade.WEAK),
    _flag_place("lftp", r"-u +[^\s,]{1,100},"),
    _place("/p: /p_", r" /p[: ](?!\w+=)", Grade.WEAK),
    _place("_-p_", r"\s(?:-[uU]|--user(?:name)?)[ =]?\S{1,100} +-[pP] +", Grade.WEAK),
    _place("gh_secret", rf"gh secret set{_ARGUMENTS} (?:-b|--body)[ =]", Grade.WEAK),
    _place("chpasswd", r"""\becho +["']?[\w.-]{1,32}:(?=[^\n|]{1,100}\| *(?:sudo )?chpasswd)"""),
    _place(
        "echo printf",
        r"""\b(?:echo|printf)(?: -n| ["']?%s["']?)? +(?=[^\n|]{1,200}\|[^\n|]{0,100}?"""
        r"(?:sudo -S|(?<!ch)passw|passphrase|--with-token|secret|kinit))",
        Grade.WEAK,
    ),
    _place("<<<", r"(?:sudo -S|passw|token|kinit)[^\n<]{0,100}<<< *", Grade.WEAK),
    _place("auth_", r"\bAUTH +(?:[a-z]{1,20} +)?", Grade.STRONG),
    _place("setuser", rf"(?i)ACL SETUSER{_ARGUMENTS} >", Grade.WEAK),
    _place("community", r"(?i)community(?: string)?(?: is|:)? +", Grade.STRONG),
    _place("identified", r"(?i)\bidentified (?:with \w+ )?by +(?=['\"])"),
    _place(
        "identified",
        r"(?:\bIDENTIFIED (?:WITH \w+ )?BY|(?i:\b(?:create|alter) user \S{1,99} identified by)) +",
        Grade.WEAK,
    ),
    _place(
        "password",
        r"(?i)\b(?:create|alter|set) (?:user|role|login|password)\b[^\n;]{0,120}?"
        r"(?:password|=) *\(?N?(?=')",
    ),
    _place("machine", r"\bmachine\s+\S{1,100}\s+login\s+\S{1,100}\s+password\s+"),
    _place(
        "enable_ username_",
        r"(?m)\b(?:enable|username \S{1,99}(?: privilege \d+)?) (?:secret|password) "
        r"(?:[07] )?(?=\S{1,99}$)",
        Grade.WEAK,
    ),
    # A line of .pgpass.
    _place(
        ":54 :64 :*:", r"(?<![^\s\"'`])[\w.*-]{1,100}:(?:[56]4\d\d|\*):[\w*-]{1,60}:[\w.*-]{1,60}:"
    ),
    # Any other program's short flag, if the value is plainly a password.
    _place(
        "_-p_ _-w_ _-a_ _-k_", r" -[pPwak] (?=\S{0,40}[!#$%^&*])(?!\S{0,60}[=:/])", Grade.STRONG
    ),
)

HINTS = tuple({hint for place in PLACES for hint in place.hints})
_pick_places = make_hint_filter(PLACES)

CALL_HINTS = (
    "auth login connect credential sign hmac bind crypt verify fernet pdo sequelize".split()
)
_CALL = rf"(?i)(?:{'|'.join(CALL_HINTS)})(?!ature|al|ed)[\w.]{{0,24}}(?: ?[=:] ?)?[(\[]"
# A quoted argument, or else the bracket that ends the call.
_STRING = r"""(["'])((?:(?!\1)[^\n]){0,200})\1(?P<is_last>\s*[)\]])?|[)\]]"""


def find_in_commands(text: str) -> Iterator[Span]:
    """Yield each value that stands where a program or a statement takes its password."""
    for place in _pick_places(text.lower()):
        for match in re.finditer(place.pattern, text):
            value = read_value(text, match.end(), place.stop_at)
            if value and value.grade >= place.needs and not _is_port(value.text):
                yield value.span


def find_in_calls(text: str) -> Iterator[Span]:
    """Yield the passwords among the arguments of a call such as `login("ann", "X")`."""
    if "'" not in text and '"' not in text:
        return
    for call in re.finditer(_CALL, text):
        takes_pair = re.search(r"(?i)auth|login|credential", call[0]) is not None
        strings = re.compile(_STRING).finditer(text, call.end(), call.end() + 300)
        for position, string in enumerate(strings):
            if not string[1]:
                break
            is_named = text[string.start() - 1] in "=:" or text[string.start() - 2] in "=:"
            follows_user = takes_pair and position == 1 and string["is_last"]
            needs = Grade.WEAK if follows_user else Grade.STRONG
            value = read_value(text, string.start())
            if (
                value
                and not is_named
                and value.grade >= needs
                and not re.search(r"[ ;\\{]|\w[:=]\w", value.text)
            ):
                yield value.span
            if string["is_last"]:
                break


def _is_port(value: str) -> bool:
    return re.fullmatch(r"[\d.]{1,15}(?::[\d.]{1,15})+(?:/\w+)?|\d{1,5}", value) is not None
