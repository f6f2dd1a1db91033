"""A summary as a LaTeX table, which needs no package and which no user's text can break."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from explorer.export.summary.table import Column, SummaryTable

_ESCAPES = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    **{opener: f"{{{opener}}}" for opener in "[]*"},  # or they would belong to the \\ before them
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "–": r"\textendash{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
}
_ALWAYS_KNOWN = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ‘’“”—…"
_LIGATURE = re.compile(r"([-',])(?=\1)")  # two in a row would be set as one other sign

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_CAPITALS = "A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P Sigma T Upsilon Phi X Psi Omega"
_SIGNS = "-|le|ge|ne|approx|infty|surd|in|leftrightarrow|Rightarrow|sum|partial|nabla"
_MATHS = dict(
    zip(
        "αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ−≤≥≠≈∞√∈↔⇒∑∂∇",
        [*_GREEK.split(), *_CAPITALS.split(), *_SIGNS.split("|")],
        strict=True,
    )
)
# XeLaTeX and LuaLaTeX take any character. pdfLaTeX stops at one that no package has set up.
_ANY_CHARACTER = r"""% \anychar{c}{x} sets the character c, or x if this document cannot.
\providecommand{\anychar}[2]{\ifdefined\Umathcode#1\else\ifcsname u8:\detokenize{#1}\endcsname
  {\ifnum\pdfstrcmp{\encodingdefault}{OT1}=0 \fontencoding{T1}\selectfont\fi#1}\else#2\fi\fi}"""

# How many characters fit across the text of a standard article, in each size of type.
_SIZES = {r"\small": 72, r"\footnotesize": 78, r"\scriptsize": 86}
_SPACING = r"\setlength{\tabcolsep}{5pt}\renewcommand{\arraystretch}{1.2}"
_SHRINKING = r"""% This table is wide. With \usepackage{graphicx} it shrinks to fit.
\providecommand{\resizebox}[3]{\makebox[#1]{#3}}\resizebox{\linewidth}{!}{%"""
_GAP = 2  # between two columns, in characters
_MOST_ROWS = 36  # on one page, since a table cannot go on to the next


def latex(table: SummaryTable) -> str:
    width = sum(_width(column) + _GAP for column in table.columns)
    size = next((size for size, room in _SIZES.items() if width <= room), "")
    rows = [_row(map(_text, cells)) for cells in table.lines]
    lines = []
    for first in range(0, len(rows), _MOST_ROWS):
        lines += [r"\begin{table}[htbp]", r"\centering" + (size or r"\scriptsize") + _SPACING]
        if not first:
            lines += [_caption(table.caption), r"\smallskip"]
        tabular = _tabular(table.columns, rows[first : first + _MOST_ROWS])
        lines += tabular if size else [_SHRINKING, *tabular, "}"]
        if first + _MOST_ROWS >= len(rows) and table.notes:
            lines += [r"\par\smallskip\raggedright", *(rf"{_text(x)}\par" for x in table.notes)]
        lines.append(r"\end{table}")
    text = "\n".join(lines) + "\n"
    return f"{_ANY_CHARACTER}\n{text}" if r"\anychar" in text else text


def _caption(caption: str) -> str:
    """A list of tables comes before \\anychar is defined, so its entry does without it."""
    full, listed = _text(caption), _text(caption, substitutes_only=True)
    return rf"\caption{{{full}}}" if full == listed else rf"\caption[{{{listed}}}]{{{full}}}"


def _tabular(columns: Sequence[Column], rows: Sequence[str]) -> list[str]:
    sides = ["r" if column.is_number else "l" for column in columns]
    headings = []
    for side, column in zip(sides, columns, strict=True):
        parts = [_text(part) for part in _heading_lines(column)]
        stacked = r"\\".join(rf"\strut {part}" for part in parts)
        headings.append(rf"\shortstack[{side}]{{{stacked}}}" if parts[1:] else parts[0])
    return [
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\hline",
        _row(headings),
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}%",
    ]


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading_lines(column: Column) -> list[str]:
    """Two, if the heading would otherwise make its column wider."""
    words = column.heading.split()
    if len(words) < 2 or len(column.heading) <= max(map(len, column.cells)):
        return [column.heading]
    splits = ([" ".join(words[:at]), " ".join(words[at:])] for at in range(1, len(words)))
    return min(splits, key=lambda lines: max(map(len, lines)))


def _width(column: Column) -> int:
    return max(map(len, [*_heading_lines(column), *column.cells]))


def _text(text: str, *, substitutes_only: bool = False) -> str:
    parts = []
    for character in unicodedata.normalize("NFC", " ".join(text.split())):
        if character in _ESCAPES:
            parts.append(_ESCAPES[character])
        elif " " <= character <= "~" or character in _ALWAYS_KNOWN:
            parts.append(character)
        elif name := _MATHS.get(character):
            parts.append(f"${name}$" if len(name) == 1 else f"$\\{name}$")
        elif substitutes_only or not character.isprintable():
            parts.append(_substitute(character))
        else:
            parts.append(rf"\anychar{{{character}}}{{{_substitute(character)}}}")
    return _LIGATURE.sub(r"\1\\/", "".join(parts))


def _substitute(character: str) -> str:
    """The letter without its accents, or else the character's number."""
    bare = "".join(
        x for x in unicodedata.normalize("NFKD", character) if not unicodedata.combining(x)
    )
    return bare if bare.isascii() and bare.isalnum() else f"{{[}}U+{ord(character):04X}{{]}}"
