"""CoNLL and CoNLL-U: a word on each line, and a blank line after a sentence. Each is one row."""

import csv
import re
from collections import Counter
from itertools import groupby

from explorer.tasks.notes import left_out_notes
from explorer.tasks.tables.cells import Rows, are_labels, cell_of_tokens, first_lines, records_of
from explorer.tasks.tables.names import look_like_column_names

_CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_COMMENT = re.compile(r"-DOCSTART-|# *\w[\w. ]* ?=|# id ")
_NON_WORD_ID = re.compile(
    r"\d+[-.]\d+"
)  # the number of a contraction, or of a word that is implied
_TAG = re.compile(r"[BIOESLU][-_].*|[^a-z\d]+\d?")
_MOST_TAGS = 100
Sentence = tuple[int, list[list[str]]]  # its first line, and the fields of each word


def is_conll(text: str) -> bool:
    """Whether the text is CoNLL.

    Its words recur, unlike a table's with blank rows, and it has a column of tags, unlike verse.
    """
    separator, width, sentences = _sentences(text[:30_000])
    words = [word for _, own in sentences for word in own]
    whole = [word for word in words if len(word) == width]
    if width < 2 or len(whole) <= 0.9 * len(words):
        return False
    if width == len(_CONLLU_COLUMNS) and _is_numbered(sentences):
        return True
    form, tag = _word_and_tag_columns(whole, numbered=_is_numbered(sentences))
    forms, tags = [word[form] for word in whole], [word[tag] for word in whole]
    different = sum(len({word[0] for word in own}) for _, own in sentences)
    are_usual_tags = sum(bool(_TAG.fullmatch(tag)) for tag in tags) > 0.9 * len(tags)
    return (
        3 <= len(sentences) <= (different if form == 0 else len(words)) / 2
        and len(set(forms)) < (0.9 if are_usual_tags else 0.5) * len(forms)
        and sum(" " in form for form in forms) < 0.1 * len(forms)
        and are_labels(tags)
        and (separator == "\t" or are_usual_tags)
    )


def read_conll(text: str) -> Rows:
    """Read CoNLL as a row for each sentence, with a column for each field of a word."""
    _, width, sentences = _sentences(text)
    names = ("",) * width
    if sentences and look_like_column_names(first := sentences[0][1][0]) and len(first) == width:
        names = tuple(sentences[0][1].pop(0))
    numbered = _is_numbered(sentences)
    rows, ragged = [], []
    for line, words in sentences:
        if any(len(word) != width for word in words):
            ragged.append(line)
            continue
        kept = [word for word in words if not (numbered and _NON_WORD_ID.fullmatch(word[0]))]
        rows.append((line, map(cell_of_tokens, zip(*kept, strict=True))))
    notes = left_out_notes(ragged, f"in whose sentence a word has not {width} fields")
    sample = [word for _, words in sentences[:300] for word in words if len(word) == width]
    usual = _word_and_tag_columns(sample, numbered=numbered) if sample and width > 1 else None
    names = _CONLLU_COLUMNS if numbered and width == len(_CONLLU_COLUMNS) else names
    return Rows(records_of(rows), names, usual, notes=notes, damaged_count=len(ragged))


def _word_and_tag_columns(words: list[list[str]], *, numbered: bool) -> tuple[int, int]:
    """The indices of the word's field and of the tag's.

    The tag is the last field that varies or, where words are numbered, the first with few values.
    """
    sizes = [len(set(fields)) for fields in zip(*words, strict=True)]
    if not numbered or len(sizes) == 2:
        form = 1 if len(sizes) == 2 and sizes[1] > 2 * sizes[0] else 0  # the tag may stand first
        others = [i for i in range(len(sizes)) if i != form]
        return form, max(others, key=lambda i: (sizes[i] > 1, i))
    after = range(3 if len(sizes) == len(_CONLLU_COLUMNS) else 2, len(sizes))
    return 1, max(after, key=lambda i: (1 < sizes[i] <= _MOST_TAGS, -i))


def _is_numbered(sentences: list[Sentence]) -> bool:
    """Whether each word's first field is its number in the sentence."""
    firsts = [word[0] for _, words in sentences[:20] for word in words]
    starts = {words[0][0][:1] for _, words in sentences[:20] if words}
    return starts <= {"0", "1"} and all(x.isdecimal() or _NON_WORD_ID.fullmatch(x) for x in firsts)


def _sentences(text: str) -> tuple[str, int, list[Sentence]]:
    """Cut the text into sentences. Returns the separator, the usual number of fields, and them."""
    sample = [line.strip() for line in first_lines(text) if line[0] != "#"]
    common = (mark for mark in "\t;," if sum(mark in line for line in sample) > 0.8 * len(sample))
    separator = next(common, " ")
    lines = [(n, line, _fields(line, separator)) for n, line in enumerate(text.split("\n"), 1)]
    widths = Counter(len(fields) for _, line, fields in lines if fields and line[0] != "#")
    width = max(widths, key=widths.__getitem__, default=0)
    sentences = []
    for is_filled, group in groupby(lines, key=lambda each: bool(each[2])):
        words = [
            (n, fields)
            for n, line, fields in group
            if is_filled and not (_COMMENT.match(line) or (line[0] == "#" and len(fields) != width))
        ]
        if words:
            sentences.append((words[0][0], [fields for _, fields in words]))
    return separator, width, sentences


def _fields(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    if separator == "\t":  # a quotation mark is a word
        fields = [field.strip() for field in line.strip().split("\t")]
        is_treebank = len(fields) == len(
            _CONLLU_COLUMNS
        )  # elsewhere, several tabs only align the tags
        return [field or "_" for field in fields if field or is_treebank]
    fields = next(csv.reader([line[:10_000].strip()], delimiter=separator), [])
    return [field.strip() for field in fields if field.strip()]
