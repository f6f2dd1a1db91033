"""Reading a rule: Python's expression syntax, cut down to a few harmless forms."""

import ast
import re
import warnings

from explorer.spec import limits
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError

LARGEST_NUMBER = 10**9  # the product of two such numbers still fits in 64 bits
_MAX_DEPTH = 60
_FUNCTION_USAGE = {
    "sum": "sum(x[:i])",
    "min": "min(x[:i]) or min(x[i], 3)",
    "max": "max(x[:i]) or max(x[i], 3)",
    "count": "count(x, x[i])",
    "sorted": "sorted(x)",
    "len": "len(x[:i])",
    "abs": "abs(x[i] - 5)",
}
# Word processors and slides turn these into look-alikes. Each swap keeps the columns in place.
_TYPESET_TO_ASCII = str.maketrans("−–×\u00a0\t\r\n", "--*    ")


class RuleError(BadInputError):
    """A mistake in a rule, at a column counted from 1."""

    def __init__(self, column: int, message: str) -> None:
        super().__init__(f"column {column}: {message}")
        self.column = column


def error_at(node: ast.expr, message: str) -> RuleError:
    """An error that points at the column where this part of the rule begins."""
    return RuleError(node.col_offset + 1, message)


def parse_rule(text: str) -> ast.expr:
    """The rule's tree, in which every node is known and has operands of the right kind."""
    if len(text) > limits.RULE_CHARACTERS:
        message = f"a rule has at most {limits.RULE_CHARACTERS} characters."
        raise RuleError(limits.RULE_CHARACTERS + 1, message)
    text = text.translate(_TYPESET_TO_ASCII)
    for column, character in enumerate(text, 1):
        if not " " <= character <= "~" or character in "#\\":
            raise RuleError(column, f"the character {character!r} has no meaning in a rule.")
    if slash := re.search(r"(?<!/)/(?!/)", text):
        raise RuleError(slash.end(), "use // to divide whole numbers.")
    source = text.lstrip().lower()
    indent = len(text) - len(source)
    if not source:
        raise RuleError(1, "the rule is empty. Try x[n-1-i].")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except SyntaxError as error:
        reason = error.msg.partition(". ")[0].replace("invalid syntax", "this cannot be read")
        raise RuleError(indent + (error.offset or len(source) + 1), f"{reason}.") from None
    except (RecursionError, MemoryError):
        raise RuleError(1, "the rule is nested too deeply.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.expr):
            node.col_offset += indent
    _check_operand(tree, sequence=False, depth=0)
    return tree


def _check_operand(node: ast.expr, *, sequence: bool, depth: int) -> None:
    """Raise unless the node is a sequence where one is wanted, and a number elsewhere."""
    if _is_sequence(node, depth + 1) != sequence:
        if sequence:
            raise error_at(node, "a sequence is needed here, such as x or x[:i].")
        raise error_at(node, "a number is needed here, not a sequence. Try x[i] or sum(x).")


def _is_sequence(node: ast.expr, depth: int) -> bool:
    """Check a node and all below it, and say whether it is a sequence or a number."""
    if depth > _MAX_DEPTH:
        raise error_at(node, "the rule is nested too deeply.")

    def check_numbers(*nodes: ast.expr | None) -> bool:
        for operand in filter(None, nodes):
            _check_operand(operand, sequence=False, depth=depth)
        return False

    match node:
        case ast.Constant(value=int(value)):
            if value > LARGEST_NUMBER:
                raise error_at(node, f"numbers go up to {LARGEST_NUMBER:,}.")
            return False
        case ast.Constant():
            raise error_at(node, "only whole numbers can be used.")
        case ast.Name(id=name):
            if name not in ("x", "i", "n", "true", "false"):
                raise error_at(node, f'"{name}" is unknown. A rule has x, i and n.')
            return name == "x"
        case ast.BinOp(op=ast.LShift() | ast.RShift() | ast.MatMult()):
            raise error_at(node, "the operators are + - * // % ** & | and ^.")
        case ast.BinOp(left=left, right=right):
            return check_numbers(left, right)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Not(), operand=operand):
            return check_numbers(operand)
        case ast.BoolOp(values=values):
            return check_numbers(*values)
        case ast.IfExp(test=test, body=body, orelse=orelse):
            return check_numbers(body, test, orelse)
        case ast.Compare(left=left, ops=[ast.In() | ast.NotIn()], comparators=[within]):
            _check_operand(within, sequence=True, depth=depth)
            return check_numbers(left)
        case ast.Compare(left=left, ops=ops, comparators=rest):
            if any(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in ops):
                raise error_at(node, "compare with == != < <= > or >=.")
            return check_numbers(left, *rest)
        case ast.Subscript(value=value, slice=ast.Slice(lower=lower, upper=upper, step=step)):
            _check_operand(value, sequence=True, depth=depth)
            check_numbers(lower, upper)
            if step and not slice_step(step):
                raise error_at(step, "a slice's step must be a plain number, such as 2 or -1.")
            return True
        case ast.Subscript(value=value, slice=index):
            _check_operand(value, sequence=True, depth=depth)
            return check_numbers(index)
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            return _check_call(node, name, args, depth)
        case ast.Call(func=ast.Attribute()) | ast.Attribute():
            raise error_at(node, "a rule has no dots. To count, write count(x, 3).")
    raise error_at(node, "a rule has numbers, arithmetic, comparisons, if-else, slices and calls.")


def _check_call(node: ast.expr, name: str, args: list[ast.expr], depth: int) -> bool:
    """Check a function's name and arguments, and say whether it returns a sequence."""
    if name not in _FUNCTION_USAGE:
        raise error_at(
            node, f'there is no function "{name}". {did_you_mean(name, _FUNCTION_USAGE)}'
        )
    wanted = {"count": [True, False], "abs": [False]}.get(name, [True])
    if name in ("min", "max") and len(args) > 1:
        wanted = [False] * len(args)
    if len(args) != len(wanted):
        raise error_at(node, f"{name} is used like {_FUNCTION_USAGE[name]}.")
    for arg, sequence in zip(args, wanted, strict=True):
        _check_operand(arg, sequence=sequence, depth=depth)
    return name == "sorted"


def slice_step(node: ast.expr) -> int:
    """A slice's step, or 0 if it is not a plain number within the longest length."""
    match node:
        case ast.Constant(value=int(value)) if value <= limits.LENGTH:
            return int(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -slice_step(operand)
    return 0
