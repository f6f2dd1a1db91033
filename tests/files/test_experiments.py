import copy
import re
import shutil
import tomllib
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.plan import checked
from explorer.files import presets
from explorer.files.experiments import parse_experiment, save_experiment, to_toml
from explorer.files.opening import load_experiment
from explorer.spec import edits, limits
from explorer.spec.experiment import Experiment, read_experiment
from explorer.spec.layer_edits import move_layer
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.templates import template
from tests.strategies import ANY_MODEL, ANY_TASK, seeded
from tests.systems import link

SAMPLES = Path(__file__).parents[1] / "samples"


def text_of(task='kind = "reverse"', layer='kind = "attention"', model="", rest=""):
    return f'{rest}\n[task]\n{task}\n[[models]]\nname = "A"\nlayers = [{{ {layer} }}]\n{model}\n'


@pytest.fixture
def complaint(tmp_path):
    def about(text):
        path = tmp_path / "my café.toml"
        path.write_text(text, encoding="utf-8")
        with pytest.raises(BadInputError) as caught:
            load_experiment(path)
        lines = str(caught.value).splitlines()
        assert all(line.startswith(f"{path}: ") for line in lines)
        return "\n".join(line.removeprefix(f"{path}: ") for line in lines)

    return about


def test_the_message_names_the_model_the_layer_the_field_and_the_fix(complaint):
    assert complaint(text_of(layer='kind = "attention", heads = 3')) == (
        "A, layer 1: width 32 cannot be split into 3 heads. Use 1, 2, 4 or 8 heads, or width 33. "
        "(at models.A.layers.0.heads)"
    )


@pytest.mark.parametrize(
    ("parts", "field", "fix"),
    [
        ({"task": 'kind = "revers"'}, "task.kind", 'Did you mean "reverse"?'),
        ({"task": "length = 3"}, "task.kind", "Add kind ="),
        ({"task": 'kind = "sort"\nlenght = 3'}, "task.lenght", 'Did you mean "length"?'),
        ({"task": 'kind = "sort"\nlength = 2.5'}, "task.length", "a whole number"),
        ({"task": 'kind = "sort"\nlength = true'}, "task.length", "must be a number"),
        ({"task": 'kind = "sort"\nmin_length = 40'}, "task.min_length", "between 2 and 12"),
        ({"task": 'kind = "shift"\ndistance = 16'}, "task.distance", "up to 15"),
        ({"task": 'kind = "lookup"\nkeys = 3'}, "task.keys", "Use 6 or more"),
        ({"task": 'kind = "rule"\nrule = "x[j]"'}, "task.rule", "column 3"),
        ({"task": 'kind = "table"\nfile = "absent.csv"'}, "task.file", "no such file"),
        (
            {"layer": 'kind = "conv", heads = 2'},
            "models.A.layers.0.heads",
            "Use one of: kind, kernel",
        ),
        ({"layer": 'kind = "attention", score = "cosin"'}, "layers.0.score", '"cosine"?'),
        ({"layer": 'kind = "cross_attention"'}, "models.A.layers.0", "belongs in the decoder"),
        (
            {"layer": 'kind = "attention", score = "general"', "model": 'position = "rotary"'},
            "score",
            "Use scaled_dot",
        ),
        ({"model": 'decoder = [{ kind = "mlp" }]'}, "models.A.decoder", "Add cross-attention"),
        ({"model": "training = { stepz = 1 }"}, "models.A.training.stepz", '"steps"?'),
        ({"model": "changes = [{ step = 1, silence = 0 }]"}, "models.A.changes.0", "layers.0"),
        ({"model": '[[models]]\nname = "A"\nlayers = []'}, "name", "its own name"),
        ({"rest": "training.learning_rate = nan"}, "training.learning_rate", "finite"),
        ({"rest": 'training.learning_rate = "0,01"'}, "training.learning_rate", "a number"),
        ({"rest": "training.optimizer = 1"}, "training.optimizer", '"optimiser"?'),
        ({"rest": 'tests = [{ name = "T", task.pairs = 1 }]'}, "tests.0.task.pairs", "unknown key"),
        (
            {"rest": 'variants = [{ name = "V", task.length = 1 }]'},
            "variants.0.task.length",
            "at least 2",
        ),
        ({"rest": "format =\u00a01"}, "line 1", "non-breaking spaces"),
        ({"rest": "format = 3"}, "format", "Install a newer one"),
        ({"rest": "title = “Mine”"}, "line 1", "straight quotes"),
        ({"rest": "format = 0x" + "f" * 9000}, "TOML", "too large"),
        ({"rest": "title" + ".a" * 2000 + " = 1"}, "TOML", "nested too deeply"),
    ],
)
def test_a_bad_file_is_explained(complaint, parts, field, fix):
    message = complaint(text_of(**parts))
    assert field in message
    assert fix in message


@pytest.mark.parametrize(
    "parts",
    [
        {"task": 'kind = "sort"\nlength = 1_000_000_000'},
        {"task": 'kind = "sort"\nlength = 1024\nexamples = 20_000'},
        {"model": "width = 1_000_000"},
        {"model": "decoder = [" + '{ kind = "gru" },' * 33 + "]"},
        {"model": "[[models]]\nlayers = []\n" * 8},
        {
            "task": 'kind = "sort"\nlength = 1024',
            "layer": 'kind = "dense", hidden = 8192',
            "model": "width = 1024",
        },
        {"task": 'kind = "sort"\nlength = 1024', "rest": "training.batch = 4096"},
        {
            "layer": 'kind = "dense", hidden = 2048',
            "model": "width = 512",
            "rest": "training.seeds = 32",
        },
        {"rest": "#" * limits.EXPERIMENT_BYTES},
    ],
)
def test_what_is_past_a_limit_is_refused_before_it_is_allocated(complaint, parts):
    tracemalloc.start()
    try:
        assert "the limit" in complaint(text_of(**parts))
        assert tracemalloc.get_traced_memory()[1] < 30 * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_line_ends_and_letter_case_do_not_matter(tmp_path, encoding):
    typed = text_of(
        'Kind = "Reverse"', 'KIND = "Attention", Score = "Scaled-Dot"', rest='title = "é"'
    )
    (tmp_path / "a.toml").write_bytes(typed.replace("\n", "\r\n").encode(encoding))
    assert load_experiment(tmp_path / "a.toml") == parse_experiment(text_of(rest='title = "é"'))


_PLAIN = st.recursive(
    st.booleans()
    | st.integers(-2, 40)
    | st.floats()
    | st.dates()
    | st.text(max_size=3)
    | st.sampled_from(["table", "rule", "mlp", "decoder.0", "sort"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["kind", "name", "length", "file", "Kind"]), inner, max_size=2
        )
    ),
    max_leaves=3,
)
_SAMPLE = tomllib.loads((SAMPLES / "format-1.toml").read_text())
_SAMPLE["format"] = 2
_SAMPLE["variants"] = _SAMPLE["variants"][:2]


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@seeded(500)
@given(st.randoms(use_true_random=True), st.lists(st.none() | _PLAIN, min_size=1, max_size=2))
def test_any_damage_gives_a_runnable_experiment_or_a_message(random, values):
    data = copy.deepcopy(_SAMPLE)
    for value in values:
        owner, key = random.choice(list(places(data)))
        if value is None:
            del owner[key]
        else:
            owner[key] = value
    try:
        experiment = checked(read_experiment(data))
    except BadInputError as error:
        outcome = str(error)
    else:
        outcome = entrants(experiment)[0].runs[0].key
        assert parse_experiment(to_toml(experiment)) == experiment.but(format=2)
    assert outcome
    assert "pydantic" not in outcome


@seeded(100)
@given(st.integers(0, 2000), st.integers(0, 30), st.binary(max_size=4))
def test_damaged_bytes_give_an_experiment_or_a_message(tmp_path_factory, start, lost, noise):
    path, whole = tmp_path_factory.getbasetemp() / "damaged.toml", COMMENTED.encode()
    start %= len(whole)
    path.write_bytes(whole[:start] + noise + whole[start + lost :])
    try:
        outcome = load_experiment(path).models
    except BadInputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@seeded(40)
@given(st.lists(ANY_MODEL, min_size=1, max_size=3), ANY_TASK, st.text(max_size=9))
def test_what_is_saved_reads_back_whatever_the_file_held_before(models, task, title):
    experiment = Experiment(title=title, task=task, models=models)
    for previous in ("", COMMENTED, "not toml", "models = 3\n[[task]]"):
        assert parse_experiment(to_toml(experiment, previous=previous)) == experiment


COMMENTED = """\
# For Tuesday's class.
format = 2

[task]
kind = "lookup"
pairs = 6  # the default, spelt out

# Keep it short.
[training]
seed = 0  # the first seed

# About the first.
[[models]]
name = "First"
colour = "blue"
width = 16  # narrow
layers = [
  { kind = "attention", heads = 2 },  # mixes
  { kind = "mlp" },  # thinks
]

# About the second.
[[models]]
name = "Second"
colour = "red"
layers = [{ kind = "lstm" }]

# About the third.
[[models]]
name = "Third"
colour = "green"
layers = []
"""


def saved(edit):
    experiment = edit(parse_experiment(COMMENTED))
    text = to_toml(experiment, previous=COMMENTED)
    assert parse_experiment(text) == experiment
    return text


def test_saving_without_an_edit_changes_nothing():
    assert saved(lambda experiment: experiment) == COMMENTED


def test_saving_edited_values_changes_only_those():
    values = {"task.pairs": 4, "models.First.width": 32, "models.First.layers.0.heads": 4}
    text = saved(lambda e: edits.apply(e, values | {"models.Second.name": "Other"}))
    expected = COMMENTED.replace("pairs = 6", "pairs = 4").replace("width = 16", "width = 32")
    assert text == expected.replace("heads = 2", "heads = 4").replace('"Second"', '"Other"')


def test_comments_stay_with_their_own_model_and_layer():
    text = saved(lambda e: edits.remove(edits.remove(e, ("models", 1)), ("models", 0, "layers", 0)))
    assert '# About the third.\n[[models]]\nname = "Third"' in text
    assert '{ kind = "mlp" },  # thinks' in text
    assert "second" not in text
    assert "mixes" not in text
    text = saved(
        lambda e: edits.add_model(e.but(models=[*e.models[1:], e.models[0]]), template("CNN"))
    )
    for name in ("First", "Second", "Third"):
        assert f'# About the {name.lower()}.\n[[models]]\nname = "{name}"' in text
    assert text.count("#") == COMMENTED.count("#")


def test_a_table_is_named_relative_to_where_the_experiment_is_saved(tmp_path):
    shutil.copy(SAMPLES / "examples.csv", tmp_path)
    (tmp_path / "a.toml").write_text(text_of('kind = "table"\nfile = "examples.csv"'))
    experiment = load_experiment(tmp_path / "a.toml")
    (tmp_path / "deeper").mkdir()
    save_experiment(experiment, tmp_path / "deeper" / "b.toml")
    assert 'file = "../examples.csv"' in (tmp_path / "deeper" / "b.toml").read_text()
    assert load_experiment(tmp_path / "deeper" / "b.toml") == experiment

    (tmp_path / "examples.csv").write_text("input,target\nab,ba\nba,ab\n")
    changed = load_experiment(tmp_path / "a.toml")
    assert entrants(changed)[0].runs[0].key != entrants(experiment)[0].runs[0].key
    (tmp_path / "examples.csv").unlink()
    save_experiment(experiment, tmp_path / "c.toml")
    assert load_experiment(tmp_path / "c.toml") == experiment


def test_a_broken_table_is_named_with_its_line(tmp_path, complaint):
    (tmp_path / "t.csv").write_text("input,target\nab,ba\ncd,\n")
    said = complaint(text_of('kind = "table"\nfile = "t.csv"'))
    assert "t.csv, the table needs at least two" in said
    assert "without an input or a target (line 3)" in said


def test_an_argument_is_a_file_or_a_lesson():
    assert presets.lesson_or_file_path("mine.toml") == Path("mine.toml")
    assert presets.lesson_or_file_path("Why_Attention").is_file()
    with pytest.raises(BadInputError, match='Did you mean "why-attention"'):
        presets.lesson_or_file_path("why-atention")


SPELLINGS = [
    """\
# 1
Title = "Mine"  # 2
# 3
[Task]
# 4
Kind = "Reverse"  # 5
[training]
# 6
learning-rate = 1e-2  # 7
# 8
[[models]]
Name = "A"  # 9
Width = 16  # 10
training = { Learning-Rate = 0.1 }  # 11
Layers = [  # 12
  # 13
  { Kind = "Attention" },  # 14
  { kind = "mlp" }  # 15
  # 16
]
# 17
""",
    """\
task.Kind = "Reverse"  # 1
# 2
TRAINING."Learning Rate" = 0.01  # 3
  # 4
  [[Models]]  # 5
  Name = "A"  # 6
  # 7
  [[Models.Layers]]
  Kind = "Attention"  # 8
  Score = "Scaled-Dot"  # 9
  [[Models.Layers]]
  kind = "mlp"  # 10
[Lesson]
Hide = [
  "task",  # 11
]
""",
    """\
task = { kind = "reverse" }  # 1
models = [  # 2
  { name = "A", layers = [  # 3
    { kind = "attention" },  # 4
    # 5
    { kind = "mlp" },
  ] },  # 6
]
""",
]
EDITS = [
    lambda e: e,
    lambda e: edits.apply(e, {"task.length": 6, "training.learning_rate": 0.5, "title": "# 0"}),
    lambda e: edits.apply(
        e, {"models.A.layers.0.heads": 4, "models.A.training.learning_rate": 0.2}
    ),
    lambda e: edits.apply(e, {"models.A.width": 8, "models.A.name": "Other"}),
    lambda e: edits.add_model(move_layer(e, 0, "layers.0", "layers.1"), template("CNN")),
    lambda e: e.but(lesson={"hide": ["task", "models"], "answer": "a\n# 0\n[b]"}),
]


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("text", SPELLINGS)
def test_comments_stay_beside_keys_however_those_are_spelt(text, edit):
    def comments(toml):
        """Each with the first word of its line, which is "#" for a line of its own."""
        return sorted(re.findall(r"(?m)^ *(?=([^\s,]+)).*?(# [1-9]\d*)$", toml))

    experiment = edit(parse_experiment(text))
    written = to_toml(experiment, previous=text)
    assert parse_experiment(written) == experiment
    assert comments(written) == comments(text)


def test_comments_are_kept_even_from_a_file_that_is_no_longer_valid():
    written = to_toml(parse_experiment(COMMENTED), previous=COMMENTED + 'name = "# no" [[')
    assert written.count("#") == COMMENTED.count("#")


def test_an_override_can_be_removed_however_it_was_spelt():
    edited = edits.apply(parse_experiment(SPELLINGS[0]), {"models.A.training.learning_rate": None})
    assert edited.models[0].training == {}


def test_a_table_is_found_from_a_folder_that_is_a_link(tmp_path):
    shutil.copy(SAMPLES / "examples.csv", tmp_path)
    (tmp_path / "a.toml").write_text(text_of('kind = "table"\nfile = "examples.csv"'))
    (tmp_path / "far" / "away").mkdir(parents=True)
    link(tmp_path / "link", tmp_path / "far" / "away")
    experiment = load_experiment(tmp_path / "a.toml")
    save_experiment(experiment, tmp_path / "link" / "b.toml")
    assert "contents" not in (tmp_path / "link" / "b.toml").read_text()
    for folder in ("link", "far/away"):
        assert load_experiment(tmp_path / folder / "b.toml") == experiment
