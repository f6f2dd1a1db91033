"""Lifting definitions out of this package's source, each with all that it refers to."""

import ast
import importlib
import inspect
import re
import symtable
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from types import ModuleType

_PACKAGE = __name__.partition(".")[0]


class Excerpt:
    """Source that stands alone. Each definition comes after those that it needs."""

    def __init__(self) -> None:
        self._imports: defaultdict[str, set[str]] = defaultdict(set)  # names, by their module
        self._seen: set[ast.stmt] = set()
        self._pieces: list[str] = []

    def add(self, module: str, name: str) -> None:
        """Add whatever `name` means in `module`: its definition, or its import from outside."""
        statement, alias = _bindings(module).get(name, (None, None))
        if statement is None:  # a built-in
            return
        if alias is None:
            if statement not in self._seen:
                self._seen.add(statement)
                self._pieces.append(self.resolved(module, _text(module, statement)))
        elif (origin := getattr(statement, "module", "")).partition(".")[0] == _PACKAGE:
            self.add(origin, alias.name)
        else:
            self.add_import(origin, ast.unparse(alias))

    def add_import(self, module: str, name: str) -> None:
        """`from module import name`, or a plain `import name` if the module is empty."""
        self._imports[module].add(name)

    def resolved(self, module: str, code: str) -> str:
        """Add all that some code of `module` refers to, and return the code as it must now read."""
        for name in _globals(symtable.symtable(textwrap.dedent(code), module, "exec")):
            value = getattr(sys.modules[module], name, None)
            if isinstance(value, ModuleType) and value.__name__.partition(".")[0] == _PACKAGE:
                for member in re.findall(rf"\b{name}\.(\w+)", code):
                    self.add(value.__name__, member)
                code = re.sub(rf"\b{name}\.(?=\w)", "", code)
            else:
                self.add(module, name)
        return code

    def take_definitions(self) -> str:
        """Those that were added since the last call."""
        pieces, self._pieces = self._pieces, []
        constants = [piece for piece in pieces if _is_plain_constant(piece, pieces)]
        others = [piece for piece in pieces if piece not in constants]
        return "\n\n\n".join(filter(None, ["\n".join(constants), *others]))

    @property
    def imports(self) -> str:
        lines = [(name.split()[0], False, f"import {name}") for name in self._imports[""]]
        lines += [
            (module, True, f"from {module} import {', '.join(sorted(names))}")
            for module, names in self._imports.items()
            if module
        ]
        groups: defaultdict[bool, list[str]] = defaultdict(list)
        for module, _, line in sorted(lines, key=lambda line: (line[1], line[0])):
            groups[module.partition(".")[0] not in sys.stdlib_module_names].append(line)
        return "\n\n".join("\n".join(groups[outside]) for outside in sorted(groups))


def method_source(owner: type, name: str) -> tuple[str, str] | None:
    """The module and text of a method or property, inherited or not; None for any other member."""
    definer = next((parent for parent in owner.__mro__ if name in vars(parent)), None)
    if definer is None or definer.__module__.partition(".")[0] != _PACKAGE:
        return None
    statement = _bindings(definer.__module__)[definer.__name__][0]
    for member in ast.iter_child_nodes(statement):
        if isinstance(member, ast.FunctionDef) and member.name == name:
            return definer.__module__, _text(definer.__module__, member)
    return None


@cache
def _lines(module: str) -> list[str]:
    return inspect.getsource(importlib.import_module(module)).splitlines()


@cache
def _bindings(module: str) -> dict[str, tuple[ast.stmt, ast.alias | None]]:
    """The statement that gives each of a module's names its meaning."""
    found: dict[str, tuple[ast.stmt, ast.alias | None]] = {}
    for statement in ast.parse("\n".join(_lines(module))).body:
        match statement:
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                found |= {alias.asname or alias.name: (statement, alias) for alias in aliases}
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = statement, None
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                names = (node.id for node in ast.walk(target) if isinstance(node, ast.Name))
                found |= dict.fromkeys(names, (statement, None))
    return found


def _text(module: str, statement: ast.stmt) -> str:
    """A statement's source, without the annotations that only a type checker reads."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    lines = [line.encode() for line in _lines(module)[first - 1 : statement.end_lineno]]
    starts = [0, *accumulate(len(line) + 1 for line in lines)]  # in bytes, as ast counts columns
    text = b"\n".join(lines)
    cuts = []
    for node, before, after, instead in _annotations(statement):
        start = text.rindex(before, 0, starts[node.lineno - first] + node.col_offset)
        end = starts[(node.end_lineno or 0) - first] + (node.end_col_offset or 0)
        cuts.append((start, text.index(after, end) + len(after), instead))
    for start, end, instead in sorted(cuts, reverse=True):
        text = text[:start] + instead + text[end:]
    return re.sub(r"  # (type: ignore|noqa).*", "", text.decode())


def _annotations(statement: ast.stmt) -> Iterator[tuple[ast.expr, bytes, bytes, bytes]]:
    """Each with the signs before and after it that go with it, and what takes their place."""
    fields = {n for c in ast.walk(statement) if isinstance(c, ast.ClassDef) for n in c.body}
    for node in ast.walk(statement):
        match node:
            case ast.FunctionDef(returns=ast.expr() as returns):
                yield returns, b" ->", b":", b":"
            case ast.AnnAssign(value=ast.expr()) if node not in fields:  # dataclasses need theirs
                yield node.annotation, b":", b"=", b" ="
            case ast.arguments():
                last = reversed([*node.posonlyargs, *node.args])
                defaults = dict(zip(last, reversed(node.defaults), strict=False))
                optional = defaults | dict(zip(node.kwonlyargs, node.kw_defaults, strict=True))
                for each in ast.iter_child_nodes(node):
                    if isinstance(each, ast.arg) and each.annotation:
                        signs = (b"= ", b"=") if optional.get(each) else (b"", b"")
                        yield each.annotation, b":", *signs


def _globals(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for child in scope.get_children():
        yield from _globals(child)


def _is_plain_constant(piece: str, pieces: list[str]) -> bool:
    """Whether it is an assignment that can move to the top, since it needs no class or function."""
    statement = ast.parse(piece).body[0]
    defined = set(re.findall(r"^(?:class|def) (\w+)", "\n".join(pieces), re.MULTILINE))
    used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return isinstance(statement, ast.Assign | ast.AnnAssign) and not used & defined
