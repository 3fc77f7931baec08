"""How the references in an outline are written. This is a stored format.

The target of most references is a chain: a place to start, and then the steps to take from it. A
chain says how to reach something without knowing the other files, and the resolver follows it once
they are all known. After `import {Store} from "./db"`, the call `new Store().read()` has the chain
`@./db|Store|!|read`: the module `./db`, its member `Store`, an instance of that, and its `read`.
"""

import re

Chain = tuple[str, ...]

# A chain starts with one of these three marks, followed by a name.
# A symbol of this file. With no name, it is the file itself.
SYMBOL = ":"
# A module, as this file's import names it.
MODULE = "@"
# The next step is a name that no scope in the file binds, as seen from inside this symbol.
UNBOUND = "?"

# A step is the name of a member, or else one of these.
INSTANCE = "!"
# The result of calling it.
RESULT = "()"
# The result of calling it, after `await` or after Rust's `?`.
UNWRAPPED = "(?)"
SUPER = "^"
# What `require` returns: what was assigned to `module.exports`, or else the module.
MODULE_EXPORTS = "="

# The kinds of `Reference`.
IMPORT = "import"
CALL = "call"
# `name` is a member of `within`, and stands for the target. An empty target is an unknown value.
BIND = "bind"
# All of the target's names are visible in `within`, as after `from x import *`.
WILDCARD = "star"
# The target lists the only names that a wildcard takes from this file, as `__all__` does.
PUBLIC = "public"
# `within` inherits from the target. That gives an edge, and the target's members.
EXTENDS = "extends"
# As EXTENDS, but it gives only the edge.
IMPLEMENTS = "implements"
# As EXTENDS, but it gives only the members.
EMBEDS = "embeds"
# The symbols under `within` are members of the target, which may be in another file.
ATTACH = "attach"
# The target lists the parameter types of the Java method `name`.
SIGNATURE = "takes"
# `name` is this file's package, or the one that this manifest describes.
PACKAGE = "package"
# The module `name` is at the path in the target.
ALIAS = "alias"

MAX_LENGTH = 16
_MODULE_PATH = re.compile(r"[\w@.~#$+*/\[\]()-]{1,300}|\.[\w@.~$+/ \[\]()-]{1,300}")


def format_chain(chain: Chain | None) -> str:
    """Return a chain as it is stored. An unknown one is empty."""
    return "|".join(chain or ())


def parse_chain(target: str) -> Chain:
    """Return the chain in a reference's target."""
    return tuple(target.split("|", MAX_LENGTH))


def add_steps(chain: Chain | None, *steps: str) -> Chain | None:
    """Return a chain with more steps, or None if it is unknown or would grow too long."""
    if not chain or len(chain) + len(steps) > MAX_LENGTH:
        return None
    return (*chain, *steps)


def make_module_chain(path: str) -> Chain | None:
    """Return the chain of an imported module, or None if the text is not a module's path."""
    return (MODULE + path,) if is_module_path(path) else None


def make_symbol_chain(name: str | None) -> Chain | None:
    """Return the chain of one of this file's symbols, or None if there is no name."""
    return (SYMBOL + name,) if name else None


def qualify_name(owner: str, name: str) -> str:
    """Return a member's full name, such as `Store.read`. The file's own members have no owner."""
    return f"{owner}.{name}" if owner else name


def is_module_path(path: str) -> bool:
    """Return whether a text looks like a module's path.

    References are stored without a safety scan, so no URL or other text may pass for one.
    """
    return bool(_MODULE_PATH.fullmatch(path))
