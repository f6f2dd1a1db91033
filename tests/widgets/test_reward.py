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
    app.menu("Training", "Go on with a reward")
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
