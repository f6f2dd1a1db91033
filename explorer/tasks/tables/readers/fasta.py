"""FASTA: a sequence on any number of lines, after a line that begins with ">" and describes it."""

import re

from explorer.tasks.tables.cells import Rows, are_labels, first_lines, records_of

_RESIDUES = re.compile(r"[A-Za-z*.\-]+(?: [A-Z*.\-]+)*|[acgtun ]+")
_NAMED_FIELD = re.compile(
    r"(\w+)=(.*?)(?=[\s\[|;,]+\w+=|$)"
)  # family=A, or [organism=Mus musculus]
_SPECIES = re.compile(r"\[([^\[\]]+)\]$")


def is_fasta(text: str) -> bool:
    """Whether the text is FASTA: lines with ">", each followed by residues and not by words."""
    lines = [line.strip() for line in first_lines(text) if line[0] != ";"]
    others = [line for line in lines if not line.startswith(">")]
    residues = sum(bool(_RESIDUES.fullmatch(line)) for line in others)
    return bool(lines) and lines[0].startswith(">") and residues > 0.9 * len(others)


def read_fasta(text: str) -> Rows:
    """Read FASTA as rows.

    The first column is the sequence, and each other one is a part of the description that recurs.
    """
    entries: list[tuple[int, dict[str, str], list[str]]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(">"):
            entries.append((number, _description_fields(line[1:500]), []))
        elif entries and not line.startswith(";"):
            entries[-1][2].extend(line.upper().split())  # small letters only mark repeats
    # Two lines that are always equally long, unlike wrapped ones, are residues and their tags.
    sizes = {tuple(map(len, lines)) for _, _, lines in entries}
    if len(sizes) > 1 and all(len(own) == 2 and own[0] == own[1] for own in sizes):
        return Rows(
            records_of((number, lines) for number, _, lines in entries), ("sequence", "tag")
        )
    labels = {}
    for name in entries[0][1] if entries else ():
        cells = [parts.get(name, "") for _, parts, _ in entries]
        if all(cells) and 1 < len(set(cells)) <= len(cells) / 2 and are_labels(cells):
            labels[name] = cells
    rows = (
        (number, ["".join(residues), *(cells[row] for cells in labels.values())])
        for row, (number, _, residues) in enumerate(entries)
    )
    return Rows(records_of(rows), ("sequence", *labels))


def _description_fields(description: str) -> dict[str, str]:
    """Cut a description line into fields, by name or by place, any of which may be a label."""
    name, _, rest = _NAMED_FIELD.sub("", description).strip().replace("\t", " ").partition(" ")
    fields = [field.strip(" [") for field in (*name.split("|"), *rest.split("|"))]
    fields += [name.rstrip("0123456789").rstrip("_-"), "".join(_SPECIES.findall(rest))]
    named = {key: value.strip(" ]") for key, value in _NAMED_FIELD.findall(description)}
    return {f"field {place}": field for place, field in enumerate(fields, 1)} | named
