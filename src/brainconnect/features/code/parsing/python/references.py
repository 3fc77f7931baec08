"""Collects the imports, calls and base classes of a Python file."""

import builtins
import re
from collections.abc import Mapping

from tree_sitter import Node

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    INSTANCE,
    RESULT,
    UNWRAPPED,
    Chain,
    add_steps,
    make_module_chain,
    make_symbol_chain,
)
from brainconnect.features.code.parsing.collector import (
    FALLBACK,
    Binding,
    LexicalScope,
    ReferenceCollector,
    find_bound_names,
)
from brainconnect.features.code.parsing.nodes import (
    first_child,
    get_children,
    get_field,
    get_name,
    get_text,
    has_token,
    start_line,
)
from brainconnect.features.code.parsing.records import Symbol

# The class that a method is in, for `super()`.
_CLASS = "<class>"
# An annotation that means the same to us as the type inside it.
_WRAPPED_TYPE = re.compile(r"(?:\w+\.)?(?:Optional|Final|ClassVar)\[(.*)\]|(.*)\|None|None\|(.*)")
_NAMED_TYPE = re.compile(r"([^\W\d][\w.]*)(?:\[[^|]*\])?")
_BASES_WITHOUT_MEMBERS = ("object", "Generic", "Protocol", "ABC")
_PROPERTY_DECORATORS = {"property", "cached_property", "setter", "deleter"}
# Any other decorator may change what a function returns.
_TRANSPARENT_DECORATORS = set(
    "staticmethod classmethod abstractmethod overload override cache".split()
)
_UNPACKING_PATTERNS = """pattern_list tuple_pattern list_pattern list_splat_pattern tuple list
    list_splat parenthesized_expression as_pattern_target""".split()


class PythonCollector(ReferenceCollector):
    """Binds Python's names. One that is bound to different things in a scope is unknown in it."""

    BUILT_INS = frozenset(dir(builtins))

    def __init__(self, symbols_by_node: Mapping[int, Symbol]) -> None:
        super().__init__(symbols_by_node)
        # Every top-level name can be imported, so the file's members are its scope's bindings.
        self.members[""] = self.file_scope.bindings
        self._class_bodies: set[LexicalScope] = set()
        # For each method's body, the name of its `self` and of its class.
        self._methods: dict[LexicalScope, tuple[str, str]] = {}
        # For each name that a scope declares `global` or `nonlocal`, where to look for it.
        self._outer_scopes: dict[tuple[LexicalScope, str], LexicalScope] = {}

    def should_keep_member(self, owner: str, name: str, target: str) -> bool:
        """Leave out our own names, such as `FALLBACK`, which are among the file's bindings."""
        return not name.startswith("<") and super().should_keep_member(owner, name, target)

    def on_import_statement(self, node: Node, scope: LexicalScope) -> None:
        """Report `import a.b`, which binds `a`, or `import a.b as c`, which binds `a.b` to `c`."""
        for path, alias in _read_imported_names(node):
            self.add_use(chains.IMPORT, make_module_chain(path), node, scope)
            if alias:
                self._bind_name(scope, alias, Binding(make_module_chain(path), scope))
            else:
                package = path.partition(".")[0]
                self._bind_name(scope, package, Binding(make_module_chain(package), scope))

    def on_import_from_statement(self, node: Node, scope: LexicalScope) -> None:
        """Report `from a import b`, and bind each name. After `*`, any name may be imported."""
        module = make_module_chain(_read_dotted_name(get_field(node, "module_name")))
        if first_child(node, "wildcard_import"):
            self.add_use(chains.IMPORT, module, node, scope)
            self.add_use(chains.WILDCARD, module, node, self.file_scope)
            self.file_scope.define(FALLBACK, (chains.UNBOUND,))
        for name, alias in _read_imported_names(node):
            member = add_steps(module, name)
            self.add_use(chains.IMPORT, member, node, scope)
            self._bind_name(scope, alias or name, Binding(member, scope))

    def on_decorated_definition(self, node: Node, scope: LexicalScope) -> None:
        """Report each decorator as a call that the decorated symbol makes."""
        header = self.open_scope(get_field(node, "definition"), scope)
        for decorator in get_children(node, "decorator"):
            self.scopes_by_node[decorator.id] = header
            expression = first_child(decorator)
            # `on_call` reports one that has arguments.
            if expression and expression.type != "call":
                self.add_use(chains.CALL, _read_value(expression), decorator, header)

    def on_class_definition(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a class's name, open its body, and report its bases."""
        self._bind_name(scope, get_name(node), Binding(self.get_symbol_chain(node), scope))
        body = self._open_body(node, scope)
        self._class_bodies.add(body)
        if name := self.get_symbol_name(node):
            # What the body binds are the class's members.
            body.bindings = self.members[name]
            for base in get_children(get_field(node, "superclasses")):
                if base.type == "keyword_argument":
                    continue
                chain = _read_value(get_field(base, "value") if base.type == "subscript" else base)
                if not chain or chain[-1] not in _BASES_WITHOUT_MEMBERS:
                    self.add_use(chains.EXTENDS, chain, base, scope, name)
        return self.open_scope(node, scope)

    def on_function_definition(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Bind a function's name and parameters, and report its result's type."""
        name = self.get_symbol_name(node)
        body = self._open_body(node, scope)
        decorators = _read_decorator_names(node)
        class_name = scope.within if name and scope in self._class_bodies else ""
        own_class = make_symbol_chain(class_name)

        result = _read_instance(get_field(node, "return_type"))
        if result == ("Self", INSTANCE):
            result = add_steps(own_class, INSTANCE)
        if decorators & _PROPERTY_DECORATORS:
            binding = Binding(result, scope, is_declared=bool(result))
        else:
            binding = Binding(self.get_symbol_chain(node), scope)
        self._bind_name(scope, get_name(node), binding)
        if name and decorators <= _TRANSPARENT_DECORATORS:
            step = UNWRAPPED if has_token(node, "async") else RESULT
            self.add_member(name, step, Binding(result, scope))

        if scope in self._class_bodies:
            body.define(_CLASS, own_class)
        parameters = get_children(get_field(node, "parameters"))
        takes_self = class_name and "staticmethod" not in decorators
        if takes_self and parameters and parameters[0].type == "identifier":
            self_name = get_text(parameters.pop(0))
            if "classmethod" in decorators or self_name == "cls":
                body.define(self_name, own_class)
            else:
                body.define(self_name, add_steps(own_class, INSTANCE))
            self._methods[body] = self_name, class_name
        _bind_parameters(parameters, body, scope)
        return self.open_scope(node, scope)

    def on_lambda(self, node: Node, scope: LexicalScope) -> None:
        """Bind a lambda's parameters in its body."""
        parameters = get_children(get_field(node, "parameters"))
        _bind_parameters(parameters, self._open_body(node, scope), scope)

    def on_list_comprehension(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Give a comprehension's variables a scope of their own."""
        return LexicalScope(scope)

    on_set_comprehension = on_dictionary_comprehension = on_list_comprehension
    on_generator_expression = on_list_comprehension

    def on_assignment(self, node: Node, scope: LexicalScope) -> None:
        """Bind the left side to its annotation's type, or else to the value."""
        left = get_field(node, "left")
        right = get_field(node, "right")
        annotation = get_field(node, "type")
        declared = _read_instance(annotation) if annotation else None
        if declared and declared != ("Final", INSTANCE):
            self._bind_target(left, scope, Binding(declared, scope, is_declared=True))
        elif not right or right.type != "none":
            self._bind_target(left, scope, Binding(_read_value(right), scope))
        elif left and left.type == "identifier":
            # None cannot be called, so it only matters in that the name is no longer an outer one.
            self._bind_name(scope, get_text(left), Binding((), scope))
        if scope is self.file_scope and get_text(left) == "__all__":
            self._add_public_names(node, right)

    def on_augmented_assignment(self, node: Node, scope: LexicalScope) -> None:
        """Make the left side of `+=` and the like unknown."""
        left = get_field(node, "left")
        self._bind_target(left, scope, Binding(None, scope))
        if get_text(left) == "__all__":
            self._add_public_names(node, get_field(node, "right"))

    def on_for_statement(self, node: Node, scope: LexicalScope) -> None:
        """Make the variables of a `for` or an `as` unknown."""
        target = get_field(node, "left") or get_field(node, "alias")
        self._bind_target(target, scope, Binding(None, scope))

    on_for_in_clause = on_as_pattern = on_for_statement

    def on_named_expression(self, node: Node, scope: LexicalScope) -> None:
        """Bind the name before `:=`, which outlives any comprehension that it is in."""
        binding = Binding(_read_value(get_field(node, "value")), scope)
        self._bind_name(scope.definition_scope, get_name(node), binding)

    def on_case_clause(self, node: Node, scope: LexicalScope) -> None:
        """Make the names that a `case` captures unknown."""
        for pattern in get_children(node, "case_pattern"):
            # A name before a dot or a bracket is a module or a class, and is not captured.
            not_captured = re.findall(r"(\w+)\s*[.(]", get_text(pattern))
            for name in find_bound_names(pattern, ["identifier"]):
                if name not in not_captured:
                    self._bind_name(scope, name, Binding(None, scope))

    def on_global_statement(self, node: Node, scope: LexicalScope) -> None:
        """Remember that assignments to these names go to an outer scope."""
        outer = self.file_scope if node.type == "global_statement" else scope.parent
        if outer and scope is not self.file_scope:
            for name in get_children(node):
                self._outer_scopes[scope, get_text(name)] = outer

    on_nonlocal_statement = on_global_statement

    def on_call(self, node: Node, scope: LexicalScope) -> None:
        """Report a call, at the line of the method's name if it has one."""
        callee = get_field(node, "function")
        self.add_use(
            chains.CALL, _read_value(callee), get_field(callee, "attribute") or node, scope
        )

    def _open_body(self, node: Node, scope: LexicalScope) -> LexicalScope:
        """Open the scope of a function's or a class's body."""
        parent: LexicalScope | None = scope
        # A class's names are not visible in the functions and classes inside it.
        if scope.definition_scope in self._class_bodies:
            parent = scope.definition_scope.parent
        body_scope = LexicalScope(parent, self.get_symbol_name(node) or scope.within)
        if body := get_field(node, "body"):
            self.scopes_by_node[body.id] = body_scope
        return body_scope

    def _bind_target(self, target: Node | None, scope: LexicalScope, binding: Binding) -> None:
        """Bind what is assigned to: a name, an attribute of `self`, or a pattern of those."""
        stack = [target] if target else []
        while stack:
            node = stack.pop()
            if node.type == "identifier":
                self._bind_name(scope, get_text(node), binding)
            elif node.type in _UNPACKING_PATTERNS:
                binding = Binding(None, scope)
                stack += get_children(node)
            elif method := self._methods.get(scope.definition_scope):
                self_name, class_name = method
                if get_text(get_field(node, "object")) == self_name:
                    self.add_member(class_name, get_text(get_field(node, "attribute")), binding)

    def _bind_name(self, scope: LexicalScope, name: str, binding: Binding) -> None:
        """Bind a name in this scope, or further out if it is `global` or `nonlocal`."""
        if outer := self._outer_scopes.get((scope, name)):
            self.add_assignment(outer, name, binding)
        elif name:
            scope.bind(name, binding)

    def _add_public_names(self, node: Node, value: Node | None) -> None:
        """Report the names in `__all__`, if it is written out as a list or a tuple."""
        if value and value.type in ("list", "tuple"):
            strings = (get_text(string)[1:-1] for string in get_children(value, "string"))
            names = tuple(string for string in strings if string.isidentifier())
            self.add_reference(chains.PUBLIC, "", "", chains.format_chain(names), start_line(node))


def _bind_parameters(parameters: list[Node], body: LexicalScope, outer: LexicalScope) -> None:
    """Bind parameters in a function's body. Their annotations are read in the scope around it."""
    for parameter in parameters:
        name = get_field(parameter, "name") or first_child(parameter) or parameter
        # The annotation of `*args` is the type of its items.
        chain = _read_instance(get_field(parameter, "type")) if name.type == "identifier" else None
        body.bind(get_text(name).lstrip("*"), Binding(chain, outer, is_declared=bool(chain)))


def _read_decorator_names(function: Node) -> set[str]:
    """Return the last part of each decorator, such as `setter` for `@name.setter`."""
    decorators = get_children(function.parent, "decorator")
    return {get_text(decorator).rpartition(".")[2].lstrip("@") for decorator in decorators}


def _read_dotted_name(node: Node | None) -> str:
    return re.sub(r"[\s\\]", "", get_text(node))


def _read_imported_names(statement: Node) -> list[tuple[str, str]]:
    """Return each name in an import with its alias, which may be empty."""
    return [
        (_read_dotted_name(get_field(item, "name") or item), get_text(get_field(item, "alias")))
        for item in statement.children_by_field_name("name")
    ]


def _read_value(node: Node | None) -> Chain | None:
    """Return the chain of an expression. The tree has its last step outermost."""
    steps: list[str] = []
    while node and len(steps) < chains.MAX_LENGTH:
        kind = node.type
        if kind == "identifier":
            return (get_text(node), *reversed(steps))
        if kind == "attribute":
            steps.append(get_text(get_field(node, "attribute")))
            node = get_field(node, "object")
        elif kind == "call":
            callee = get_field(node, "function")
            if callee and callee.type == "identifier" and get_text(callee) == "super":
                named_class = first_child(get_field(node, "arguments"), "identifier")
                start = _read_value(named_class) if named_class else (_CLASS,)
                return add_steps(start, chains.SUPER, *reversed(steps))
            steps.append(RESULT)
            node = callee
        elif kind == "await":
            steps.append(UNWRAPPED)
            node = get_field(first_child(node), "function")
        elif kind == "parenthesized_expression":
            node = first_child(node)
        else:
            return None
    return None


def _read_instance(annotation: Node | None) -> Chain | None:
    """Return the chain of a value of an annotation's type, if that is one name, or one or None."""
    written = re.sub(r"[\s'\"]", "", get_text(annotation)[:200])
    while wrapped := _WRAPPED_TYPE.fullmatch(written):
        written = wrapped[wrapped.lastindex or 0]
    named = _NAMED_TYPE.fullmatch(written)
    return add_steps(tuple(named[1].split(".")), INSTANCE) if named else None
