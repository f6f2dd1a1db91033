"""Experiments in which models start from one another, and the files that they start from."""

from pathlib import Path

import numpy as np

from explorer.analysis.plan import checked
from explorer.analysis.starts import snapshot_layout
from explorer.files.opening import with_files_read
from explorer.files.recording import save_recording
from explorer.session.tuning import Tuning, go_on
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.training.run import train_run

BASE = {"name": "Base", "width": 8, "layers": [{"kind": "dense", "hidden": 4}]}


def race_of(*models, **fields):
    """Its files are read from the present folder."""
    data = {
        "task": {"kind": "reverse", "length": 4, "symbols": 3},
        "training": {"steps": 6, "seeds": 2, "batch": 8},
        "models": list(models),
    }
    return checked(with_files_read(read_experiment(data | fields), Path.cwd()))


def family(**tuned):
    """Tuned starts from Base, in the main race and in the variant Shift."""
    return race_of(
        {"name": "Tuned", "start": {"model": "Base"}, **tuned},
        BASE,
        {"name": "Other", "layers": []},
        variants=[{"name": "Shift", "task": {"kind": "shift", "length": 4, "symbols": 3}}],
    )


def add_successor(experiment, index):
    return go_on(experiment, Tuning(entrants(experiment)[index]))


def trained(experiment):
    runs = ((spec, each.steps) for each in entrants(experiment) for spec in each.runs)
    return [train_run(spec, steps, snapshots=True) for spec, steps in runs]


def record(name, experiment):
    histories = trained(experiment)
    save_recording(Path(name).absolute(), experiment, histories)
    return histories


def weights_at(history, step):
    return snapshot_layout(history.spec).named(history.snapshots[step])


def first_weights(experiment, model=0, seed=0):
    return weights_at(train_run(entrants(experiment)[model].runs[seed], 0), 0)


def assert_same_bits(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
