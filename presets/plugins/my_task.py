"""Your own task. Save this file, and the race starts again on it."""

import numpy as np

import explorer


# After the generator, each typed argument with a default becomes a control in the panel.
@explorer.task("my_task")
def my_task(random: np.random.Generator, length: int = 12, symbols: int = 10):
    """At each position, name the sum of this token and the first, modulo the number of symbols."""
    tokens = random.integers(symbols, size=length).tolist()
    targets = [(token + tokens[0]) % symbols for token in tokens]
    # One input and its targets: one for each position (None where there is none), or one in all.
    return tokens, targets
