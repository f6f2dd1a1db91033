"""Rules, against Python itself with a sequence type that neither wraps nor forgets."""

import ast

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from explorer.spec import limits
from explorer.tasks.kinds.rule_syntax import LARGEST_NUMBER, RuleError, parse_rule
from explorer.tasks.kinds.rule_values import Evaluation
from explorer.tasks.registry import task_of
from tests.strategies import seeded, task


class Row:
    def __init__(self, cells, read):
        self.cells, self.read = cells, read  # (position or None, value)

    def __len__(self):
        return len(self.cells)

    def __iter__(self):
        self.read.update(position for position, _ in self.cells)
        return iter([value for _, value in self.cells])

    def __getitem__(self, index):
        if not isinstance(index, slice):
            if not 0 <= index < len(self):
                raise IndexError
            self.read.add(self.cells[index][0])
            return self.cells[index][1]
        step, last = index.step or 1, len(self) - 1
        if step > 0:
            start, stop = max(index.start or 0, 0), last + 1 if index.stop is None else index.stop
        else:
            start = last if index.start is None else min(index.start, last)
            stop = -1 if index.stop is None else index.stop
        places = range(start, max(-1, min(stop, last + 1)), step)
        return Row([self.cells[place] for place in places], self.read)


def bounded(value):
    if isinstance(value, int) and abs(value) > LARGEST_NUMBER:
        raise OverflowError
    return value


def power(base, exponent):
    if exponent < 0 or (abs(base) > 1 and exponent > 40):
        raise OverflowError
    return base**exponent


class Guarded(ast.NodeTransformer):
    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow):
            node = ast.Call(ast.Name("power"), [node.left, node.right], [])
        return ast.Call(ast.Name("bounded"), [node], [])


def interpreted(rule, x):
    """For each position: the value and the positions read, or None."""
    code = compile(ast.unparse(Guarded().visit(ast.parse(rule, mode="eval"))), "rule", "eval")
    for i in range(len(x)):
        read = set()
        names = {
            "x": Row(list(enumerate(x)), read),
            "i": i,
            "n": len(x),
            "count": lambda row, value: sum(item == value for item in row),
            "sorted": lambda row: Row([(None, value) for value in sorted(row)], set()),
            "bounded": bounded,
            "power": power,
        }
        try:
            yield int(eval(code, names)), read - {None}
        except (IndexError, ArithmeticError, ValueError):
            yield None


NUMBER_FORMS = [
    *(f"(N {sign} N)" for sign in ["+", "-", "*", "//", "%", "**", "&", "|", "^", "and", "or"]),
    *("(N < N)", "(N == N)", "(N <= N != N)", "(N > N >= N)", "(N in S)", "(N not in S)"),
    *("(-N)", "(not N)", "(N if N else N)", "abs(N)", "min(N, N)", "max(N, N, N)"),
    *("S[N]", "S[N]", "S[N]", "sum(S)", "sum(S)", "min(S)", "max(S)", "len(S)", "count(S, N)"),
]
SEQUENCE_FORMS = [
    "x",
    "sorted(S)",
    "S[N:]",
    "S[:N]",
    "S[N:N]",
    "S[::-1]",
    "S[N::2]",
    "S[N:N:-2]",
    "S[::9]",
]
LEAVES = {"N": ["i", "i", "n", "0", "1", "2", "(i-2)", "x[i]", "x[i-1]", "99999"], "S": ["x"]}


def random_rule(random, hole="N", depth=3):
    forms = (
        LEAVES[hole]
        if random.random() > depth / 2.5
        else {"N": NUMBER_FORMS, "S": SEQUENCE_FORMS}[hole]
    )
    form = forms[random.integers(len(forms))]
    return "".join(random_rule(random, c, depth - 1) if c in LEAVES else c for c in form)


def test_random_rules_give_pythons_values_and_read_what_python_reads():
    random, answered = np.random.default_rng(0), 0
    for _ in range(1500):
        rule, x = random_rule(random), random.integers(6, size=(2, random.integers(1, 8)))
        if len(rule) > limits.RULE_CHARACTERS:
            continue
        ours = Evaluation(parse_rule(rule), x, trace=True)
        for row in range(2):
            found = [
                None if ours.failed[row, i] else (value, set(np.flatnonzero(ours.read[row, i])))
                for i, value in enumerate(ours.values[row])
            ]
            assert found == list(interpreted(rule, x[row].tolist())), (rule, x[row])
            answered += any(found)
    assert answered > 1500


_PIECES = [
    *"xin()[]:,.+-*/%<>=!&|^~ 019'\"{}_@",
    "sum(",
    "sorted(",
    " if ",
    " else ",
    " for ",
    "lambda",
    "**",
]


@seeded(300)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join) | st.text(max_size=20))
@example("9**9**9**9")
@example("(" * 99 + "i" + ")" * 99)
@example("-" * 199 + "i")
@example("x" + "[::2]" * 38 + "[0]")
@example("sorted(" * 24 + "x" + ")" * 24 + "[i]")
@example("x[i] +")
@example("min()")
@example("sum(*x)")
@example("x[1,2]")
def test_any_text_is_a_rule_or_a_mistake_at_a_column(text):
    try:
        made = task_of(task("rule", rule=text, length=4))
    except RuleError as error:
        column = error.column
    else:
        column = 1
        assert 0 < len(made.classes) <= limits.RULE_ANSWERS
    assert 1 <= column <= len(text) + 1


@pytest.mark.parametrize(
    ("rule", "column", "words"),
    [
        ("x[i] + y", 8, '"y" is unknown'),
        ("  x[i] / 2", 8, "use //"),
        ("1 + summ(x)", 5, 'Did you mean "sum"'),
        ("x + 1", 1, "a number is needed"),
        ("x.count(3)", 1, "no dots"),
        ("__import__('os')", 1, "no function"),
        ("[i for i in x]", 1, "a rule has numbers"),
        ("x[i] * 0.5", 8, "whole numbers"),
        ("1 + 9**(x[i]+9)", 5, "grows past"),
        ("x[i] * 1000 + x[0] * 10 + i", 1, "more than 256"),
        ("x[-1]", 1, "Nothing wraps"),
        ("(x[i] + 1", 1, "never closed"),
    ],
)
def test_a_mistake_is_pointed_out_at_its_column(rule, column, words):
    with pytest.raises(RuleError, match=f"column {column}: .*{words}"):
        task_of(task("rule", rule=rule))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("x[x[i]]", ["1", "2", "0", None]),
        ("X[n−1−i]", ["9", "1", "0", "2"]),
        ("sum(x[i-1:i+1])", ["2", "2", "1", "10"]),
        ("x[i] - 5", ["-3", "-5", "-4", "4"]),
    ],
)
def test_answers_are_the_values_that_the_rule_produces(rule, expected):
    made = task_of(task("rule", rule=rule, length=4))
    found = made.solve(made.parse("2 0 1 9")[None])[0]
    assert [made.classes[t] if t >= 0 else None for t in found] == expected


@pytest.mark.parametrize("rule", ["sum(x)", "sum(x[:i+1])", "count(x, x[i])", "x[i] * x[0]"])
def test_rare_values_are_among_the_answers(rule):
    made = task_of(task("rule", rule=rule))
    assert (made.solve(made.draw(np.random.default_rng(5), 5000, 12)) >= 0).all()
