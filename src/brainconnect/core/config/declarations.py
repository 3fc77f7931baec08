"""How a setting is declared, and how it is read and checked from its declaration.

    @section("hooks")
    class HookSettings:
        start_budget: int = setting(1_500, "The most tokens to add.", between=(0, 100_000))

The class becomes a frozen record. The field's name is the key, and the default gives the type.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, field
from pathlib import Path
from typing import Any, TypeVar, dataclass_transform

from brainconnect.core.config import aliases
from brainconnect.core.config.file import ConfigFile
from brainconnect.core.model.serialization import record

T = TypeVar("T")

_TYPE_NAMES = {str: "text in quotes", bool: "true or false", int: "a whole number"}
# For each section, its declarations by field name.
_DECLARED: dict[type, Mapping[str, "Setting | Group"]] = {}


class BadValue(Exception):
    """Raised by a check. Its message follows the key's name, as in "must be a URL"."""


class Setting:
    """One key of `config.toml`. It is a plain class because every command has to define it."""

    def __init__(
        self,
        # Its type is the setting's type: bool, int, float, str, or a tuple for a list of names.
        default: Any,
        # Written above the key in the template and in the reference.
        comment: str = "",
        *,
        # The lowest and the highest value of a number.
        between: tuple[float, float] | None = None,
        # Checks a value further, and returns what the field holds. It is also given the home.
        convert: Callable[[Any, Path], Any] | None = None,
        # An environment variable whose whole number replaces the default. The file wins over it.
        variable: str = "",
        # With true, "" in the file means the default.
        blank_is_default: bool = False,
        # What the template shows in place of the default.
        example: str = "",
        # With true, the key is accepted but is not in the template.
        hidden: bool = False,
        # `section` fills these in, unless they are given.
        table: str = "",
        key: str = "",
    ) -> None:
        self.default = default
        self.comment = comment
        self.between = between
        self.convert = convert
        self.variable = variable
        self.blank_is_default = blank_is_default
        self.example = example
        self.hidden = hidden
        self.table = table
        self.key = key

    def copy_to(self, table: str, key: str) -> "Setting":
        """Return the same declaration for another table and key."""
        options: dict[str, Any] = {**vars(self), "table": table, "key": key}
        return Setting(**options)

    def read(self, file: ConfigFile) -> Any:
        """Return the checked value from the file, or the default."""
        default = self.default
        if self.variable and self.between and (limit := aliases.read_limit(self.variable)):
            default = min(limit, self.between[1])
        try:
            value = self._check(file.pop(self.table, self.key, default))
            if self.blank_is_default and not value:
                value = default
            return self.convert(value, file.home) if self.convert else value
        except BadValue as problem:
            raise file.error(f"[{self.table}] {self.key} {problem}") from None

    def _check(self, value: Any) -> Any:
        """Return a value from the file as the setting's type, or raise `BadValue`."""
        kind = type(self.default)
        if kind is tuple:
            names = value if isinstance(value, list | tuple) else [value]
            if not all(isinstance(name, str) and "\0" not in name for name in names):
                raise BadValue('must be a list of names, as in ["one", "two"]')
            return tuple(names)
        if kind is float:
            least, most = self.between or (float("-inf"), float("inf"))
            if type(value) not in (int, float) or not least <= value <= most:
                raise BadValue(f"must be a number from {least:g} to {most:g}")
            return float(value)
        if type(value) is not kind or "\0" in str(value):
            raise BadValue(f"must be {_TYPE_NAMES[kind]}")
        if self.between and not self.between[0] <= value <= self.between[1]:
            raise BadValue(f"must be from {self.between[0]} to {self.between[1]}")
        return value


class Group:
    """A field that is built from several settings, such as a nested section."""

    def __init__(
        self, settings: list[Setting], read: Callable[[ConfigFile], Any], default: Any
    ) -> None:
        self.settings = settings
        self.read = read
        self.default = default


def setting(default: Any, comment: str = "", **options: Any) -> Any:
    """Declare a field as one key of `config.toml`. The options are the arguments of `Setting`."""
    return Setting(default, comment, **options)


def group(
    settings: list[Setting], read: Callable[[ConfigFile], Any], default: Any = MISSING
) -> Any:
    """Declare a field that `read` builds from these settings."""
    return Group(settings, read, default)


def subsection(cls: type, read: Callable[[ConfigFile], Any] | None = None) -> Any:
    """Declare a field that holds another section. Give `read` if its keys depend on each other."""
    return group(list(list_settings(cls)), read or (lambda file: read_section(cls, file)))


@dataclass_transform(kw_only_default=True, frozen_default=True)
def section(table: str = "") -> Callable[[type[T]], type[T]]:
    """Make a frozen record whose declared fields are read from this table."""

    def decorate(cls: type[T]) -> type[T]:
        declared: dict[str, Setting | Group] = {}
        for name, value in list(vars(cls).items()):
            if isinstance(value, Setting):
                value.table = value.table or table
                value.key = value.key or name
                declared[name] = value
                # The default of a record that is made by hand, which has no home folder.
                default = value.default
                if value.convert:
                    default = value.convert(default, Path("/"))
                setattr(cls, name, default)
            elif isinstance(value, Group):
                declared[name] = value
                setattr(cls, name, field(default=value.default))
        _DECLARED[cls] = declared
        return record(cls)

    return decorate


def list_settings(cls: type) -> Iterator[Setting]:
    """Yield every setting of a section and of those within it, in the order of declaration."""
    for declared in _DECLARED[cls].values():
        if isinstance(declared, Group):
            yield from declared.settings
        else:
            yield declared


def read_fields(cls: type, file: ConfigFile, table: str = "") -> dict[str, Any]:
    """Return the value of each declared field. `table` replaces the table that they name."""
    values = {}
    for name, declared in _DECLARED[cls].items():
        if table and isinstance(declared, Setting):
            values[name] = declared.copy_to(table, declared.key).read(file)
        else:
            values[name] = declared.read(file)
    return values


def read_section(cls: type[T], file: ConfigFile, table: str = "") -> T:
    """Build a section's record from the file."""
    return cls(**read_fields(cls, file, table))
