"""A reward from the window: the command, the panel, the charts and the group of samples."""

from tests.strategies import LINES

RACE = f"""
task = {{ kind = "text", contents = '''{LINES}''' }}
training = {{ steps = 5, seeds = 1 }}
[[models]]
name = "Base"
width = 8
layers = [{{ kind = "attention", causal = true }}]
"""


def test_a_model_goes_on_with_a_reward_and_its_step_shows_its_samples(launch):
    app = launch(RACE)
    app.settle()
    app.menu("Training", "Go on with a reward", "Long: a tenth for each character")
    assert app.session.experiment.models[1].training["reward"] == "long"
    app.open_model(1)
    app.set("models", 1, "training", "steps", 10)
    app.choose(app.row("models", 1, "training", "reward").control, "short")
    app.settle()
    training = app.frame.selected.entrant.training
    assert (training.objective, training.reward) == ("reward", "short")
    assert [chart.plot.title for chart in app.view.charts[:3]] == ["Reward", "Drift", "Variety"]
    assert (
        f"reward {app.frame.selected.value('reward'):.2f}"
        in app.view.cards[1].heading.accessibleName()
    )

    app.show("gradients")
    app.rewind(5)
    app.settle()
    page = app.view.step
    assert page.stages.isHidden()
    assert page.canvas.accessibleDescription().startswith("The 32 samples of step 5.")
    assert "leash" in [text.text for text in page.canvas.drawing.texts]


def test_a_finished_parent_stays_while_a_shorter_run_gets_an_axis_of_its_own(launch):
    app = launch(RACE.replace("steps = 5", "steps = 30"))
    app.settle()
    app.menu("Training", "Go on with a reward", "Short")
    assert app.session.playback.position == 30
    app.open_model(1)
    app.set("models", 1, "training", "steps", 10)
    app.settle()
    assert [runs.step for runs in app.frame.models] == [30, 10]
    assert [chart.plot.x_range for chart in app.view.charts[:3]] == [(0, 10)] * 3
    assert "Rewarded for short samples" in app.view.cards[1].facts.text()


def test_votes_begin_from_the_training_menu(launch):
    app = launch(RACE)
    app.settle()
    app.menu("Training", "Go on with votes")
    app.settle()
    assert app.frame.selected.model.name == "Base voted"
    assert app.view.voting.isVisible()
