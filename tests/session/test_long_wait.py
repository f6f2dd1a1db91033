from types import SimpleNamespace

from explorer.analysis.questions import NextToken
from explorer.engine.messages import Probe, StillWorking
from explorer.session.long_wait import WaitWatcher
from tests.strategies import run


def test_the_time_left_follows_the_rate_of_the_running_count():
    spec = run({"kind": "attention"})
    engine = SimpleNamespace(busy=True, progress=lambda spec: 0, awaited_parent=lambda: None)
    watcher = WaitWatcher(engine)

    def said(seconds, *count):
        engine.longest_work = lambda: (spec, StillWorking(spec.key, "measuring", 0, seconds, count))
        watcher.look(seconds, drawn=False)
        return watcher.wait and watcher.wait.doing.partition(": ")[2]

    assert said(1, "part", 0, 32) is None
    assert said(4, "part", 2, 32) == "part 3 of 32."
    assert said(5, "part", 3, 32) == "part 4 of 32."  # too soon to tell
    assert said(14, "part", 12, 32) == "part 13 of 32. At this rate, the rest take 20 s."
    assert said(40, "part", 1, 32) == "part 2 of 32."  # the same count, begun again
    assert said(80, "writing token", 4, 1014) == "writing token 5 of 1,014."
    assert said(90, "writing token", 14, 1014).endswith("the rest take 17 min.")


def test_training_says_how_long_its_remaining_steps_will_take():
    spec = run({"kind": "attention"})
    engine = SimpleNamespace(busy=True, awaited_parent=lambda: None)
    engine.longest_work, engine.probes_ahead_of = lambda: (spec, None), lambda spec: []
    watcher = WaitWatcher(engine)
    for seconds, step in ((0, 0), (9, 1), (11, 2), (13, 3)):  # loading took long
        engine.progress = lambda spec, step=step: step
        watcher.look(seconds, drawn=False)
    assert watcher.wait.doing.endswith(f"About {2 * (spec.training.steps - 3) / 60:.0f} min left.")

    engine.probes_ahead_of = lambda spec: [Probe(spec.key, 3, NextToken((0,)))]
    watcher.look(20, drawn=False)
    assert watcher.wait.doing.endswith(". It waits while a model writes.")
    engine.probes_ahead_of, engine.progress = lambda spec: [], lambda spec: 4
    watcher.look(21, drawn=False)
    assert watcher.wait.doing.endswith("min left.")
