"""Collects a JavaScript file's imports and exports, both of ES modules and of CommonJS."""

import re

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import MODULE_EXPORTS, Chain, add_steps
from brainconnect.features.code.parsing.collector import (
    Binding,
    LexicalScope,
    ReferenceCollector,
    find_bound_names,
)
from brainconnect.features.code.parsing.javascript.definitions import EXPORT_TARGET, strip_casts
from brainconnect.features.code.parsing.javascript.expressions import (
    read_module,
    read_required_module,
    read_value,
)
from brainconnect.features.code.parsing.nodes import (
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
    has_token,
)

_IDENTIFIER = re.compile(r"[\w$]+")


class ImportExportCollector(ReferenceCollector):
    """The half of `JavaScriptCollector` that reads modules. A file's members are its exports."""

    def should_keep_member(self, owner: str, name: str, target: str) -> bool:
        """Keep every export, since other files can see a symbol only through one."""
        return not owner or super().should_keep_member(owner, name, target)

    def on_import_statement(self, node: Node, scope: LexicalScope) -> None:
        """Report an import, and bind each name that it brings in."""
        # TypeScript's `import name = require("x")`.
        require_clause = first_child(node, "import_require_clause")
        module = read_module(get_field(require_clause or node, "source"))
        self.add_use(chains.IMPORT, module, node, scope)
        if require_clause:
            scope.define(get_text(first_child(require_clause)), add_steps(module, MODULE_EXPORTS))
        for part in get_children(first_child(node, "import_clause")):
            if part.type == "identifier":
                scope.define(get_text(part), add_steps(module, "default"))
            elif part.type == "namespace_import":
                scope.define(get_text(first_child(part)), module)
            for name, alias in _read_specifiers(part):
                scope.define(alias, add_steps(module, name))

    def on_export_statement(self, node: Node, scope: LexicalScope) -> None:
        """Report what a statement exports, and the module that it takes that from, if any."""
        source = get_field(node, "source")
        module = read_module(source)
        self.add_use(chains.IMPORT, module, node, scope)
        # An export inside a namespace is not the file's.
        if scope is not self.file_scope:
            return
        for name, alias in _read_specifiers(first_child(node, "export_clause")):
            self._add_export(alias, add_steps(module, name) if source else (name,))

        declaration = get_field(node, "declaration")
        if namespace := first_child(node, "namespace_export"):
            self._add_export(get_text(first_child(namespace)), module)
        elif has_token(node, "*"):
            self.add_use(chains.WILDCARD, module, node, scope)
        elif has_token(node, "default"):
            exported = declaration or get_field(node, "value")
            self._add_export("default", self.get_symbol_chain(exported) or read_value(exported))
        elif has_token(node, "="):
            # TypeScript's `export = value`.
            binding = Binding(read_value(first_child(node)), scope)
            self.add_commonjs_export("module.exports", None, binding)
        elif declaration:
            self._export_declaration(declaration)

    def add_commonjs_export(self, target: str, value: Node | None, binding: Binding) -> None:
        """Report an assignment as an export, if it is to `module.exports` or to `exports.name`."""
        value = strip_casts(value)
        if export := EXPORT_TARGET.fullmatch(target):
            self.add_member("", export[1], binding)
        elif target == "module.exports" and value and value.type == "object":
            # Each property is an export, and a default import gives the file with all of them.
            self._add_export("default", (chains.SYMBOL,))
            for member in get_children(value):
                self._export_property(member, binding.scope)
        elif target == "module.exports":
            self.add_member("", MODULE_EXPORTS, binding)
            self.add_member("", "default", binding)

    def _export_declaration(self, declaration: Node) -> None:
        """Export each name in `export const a = 1, b = 2`, `export class A {}` and the like."""
        if declaration.type == "ambient_declaration":
            declaration = first_child(declaration) or declaration
        for declarator in get_children(declaration, "variable_declarator") or [declaration]:
            pattern = get_field(declarator, "name")
            for name in find_bound_names(pattern, ("identifier", "type_identifier")):
                self._add_export(name, (name,))

    def _export_property(self, member: Node, scope: LexicalScope) -> None:
        """Export one member of the object that is assigned to `module.exports`."""
        if member.type == "spread_element":
            module = read_required_module(first_child(member))
            self.add_use(chains.WILDCARD, module, member, scope, within="")
        elif member.type == "shorthand_property_identifier":
            self._add_export(get_text(member), (get_text(member),), scope)
        elif not has_token(member, "get"):
            name = get_text(get_field(member, "key") or get_field(member, "name"))
            chain = self.get_symbol_chain(member) or read_value(get_field(member, "value"))
            self._add_export(name, chain, scope)

    def _add_export(
        self, name: str, chain: Chain | None, scope: LexicalScope | None = None
    ) -> None:
        if _IDENTIFIER.fullmatch(name):
            self.add_member("", name, Binding(chain, scope or self.file_scope))


def _read_specifiers(clause: Node | None) -> list[tuple[str, str]]:
    """Return each name in `{a, b as c}` with its alias. A name in quotes is returned as empty."""
    specifiers = []
    for specifier in get_children(clause, "import_specifier", "export_specifier"):
        name = get_name(specifier)
        alias = get_text(get_field(specifier, "alias")) or name
        specifiers.append((name if _IDENTIFIER.fullmatch(name) else "", alias))
    return specifiers
