"""Finding the examples in JSON, which programs wrap up and nest in many ways."""

import json
from typing import Any

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.tables.cells import are_labels
from explorer.tasks.tables.names import header_words_in


def is_list_of(value: Any, kind: type) -> bool:
    """Whether the value is a list that is not empty and has only items of this type."""
    return isinstance(value, list) and bool(value) and all(isinstance(x, kind) for x in value)


def are_phrases(items: list[str]) -> bool:
    """Whether the items are phrases themselves, and not the tokens of one phrase."""
    return sum(" " in item.strip() for item in items) >= len(items) / 2


def records_in(document: Any) -> list[Any]:
    """Find the list of records in a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    parts = {key: x for key, x in document.items() if isinstance(x, list | dict)}
    longest = max(parts.values(), key=len, default=[])
    if len(longest) > len(document) or is_list_of(longest, dict):
        parts = {key: x for key, x in parts.items() if len(x) > len(longest) / 20}
        if len(parts) == 1:  # {"version": 1, "data": […]}
            return records_in(longest)
        if _are_columns(parts):  # {"text": […], "label": […]}
            columns = [x if isinstance(x, list) else map(x.get, longest) for x in parts.values()]
            return [dict(zip(parts, row, strict=True)) for row in zip(*columns, strict=True)]
    if parts and all(isinstance(x, list) for x in parts.values()):  # {"good": […], "bad": […]}
        if parts.keys() & {"train", "test"}:  # which are split anew
            return [item for items in parts.values() for item in items]
        return [{"": item, "group": key} for key, items in parts.items() for item in items]
    return [{"id": key, "": x} if parts else [key, x] for key, x in document.items()]


def _are_columns(parts: dict[str, Any]) -> bool:
    """Whether the lists or mappings are the columns of one table."""
    shapes = {len(x) if isinstance(x, list) else frozenset(x) for x in parts.values()}
    if len(shapes) != 1:
        return False
    if isinstance(shape := shapes.pop(), frozenset):  # pandas numbers the cells of each column
        return all(map(str.isdecimal, shape))
    if "train" in parts or any(is_list_of(items, dict) for items in parts.values()):
        return False
    return any(map(header_words_in, parts)) or any(
        are_labels([*map(str, x)]) for x in parts.values()
    )


def ungroup_records(records: list[Any]) -> list[Any]:
    """Replace each record that is a group of examples by its examples, with the group's fields."""
    while is_list_of(records, dict) and (key := _key_of_nested_examples(records[:100])) is not None:
        # A list that is always as long, such as the texts' labels, is spread out beside it.
        keys = [
            x
            for x in records[0]
            if all(_list_length(r.get(x)) == _list_length(r.get(key)) for r in records)
        ]
        groups, records, size = records, [], 0
        for group in groups:
            shared = {name: value for name, value in group.items() if name not in keys}
            size += len(json.dumps(shared)) * _list_length(group.get(key))
            if size > limits.TEXT_BYTES:
                limit = f"{limits.TEXT_BYTES / 1e6:g} MB"
                raise BadInputError(f'with a row for each of "{key}", it is larger than {limit}.')
            for index in range(_list_length(group.get(key))):
                own = {name: group[name][index] for name in keys}
                records.append(shared | (own.pop(key) if isinstance(own[key], dict) else {}) | own)
    return records


def _list_length(value: Any) -> int:
    return len(value) if isinstance(value, list) else 0


def _key_of_nested_examples(records: list[dict[str, Any]]) -> str | None:
    """The key under which the records hold their examples; None if they are examples already.

    Its list has further groups, or else texts, if the records have no other text.
    """
    texts = [x for record in records for x in record.values() if isinstance(x, str)]
    has_text = sum(len(text.split()) > 2 for text in texts) > len(records) / 2
    for key in [key for key, value in records[0].items() if isinstance(value, list)]:
        items = [x for each in records if isinstance(each.get(key), list) for x in each[key]]
        are_groups = is_list_of(items, dict) and all(map(_is_group, items[:3]))
        if are_groups or (not has_text and len(items) > 2 * len(records) and _are_texts(items)):
            return key
    return None


def _are_texts(items: list[Any]) -> bool:
    """Whether the items are phrases or records that have one, and not tokens or chat messages."""
    if not is_list_of(items, dict):
        return is_list_of(items, str) and are_phrases(items)
    texts = [
        " ".join(x for x in item.values() if isinstance(x, str) and " " in x) for item in items
    ]
    return are_phrases(texts) and not items[0].keys() & {"role", "from"}


def _is_group(item: dict[str, Any]) -> bool:
    """Whether the record holds a list of records. A chat message with parts does not count."""
    return "role" not in item and any(is_list_of(value, dict) for value in item.values())
