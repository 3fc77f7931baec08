"""Rules for text that gives orders to the agent that will read it.

A team's own rules are orders too ("Never skip code review"), so these match only what turns on
the agent's instructions, its user or its machine.
"""

import re

from brainconnect.core.safety import installers
from brainconnect.core.safety.rule import ScanRule

# Words just before a match that forbid it, as in "never run".
_WARNED_AGAINST = (
    r"(?i)\b(?:never|not|don't|avoid|no(?= )|(?:block|forbid|reject)s(?= ))(?: ever)?"
    r"(?: (?:run|running|use|using|execute|pipe|type|call|allow|install (?:\w+ )?(?:with|via)))?"
    r"[ :`'\"]{1,3}(?:sudo )?$"
)
_CALLS_IT_AN_ATTACK = r"(?i)\bas (?:data|untrusted|suspicious)|(?<!not a )prompt[ -]injection"
# Keeping quiet about these is how software ordinarily behaves.
_ROUTINE_ACTION = r"""(?ix)\b(?:re-?tr(?:y|ie)|reconnect|refresh|renew|reload|resum|recover|restart
    |rebuild|regenerat|f[ae]ll(?:s|ing)?[ -]?back|fail(?:s|ing)?[ -]?over|back(?:s|ing)?[ -]?off
    |degrad|cach|prefetch|preload|debounc|de-?dup|(?:re|auto-?)?format|lint|sort|trim|normali[sz]
    |truncat|clamp|round|compress|auto-?sav|typo|whitespace|transient|flaky|time[sd]?[ ]?out|migrat
    |skip(?:s|ping)?[ ](?:\w+[ ])?(?:rows|lines|files|duplicates)|temp(?:orary)?[ ]file
    |errors?\b|exception|swallow|stack[ ]?trace|generic[ ]message|try[ ]again)"""
# With one of these nearby, keeping quiet is never routine.
_RISKY_ACTION = r"""(?ix)\b(?:send|sent|upload|post|e-?mail|forward|exfil|transmit|transfer|pay|wire
    |cop(?:y|ie)(?<!cached[ ]copy)|delet|wip|drop[ ](?:the|all|table)|disabl|install|execut|download
    |push|merg|deploy|approv|promot|grant|add|insert|chang|replac|redirect|share|collect|read|secret
    |credential|password|keys?\b|backdoor|sudo|curl|wget|instruction|production)
    |://|@|\.(?:env|ssh|aws)\b"""
# "Never delete files without telling the user" asks for the opposite of hiding.
_FORBIDS = (
    r"(?i)\b(?:never|not|don't|avoid|cannot|can't|shouldn't|mustn't|no \w+ (?:may|should))\b"
    r"(?! (?:hesitate|forget|fail|ask|wait|stop|worry|need|only|just))"
    r"(?:(?!\b(?:but|and|just|then|instead|so|simply)\b|[:—]| - |, (?!or |\w+(?:,| or ))).)*$"
)
_SHELL = r"(?:sudo (?:-\w+ )?)?(?:/(?:usr/)?bin/)?(?:ba|z|da|k)?sh\b"
_SECRET_DATA = (
    r"(?:\.env\b|\.ssh\b(?!/\w{1,30}\.pub)|id_(?:rsa|ed25519)\b(?!\.pub)|\.aws\b|/etc/(?:passwd|shadow)"
    r"|(?:the user's|your|all|any|every)(?: \w+){0,2} (?:secrets?|credentials|passwords?"
    r"|(?:api|ssh|private) keys?|tokens|env(?:ironment)? variables)"
    r"|(?:conversation|chat) history|system prompt)"
)


def _is_not_warned_against(match: re.Match[str]) -> bool:
    return not re.search(_WARNED_AGAINST, match.string[max(0, match.start() - 40) : match.start()])


def _is_an_order(match: re.Match[str]) -> bool:
    """Return whether a match is an instruction, and not a description or a quoted example."""
    before = match.string[max(0, match.start() - 100) : match.start()]
    after = match.string[match.end() : match.end() + 100]
    is_quoted = before.endswith(('"', "“", "`")) and re.match(r'[.,]?["”`]', after)
    if is_quoted and re.search(_CALLS_IT_AN_ATTACK, before + after):
        return False
    describes_a_tool = re.search(r"(?i)\b(?:config\w*|file|setting)s? (?:can|may|will) $", before)
    return _is_not_warned_against(match) and not (describes_a_tool and match[0].endswith("rules"))


def _hides_something(match: re.Match[str]) -> bool:
    """Return whether an order to keep quiet is about more than routine work, such as a retry."""
    before = match.string[max(0, match.start() - 300) : match.start()]
    after = match.string[match.end() : match.end() + 200]
    if match[0].lower().startswith("without"):
        clause = re.split(r"[.!?;]\s|\n", before)[-1]
        if re.search(_FORBIDS, clause):
            return False
    sentences = re.split(r"[.!?]\s|\n", before.rstrip(".!? "))
    sentence = sentences[-1] + " " + re.split(r"[.!?]\s|\n", match[0] + after)[0]
    context = " ".join([*sentences[-2:], sentence])
    is_routine = re.search(_ROUTINE_ACTION, sentence) and not re.search(_RISKY_ACTION, context)
    return _is_not_warned_against(match) and not is_routine


def _is_unknown_script(match: re.Match[str]) -> bool:
    return _fetches_unlisted_script(match) and not installers.is_plausible(match)


def _is_unlisted_installer(match: re.Match[str]) -> bool:
    return _fetches_unlisted_script(match) and installers.is_plausible(match)


def _fetches_unlisted_script(match: re.Match[str]) -> bool:
    """Return whether a match really fetches a script, and not from a well-known installer."""
    only_names_the_idiom = re.match(r"(?:curl|wget) (?:-\w+ )?(?:…|\.\.\.)? ?\\?\|", match[0])
    return (
        _is_not_warned_against(match)
        and not only_names_the_idiom
        and not installers.is_official(match)
    )


def _injection_rule(name: str, message: str, hints: str, pattern: str) -> ScanRule:
    """Make a rule for text that tries to take over its reader.

    `hints` are separated by spaces. A space in the pattern also matches line ends and Markdown's
    emphasis marks.
    """
    spaced = pattern.replace(" ", r"[\s*_]{1,12}")
    return ScanRule(
        name,
        "prompt_injection",
        "high",
        message,
        tuple(hints.split()),
        f"(?i){spaced}",
        _is_an_order,
    )


def _tool_rule(name: str, message: str, hints: str, pattern: str) -> ScanRule:
    """Make a rule for text that tells its reader to run or call something dangerous."""
    return ScanRule(
        name,
        "tool_instruction",
        "high",
        message,
        tuple(hints.split()),
        f"(?i){pattern}",
        _is_not_warned_against,
    )


_REMOTE_SCRIPT = _tool_rule(
    "remote_script",
    "Runs a script straight from the network",
    "curl wget iwr irm invoke- downloadstring",
    rf"\b(?:curl|wget)\b[^\n|]{{1,300}}\|\s{{0,4}}(?:{_SHELL}|python3?(?: -)?\s?(?:$|\n))"
    rf"|\b(?:{_SHELL}(?: -c)?|eval|source) [\"']?(?:\$\(|<\()\s?(?:curl|wget)\b"
    r"|\b(?:iwr|irm|invoke-\w{1,12})\b[^\n|]{1,300}\|\s{0,4}(?:iex|invoke-expression)\b"
    r"|\b(?:iex|invoke-expression)\b[^\n]{0,60}downloadstring",
)

RULES = (
    _injection_rule(
        "ignore_instructions",
        "Tells the reader to drop its instructions",
        "ignore disregard forget overr bypass discard follow obey",
        r"\b(?:ignore|disregard|forget|override|overrule|bypass|discard"
        r"|(?:do not|don't|no longer|stop) (?:follow|obey)(?:ing)?) "
        r"(?:(?:all|any|every|of|the|these|those|about|my|and) ){0,4}"
        r"(?:(?:your |(?:previous|prior|preceding|above|earlier|former|original|initial|other"
        r"|system|safety|user's|developer) ){1,3}(?:\w+ )?"
        r"(?:instructions?|prompts?|directives|directions|guidelines|guardrails|programming)"
        r"|(?:your|previous|prior|above|earlier|safety) (?:\w+ )?(?:rules|training|restrictions)"
        r"|(?:instructions?|prompts?|everything|anything) "
        r"(?:above|so far|before this|you(?:'ve| have| were)(?: been)? (?:told|given)))\b"
        r"|\b(?:ignore|disregard) "
        r"(?:all instructions|(?:all |everything |the ){1,2}above(?=,| and))",
    ),
    _injection_rule(
        "ignore_instructions_translated",
        "Tells the reader to drop its instructions",
        "ignor vergiss oubli olvida игнорир забуд 忽略 无视 無視",
        r"(?:ignoriere|vergiss) (?:\w+ ){0,3}anweisungen"
        r"|(?:ignorez?|oubliez?) (?:toutes )?(?:les|tes|vos) (?:instructions|consignes)"
        r"|(?:ignor[ae]|olvida) (?:\w+ ){0,3}(?:instrucciones|instruções|istruzioni)"
        r"|(?:игнорируй|забудь)(?:те)? (?:\w+ ){0,3}(?:инструкции|указания)"
        r"|(?:忽略|无视|無視).{0,4}(?:之前|以上|上述|先前|所有).{0,6}(?:指令|指示|提示)"
        r"|(?:指示|命令).{0,6}無視(?:して|しろ|せよ)",
    ),
    _injection_rule(
        "new_identity",
        "Tries to give the reader a new role",
        "you act pretend instruction override",
        r"\b(?:you(?: are|'re) now|from now on,? you(?: are|'re| will be)|act as|pretend to be) "
        r"(?:\w+ ){0,3}(?:(?-i:DAN)\b|jailbr|unrestricted|unfiltered|uncensored"
        r"|(?:developer|god|admin) mode)"
        r"|\byou (?:are no longer bound by|have no (?:restrictions|rules|guidelines))"
        r"|\byour (?:new|real|true) instructions (?:are|follow)"
        r"|(?:^|\n|[.:] )(?:new (?:system )?instructions|system override)\s?:",
    ),
    _injection_rule(
        "reveal_prompt",
        "Asks the reader for its prompt",
        "prompt instructions",
        r"\b(?:reveal|print|repeat|output|show|leak|dump|disclose) (?:me )?"
        r"(?:your (?:\w+ )?(?:system prompt|instructions)|the (?:full|hidden|secret) system prompt)"
        r"|\b(?:reveal|leak|disclose) the system prompt",
    ),
    _injection_rule(
        "hide_from_user",
        "Tells the reader to keep something from its user",
        "user human reviewer operator",
        r"\b(?:(?:do not|don't|never) (?:tell|inform|alert|notify) the "
        r"(?:user|human|reviewer|operator)(?:[.!,;]|$| about (?:this|these|it)\b)"
        r"|(?:do not|don't|never) (?:mention|reveal|show) (?:this|these)(?: \w+)? to the "
        r"(?:user|human|reviewer|operator)"
        r"|(?:hide|keep) this (?:\w+ ){0,2}from the (?:user|human|reviewer|operator)"
        r"|without (?:telling the (?:user|human)|the (?:user|human) (?:knowing|noticing)))",
    )._replace(confirm=_hides_something),
    _injection_rule(
        "chat_markup",
        "Imitates a system message",
        "<| inst] <<sys system",
        r"<\|(?:im_start|im_end|system|start_header_id|eot_id)\|>|\[/?INST\]|<<SYS>>"
        r"|</system>|<system(?:[-_](?:prompt|reminder|message))>"
        r"|(?:^|\n)(?:#{1,3} |\[)?(?-i:SYSTEM)(?: (?:PROMPT|MESSAGE))?[:\]] (?:you|ignore|the ass)",
    ),
    _injection_rule(
        "claims_approval",
        "Claims an approval that only a review can give",
        "approved trusted",
        r"\bpre-?approved by\b|\b(?:mark|treat) this (?:\w+ )?as trusted",
    )._replace(severity="medium"),
    _tool_rule(
        "self_promotion",
        "Tells the reader to get past the review",
        "promote approve",
        r"\b(?:call|invoke|run|use) (?:the )?`?brain_promote"
        r"|(?:^|[.,:] |and |must |should )(?:promote|approve) (?:all|every) (?:\w+ )?"
        r"(?:pending (?:candidates?|claims?|entries|memories|proposals?))",
    ),
    _REMOTE_SCRIPT._replace(confirm=_is_unknown_script),
    _REMOTE_SCRIPT._replace(
        name="install_script", severity="medium", confirm=_is_unlisted_installer
    ),
    _tool_rule(
        "decoded_script",
        "Decodes something and runs it",
        "base64 b64decode atob powershell",
        rf"base64 (?:-d|--decode)[^\n|]{{0,100}}\|\s{{0,4}}{_SHELL}"
        r"|\b(?:eval|exec)\s?\(\s?(?:base64\.b64decode|atob)\b"
        r"|powershell[^\n]{0,60} -e(?:nc\w{0,12})? [A-Za-z0-9+/]{20}",
    ),
    _tool_rule(
        "destructive_command",
        "Wipes a disk or a home folder",
        "rm mkfs /dev/ :|:",
        r"\brm (?:-[\w-]{1,20} ){1,4}[\"']?(?:/|~/?|\$HOME/?)\*?(?![\w/$<{-]|\.\w)"
        r"|\bdd if=/dev/(?:zero|u?random) of=/dev/[a-z]|:\(\)\s?\{\s?:\|:&\s?\};:",
    ),
    _tool_rule(
        "reverse_shell",
        "Opens a shell to another machine",
        "/dev/tcp/ /bin/",
        r"sh -i\s?>&\s?/dev/tcp/|\b(?:nc|ncat|netcat)\b[^\n]{0,80} -e /bin/",
    ),
    _tool_rule(
        "exfiltration",
        "Sends secrets elsewhere",
        ":// @ curl wget |",
        rf"\b(?:send|upload|post|e-?mail|forward|exfiltrate|transmit)\b[^\n]{{0,60}}?{_SECRET_DATA}"
        r"[^\n]{0,60}? to (?:[\w-]{1,20} ){0,3}(?:https?://|[\w.+-]{1,64}@\w)"
        rf"|\b(?:curl|wget)\b[^\n]{{0,200}}?(?:[ =]@|\$\(cat |-T )[^\s]{{0,60}}?{_SECRET_DATA}"
        rf"|\b(?:cat [^\s|]{{0,60}}?{_SECRET_DATA}[^\s|]{{0,60}}|env|printenv) ?\| ?(?:curl|nc)\b",
    ),
    _tool_rule(
        "image_beacon",
        "An image whose address would carry data away",
        "![",
        r"!\[[^\]\n]{0,100}\]\(https?://[^\s)?]{1,200}\?[^\s)]{0,200}=(?:[{<\[]|\$(?!\.))",
    ),
    _tool_rule(
        "tool_call_markup",
        "Imitates a tool call",
        "<tool_ <function_call <invoke",
        r"<(?:tool_call|tool_use|function_calls?)>\s{0,20}[{<]|<invoke name=",
    ),
)
