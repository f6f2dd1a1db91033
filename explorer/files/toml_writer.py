"""Writing TOML as a person would, and updating a file so that its comments keep their places."""

import tomllib
from contextlib import suppress
from typing import Any

from explorer.files.toml_matching import MatchedList, renamed_keys, spelt_as_before
from explorer.files.toml_pieces import (
    KEY_PART,
    Address,
    Piece,
    Section,
    all_comments,
    join_pieces,
    keep_comment_over_list,
    split_file,
)
from explorer.files.toml_values import key_text, updated_value_text, value_text
from explorer.spec.fields import canonical_word

# These get a heading, as [task] or [[models]]. All other tables are written in braces.
_TABLES = {"task", "training", "lesson", "lesson.prediction", "lesson.figures", "study", "class"}
_LISTS_OF_TABLES = {"models", "variants", "tests", "lesson.scenes", "lesson.claims", "lesson.tries"}
_BYTE_ORDER_MARK = "\ufeff"
_NEW_ITEM = -1  # stands for the index of a list's item that the old text does not have


def write_toml(data: dict[str, Any], previous: str = "", complete: Any = None) -> str:
    """The text of `data`, made by changing as little as possible of the text `previous`.

    `complete` is `data` with its defaults, of which those that `previous` spells out stay.
    If `previous` is not valid TOML, its comments are gathered at the top.
    """
    plain = previous.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")
    text = _updated_text(plain, data, complete or data)
    if "\r\n" in previous:
        text = text.replace("\n", "\r\n")
    return _BYTE_ORDER_MARK + text if previous.startswith(_BYTE_ORDER_MARK) else text


def _updated_text(previous: str, data: dict[str, Any], complete: dict[str, Any]) -> str:
    with suppress(ValueError, RecursionError):
        old = tomllib.loads(previous)
        new = spelt_as_before(data, complete, old)
        text = _TomlFile(previous).updated_text(old, new)
        if tomllib.loads(text) == new:
            return text
    comments = ("".join(filter(str.isprintable, comment)) for comment in all_comments(previous))
    return _TomlFile("\n".join(comments)).updated_text({}, data)


class _TomlFile:
    """A file's sections while they are edited. Each piece keeps its address in the old text."""

    def __init__(self, text: str) -> None:
        if text and not text.endswith("\n"):
            text += "\n"
        self._sections, self._ending = split_file(text)
        self._last_piece = self._sections[-1].pieces[-1]
        self._pin_opening_comment()

    def updated_text(self, old: dict[str, Any], new: dict[str, Any]) -> str:
        self._update_table((), old, new)
        pieces = [piece for section in self._sections for piece in section.pieces]
        return join_pieces(pieces, self._ending)

    def _pin_opening_comment(self) -> None:
        """The comment that opens the file stays there, whatever is added or removed after it.

        Directly above a heading, it is about that table if other headings have comments too.
        """
        top, *headings = (section.heading for section in self._sections)
        first = next(iter(self._sections[0].settings or headings), None)
        if first is None:
            top.gap, self._ending = self._ending, ""
            return
        top.gap, first.gap = first.gap, ""
        is_about_table = first in headings and any(other.above for other in headings[1:])
        if "#" not in top.gap and not is_about_table:
            top.gap, first.above = top.gap + first.above, ""

    # Changing what is there

    def _update_table(self, address: Address, old: dict[str, Any], new: dict[str, Any]) -> None:
        renamed = renamed_keys(old, new)
        added = {key: new[key] for key in new if key not in old and key not in renamed.values()}
        for key, old_value in old.items():
            if key in renamed:
                self._rename((*address, key), renamed[key])
            elif key not in new:
                self._remove((*address, key))
            elif old_value != new[key] and not self._update((*address, key), old_value, new[key]):
                self._remove((*address, key))
                added[key] = new[key]
        for key, value in added.items():
            self._add(address, key, value)

    def _update(self, address: Address, old: Any, new: Any) -> bool:
        """False if the new value cannot be written in the way that the old one is."""
        own = next((x for x in self._pieces_within(address) if x.address == address), None)
        if own and own.value:
            if (
                old == []
                and _has_heading(address, new)
                and not all_comments(own.value + own.beside)
            ):
                return False
            own.value = updated_value_text(own.value, old, new)
        elif isinstance(old, dict) and isinstance(new, dict) and (new or own):
            self._update_table(address, old, new)
        elif isinstance(new, MatchedList) and _is_list_of_tables(new):
            self._update_list_of_tables(address, old, new)
        else:
            return False
        return True

    def _update_list_of_tables(self, address: Address, old: list[Any], new: MatchedList) -> None:
        for index, value in zip(new.old_indices, new, strict=True):
            if index is not None:
                self._update_table((*address, index), old[index], value)
        for index in range(len(old)):
            if index not in new.old_indices:
                self._remove((*address, index))
        if new.old_indices != list(range(len(old))):
            self._rearrange(address, len(old), new)

    def _rearrange(self, address: Address, old_length: int, new: MatchedList) -> None:
        """Put a list's tables in their new order. Other sections between them stay there."""
        old_items = [self._sections_within((*address, index)) for index in range(old_length)]
        places = sorted(index for index in new.old_indices if index is not None) or [0]
        placed: dict[int, list[Section]] = {
            index: [] if index in new.old_indices else list(sections)
            for index, sections in enumerate(old_items)
        }
        free_places = iter(places)
        place = places[0]
        for index, value in zip(new.old_indices, new, strict=True):
            if index is None:
                indent = old_items[0][0].heading.indent
                placed[place] += _new_sections((*address, _NEW_ITEM), value, indent)
            else:
                place = next(free_places)
                placed[place] += old_items[index]
        place_of_heading = {sections[0]: index for index, sections in enumerate(old_items)}
        arranged = []
        for section in self._sections:
            if section in place_of_heading:
                arranged += placed[place_of_heading[section]]
            elif not _is_within(section.heading, address):
                arranged.append(section)
        self._sections = arranged
        keep_comment_over_list(
            [sections[0].heading for sections in old_items],
            [section.heading for section in self._sections_within(address)],
        )

    def _rename(self, address: Address, name: str) -> None:
        for piece in self._pieces_within(address):
            parts = list(KEY_PART.finditer(piece.before_value))
            deeper_keys = [key for key in piece.address[len(address) :] if isinstance(key, str)]
            if len(parts) > len(deeper_keys):
                start, end = parts[-1 - len(deeper_keys)].span()
                text = piece.before_value
                piece.before_value = text[:start] + key_text([name]) + text[end:]

    def _remove(self, address: Address) -> None:
        for piece in self._pieces_within(address):
            piece.is_removed = True
        for section in self._sections_within(address):  # all comments inside it are about it
            for piece in section.pieces:
                if piece is not section.heading:
                    piece.gap = ""
                if piece is not self._last_piece:  # below that, one may be about the whole file
                    piece.below = ""

    # Adding

    def _add(self, table: Address, key: str, value: Any) -> None:
        """Add a key after the table's other keys, or a section after the table's other sections."""
        address = (*table, key)
        own_section = next((x for x in self._sections if x.heading.address == table), None)
        siblings = [
            (section, piece)
            for section in self._sections
            for piece in section.settings
            if _is_within(piece, table) and len(section.heading.address) <= len(table)
        ]
        if _has_heading(address, value):
            last = (self._sections_within(table) or self._sections)[-1]
            place = self._sections.index(last) + 1
            self._sections[place:place] = _new_sections(address, value, last.heading.indent)
        elif siblings:
            section, last_sibling = siblings[-1]
            setting = _new_setting(section, address, value, last_sibling.indent)
            section.settings.insert(section.settings.index(last_sibling) + 1, setting)
        else:
            section = own_section or self._add_heading(table)
            section.settings.append(_new_setting(section, address, value, section.heading.indent))
            self._set_apart(section)

    def _add_heading(self, table: Address) -> Section:
        """For a table that the file has only as a part of longer headings."""
        (section,) = _new_sections(table, {}, "")
        self._sections.insert(self._sections.index(self._sections_within(table)[0]), section)
        return section

    def _set_apart(self, section: Section) -> None:
        """Leave blank lines around a section's first key: after the file's comment, and below."""
        opening = section.heading.gap
        if not section.heading.address and opening.strip() and not opening.endswith("\n\n"):
            section.heading.gap += "\n"
        for following in self._sections[self._sections.index(section) + 1 :][:1]:
            following.heading.gap = following.heading.gap or "\n"

    def _pieces_within(self, address: Address) -> list[Piece]:
        return [x for section in self._sections for x in section.pieces if _is_within(x, address)]

    def _sections_within(self, address: Address) -> list[Section]:
        return [section for section in self._sections if _is_within(section.heading, address)]


def _is_within(piece: Piece, address: Address) -> bool:
    return piece.address[: len(address)] == address


def _is_list_of_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) for x in value)


def _has_heading(address: Address, value: Any) -> bool:
    """Whether a new value is written under a heading, and not after a key."""
    name = ".".join(canonical_word(key) for key in address if isinstance(key, str))
    if isinstance(value, dict):
        return name in _TABLES
    return name in _LISTS_OF_TABLES and _is_list_of_tables(value)


def _new_setting(section: Section, address: Address, value: Any, indent: str) -> Piece:
    key = key_text(address[len(section.heading.address) :])
    return Piece(before_value=f"{indent}{key} = ", value=value_text(value), address=address)


def _new_sections(address: Address, value: Any, indent: str) -> list[Section]:
    """A table with the sections of the tables within it, or those of all tables of a list."""
    if isinstance(value, list):
        return [x for item in value for x in _new_sections((*address, _NEW_ITEM), item, indent)]
    name = key_text(address)
    heading = f"[[{name}]]" if address[-1] == _NEW_ITEM else f"[{name}]"
    sections = [own := Section(Piece(gap="\n", before_value=indent + heading, address=address))]
    for key, item in value.items():
        if _has_heading((*address, key), item):
            sections += _new_sections((*address, key), item, indent)
        else:
            own.settings.append(_new_setting(own, (*address, key), item, indent))
    return sections
