"""Two kinds of task side by side, set up in the panel."""

from explorer.figures import plots
from explorer.tasks.baselines import baselines
from tests.widgets.driver import SMALL


def test_a_variant_gets_another_task_with_its_settings_models_and_chance_line(launch):
    app = launch(SMALL.replace("steps = 40", "steps = 5").replace("seeds = 2", "seeds = 1"))
    app.click("+ Variant")
    larger = app.session.experiment
    app.choose("Task of this variant", "Text")
    app.set("variants", 0, "task", "length", 8)
    app.session.select(variant="Text")
    app.settle()
    assert app.frame.task.spec.length == 8
    assert "Only in this race: Attention, causal." in app.text(app.panel)

    app.click("All races")
    app.settle()
    frame = app.frame
    assert plots.main_measure(frame, frame.all_models) == "accuracy"
    plot = plots.variants_plot(frame, "accuracy")
    assert list(plot.x_names) == ["Main: Look-up", "Text"]
    *models, guess = plot.series
    places = {each.name: list(each.curve.x) for each in models}
    assert places == {"Dense": [0], "Attention": [0], "Attention, causal": [1]}
    tasks = frame.experiment.task, frame.task.spec
    assert list(guess.curve.mean) == [baselines(task).best_guess for task in tasks]

    for _ in range(2):
        app.key("Ctrl+Z")
    assert app.session.experiment == larger
    assert app.frame.task.spec.kind == "lookup"
