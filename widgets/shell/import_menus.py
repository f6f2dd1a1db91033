"""The import sheet's menus: which of them apply to a reading, and what each offers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from explorer.files.importing import Reading
from explorer.session.importer import listed
from explorer.tasks.pictures.stored import stored_pictures
from explorer.tasks.tables.columns import column_key, column_title
from explorer.tasks.tables.names import names_rejected_answers

OTHER = "other"
_OF_THE_FILE = {
    "sheet": "Sheet",
    "kind": "Read as",
    "encoding": "Encoding",
    "separator": "Separator or format",
    "header": "First line",
    "clashes": "Clashing rows",
}
_OF_THE_EXAMPLES = {
    "column": "Column",
    "by": "Items",
    "input": "Input column",
    "joined": "Joined with",
    "target": "Target column",
    "shape": "Shape",
    "resolution": "Resolution",
    "rejected": "Rejected answers",
    "tokens": "Tokens",
    "targets": "Each target is",
    "target_tokens": "Target tokens",
}
LINES, LABELS = (_OF_THE_FILE, _OF_THE_EXAMPLES), _OF_THE_FILE | _OF_THE_EXAMPLES
_ANSWERS = "answers"
_KINDS = {
    "table": "a table",
    _ANSWERS: "prompts and answers",
    "text": "a text",
    "pictures": "pictures",
}
_RESOLUTIONS = (8, 12, 16, 20, 24, 28, 32)
_ANSWER_LABELS = {"input": "Prompt column", "target": "Answer column"}
_CUTS = {"characters": "characters", "words": "words and punctuation", "spaces": "cut at spaces"}
_TEXT_CUTS = {"characters": "characters", "words": "words", "bpe": "learned sub-words"}
_TARGETS = {"per_row": "one label", "per_position": "one for each token", "sequence": "a sequence"}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "Windows-1252": "Western (1252)",
    "MacRoman": "Western (Mac)",
    "Windows-1250": "Central European (1250)",
    "Windows-1251": "Cyrillic (1251)",
    "KOI8-R": "Cyrillic (KOI8-R)",
    "Windows-1253": "Greek (1253)",
    "Windows-1254": "Turkish (1254)",
    "Windows-1255": "Hebrew (1255)",
    "Windows-1256": "Arabic (1256)",
    "GB18030": "Chinese (GB)",
    "Big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "CP949": "Korean (949)",
}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_LAYOUTS = {  # in tuples, so that none can be taken for a separator
    ("json",): "JSON",
    ("conll",): "CoNLL",
    ("fasta",): "FASTA",
    ("tagged",): "word/TAG",
    ("first_word",): "first word, and the rest",
}
_MOST_COLUMNS = 1000
_UNANSWERED = {None: "choose…"}


class Menu(NamedTuple):
    options: Mapping[Any, str]
    value: Any


def menus_for(reading: Reading, chosen: Mapping[str, Any]) -> dict[str, Menu]:
    """While there is a question, no guess at its answer is shown, nor what would follow from it."""
    settings, found = reading.settings, {}
    if reading.sheets[1:]:
        found["sheet"] = _menu({name: name for name in reading.sheets}, settings.get("sheet"))
    if reading.text:
        found["kind"] = _menu(_KINDS, _ANSWERS if _has_answers(reading) else settings.get("kind"))
    if encoding := reading.encoding:
        found["encoding"] = Menu({encoding: encoding} | _ENCODINGS, encoding)
    if settings.get("kind") == "text" and reading.text:
        found |= _text_menus(reading)
    elif settings.get("kind") == "table" and reading.text:
        found |= _table_menus(reading, chosen)
    elif settings.get("kind") == "pictures":
        found |= _picture_menus(reading)
    return {name: menu for name, menu in found.items() if menu.value in menu.options}


def settings_for(reading: Reading, name: str, value: Any) -> dict[str, Any]:
    """What a choice in a menu changes."""
    if name == "kind" and value in ("table", _ANSWERS):
        return {"kind": "table", "targets": "answer" if value == _ANSWERS else "auto"}
    if name == "separator" and value in _LAYOUTS:
        return {"layout": value[0]}
    if name == "separator":
        return {"layout": "separated", "separator": value}
    if name == "joined":  # the first column alone, or with this one added or taken away
        first, *others = listed(reading.settings["input"])
        if value in others:
            others.remove(value)
        else:
            others = [*others, value] if value else []
        return {"input": [first, *others] if others else first}
    return {name: value}


def label_of(reading: Reading, name: str) -> str:
    """What stands over a menu."""
    if reading.pixels and name == "target":
        return "Label column"
    return (LABELS | _ANSWER_LABELS if _has_answers(reading) else LABELS)[name]


def _has_answers(reading: Reading) -> bool:
    return reading.settings.get("targets") == "answer"


def _menu(options: Mapping[Any, str], value: Any) -> Menu:
    return Menu({**_UNANSWERED, **options} if value is None else options, value)


def _columns(reading: Reading) -> dict[str, str]:
    names = reading.names
    return {
        column_key(names, column): column_title(names, column)
        for column in range(len(names))[:_MOST_COLUMNS]
    }


def _picture_menus(reading: Reading) -> dict[str, Menu]:
    settings, found = reading.settings, {}
    if reading.pixels:
        found["target"] = _menu(reading.pixels.targets, settings.get("target"))
        found["shape"] = _menu(reading.pixels.shapes, settings.get("shape"))
    if "contents" in settings and not reading.problem:
        longest = max(stored_pictures(settings["contents"]).pixels.shape[1:3])
        chosen = min(longest, settings.get("resolution") or longest)
        sides = sorted({*(side for side in _RESOLUTIONS if side < longest), chosen, longest})
        if sides[1:]:
            found["resolution"] = Menu({side: f"{side} pixels" for side in sides}, chosen)
    return found


def _text_menus(reading: Reading) -> dict[str, Menu]:
    settings, found = reading.settings, {}
    if reading.names[1:]:
        whole = {} if reading.sheets or reading.layout == "fasta" else {"": "the whole file"}
        found["column"] = Menu(whole | _columns(reading), settings.get("column", ""))
    if not reading.question:
        found["by"] = Menu({"lines": "one to a line", "stream": "running text"}, settings.get("by"))
        found["tokens"] = Menu(_TEXT_CUTS, settings.get("tokens"))
    return found


def _table_menus(reading: Reading, chosen: Mapping[str, Any]) -> dict[str, Menu]:
    settings, found = reading.settings, {}
    if not reading.sheets:
        separator = settings.get("separator") if reading.layout == "separated" else None
        own = {separator: f"“{separator.strip()}”"} if separator else {}
        options: dict[Any, str] = {**own, **_SEPARATORS, OTHER: "other…"}
        found["separator"] = Menu(options | _LAYOUTS, separator or (reading.layout,))
    if not reading.columns:
        return found
    if "header" in settings:
        found["header"] = Menu({True: "a header", False: "an example"}, settings["header"])
    columns, (first, *others) = _columns(reading), listed(settings["input"])
    shown = [name for name in ("input", "target") if name in chosen or not reading.question]
    found["input"] = _menu(columns, first if "input" in shown else None)
    found["target"] = _menu(columns, settings["target"] if "target" in shown else None)
    if len(columns) > 2 and "input" in shown:
        free = {k: x for k, x in columns.items() if k not in (first, found["target"].value)}
        changes = {k: f"{'remove' if k in others else 'add'} {x}" for k, x in free.items()}
        now = {None: " + ".join(columns.get(key, key) for key in others)} if others else {}
        found["joined"] = Menu({**now, "": "nothing", **changes}, None if others else "")
    if _has_answers(reading) and not reading.question:
        used = (first, *others, settings["target"])
        if free := {key: title for key, title in columns.items() if key not in used}:
            rejected = settings.get("rejected", "")
            is_guessed = names_rejected_answers(columns.get(rejected, ""))  # and would be again
            found["rejected"] = Menu(free if is_guessed else {"": "none", **free}, rejected)
        found["tokens"] = Menu(
            {x: _CUTS[x] for x in ("characters", "words")}, settings.get("tokens")
        )
    elif not reading.question:
        offered = {"tokens": _CUTS, "targets": _TARGETS, "target_tokens": _CUTS}
        offered["clashes"] = {"keep": "keep the commonest", "drop": "leave out"}
        found |= {name: Menu(x, settings[name]) for name, x in offered.items() if name in settings}
    return found
