"""Where the word for the time stands in a sentence."""

import numpy as np

from explorer.tasks.kinds.sentence import TIMES, SentenceSpec
from explorer.tasks.registry import task_of


def sentences(time_word):
    task = task_of(SentenceSpec(time_word=time_word))
    batch = task.batch(task.draw(np.random.default_rng(0), 200, 0))
    return [task.names(batch.row(index)) for index in range(len(batch))], batch.targets


def test_moving_the_time_changes_no_other_word_and_no_answer():
    (first, answers), (last, same_answers) = sentences("first"), sentences("last")
    assert all(words[0] in TIMES for words in first)
    assert [[*words[1:-1], words[0], words[-1]] for words in first] == last
    assert np.array_equal(answers, same_answers)
