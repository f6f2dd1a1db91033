"""The figure that a claim shows is the one that it tests, and lies within the range beside it."""

import re
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.history import History
from explorer.files.experiments import parse_experiment
from explorer.lessons import claims
from explorer.lessons.claims import assess_lesson
from explorer.lessons.figures import unit_of
from explorer.lessons.formulas import FORMULAS
from explorer.lessons.library import catalogue
from explorer.lessons.readings import Reading
from explorer.spec import edits
from explorer.spec.lesson import Claim, Figure
from tests.lessons.samples import LESSON, taught
from tests.strategies import seeded

NUMBER = r"[−-]?\d[\d,]*(?:\.\d+)?(?:e-\d+)?"
MIDDLES = {"mean": statistics.mean, "median": statistics.median, "every_seed": statistics.mean}
THREE = edits.apply(parse_experiment(LESSON), {"training.seeds": 3})


def numbers(words):
    return [float(x.replace(",", "").replace("−", "-")) for x in re.findall(NUMBER, words)]


def shows(words, value, unit):
    """Whether the words are this value, to their last digit."""
    digits = re.search(NUMBER, words)[0]
    last = 10.0 ** -len(digits.partition(".")[2])
    scale = 100 if unit in ("share", "points") else 1
    return abs(numbers(words)[0] - scale * value) <= max(last, 0.05 * value * (unit == "times"))


def assert_consistent(verdict):
    """As a reader would check it, from the printed numbers alone."""
    measured, _, spread = verdict.measured.rpartition(": ")[2].partition(" (")
    if "across" in spread:
        low, high, _ = numbers(spread)
        assert low <= numbers(measured)[0] <= high, verdict.measured
    tested = numbers(spread)[:2] if "every" in verdict.needed and "across" in spread else None
    bounds = numbers(verdict.needed.partition(" by step")[0])
    low = bounds[0] if verdict.claim.at_least is not None else -np.inf
    high = bounds[-1] if verdict.claim.at_most is not None else np.inf
    holds = all(low <= value <= high for value in tested or numbers(measured)[:1])
    assert holds == (verdict.status == "holds"), (verdict.measured, verdict.needed)


@seeded(200)
@given(
    st.lists(st.lists(st.floats(0.02, 1), min_size=1, max_size=6), min_size=3, max_size=3),
    st.sampled_from(list(MIDDLES)),
    st.sampled_from([{}, {"minus": "b"}, {"over": "b"}, {"minus": "b", "over": "c"}]),
    st.sampled_from([0.1, 0.5, 0.974, 0.99]),
)
def test_any_claim_shows_what_it_tests_within_its_range(scores, across, against, bound):
    by_model = dict(zip("abc", scores, strict=True))
    models = [
        THREE.models[0].but(name=name, training={"seeds": len(values)}, width=8 + index)
        for index, (name, values) in enumerate(by_model.items())
    ]
    claim = Claim(text="{a}", figure="a", at_least=bound, across=across, **against)
    figures = {name: Figure(model=name) for name in by_model}
    lesson = taught(THREE.but(models=models), figures=figures, claims=[claim], scenes=[])

    def history(spec):
        return History(spec, {40: {"accuracy": by_model[spec.model.name][spec.seed]}})

    findings = assess_lesson(lesson, history, lambda _: None)
    (verdict,) = findings.verdicts
    assert_consistent(verdict)
    for words in (verdict.text, verdict.measured, findings.fill("{a}")):
        assert shows(words, MIDDLES[across](by_model["a"]), "share"), words


@pytest.mark.parametrize("entry", [x for x in catalogue() if x.lesson.claims], ids=lambda x: x.name)
def test_every_lesson_shows_what_it_tests_whatever_its_seeds_give(entry, monkeypatch):
    random, lesson, values = np.random.default_rng(0), entry.lesson, {}

    def read(reader, figure, entrant):
        unit = unit_of(figure.but(over=""))
        seeds = 1 if figure.measure in FORMULAS else len(entrant.runs)
        drawn = random.uniform(0.06, 1, seeds).tolist()
        values[figure] = [round(50 * x) for x in drawn] if unit == "count" else drawn
        return Reading.of(values[figure], unit)

    monkeypatch.setattr(claims._FigureReader, "_read", read)
    for _ in range(10):
        findings = assess_lesson(entry.experiment, None, None)
        for verdict in findings.verdicts:
            claim = verdict.claim
            if claims.unit_of_claim(lesson, claim) not in ("yes_no", "fraction"):
                assert_consistent(verdict)
            for name in filter(None, (claim.figure, claim.minus, claim.over)):
                figure = lesson.figures[name]
                if unit_of(figure) == "share":
                    tested = MIDDLES[claim.across](values[figure])
                    assert shows(findings.fill(f"{{{name}}}"), tested, "share")
                    if f"{{{name}}}" in claim.text:
                        assert any(abs(x - 100 * tested) <= 1 for x in numbers(verdict.text))
