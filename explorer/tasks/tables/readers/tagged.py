"""A sentence on each line, whose words carry their tags: `The/DET dog/NOUN barks/VERB`."""

import re

from explorer.tasks.notes import left_out_notes
from explorer.tasks.tables.cells import Rows, are_labels, first_lines, records_of

_TAGGED = re.compile(r"(.+)[/_]([^/_\d\s][^/_\s]{0,19})")


def is_tagged(text: str) -> bool:
    """Whether nearly every word ends in a tag, and the tags recur."""
    lines = first_lines(text)
    words = [_TAGGED.fullmatch(word) for line in lines for word in line.split()]
    tags = [word[2] for word in words if word]
    return len(tags) > max(0.97 * len(words), 2 * len(lines), 10) and are_labels(tags)


def read_tagged(text: str) -> Rows:
    """Read each line as two cells: its words, and their tags."""
    rows, untagged = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = [found for word in line.split() if (found := _TAGGED.fullmatch(word))]
        if len(words) == len(line.split()):
            rows.append((number, [" ".join(word[part] for word in words) for part in (1, 2)]))
        else:
            untagged.append(number)
    notes = left_out_notes(untagged, "in which a word has no tag")
    return Rows(records_of(rows), ("word", "tag"), (0, 1), notes=notes, damaged_count=len(untagged))
