"""The summary's numbers are pandas', it hides nothing, and users' text stays text."""

import io
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import explorer
from explorer.analysis.history import Ending, History
from explorer.api.results import Results
from explorer.api.summary import Summary
from explorer.engine.race import RacedRun
from explorer.export.summary import formats
from explorer.export.summary.latex import latex
from explorer.export.summary.rows import RefusedRow, rows_of
from explorer.export.summary.table import Column, SummaryTable
from explorer.spec.run import entrants

MODELS = [
    {"name": "Dense", "layers": [{"kind": "dense"}]},
    {"name": "Attention", "layers": [{"kind": "attention"}], "frozen": ["embedding"]},
]
RACE = {
    "task": {"kind": "reverse", "length": 8},
    "training": {"steps": 20, "seeds": 3},
    "models": MODELS,
}


def made_up(data, accuracy=None, endings=None):
    """Results whose every measure is drawn, but for `accuracy(model, seed, step)`."""
    spec, chance, raced = explorer.load(data)._spec, np.random.default_rng(0), []
    for entrant in entrants(spec):
        for run in entrant.runs:
            history = History(run, ending=(endings or {}).get((entrant.model.name, run.seed)))
            names = [
                "loss",
                "accuracy",
                "whole",
                "generated" if run.task.kind == "induction" else "",
            ]
            names += ["character_loss", *(f"test:{name}" for name, _ in run.tests)]
            for step in range(0, entrant.steps + 1, 5):
                measured = dict(
                    zip(names, chance.uniform(0, 0.9, len(names)).tolist(), strict=True)
                )
                if accuracy:
                    measured["accuracy"] = accuracy(entrant.model.name, run.seed, step)
                history.record(step, measured, np.zeros(1, np.float32))
            raced.append(RacedRun(entrant, run, entrant.steps, history))
    return Results(spec, raced, None)


def shown(summary):
    """The table and its notes, as a reader of the Markdown sees them."""
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(summary)
    rows = [
        [unescape(cell) for cell in re.findall(r"<t[hd](?: [^>]*)?>(.*?)</t[hd]>", row)]
        for row in re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL)
    ]
    columns = {heading: cells for heading, *cells in zip(*rows, strict=True)}
    return columns, [unescape(note) for note in re.findall(r"<li>(.*?)</li>", page)], page


def test_the_means_and_spreads_are_those_that_pandas_finds_in_the_table_of_runs():
    variants = [{"name": "Other", "task": {"kind": "sort"}}]
    tests = [{"name": "Short", "task": {"length": 4}}]
    results = made_up(RACE | {"variants": variants, "tests": tests})
    runs = pd.DataFrame(results.table())
    assert len(runs) == 12
    measures = ["accuracy", "loss", "test:Short"]
    expected = runs.groupby(["variant", "model"], sort=False)[measures].agg(["mean", "std"])
    summary = results.summary()
    read = pd.read_csv(io.StringIO(summary.csv()))
    saved = pd.read_csv(io.BytesIO(formats.summary_file(summary._table, ".csv")))
    for found in (pd.DataFrame(summary.table()), read, saved):
        assert list(zip(found.variant, found.model, strict=True)) == list(expected.index)
        assert not found.isna().all().any()
        for name, statistic in expected.columns:
            np.testing.assert_allclose(found[f"{name}_{statistic}"], expected[name, statistic])
    columns, _, _ = shown(summary.markdown())
    mean, spread = expected["loss"].iloc[0]
    assert columns["Loss"][0] == f"{mean:.3f} ± {spread:.3f}"
    assert columns["Task"] == ["reverse", "reverse", "sort", "sort"]
    assert columns["Trainable"] == [f"{count:,}" for count in runs.trainable[::3]]


def test_seeds_that_ended_early_or_never_solved_it_are_named():
    def accuracy(model, seed, step):
        return 1.0 if model == "Attention" and seed and step >= 5 * seed else 0.25

    endings = {
        ("Dense", 1): Ending("diverged", 7, "Too large."),
        ("Dense", 2): Ending("failed", 0, "No memory."),
    }
    summary = made_up(RACE, accuracy, endings).summary()
    columns, notes, _ = shown(summary.markdown())
    assert columns["Seeds"] == ["1 of 3", "3"]
    assert columns["Accuracy"] == ["25.0%", "75.0% ± 43.3"]
    assert columns["Steps to solve"] == ["not solved", "8 ± 4 (2 of 3)"]
    assert "Dense: Seed 1 diverged at step 7, and is left out of the means." in notes
    assert "Dense: Seed 2 failed at step 0, and is left out of the means. No memory." in notes
    numbers = summary.table()
    counts = [numbers[name] for name in ("seeds", "averaged", "diverged", "failed", "solved")]
    assert counts == [[3, 3], [1, 3], [1, 0], [1, 0], [0, 2]]


def test_interrupted_seeds_are_scored_only_where_none_has_finished():
    results = made_up(RACE, lambda model, seed, step: seed / 10)

    def cut_short(run):
        is_cut = run.entrant.model.name == "Dense" or run.spec.seed == 2
        cut = replace(run.outcome, status="interrupted", steps=10 + run.spec.seed)
        return run.entrant, cut if is_cut else run.outcome

    summary = Summary(results._spec, rows_of(map(cut_short, results._raced)))
    columns, notes, _ = shown(summary.markdown())
    assert columns["Seeds"] == ["3", "2 of 3"]
    assert columns["Steps"] == ["10 to 12", "20"]
    assert columns["Accuracy"] == ["10.0% ± 10.0", "5.0% ± 7.1"]
    assert sum("interrupted" in note for note in notes) == 4


def test_one_seed_has_no_spread_and_nearly_all_is_never_all():
    race = RACE | {"training": {"steps": 20, "seeds": 1}}
    summary = made_up(race, lambda model, *_: 0.98999 if model == "Dense" else 0.9999).summary()
    assert "±" not in summary.markdown()
    assert shown(summary.markdown())[0]["Accuracy"] == ["98.9%", "99.9%"]
    assert not [name for name in summary.table() if name.endswith("_std")]


def test_a_race_in_which_every_seed_diverged_still_has_a_summary(tmp_path):
    endings = {(x["name"], seed): Ending("diverged", 1, "") for x in MODELS for seed in range(3)}
    summary = made_up(RACE, None, endings).summary()
    columns, notes, _ = shown(summary.markdown())
    assert list(columns) == ["Model", "Parameters", "Trainable", "Seeds"]
    assert len(notes) == 3
    for suffix in formats.FORMATS:
        summary.save(path := tmp_path / f"table{suffix}")
        assert formats.is_unedited_summary(path.read_bytes(), suffix)


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_saving_replaces_a_summary_but_a_users_own_file_only_by_force(tmp_path, suffix):
    summary, path = made_up(RACE, lambda *_: 0.5).summary(), tmp_path / f"report{suffix}"
    path.write_text("My report")
    with pytest.raises(explorer.BadInputError, match=r"left as it is.*force=True"):
        summary.save(path)
    assert path.read_text() == "My report"
    summary.save(path, force=True)
    first = path.read_bytes()
    made_up(RACE, lambda *_: 0.25).summary().save(path)
    assert path.read_bytes() != first


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_a_summary_gives_way_to_one_with_fewer_seeds_or_rows_only_by_force(tmp_path, suffix):
    path = tmp_path / f"report{suffix}"
    race = RACE | {"models": [MODELS[0] | {"name": "Seeds | a & b"}, *MODELS[1:]]}
    made_up(race, lambda *_: 0.5).summary().save(path)
    whole = path.read_bytes()
    assert formats.seeds_by_row(whole, suffix) == [3] * len(MODELS)
    for less in ({"models": MODELS[:1]}, {"training": RACE["training"] | {"seeds": 2}}):
        smaller = made_up(RACE | less, lambda *_: 0.5).summary()
        with pytest.raises(explorer.BadInputError, match=r"sums up \d runs.*force=True"):
            smaller.save(path)
        assert path.read_bytes() == whole
    smaller.save(path, force=True)
    smaller.save(path)


def test_scores_that_mislead_are_marked(tmp_path):
    causal = {"name": "Causal", "layers": [{"kind": "attention", "causal": True}]}
    race = RACE | {"task": {"kind": "induction"}, "models": [MODELS[1], causal]}
    columns, notes, _ = shown(made_up(race, lambda *_: 1.0).summary().markdown())
    assert columns["Accuracy"] == ["100.0% ± 0.0†", "100.0% ± 0.0"]
    assert columns["Steps to solve"] == ["not solved", "0 ± 0"]
    assert any(note.startswith("† Attention: Can see the token") for note in notes)

    data = tmp_path / "few.csv"
    data.write_text(
        "x,y\n" + "".join(f"{n % 7} {n % 5} {n % 3},{'ab'[n % 2]}\n" for n in range(60))
    )
    results = made_up(RACE | {"task": {"kind": "table", "file": str(data)}}, lambda *_: 0.5)
    columns, notes, _ = shown(results.summary().markdown())
    assert columns["Accuracy"] == ["50.0% ± 0.0‡"] * 2
    assert any(f"{100 * results.runs[0].uncertainty:.0f} points" in note for note in notes)
    with pytest.raises(explorer.BadInputError, match="read from this file"):
        results.summary().save(data)

    flawed = ((run.entrant, replace(run.outcome, flaw="It leaks.")) for run in results._raced)
    columns, notes, _ = shown(Summary(results._spec, rows_of(flawed)).markdown())
    assert all(cell.endswith("§") for cell in columns["Loss"])
    assert "§ All rows: It leaks." in notes


def test_texts_in_different_tokens_are_compared_by_the_character():
    model = {"name": "Causal", "layers": [{"kind": "attention", "causal": True}]}
    race = RACE | {"task": {"kind": "text", "corpus": "stories"}, "models": [model]}
    words = [{"name": "Words", "task": {"tokens": "words"}}]
    race["task"] |= {"tokens": "characters"}
    alone, both = (made_up(race | {"variants": x}, lambda *_: 1.0).summary() for x in ([], words))
    assert list(shown(alone.markdown())[0])[3:] == ["Accuracy", "Loss"]
    assert list(shown(both.markdown())[0])[4:] == ["Loss per character"]


def test_rows_may_carry_labels_and_further_measures_or_be_refused():
    results = made_up(RACE)
    [row, _] = rows_of((run.entrant, run.outcome) for run in results._raced)
    row = replace(row, labels={"task.length": 8}, further={"entropy": [0.1, 0.2, 0.3]})
    summary = Summary(results._spec, [row, RefusedRow({"task.length": -1}, "too short.")])
    columns, notes, _ = shown(summary.markdown())
    assert (columns["Length"], columns["Model"]) == (["8", "-1"], ["Dense", "refused"])
    assert columns["Attention entropy"] == ["20.0% ± 10.0", "–"]
    assert notes[-1] == "Refused with task.length = -1: too short."
    assert list(pd.read_csv(io.StringIO(summary.csv()))["task.length"]) == [8, -1]


PIECES = [
    *"\\`*_[]()<>|$&~^#@{}!%:=+-'\". \n\r\t1aé字α😀",
    "--",
    "&amp;",
    "<b>",
    "www.",
    "http://",
    "1. ",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def table_with(text):
    columns = [Column(text, [text, text], is_number=False), Column("N", ["1", "2"])]
    return SummaryTable(text, columns, [text, text], {text: [text], "averaged": [-1.5], "n": [1]})


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TEXTS)
@example("-1")
@example("---")
@example("[a](b)")
def test_a_users_text_stays_text_in_every_form(text):
    table, plain = table_with(text), " ".join(text.split())
    columns, notes, page = shown(formats.markdown(table))
    assert (columns, notes) == ({plain: [plain, plain], "N": ["1", "2"]}, [plain, plain])
    assert unescape(page).startswith(f"<p>{plain}</p>")
    assert not re.search(r"(?<!\\)\$", formats.markdown(table))
    assert "<b>" not in formats.html(table)

    data = formats.summary_file(table, ".csv")
    read = pd.read_csv(io.BytesIO(data), keep_default_na=False, converters={0: str})
    assert read.iloc[0, 0] == (f"'{plain}" if plain[0] in "=+-@" else plain)
    assert read.averaged[0] == -1.5
    assert data.startswith(b"\xef\xbb\xbf") != text.isascii()

    [row] = [line for line in latex(table).splitlines() if line.endswith(r" & 1 \\")]
    ours = r"\\anychar\{.\}|\\text[a-z]+\{(\\char34)?\}|\$\\alpha\$|\\[#$%&_{}/]|\{[\[\]*]\}"
    rest = re.sub(ours, "x", row.removesuffix(r" & 1 \\")).replace("{xU+5B57x}", "")
    assert re.fullmatch(r"[\w ()@!:;/=+\-'.]+", rest.replace("{xU+1F600x}", ""))
    assert not {*"_字😀α"} & {*rest}
    assert "--" not in rest
