import pytest
import torch

from explorer.engine.batch import train_all
from explorer.engine.engine import Engine
from explorer.training import optimiser, private_torch, tape
from explorer.training.run import train_run
from tests.strategies import run

SPEC = run("attention", "mlp", "lstm", training={"weight_decay": 0.1})
TRIALS = optimiser._has_fused_adamw, optimiser._has_quick_gradient, tape.can_record


def forget_trials():
    private_torch.given_up.clear()
    for trial in TRIALS:
        trial.cache_clear()


@pytest.fixture(autouse=True)
def _tried_afresh():
    forget_trials()
    yield
    forget_trials()


def test_the_installed_torch_needs_no_fallback():
    assert [trial() for trial in TRIALS] == [True] * 3
    assert private_torch.remark() == ""


@pytest.mark.parametrize(
    ("owner", "name", "changed"),
    [
        (torch, "_fused_adamw_", None),
        (torch, "_fused_adamw_", lambda *arguments, **options: None),  # silently does nothing
        (torch._C._nn, "flatten_dense_tensors", lambda tensors, new_argument: None),
        (torch._C, "_AutoDispatchBelowADInplaceOrView", None),
    ],
)
def test_with_a_changed_private_call_public_ones_train_alike(monkeypatch, owner, name, changed):
    expected = train_run(SPEC, 20).measurements[20]
    forget_trials()
    monkeypatch.setattr(owner, name, changed)
    found = train_run(SPEC, 20).measurements[20]
    assert found | {"seconds": 0} == pytest.approx(expected | {"seconds": 0}, rel=1e-3)
    assert len(private_torch.given_up) == 1


def test_the_user_is_told_once_however_many_workers_fall_back(tmp_path, monkeypatch, caplog):
    (tmp_path / "sitecustomize.py").write_text("import torch; del torch._fused_adamw_")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Engine(2) as engine:
        histories = train_all(engine, [(SPEC.with_seed(seed), 15) for seed in range(4)])
    assert [history.ending for history in histories] == [None] * 4
    assert caplog.messages == [engine.remark]
    assert f"torch {torch.__version__} differs" in engine.remark
