"""The formulas in a user's words: where they are, what is wrong with them, and how they read."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from explorer.spec import limits
from explorer.spec.problems import BadInputError

# Pandoc's rule: no space inside either $, and no digit after the second. So "$5 and $6" is text.
_FORMULA = re.compile(
    r"\\.|\$\$((?:\\.|[^$\\])+?)\$\$|\$(?! )((?:\\.|[^$\\])+?)(?<! )\$(?!\d)", re.DOTALL
)
_UNCLOSED = re.compile(r"(?<!\\)\$(?!\d)[^$\n]*?(?:\\[a-zA-Z]{2}|\w\^|_\{)[^$\n]*\$?")
# What TOML makes of \beta, \top, \nu, \frac and \rho between double quotes.
_ESCAPED = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r", "\x1b": "e"}
_CONTROL = re.compile(f"([{''.join(_ESCAPED)}])([a-zA-Z]+)")
_WORDS = re.compile(r"(\\(?:text(?!color)[a-z]*|mbox)\s*\{)([^}]*)")
# A macro can unfold for ever. The rest mean something only in a document or a web page.
_REFUSED = re.compile(
    r"\\(def|newcommand|newenvironment|DeclareMathOperator|href|style|class|unicode|verb|tag)\b"
)
_COLOUR = re.compile(r"[a-zA-Z]{3,20}|#[0-9a-fA-F]{3}|#[0-9a-fA-F]{6}")
_LONGEST = 50  # of any length, in its own unit: a bracket is built up to that size piece by piece
_ROWS = ("mrow", "msqrt", "mtd", "mpadded", "mphantom", "menclose")
_FAULTS = {  # by the names of latex2mathml's exceptions
    "ExtraLeftOrMissingRightError": r"each \left needs a \right.",
    "MissingEndError": r"each \begin needs its \end.",
    "MissingSuperScriptOrSubscriptError": "^ and _ need something after them.",
    "DoubleSubscriptsError": "it has two _ in a row. Group them with { }.",
    "DoubleSuperscriptsError": "it has two ^ in a row. Group them with { }.",
}
_INCOMPLETE = "a command in it lacks its argument, or is out of place."
_PARTS = {"mfrac": 2, "mroot": 2, "msub": 2, "msup": 2, "msubsup": 3}
_RAISED = str.maketrans("0123456789+−ni⊤T′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀᵀ′")
_LOWERED = str.maketrans("0123456789+−ijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙₜ")
_ACCENTS = {"ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "¯": "\u0304", "―": "\u0304"}
_ENVIRONMENT = re.compile(r"\\begin\s*\{([^}]*)\}")


class FormulaUse(NamedTuple):
    """One place in a text at which a formula stands, with its dollars."""

    start: int
    end: int
    latex: str
    doubled: bool  # it is between $$ and $$


def find_formulas(text: str) -> list[FormulaUse]:
    found, place = [], 0
    while "$" in text and (match := _FORMULA.search(text, place)):
        place, latex = match.end(), match[1] or match[2] or ""
        if match[2] and "\n" in latex and "\n" in _with_backslashes(latex):
            place = match.start() + 1  # only a displayed formula goes on in the next line
        elif latex.strip():
            found.append(FormulaUse(*match.span(), latex, bool(match[1])))
    return found


def parts_of(text: str) -> Iterator[str | FormulaUse]:
    """Words and formulas by turns. The words may be empty."""
    place = 0
    for use in find_formulas(text):
        yield from (text[place : use.start], use)
        place = use.end
    yield text[place:]


def outside_formulas(text: str, change: Callable[[str], str]) -> str:
    """With its words changed, and its formulas as they are."""
    return "".join(
        change(part) if isinstance(part, str) else text[part.start : part.end]
        for part in parts_of(text)
    )


def blanked(text: str) -> str:
    """With a $ for each character of a formula, so that a search finds nothing in them."""
    return "".join(
        part if isinstance(part, str) else "$" * (part.end - part.start) for part in parts_of(text)
    )


def unclosed_formulas(text: str) -> list[str]:
    """What looks meant as a formula, but is shown as text."""
    words = (part for part in parts_of(text) if isinstance(part, str))
    return [found for part in words for found in _UNCLOSED.findall(part)]


def source_of(use: FormulaUse) -> str:
    """As it was typed, in one line."""
    dollars = "$$" if use.doubled else "$"
    return dollars + " ".join(_with_backslashes(use.latex, use.doubled).split()) + dollars


def readable(text: str) -> str:
    """For a label or a screen reader: with each formula in plain characters, such as QKᵀ/√d."""
    return "".join(
        part.replace(r"\$", "$") if isinstance(part, str) else _readable_formula(part)
        for part in parts_of(text)
    )


def _readable_formula(use: FormulaUse) -> str:
    try:
        return " ".join(_plain(mathml_of(use.latex, use.doubled)).split())
    except BadInputError:
        return source_of(use)


@lru_cache(maxsize=512)
def mathml_of(latex: str, doubled: bool) -> Element:
    """Raises `BadInputError` for what the typesetter would get wrong, or take too long over."""
    from ziamath.tex import tex2mml

    _check_source(latex, doubled)
    try:
        root = fromstring(tex2mml(_prepared(latex)))
    except ParseError:
        raise BadInputError(r"& belongs in a matrix or in aligned lines. Else write \&.") from None
    except Exception as error:  # it has many kinds, with no common one
        raise BadInputError(_FAULTS.get(type(error).__name__, _INCOMPLETE)) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        _check_element(element)
    if _work(root) > min(4000, 400 + 15 * len(latex)):  # 4,000 takes half a second
        raise BadInputError("it is nested too deeply. Split it into several.")
    return root


def _with_backslashes(latex: str, doubled: bool = False) -> str:
    """With those put back that TOML has read as the start of a control character."""

    def restored(match: re.Match[str]) -> str:
        command = "\\" + _ESCAPED[match[1]] + match[2]
        if match[1] == "\n" and doubled and len(match[2]) == 1:  # a line may begin with u or e
            return match[0]
        return command if match[1] not in "\n\t" or _is_known(command) else match[0]

    return _CONTROL.sub(restored, latex)


def _is_known(command: str) -> bool:
    from latex2mathml import commands
    from latex2mathml.symbols_parser import convert_symbol

    tables = (commands.CONVERSION_MAP, commands.FUNCTIONS, commands.LOCAL_FONTS, (commands.NOT,))
    return bool(convert_symbol(command)) or any(command in table for table in tables)


def _check_source(latex: str, doubled: bool) -> None:
    if len(latex) > limits.FORMULA_CHARACTERS:
        raise BadInputError(
            f"it has more than {limits.FORMULA_CHARACTERS} characters (the limit). Split it."
        )
    if _with_backslashes(latex, doubled) != latex:
        raise BadInputError(
            "between double quotes, TOML reads a backslash and the next letter as a control "
            "character. Put the text in 'single quotes'."
        )
    if refused := _REFUSED.search(latex):
        raise BadInputError(f"{refused[0]} is not supported.")
    for command in re.findall(r"\\math[a-z]+", latex):  # the converter takes any such for a font
        if not _is_known(command) and not _is_known(command + "{A}"):
            raise BadInputError(f"there is no command {command}.")
    for name in _ENVIRONMENT.findall(latex):
        if name != "aligned" and not _is_known("\\" + name):
            raise BadInputError(f'there is no environment "{name}". Try aligned, cases or pmatrix.')
    depth = 0
    for brace in re.findall(r"\\.|[{}]", latex):
        depth += {"{": 1, "}": -1}.get(brace, 0)
        if depth < 0:
            raise BadInputError("a } has no { before it.")
    if depth:
        raise BadInputError("a { is never closed.")
    for first, second in ((r"\left", r"\right"), (r"\begin", r"\end")):
        opened, closed = (len(re.findall(rf"\{x}(?![a-zA-Z])", latex)) for x in (first, second))
        if opened != closed:
            raise BadInputError(f"each {first} needs its {second}.")


def _prepared(latex: str) -> str:
    """The converter would read % as a comment, and the < of \\text{<end>} as a tag."""

    def as_characters(match: re.Match[str]) -> str:
        return match[1] + re.sub(r"\\?([<>&%_#$])", lambda sign: f"&#{ord(sign[1])};", match[2])

    return _WORDS.sub(as_characters, re.sub(r"(?<!\\)%", r"\\%", " ".join(latex.split())))


def _check_element(element: Element) -> None:
    if unknown := re.match(r"\\[a-zA-Z]+", element.text or ""):
        raise BadInputError(f"there is no command {unknown[0]}.")
    if len(element) < _PARTS.get(element.tag, 0):
        raise BadInputError(_INCOMPLETE)
    for name, value in element.attrib.items():
        if name in ("mathcolor", "mathbackground", "border-color"):
            if not _COLOUR.fullmatch(value):  # it goes into the SVG as it is
                raise BadInputError("a colour is a name or a code, such as red or #cc0000.")
        elif re.search(r"\de\+?\d|inf|nan", value.replace("infix", ""), re.IGNORECASE) or any(
            float(number) > _LONGEST for number in re.findall(r"\d*\.?\d+", value)
        ):
            raise BadInputError(f"a length in it is larger than {_LONGEST}.")


def _work(element: Element) -> int:
    """The typesetter lays out each row twice, and so each row within a row four times."""
    inner = sum(map(_work, element)) + len(element.text or "") // 4
    return 1 + inner * (2 if element.tag in _ROWS else 1)


def _plain(element: Element) -> str:
    parts = [_plain(child) for child in element]
    match element.tag, parts:
        case "mfrac", [above, below] if element.get("linethickness") == "0":
            return f"{above} over {below}"
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)}"
        case "msqrt", _:
            return "√" + _grouped("".join(parts))
        case "mover", [base, accent] if accent in (*_ACCENTS, *_ACCENTS.values()):
            return base + _ACCENTS.get(accent, accent)
        case (("msub" | "munder"), [base, low]):
            return base + _script(low, _LOWERED, "_")
        case (("msup" | "mover"), [base, high]):
            return base + _script(high, _RAISED, "^")
        case (("msubsup" | "munderover"), [base, low, high]):
            return base + _script(low, _LOWERED, "_") + _script(high, _RAISED, "^")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
        case "mspace", _:
            return " "
    text = element.text or ""
    if len(text) == 1 and text in "=≈≠<>≤≥→∝∈+":
        return f" {text} "
    return ", " if text == "," else text + "".join(parts)


def _grouped(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"√?[\w.]*|\([^()]*\)", text) else f"({text})"


def _script(text: str, small: dict[int, int], sign: str) -> str:
    text = text.replace(" ", "")
    if all(ord(character) in small for character in text):
        return text.translate(small)
    return sign + _grouped(text)
