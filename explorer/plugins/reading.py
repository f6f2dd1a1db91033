"""What a plug-in defines: from a file's text, without running it, or from a live object."""

import ast
import inspect
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, cast, get_args

from explorer.plugins.definition import Argument, Definition, Family, Value, version_of
from explorer.spec.fields import canonical_word
from explorer.spec.problems import BadInputError

_DECORATOR = re.compile(r"""^@(?:\w+\.)?(layer|task|reward)\(\s*["']([^"'\n]+)["']""", re.MULTILINE)
_UNKNOWN = object()
_ClassOrFunction = ast.ClassDef | ast.FunctionDef


def checked_kind_name(given: object, family: Family) -> str:
    """The name given to a decorator, as files spell it. Raises `BadInputError` if it is unfit."""
    if not (
        isinstance(given, str) and re.fullmatch(r"[a-z]\w{0,39}", canonical_word(given), re.ASCII)
    ):
        raise BadInputError(
            f"a {family} needs a name of up to 40 letters, digits and underscores, in quotes: "
            f'@explorer.{family}("my_{family}").'
        )
    return canonical_word(given)


def syntax_error_message(source: str, label: str) -> str:
    """A message on the source's syntax error, with its line; empty if there is none."""
    try:
        ast.parse(source)
    except SyntaxError as error:
        place = f"{label}, line {error.lineno}" if error.lineno else label
        return f"{place}: {type(error).__name__}: {error.msg}"
    except (ValueError, RecursionError, MemoryError) as error:
        return f"{label}: {type(error).__name__}: {error}"
    return ""


def definitions_in(source: str, file: str) -> list[Definition]:
    """The layers, tasks and rewards that a file defines.

    After a syntax error, only their names are known.
    """
    version = version_of(source)
    if syntax_error_message(source, file):
        marks = ((cast(Family, family), kind) for family, kind in _DECORATOR.findall(source))
        return [
            Definition(
                family, checked_kind_name(kind, family), kind, "", None, file, version, source
            )
            for family, kind in marks
        ]
    body, found = ast.parse(source).body, []
    for node, family, mark in _decorated_definitions(body):
        given = {keyword.arg: _literal_value(keyword.value, body) for keyword in mark.keywords}
        try:
            kind = checked_kind_name(
                _literal_value(mark.args[0], body) if mark.args else given.get("kind"), family
            )
        except BadInputError as error:
            raise BadInputError(f"line {mark.lineno}: {error}") from None
        about, arguments = _first_line(ast.get_docstring(node)), tuple(_keywords(node, body))
        if family == "reward":  # it is only named, so it has no settings
            arguments = ()
        exercise = str(given.get("exercise", ""))
        found.append(
            Definition(family, kind, node.name, about, arguments, file, version, source, exercise)
        )
    return found


def definition_of(
    family: Family, kind: str, made: Any, pickled: bytes, exercise: str
) -> Definition:
    """The definition of a class or function that exists in this process, as in a notebook."""
    keywords = list(inspect.signature(made).parameters.values())[1:]
    arguments = (_argument(each.name, _annotation(each), each.default) for each in keywords)
    code = getattr(inspect.unwrap(getattr(made, "forward", made)), "__code__", None)
    return Definition(
        family,
        kind,
        made.__name__,
        _first_line(made.__doc__),
        () if family == "reward" else tuple(filter(None, arguments)),
        code.co_filename if code else "",
        version_of(pickled),
        pickled,
        exercise,
    )


def _annotation(parameter: inspect.Parameter) -> str:
    return "" if parameter.annotation is parameter.empty else str(parameter.annotation)


def _first_line(docstring: str | None) -> str:
    return (docstring or "").strip().partition("\n")[0][:200]


def family_of(decorator: ast.expr) -> Family | None:
    """The decorator's family if it is one of this package's, under any name; else None."""
    function = decorator.func if isinstance(decorator, ast.Call) else decorator
    name = ast.unparse(function).rpartition(".")[2]
    return cast(Family, name) if name in get_args(Family) else None


def _decorated_definitions(
    body: list[ast.stmt],
) -> Iterator[tuple[_ClassOrFunction, Family, ast.Call]]:
    """Each class or function that is marked as a plug-in's, with its decorator's call."""
    for node in (node for node in body if isinstance(node, _ClassOrFunction)):
        for mark in node.decorator_list:
            if family := family_of(mark):
                bare = ast.copy_location(ast.Call(mark, [], []), mark)
                yield node, family, mark if isinstance(mark, ast.Call) else bare


def _literal_value(node: ast.expr, body: list[ast.stmt]) -> Any:
    """The value of a literal, or of a constant that the file sets to one; else `_UNKNOWN`."""
    for statement in reversed(body) if isinstance(node, ast.Name) else ():
        match statement:
            case ast.Assign(targets=[name], value=value) | ast.AnnAssign(target=name, value=value):
                if value and ast.unparse(name) == ast.unparse(node):
                    return _literal_value(value, [])
    with suppress(ValueError, TypeError):
        return ast.literal_eval(node)
    return _UNKNOWN


def _constructor(node: _ClassOrFunction, body: list[ast.stmt]) -> ast.FunctionDef | None:
    """A function itself; a class's `__init__`, which it may inherit from an earlier class."""
    if isinstance(node, ast.FunctionDef):
        return node
    earlier, bases = body[: body.index(node)], set(map(ast.unparse, node.bases))
    own = (x for x in node.body if isinstance(x, ast.FunctionDef) and x.name == "__init__")
    parents = (x for x in earlier if isinstance(x, ast.ClassDef) and x.name in bases)
    return next(own, None) or next(filter(None, (_constructor(x, body) for x in parents)), None)


def _keywords(node: _ClassOrFunction, body: list[ast.stmt]) -> Iterator[Argument]:
    """The keyword arguments after a layer's width, or after a task's random generator."""
    if not (function := _constructor(node, body)):
        return
    given = function.args
    places = [*given.posonlyargs, *given.args][1 if function is node else 2 :]
    with_defaults = reversed(list(zip(reversed(places), reversed(given.defaults), strict=False)))
    for each, default in [*with_defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]:
        annotation = ast.unparse(each.annotation) if each.annotation else ""
        if default and (argument := _argument(each.arg, annotation, _literal_value(default, body))):
            yield argument


def _argument(name: str, annotation: str, default: Any) -> Argument | None:
    """A keyword argument as a setting; None if no control could set it."""
    if name.startswith("_") or not isinstance(default, Value):
        return None
    if isinstance(default, float) and not math.isfinite(default):
        return None
    if isinstance(default, str):
        choices = re.findall(r"'([^']*)'", annotation) if "Literal" in annotation else []
        return Argument(name, "str", default, tuple(choices) if default in choices else ())
    words, of_default = re.findall(r"\w+", annotation), type(default).__name__
    known: tuple[Literal["bool", "float", "int"], ...] = ("bool", "float", "int")
    if default is None and ("bool" in words or {"list", "tuple"} & set(words)):
        return None
    found = next((each for each in known if each in (*words, of_default)), None)
    return found and Argument(name, found, default)
