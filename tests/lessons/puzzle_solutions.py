"""Each puzzle's solution as its hints give it, by the labels that a student sees."""

LETTERS = "abcd"
PREVIOUS = [(f"position {p}", f"position {p - 1}", 5) for p in range(1, 8)]

# For each table in turn: its layer, its title, and its cells as (row, column, weight).
SOLUTIONS = {
    "puzzle-previous": [("layers.0", "Query", PREVIOUS[:5])],
    "puzzle-find": [
        ("layers.0", "Key", [(f"letter {x}", f"letter {x}", 5) for x in LETTERS]),
        ("layers.0", "Value", [(f"number {n}", f"answer {n}", 1) for n in range(4)]),
    ],
    "puzzle-reverse": [
        ("layers.0", "Key", [(f"position {p}", f"slot {p}", 2) for p in range(6)]),
        ("layers.0", "Query", [(f"position {p}", f"position {5 - p}", 2) for p in range(6)]),
        ("layers.0", "Value", [(f"letter {x}", f"answer {x}", 1) for x in LETTERS]),
    ],
    "puzzle-count": [
        ("layers.0", "Query", [(f"number {n}", "number 1", 0) for n in range(3)]),
        ("layers.0", "Value", [("number 1", "the count", 6)]),
    ],
    "puzzle-induction": [
        ("layers.0", "Query", PREVIOUS),
        ("layers.1", "Query", [(f"letter {x}", f"fetched {x}", 5) for x in "abcde"]),
        ("layers.1", "Query", [(f"letter {x}", f"letter {x}", -5) for x in "abcde"]),
    ],
}
