import numpy as np

from explorer.analysis.cadence import STOPS
from explorer.analysis.questions import Head, HeadMeasures, InputGradient
from explorer.engine import answers, store
from explorer.engine.messages import Probe
from tests.strategies import run

MEGABYTE = np.zeros(250_000, dtype=np.float32)


def test_memory_stays_within_its_budgets_however_many_runs_come_and_go():
    kept = store.Store()
    for seed in range(30):
        history = kept.history(run("mlp", training={"seed": seed}))
        for step in STOPS[: 200 if seed == 29 else 20]:
            history.record(step, {"loss": 1.0}, MEGABYTE)
            kept.trim({history.spec.key: [step]})
    assert len(history.snapshots) * MEGABYTE.nbytes <= store.SNAPSHOT_BYTES
    assert len(history.measurements) == 200
    earlier = [other for other in kept.histories.values() if other is not history]
    assert sum(other.bytes for other in earlier) <= store.EARLIER_BYTES
    assert [other.spec.seed for other in earlier] == [25, 26, 27, 28]


def test_the_answers_used_longest_ago_are_forgotten_first():
    kept, probes = store.Store(), [Probe("run", step, InputGradient()) for step in range(500)]
    for probe in probes:
        kept.answers[probe] = MEGABYTE[:50_000]
        kept.answers.trim(wanted=())
        assert kept.answers.get(probes[0]) is not None
    assert len(kept.answers) * 200_000 <= answers.SMALL_ANSWERS_BYTES
    assert kept.answers.get(probes[1]) is None


def test_large_answers_stay_while_they_are_wanted_and_never_push_out_small_ones():
    kept, (small, *large) = answers.Answers(), (Probe("run", x, InputGradient()) for x in range(51))
    kept[small] = 1.0
    kept.update(dict.fromkeys(large, MEGABYTE))
    kept.trim(wanted=large[:20])
    assert list(kept) == [small, *large[:20]]
    kept.trim(wanted=())
    assert list(kept) == [small, *large[11:20]]


def test_all_the_measures_of_heads_that_a_lesson_reads_on_a_large_model_are_kept():
    """A lesson stops asking for an answer once it has it, and would ask again if that were lost."""
    head = Head(0.5, None, "previous token", dict.fromkeys("abcde", 0.2), None)
    measures = HeadMeasures(1.0, {(f"layers.{n // 9}", n % 9): head for n in range(270)})
    kept = answers.Answers()
    kept.update({Probe("run", step, InputGradient()): measures for step in range(30)})
    kept.trim(wanted=())
    assert len(kept) == 30
