"""Typesetting formulas."""

import subprocess
import sys
from pathlib import Path

SCRIPT = r"""
import sys
from concurrent.futures import ThreadPoolExecutor
from string import ascii_letters
from explorer.figures.formula import typeset
typeset("1")  # loads the font
sys.setswitchinterval(1e-6)
formulas = [rf"{a}_{a} \mathrm{{{a}}} \mathbf{{{a}}} \mathsf{{{a}}}" for a in ascii_letters]
with ThreadPoolExecutor(int(sys.argv[1])) as threads:
    print([each.svg for each in threads.map(typeset, formulas)])
"""


def test_a_formula_is_the_same_while_another_thread_is_typesetting():
    """Each in a new process, since a glyph is read from the font only once."""
    alone, together = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT, count], cwd=Path(__file__).parents[2]
        )
        for count in "18"
    )
    assert alone == together
