"""Typesetting formulas."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from explorer.drawing.formula import formula_problems, typeset_use
from explorer.drawing.geometry import Rect
from explorer.drawing.latex import find_formulas, readable
from explorer.drawing.marks import Drawing, Typeset
from explorer.drawing.svg import svg_file
from explorer.figures.paragraph import draw_words, set_words
from explorer.files.experiments import parse_toml
from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.lessons.readings import Reading
from explorer.spec.problems import BadInputError

SCRIPT = r"""
import sys
from concurrent.futures import ThreadPoolExecutor
from string import ascii_letters
from explorer.drawing.formula import typeset
typeset("1")  # loads the font
sys.setswitchinterval(1e-6)
formulas = [rf"{a}_{a} \mathrm{{{a}}} \mathbf{{{a}}} \mathsf{{{a}}}" for a in ascii_letters]
with ThreadPoolExecutor(int(sys.argv[1])) as threads:
    print([each.svg for each in threads.map(typeset, formulas)])
"""


def test_a_formula_is_the_same_while_another_thread_is_typesetting():
    """Each in a new process, since a glyph is read from the font only once."""
    alone, together = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT, count], cwd=Path(__file__).parents[2]
        )
        for count in "18"
    )
    assert alone == together


def drawn(text, width=800, lines=6):
    drawing = Drawing()
    words = set_words(text, width, 30, lines=lines, least=30)
    assert words.draw(drawing, (0, 0)) == pytest.approx(words.height)
    formulas = [mark for mark in drawing.marks if isinstance(mark, Typeset)]
    return drawing, formulas, words


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("It costs $5 and $6, or $5-$6.", []),
        ("5$ here,\n6$ there", []),
        (r"\$x\$ and $ y $", []),
        (r"$a$, $$ b $$ and $\$5$", ["a", " b ", r"\$5"]),
        ("For $5 you get $x + y$.", ["x + y"]),
        ("$$\nu = 1\n$$", ["\nu = 1\n"]),
    ],
)
def test_ordinary_dollars_stay_text(text, formulas):
    assert [use.latex for use in find_formulas(text)] == formulas
    assert formula_problems(text) == []


def test_a_formula_stands_on_the_baseline_between_its_words():
    drawing, [formula], _ = drawn(r"Divide by $\sqrt{d} + y$ for \$5.")
    before, after = drawing.texts
    typeset = typeset_use(find_formulas(r"$\sqrt{d} + y$")[0])
    baseline = formula.box.bottom - typeset.depth * formula.box.height / typeset.height
    assert (before.text, after.text) == ("Divide by", "for $5.")
    assert baseline == pytest.approx(before.origin[1])
    assert before.box.right < formula.box.left < formula.box.right < after.box.left


@pytest.mark.parametrize("text", [r"So $$\frac{a}{b}$$ holds", "So\n$\\frac{a}{b}$\nholds"])
def test_a_displayed_formula_is_larger_and_has_the_middle_of_a_line_to_itself(text):
    drawing, [formula], _ = drawn(text)
    above, below = drawing.texts
    assert formula.box.centre_x == pytest.approx(400)
    assert above.box.bottom < formula.box.top < formula.box.bottom < below.box.top
    assert formula.box.height > 1.5 * drawn(r"So $\frac{a}{b}$")[1][0].box.height


def test_a_formula_is_never_broken_and_shrinks_to_a_line():
    _, [formula], words = drawn("The sum $" + " + ".join("abcdefghijkl") + "$.", width=300)
    assert Rect(0, 0, 300, words.height).encloses(formula.box)
    assert words.least_size < 20


def test_an_option_that_is_only_a_formula_stays_in_line():
    draw_words(drawing := Drawing(), (70, 100), "$n^2$", 30, most=600)
    [formula] = drawing.marks
    assert formula.box.left == 70
    assert formula.box.top < 100 < formula.box.bottom


def test_figures_and_terms_are_not_looked_for_in_a_formula():
    text = r"*Softmax* takes {steps}: $\frac{steps}{2} \text{ softmax } a*key*b$"
    findings = Findings([], [], {"steps": Reading.of([8], "number")})
    assert findings.fill(text) == text.replace("{steps}:", "8:")
    unstarred, uses = glossary.find_terms(text)
    assert unstarred == text.replace("*Softmax*", "Softmax")
    assert [(use.start, use.defines) for use in uses] == [(0, True)]


@pytest.mark.parametrize(
    ("latex", "cause"),
    [
        (r"\sofmax(x)", r"no command \sofmax"),
        (r"\mathfat{x}", r"no command \mathfat"),
        (r"\frac{a}{b", "never closed"),
        ("a}", "has no {"),
        (r"\frac{a}", "lacks its argument"),
        ("x^", "need something after"),
        (r"\left( x", r"needs its \right"),
        (r"\begin{matrx}a\end{matrx}", 'no environment "matrx"'),
        ("a & b", "belongs in a matrix"),
        (r"\text{注}", "font has no"),
        (r"\def\a{\a\a}\a", "not supported"),
        ("{" * 40 + "x" + "}" * 40, "nested too deeply"),
        (r"\left(\rule{1em}{99999999em}\right)", "larger than 50"),
        (r"\color{url(#a)} x", "a colour is a name"),
        ("x+" * 300 + "x", "500 characters"),
    ],
    ids=range(15),
)
def test_a_bad_formula_is_named_and_shown_as_its_source(latex, cause):
    [problem] = formula_problems(f"See ${latex}$.")
    assert cause in problem
    drawing, formulas, _ = drawn(f"See ${latex}$.", width=20_000)
    assert (formulas, [text.text for text in drawing.texts]) == ([], [f"See ${latex}$."])


@pytest.mark.parametrize("latex", [r"K^\top", r"\beta", r"\frac12", r"\nu", r"\rho", r"\text{a}"])
def test_what_double_quotes_do_to_a_formula_is_named(latex):
    [problem] = formula_problems(tomllib.loads(f'text = "So ${latex}$."')["text"])
    assert f"${latex}$" in problem
    assert "'single quotes'" in problem
    assert formula_problems(tomllib.loads(f"text = 'So ${latex}$.'")["text"]) == []


def test_a_backslash_that_toml_refuses_gets_the_same_advice():
    with pytest.raises(BadInputError, match="'single quotes'"):
        parse_toml(r'text = "$\sqrt{d}$"')


@pytest.mark.parametrize("text", [r"So $ \alpha $ is", "It takes $n^2 steps"])
def test_a_formula_that_is_not_closed_is_named(text):
    [problem] = formula_problems(text)
    assert "is shown as text" in problem


def test_words_in_a_formula_are_never_markup():
    text = r"$\text{<script>a & b</script>} + 5% + 1$"
    drawing, [formula], _ = drawn(text)
    assert formula.text == "<script>a & b</script> + 5% + 1"
    assert b"<script" not in svg_file(drawing, Rect(0, 0, 800, 100))


def test_a_label_gets_a_formula_in_plain_characters():
    text = r"Use $z = \mathrm{softmax}(\frac{QK^\top}{\sqrt{d_k}}) V$ for \$5"
    assert readable(text) == "Use z = softmax(QKᵀ/√dₖ)V for $5"
