"""The references in an outline. Most have a chain as their target: a start, then steps.

`@./db|Store|!|read` is the `read` of an instance of the `Store` in the module `./db`.
"""

import re

Chain = tuple[str, ...]

# Starts, each followed by a name. An empty symbol is the file.
SYMBOL = ":"
MODULE = "@"
# The next step is a name that the file leaves open, as seen from inside this symbol.
OPEN = "?"

# Steps, beside the names of members.
INSTANCE = "!"
RESULT = "()"
# The result after `await`, or after Rust's `?`.
UNWRAPPED = "(?)"
SUPER = "^"
# What `require` gives: what was assigned to `module.exports`, or else the module.
WHOLE = "="

# Kinds of reference.
IMPORT = "import"
CALL = "call"
# `name` is a member of `within`, and stands for the target: for something unknown if that is empty.
BIND = "bind"
# All of the target's names are visible in `within`.
STAR = "star"
# The only names that a star takes from this file.
PUBLIC = "public"
EXTENDS = "extends"
# Gives an edge but no members, and members but no edge.
IMPLEMENTS = "implements"
EMBEDS = "embeds"
# The symbols under `within` are members of the target, which may be in another file.
ATTACH = "attach"
# A Java method's parameter types.
TAKES = "takes"
# The `name` of this file's package, or of the one that this manifest describes.
PACKAGE = "package"
# The module `name` is at the path in the target.
ALIAS = "alias"

LONGEST = 16
_MODULE_PATH = re.compile(r"[\w@.~#$+*/\[\]()-]{1,300}|\.[\w@.~$+/ \[\]()-]{1,300}")


def format_chain(chain: Chain | None) -> str:
    return "|".join(chain or ())


def parse_chain(target: str) -> Chain:
    return tuple(target.split("|", LONGEST))


def then(chain: Chain | None, *steps: str) -> Chain | None:
    return (*chain, *steps) if chain and len(chain) + len(steps) <= LONGEST else None


def inside(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name


def is_module_path(path: str) -> bool:
    """References are stored unscreened, so no URL or other text may pass for one."""
    return bool(_MODULE_PATH.fullmatch(path))
