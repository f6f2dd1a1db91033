"""JSON Lines, or one JSON document, as rows. A nested field's column is named like `a.b`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import RecordNumber, left_out_notes
from explorer.tasks.tables.cells import (
    INPUT_SEPARATOR,
    Rows,
    cell_of_tokens,
    first_lines,
    normalised_cell,
    records_of,
)
from explorer.tasks.tables.readers.json_shapes import (
    are_phrases,
    is_list_of,
    records_in,
    ungroup_records,
)

# Numbers stay as they are written, as they would in a CSV file.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_BEGINS_WITH_A_FIELD = re.compile(r"""[\s\[]*\{\s*["'][^\n]*?["']\s*:""")
_BEGINS_WITH_A_LIST = re.compile(r'\s*\[\s*\[?\s*\[?\s*["\d]')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_ALTERNATIVE_ANSWERS_KEY = re.compile(
    r"(answers|references|ideal)\b"
)  # any is right, so the first is taken
_ASSISTANT_ROLES = ("assistant", "gpt", "bot", "model")
_COMPARED_CHATS = ("chosen", "rejected")
Values = list[tuple[int, Any]]  # each with its line, or its place in a list


def is_json(text: str) -> bool:
    """Whether the text is JSON or JSON Lines. Lines such as `[1, 2]<tab>[2, 1]` are not."""
    lines = first_lines(text, 20)
    records = sum(bool(_BEGINS_WITH_A_FIELD.match(line[:1000])) for line in lines)
    if _BEGINS_WITH_A_FIELD.match(text[:10_000]) or records > len(lines) / 2:
        return True
    first = text.lstrip().partition("\n")[0]
    return bool(
        _BEGINS_WITH_A_LIST.match(text[:1000]) and (_parsed_or_none(first) or _parsed_or_none(text))
    )


def read_json(text: str) -> Rows:
    """Read JSON or JSON Lines as a row for each record."""
    try:
        values, damaged = _top_level_values(text)
        given = [value for _, value in values]
        records = ungroup_records(records_in(given[0]) if len(given) == 1 else given)
        if records is not given:
            values = [(RecordNumber(number), each) for number, each in enumerate(records, 1)]
        notes = left_out_notes(damaged, "with broken JSON")
        return replace(_rows(values), notes=notes, damaged_count=len(damaged))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadInputError(f"this is not valid JSON: {error.msg} ({place}).") from None
    except RecursionError:
        raise BadInputError("this JSON is nested too deeply.") from None


def _parsed_or_none(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def _top_level_values(text: str) -> tuple[Values, list[int]]:
    """The values in the text, and the numbers of any damaged lines of JSON Lines."""
    lines = [(n, line.strip().rstrip(",")) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if line]
    whole = [isinstance(_parsed_or_none(line), dict | list) for _, line in lines[:20]]
    if lines[1:] and (whole[0] or (sum(whole) > len(whole) / 2 and lines[0][1][-1] != "[")):
        parsed = [(n, _parsed_or_none(line)) for n, line in lines]
        return [x for x in parsed if x[1] is not None], [n for n, x in parsed if x is None]
    values: Values = []
    end = 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        value, end = _DECODER.raw_decode(text, gap.end())
        values.append((RecordNumber(len(values) + 1), value))
    return values, []


def _rows(values: Values) -> Rows:
    """Turn JSON values into rows, with a column for each field that any of them has."""
    if not any(_is_nested(value) for _, value in values):  # a header is then found as in any table
        listed = ((n, value if isinstance(value, list) else [value]) for n, value in values)
        return Rows(records_of((n, map(_cell_text, cells)) for n, cells in listed))
    fields = [(n, dict(_flattened_fields(value, ""))) for n, value in values]
    names = tuple(dict.fromkeys(name for _, own in fields for name in own))
    if len(names) * len(fields) > limits.TABLE_CELLS:
        raise BadInputError(
            f"its {len(fields):,} records have {len(names):,} different fields, which is more "
            f"than the limit of {limits.TABLE_CELLS:,} cells."
        )
    cells = ((n, [own.get(name, "") for name in names]) for n, own in fields)
    usual = None
    if "user" in names and ("assistant" in names or "system" in names):  # a chat
        usual = names.index("user"), names.index("assistant") if "assistant" in names else None
    return Rows(records_of(cells), names, usual)


def _is_nested(value: Any) -> bool:
    """Whether it has fields, or is a list of pairs such as [["the", "DET"], ["dog", "NOUN"]]."""
    if isinstance(value, list):
        return is_list_of(value, dict) or (len(value) > 2 and is_list_of(value, list))
    return isinstance(value, dict)


def _flattened_fields(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """The column name and the cell of each field in a value, however deeply it is nested."""
    if is_list_of(value, dict) and all(map(_speaker, value)):
        for role, text in _chat_fields(value):  # two chats in one record differ in their answers
            yield name if role == "assistant" and name in _COMPARED_CHATS else role, text
    elif is_list_of(value, dict):  # a list for each field, such as tokens and tags
        lists = defaultdict(list)
        for key, item in chain.from_iterable(map(dict.items, value)):
            lists[key].append(item)
        yield from _flattened_fields(lists, name)
    elif is_list_of(value, list) and len(set(map(len, value))) == 1:
        for place, items in enumerate(zip(*value, strict=True), 1):
            yield from _flattened_fields(list(items), f"{name}.{place}".strip("."))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened_fields(
                item, f"{name}.{normalised_cell(_cell_text(key))}".strip(".")
            )
    elif isinstance(value, list) and _ALTERNATIVE_ANSWERS_KEY.match(name):
        yield name, _cell_text(value[0] if value else None)
    else:
        yield name, _cell_text(value)


def _speaker(message: dict[str, Any]) -> str:
    """Who says a chat message, such as "user"; empty if the value is no message."""
    has_text = message.keys() & {"content", "value", "parts"}
    return _cell_text(message.get("role", message.get("from"))).lower() if has_text else ""


def _chat_fields(messages: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """A chat as columns: its system prompt, the assistant's last answer, and all before that."""
    turns = []
    for message in messages:
        content: Any = message.get("content", message.get("value", message.get("parts")))
        parts = [part.get("text") for part in content] if is_list_of(content, dict) else [content]
        turns.append((_speaker(message), " ".join(map(_cell_text, parts))))
    if system := [text for speaker, text in turns if speaker == "system"]:
        yield "system", " ".join(system)
    turns = [turn for turn in turns if turn[0] != "system"]
    answers = [index for index, (speaker, _) in enumerate(turns) if speaker in _ASSISTANT_ROLES]
    last = answers[-1] if answers else len(turns)
    if turns[:last]:  # a prompt and its completion may be two lists
        yield "user", INPUT_SEPARATOR.join(text for _, text in turns[:last])
    if answers:
        yield "assistant", turns[last][1]


def _cell_text(value: Any) -> str:
    """Any JSON value as the text of one cell."""
    if isinstance(value, str):  # half of an emoji's pair of escapes could never be saved
        return value.encode(errors="replace").decode().replace("\0", "")
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return "" if value is None else json.dumps(value)
    items = list(map(_cell_text, value))
    return INPUT_SEPARATOR.join(items) if are_phrases(items) else cell_of_tokens(items)
