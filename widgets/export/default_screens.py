"""Screens for the handout of an experiment that has none."""

from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.run import entrants
from explorer.spec.scene import Scene
from explorer.tasks.registry import task_of


def with_screens(experiment: Experiment, chosen: Scene) -> Experiment:
    """Where no scene has a screen of its own, the task and the race get some."""
    lesson = experiment.lesson or Lesson()
    if any(scene.has_screen for scene in lesson.scenes):
        return experiment
    own = chosen.model_dump(include={"model", "variant", "example"})
    models = [entrant.model for entrant in entrants(experiment)]
    model = next((each for each in models if each.name == chosen.model), models[0])
    about = task_of(experiment.task).explanation
    maps = ["influence", "attention"] if model.heads else ["influence"]
    task = {"title": experiment.title, "text": f"{experiment.description} {about}", "step": 0}
    scenes = [
        task | own | {"show": ["example", "models"]},
        *lesson.scenes,
        own
        | {
            "title": "Watch it train",
            "show": ["chart"],
            "text": "All models learn from the same examples.",
        },
        own | {"title": "What the answers depend on", "show": maps, "model": model.name},
    ]
    if experiment.task.own_model:  # there is no race to watch
        answer = "next" if task_of(experiment.task).writes else "answers"
        shown = {"title": experiment.title, "text": about, "show": [answer, "attention"]}
        scenes = [own | shown | chosen.model_dump(include={"layer", "head"}), *lesson.scenes]
    asked = lesson.prediction and lesson.prediction.but(after=lesson.prediction.after + 1)
    update = {"scenes": tuple(map(Scene.model_validate, scenes)), "prediction": asked}
    return experiment.model_copy(update={"lesson": lesson.model_copy(update=update)})
