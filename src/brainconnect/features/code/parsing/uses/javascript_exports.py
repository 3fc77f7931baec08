"""JavaScript's imports and exports, of ES modules and of CommonJS."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import WHOLE, Chain, then
from brainconnect.features.code.parsing.nodes import field, first, has, name_of, parts, text
from brainconnect.features.code.parsing.reader import Binding, Reader, Scope, names_in
from brainconnect.features.code.parsing.syntax.javascript import CASTS, uncast
from brainconnect.features.code.parsing.uses.javascript_values import required, source_of, value

_EXPORTED = re.compile(r"(?:module\.)?exports\.([\w$]+)")
_NAME = re.compile(r"[\w$]+")


class Exports(Reader):
    def is_worth_keeping(self, owner: str, name: str, target: str) -> bool:
        """A file's symbol is visible to others only if it is exported."""
        return not owner or super().is_worth_keeping(owner, name, target)

    def holder_of(self, node: Node) -> Node | None:
        """The node that gives this function or class its name, as `const f =` does."""
        holder: Node | None = node
        while holder and holder.id not in self.symbols and (holder == node or holder.type in CASTS):
            holder = holder.parent
        given = field(holder, "value") or field(holder, "right") or holder
        return holder if uncast(given) == node else None

    def on_import_statement(self, node: Node, scope: Scope) -> None:
        clause = first(node, "import_require_clause")
        source = source_of(field(clause or node, "source"))
        self.use(chains.IMPORT, source, node, scope)
        if clause:
            scope.fix(text(first(clause)), then(source, WHOLE))
        for part in parts(first(node, "import_clause")):
            if part.type == "identifier":
                scope.fix(text(part), then(source, "default"))
            elif part.type == "namespace_import":
                scope.fix(text(first(part)), source)
            for name, alias in _specified(part):
                scope.fix(alias, then(source, name))

    def on_export_statement(self, node: Node, scope: Scope) -> None:
        literal, declaration = field(node, "source"), field(node, "declaration")
        source = source_of(literal)
        self.use(chains.IMPORT, source, node, scope)
        if scope is not self.top:
            return
        for name, alias in _specified(first(node, "export_clause")):
            self._export(alias, then(source, name) if literal else (name,))
        if namespace := first(node, "namespace_export"):
            self._export(text(first(namespace)), source)
        elif has(node, "*"):
            self.use(chains.STAR, source, node, scope)
        elif has(node, "default"):
            given = declaration or field(node, "value")
            self._export("default", self.itself(given) or value(given))
        elif has(node, "="):
            self.export_assigned("module.exports", None, Binding(value(first(node)), scope, 0))
        elif declaration:
            if declaration.type == "ambient_declaration":
                declaration = first(declaration) or declaration
            for one in parts(declaration, "variable_declarator") or [declaration]:
                for name in names_in(field(one, "name"), ("identifier", "type_identifier")):
                    self._export(name, (name,))

    def export_assigned(self, target: str, given: Node | None, binding: Binding) -> None:
        given = uncast(given)
        if match := _EXPORTED.fullmatch(target):
            self.member("", match[1], binding)
        elif target == "module.exports" and given and given.type == "object":
            self._export("default", (chains.SYMBOL,))
            for part in parts(given):
                self._export_property(part, binding.scope)
        elif target == "module.exports":
            self.member("", WHOLE, binding)
            self.member("", "default", binding)

    def _export_property(self, part: Node, scope: Scope) -> None:
        if part.type == "spread_element":
            self.use(chains.STAR, required(first(part)), part, scope, "")
        elif part.type == "shorthand_property_identifier":
            self._export(text(part), (text(part),), scope)
        elif not has(part, "get"):
            name = text(field(part, "key") or field(part, "name"))
            self._export(name, self.itself(part) or value(field(part, "value")), scope)

    def _export(self, name: str, chain: Chain | None, scope: Scope | None = None) -> None:
        if _NAME.fullmatch(name):
            self.member("", name, Binding(chain, scope or self.top, 0))


def _specified(clause: Node | None) -> list[tuple[str, str]]:
    """Each name with its alias. A name in quotes is of no use here."""
    listed = parts(clause, "import_specifier", "export_specifier")
    pairs = ((name_of(one), text(field(one, "alias")) or name_of(one)) for one in listed)
    return [(name if _NAME.fullmatch(name) else "", alias) for name, alias in pairs]
