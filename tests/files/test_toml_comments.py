"""Saving changes a file no more than it must, and each comment stays with what it is about."""

import random
import re
import tomllib

import pytest

from explorer.files.experiments import parse_experiment, to_toml
from explorer.files.toml_writer import write_toml
from explorer.spec import edits
from explorer.spec.layer_edits import add_layer, move_layer, remove_layer
from explorer.spec.templates import template


def rewritten(text, change):
    """The text after `change` has edited its data in place."""
    data = tomllib.loads(text)
    change(data)
    written = write_toml(data, text)
    assert tomllib.loads(written) == data
    return written


def swap(items, one=0, other=1):
    items[one], items[other] = items[other], items[one]


def put(table, key, value):
    table[key] = value


MODELS = '[[models]]\nname = "A"\n# below A\n\n# above B\n[[models]]  # beside B\nname = "B"\n'
LAYERS = """\
layers = [  # the list
  # above a
  { kind = "a" },  # beside a
                   # and more
  { kind = "b" }  # beside b
  # below b

  # the end
]
"""
CASES = {
    "a new top key goes under the file's opening comment": (
        "# Week 3\n[task]\na = 1\n",
        lambda x: put(x, "format", 2),
        "# Week 3\n\nformat = 2\n\n[task]\na = 1\n",
    ),
    "a new top key goes above the first of several commented tables": (
        "# The task\n[task]\n\n# The training\n[training]\n",
        lambda x: put(x, "format", 2),
        "format = 2\n\n# The task\n[task]\n\n# The training\n[training]\n",
    ),
    "the opening comment outlives the first key": (
        "# Week 3\na = 1\nb = 2\n",
        lambda x: x.pop("a"),
        "# Week 3\nb = 2\n",
    ),
    "a new key stays out of the next table's comments": (
        "[task]\na = 1\n\n# Part two\n\n# Short\n[training]\n",
        lambda x: put(x["task"], "b", 2),
        "[task]\na = 1\nb = 2\n\n# Part two\n\n# Short\n[training]\n",
    ),
    "a new key does not take over the comment below the last one": (
        "[task]\na = 1\n# a = 5\n",
        lambda x: put(x["task"], "b", 2),
        "[task]\na = 1\n# a = 5\n\nb = 2\n",
    ),
    "a removed key leaves no comment above its neighbour": (
        "[task]\nk = 0\n# above a\na = 1  # beside a\nb = 2\n",
        lambda x: x["task"].pop("a"),
        "[task]\nk = 0\nb = 2\n",
    ),
    "a detached comment outlives the key after it": (
        "k = 0\n\n# Sizes\n\na = 1\nb = 2\n",
        lambda x: x.pop("a"),
        "k = 0\n\n# Sizes\n\nb = 2\n",
    ),
    "a value may change its type": (
        "[task]\n# above\na = 1  # beside\nb = 2\n",
        lambda x: put(x["task"], "a", [{"c": 1}]),
        "[task]\n# above\na = [{ c = 1 }]  # beside\nb = 2\n",
    ),
    "a renamed key keeps its place": (
        "[lesson.figures]\n# above\nold = { a = 1 }  # beside\nnext = { a = 2 }\n",
        lambda x: put(x["lesson"], "figures", {"next": {"a": 2}, "a b": {"a": 1}}),
        '[lesson.figures]\n# above\n"a b" = { a = 1 }  # beside\nnext = { a = 2 }\n',
    ),
    "a renamed table keeps its comments": (
        "k = 0\n# above\n[figures.old]\na = 1  # beside\n",
        lambda x: put(x, "figures", {"new": {"a": 1}}),
        "k = 0\n# above\n[figures.new]\na = 1  # beside\n",
    ),
    "dotted keys get a dotted neighbour": (
        "task.a = 1  # beside\n# above\nb = 2\n",
        lambda x: put(x["task"], "c", 3),
        "task.a = 1  # beside\ntask.c = 3\n# above\nb = 2\n",
    ),
    "a table that had no heading gets one above its parts' comments": (
        "k = 0\n\n# above\n[lesson.prediction]\na = 1\n",
        lambda x: put(x["lesson"], "b", 2),
        "k = 0\n\n[lesson]\nb = 2\n\n# above\n[lesson.prediction]\na = 1\n",
    ),
    "the closing comment stays at the end": (
        "[task]\na = 1\n\n# The end",
        lambda x: put(x, "training", {"b": 2}),
        "[task]\na = 1\n\n[training]\nb = 2\n\n# The end\n",
    ),
    "the last line's comment outlives the last table": (
        "k = 0\n\n[study]\na = 1\n# The end\n",
        lambda x: x.pop("study"),
        "k = 0\n\n# The end\n",
    ),
    "tables swap with their comments, under the list's own": (
        f"k = 0\n\n# All models\n\n{MODELS}",
        lambda x: swap(x["models"]),
        'k = 0\n\n# All models\n\n# above B\n[[models]]  # beside B\nname = "B"\n\n'
        '[[models]]\nname = "A"\n# below A\n',
    ),
    "detached comments move with their tables if each has one": (
        'k = 0\n\n# On A\n\n[[models]]\nname = "A"\n\n# On B\n\n[[models]]\nname = "B"\n',
        lambda x: swap(x["models"]),
        'k = 0\n\n# On B\n\n[[models]]\nname = "B"\n\n# On A\n\n[[models]]\nname = "A"\n',
    ),
    "a table between two of a list stays between them": (
        'k = 0\n[[models]]\nname = "A"\n# On it\n[task]\n[[models]]\nname = "B"\n',
        lambda x: x["models"].append({"name": "C"}),
        'k = 0\n[[models]]\nname = "A"\n# On it\n[task]\n[[models]]\nname = "B"\n\n'
        '[[models]]\nname = "C"\n',
    ),
    "items swap with their comments": (
        LAYERS,
        lambda x: swap(x["layers"]),
        'layers = [  # the list\n  { kind = "b" },  # beside b\n  # below b\n\n  # above a\n'
        '  { kind = "a" },  # beside a\n                   # and more\n\n  # the end\n]\n',
    ),
    "an emptied array keeps its own comments": (
        LAYERS,
        lambda x: x["layers"].clear(),
        "layers = [  # the list\n\n  # below b\n\n  # the end\n]\n",
    ),
    "an edited item changes nothing around it": (
        'options = [\n  "Yes", "No",  # two\n  "Maybe"  # right\n]\n',
        lambda x: put(x["options"], 2, "Sometimes"),
        'options = [\n  "Yes", "No",  # two\n  "Sometimes"  # right\n]\n',
    ),
    "the rows of a tensor keep their comments": (
        'weights = { "a.b" = [\n  [0, 1],  # first\n  [2, 3],  # second\n] }\n',
        lambda x: put(x["weights"], "a.b", [[2, 3], [2, 4]]),
        'weights = { "a.b" = [\n  [2, 3],  # first\n  [2, 4],  # second\n] }\n',
    ),
    "what only looks like a comment or a heading is left alone": (
        "a = '''\n# no\n[b]\n''''  # yes\nc = \"# [\"  # yes\u2028too\nd = 1\n",
        lambda x: put(x, "d", 2),
        "a = '''\n# no\n[b]\n''''  # yes\nc = \"# [\"  # yes\u2028too\nd = 2\n",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_an_edit_moves_no_comment(case):
    before, change, after = CASES[case]
    assert rewritten(before, change) == after


TWINS = """\
format = 2
task = { kind = "reverse" }

# About the model.
[[models]]
name = "A"
colour = "orange"
layers = [
  { kind = "attention" },  # 1
  { kind = "mlp" },  # 2
  { kind = "attention" },  # 3
  { kind = "mlp" },  # 4
]
"""


@pytest.mark.parametrize(
    ("edit", "comments"),
    [
        (lambda e: remove_layer(e, 0, "layers.1"), "134"),
        (lambda e: remove_layer(e, 0, "layers.2"), "124"),
        (lambda e: edits.apply(e, {"models.A.layers.0.heads": 4}), "1234"),
        (lambda e: edits.apply(e, {"models.A.layers.2.heads": 4, "models.A.name": "B"}), "1234"),
        (lambda e: add_layer(e, 0, "mlp", "layers.0"), "-1234"),
        (lambda e: move_layer(e, 0, "layers.1", "layers.2"), "1324"),
        (lambda e: add_layer(remove_layer(e, 0, "layers.1"), 0, "conv", "layers.1"), "1-34"),
    ],
)
def test_equal_layers_keep_their_own_comments(edit, comments):
    text = to_toml(edit(parse_experiment(TWINS)), previous=TWINS)
    lines = [line for line in text.splitlines() if line.startswith("  {")]
    assert "".join(line.partition("# ")[2] or "-" for line in lines) == comments
    assert "# About the model.\n[[models]]" in text


def test_a_new_model_does_not_inherit_the_comments_of_a_removed_one():
    experiment = parse_experiment(TWINS).but(models=[template("CNN").but(colour="orange")])
    text = to_toml(experiment, previous=TWINS)
    assert parse_experiment(text) == experiment
    assert "#" not in text


def test_a_start_and_weights_are_written_on_one_line_each():
    model = {
        "start": {"file": "base.attx", "model": "Base"},
        "frozen": ["embedding", "layers.0"],
        "weights": {"readout.classify.bias": [0, 0, 5], "embedding.table": [[1, 0.5], [0, 1e-07]]},
    }
    assert write_toml({"format": 2, "models": [model]}) == (
        'format = 2\n\n[[models]]\nstart = { file = "base.attx", model = "Base" }\n'
        'frozen = ["embedding", "layers.0"]\nweights = { "readout.classify.bias" = [0, 0, 5], '
        '"embedding.table" = [[1, 0.5], [0, 1e-07]] }\n'
    )


def test_the_name_of_a_weight_stays_without_quotes_if_it_had_none():
    text = "[weights]\n# above\nreadout.classify.Bias = [0, 5]  # beside\n"
    written = write_toml({"weights": {"readout.classify.bias": [0, 6]}}, text)
    assert written == text.replace("5", "6")


class RandomFile:
    """A file in a random style. Each table has a number of its own, which its comments name.

    "# above 17 name" must stand above a line that begins with "name", in the table that has 17.
    """

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), iter(range(100, 1000))
        models = [self.new_model() for _ in range(self.random.randint(1, 3))]
        scenes = [self.new_scene() for _ in range(self.random.randint(1, 3))]
        self.data = {"models": models, "lesson": {"scenes": scenes}}
        self.data["training"] = {"steps": next(self.numbers)}
        tables = [self.table("[[models]]", model) for model in models]
        for scene in scenes:
            tables.append(self.table("[[lesson.scenes]]", scene))
        training = self.table("[training]", self.data["training"])
        tables.insert(self.random.randint(0, len(tables)), training)
        self.text = "# head\n\n" + "".join(tables) + "\n# end\n"

    def new_layer(self):
        return {"kind": self.random.choice(["mlp", "dense"]), "hidden": next(self.numbers)}

    def new_model(self):
        number, layers = next(self.numbers), [self.new_layer() for _ in range(3)]
        return {"name": f"M{number}", "width": number, "norm": "none", "layers": layers}

    def new_scene(self):
        number = next(self.numbers)
        return {"title": f"S{number}", "step": number, "text": f"# [x] T{number}"}

    def commented(self, line, owner, indent):
        """The line, with a comment in each place by chance."""
        about = f"{next(x for x in owner.values() if isinstance(x, int))} {line.split()[0]}"
        above, beside, below = (self.random.random() < 0.5 for _ in range(3))
        lines = [f"# above {about}"] if above else []
        lines.append(f"{line}  # beside {about}" if beside else line)
        if below:
            lines += [f"# below {about}", ""]
        return "".join(f"{indent}{line}\n" for line in lines)

    def table(self, heading, table):
        indent = self.random.choice(["", "\t"])
        text = self.random.choice(["", "\n"]) + self.commented(heading, table, indent)
        for key, value in table.items():
            if key != "layers":
                text += self.commented(f"{key} = {value!r}", table, indent)
            elif self.random.random() < 0.3:
                text += "".join(self.table("[[models.layers]]", layer) for layer in value)
            else:
                text += "layers = [\n"
                for layer in value:
                    line = "{{ kind = {kind!r}, hidden = {hidden} }},".format(**layer)
                    text += self.commented(line, layer, "  ")
                text += "]\n"
        return text

    def edit(self):
        """Add, remove or move a model, a layer or a scene, and then change some key."""
        models, scenes = self.data["models"], self.data["lesson"]["scenes"]
        layers = self.random.choice(models)["layers"]
        lists = [(models, self.new_model), (scenes, self.new_scene), (layers, self.new_layer)]
        items, new_item = self.random.choice(lists)
        action = self.random.choice(["add", "remove", "move"]) if len(items) > 1 else "add"
        item = new_item() if action == "add" else items.pop(self.random.randrange(len(items)))
        if action != "remove":
            items.insert(self.random.randint(0, len(items)), item)
        model, scene = self.random.choice(models), self.random.choice(scenes)
        self.random.choice(
            [
                lambda: put(model, "name", model["name"] + "x"),
                lambda: put(scene, "title", scene["title"] + "x"),
                lambda: put(scene, "text", "Other\n# words"),
                lambda: put(model, "training", {"decay": 0.5}),
                lambda: put(self.random.choice(layers), "dropout", self.random.random()),
                lambda: put(self.data["lesson"], "notes", "New"),
                lambda: put(self.data, "title", "New"),
                lambda: model.pop("norm", None),
            ]
        )()

    def keeps(self, number, start):
        """Whether what a comment is about still exists."""
        models = self.data["models"]
        tables = [self.data["training"], *models, *self.data["lesson"]["scenes"]]
        tables += [layer for model in models for layer in model["layers"]]
        return any(int(number) in x.values() and (start != "norm" or "norm" in x) for x in tables)


COMMENT = re.compile(r"# (above|beside|below) (\d+) (\S+)$", re.MULTILINE)


def table_around(lines, index):
    """The line of an array's item; else all lines from one heading to the next."""
    if lines[index].startswith("{"):
        return lines[index]
    headings = [i for i, line in enumerate(lines) if line.startswith("[")] + [len(lines)]
    start, end = max(i for i in headings if i <= index), min(i for i in headings if i > index)
    return "\n".join(lines[start:end])


def test_random_edits_of_random_files_leave_each_comment_with_its_own_line():
    for seed in range(60):
        file = RandomFile(seed)
        text = file.text
        assert write_toml(file.data, text) == text
        for _ in range(4):
            file.edit()
            before, text = text, write_toml(file.data, text)
            assert tomllib.loads(text) == file.data
            assert (text[:7], text[-6:]) == ("# head\n", "# end\n")
            expected = [x for x in COMMENT.findall(file.text) if file.keeps(*x[1:])]
            found, lines = [], [line.strip() for line in text.split("\n")]
            for index, line in enumerate(lines):
                if not (comment := COMMENT.search(line)):
                    continue
                place, number, start = comment.groups()
                if not file.keeps(number, start):  # it may stay, but apart from all else
                    assert place == "below", before
                    assert lines[index - 1][:1] in ("", "#"), before
                    assert lines[index + 1][:1] in ("", "#", "]"), before
                    continue
                found.append(comment.groups())
                own_line = index + {"above": 1, "beside": 0, "below": -1}[place]
                assert lines[own_line].startswith(start), before
                assert f"= {number}" in table_around(lines, own_line), before
            assert sorted(found) == sorted(expected), before
