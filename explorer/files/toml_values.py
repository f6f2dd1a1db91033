"""The text of one TOML value: written afresh, or changed no more than its new value needs."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from explorer.files.toml_matching import MatchedList
from explorer.files.toml_pieces import (
    Address,
    Piece,
    all_comments,
    join_pieces,
    keep_comment_over_list,
    spans_of_items,
    split_array,
    split_inline_table,
)


def key_text(keys: Sequence[str | int]) -> str:
    """A dotted key, without any list indices. A part with a dot or a space in it is quoted."""
    names = [key for key in keys if isinstance(key, str)]
    return ".".join(x if re.fullmatch(r"[A-Za-z0-9_-]+", x) else value_text(x) for x in names)


def value_text(value: Any, *, is_nested: bool = False) -> str:
    """One line, except that a list of tables that is not nested has a line for each table."""
    if isinstance(value, dict):
        return _inline_table([_inline_setting([key], item) for key, item in value.items()])
    if isinstance(value, list):
        return _array([value_text(item, is_nested=True) for item in value], value, is_nested)
    if isinstance(value, float):
        return repr(float(value))
    is_formula = isinstance(value, str) and "$" in value and "\\" in value
    if is_formula and "'" not in value and value.isprintable():
        return f"'{value}'"  # so that its backslashes stay single
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def updated_value_text(text: str, old: Any, new: Any, *, is_nested: bool = False) -> str:
    """The `text` of the value `old`, changed to mean `new`. Comments stay with their items."""
    if old == new:
        return text
    if isinstance(old, dict) and isinstance(new, dict):
        return _updated_inline_table(text, old, new)
    if isinstance(old, list) and isinstance(new, MatchedList):
        return _updated_array(text, old, new, is_nested)
    return value_text(new, is_nested=is_nested)


def _inline_setting(keys: Sequence[str | int], value: Any) -> str:
    return f"{key_text(keys)} = {value_text(value, is_nested=True)}"


def _inline_table(settings: list[str]) -> str:
    return f"{{ {', '.join(settings)} }}" if settings else "{}"


def _array(texts: list[str], values: list[Any], is_nested: bool) -> str:
    if not is_nested and len(values) > 1 and isinstance(values[0], dict):
        return "[\n" + "".join(f"  {text},\n" for text in texts) + "]"
    return f"[{', '.join(texts)}]"


def _updated_inline_table(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    settings, kept = [], []
    for piece in split_inline_table(text):
        if (value := _value_at(new, piece.address)) is not None:
            old_value = _value_at(old, piece.address)
            updated = updated_value_text(piece.value, old_value, value, is_nested=True)
            settings.append(piece.before_value + updated)
            kept.append(piece.address)
    settings += [_inline_setting(*setting) for setting in _settings_outside(new, kept, ())]
    return _inline_table(settings)


def _value_at(table: Any, keys: Address) -> Any:
    """None if there is no such value. TOML has no None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _settings_outside(
    table: dict[str, Any], kept: list[Address], prefix: Address
) -> Iterator[tuple[Address, Any]]:
    """The dotted keys and values of all in the table that is not under one of the `kept` keys."""
    for key, value in table.items():
        keys = (*prefix, key)
        if not any(each[: len(keys)] == keys for each in kept):
            yield keys, value
        elif keys not in kept:
            yield from _settings_outside(value, kept, keys)


def _updated_array(text: str, old: list[Any], new: MatchedList, is_nested: bool) -> str:
    spans = list(spans_of_items(text))
    texts = [
        value_text(value, is_nested=True)
        if index is None
        else updated_value_text(text[slice(*spans[index])], old[index], value, is_nested=True)
        for index, value in zip(new.old_indices, new, strict=True)
    ]
    if new.old_indices == list(range(len(old))):
        for (start, end), item_text in reversed(list(zip(spans, texts, strict=True))):
            text = text[:start] + item_text + text[end:]
        return text
    has_table_on_each_line = "\n" in text and any(isinstance(value, dict) for value in new)
    if has_table_on_each_line or all_comments(text):
        return _rearranged_array(text, texts, new.old_indices)
    return _array(texts, new, is_nested)


def _rearranged_array(text: str, item_texts: list[str], old_indices: list[int | None]) -> str:
    """An item on each line, with the comments that it had in `text`."""
    opening, old_items, ending = split_array(text)
    indent = old_items[0].indent if old_items else "  "
    items = [Piece(before_value=indent) if i is None else old_items[i] for i in old_indices]
    for item, item_text in zip(items, item_texts, strict=True):
        item.value = f"{item_text},"
    for index, item in enumerate(old_items):
        if index not in old_indices:
            item.is_removed = True
            items.insert(items.index(old_items[index - 1]) + 1 if index else 0, item)
    keep_comment_over_list(old_items, items)
    return opening + join_pieces(items, ending)
