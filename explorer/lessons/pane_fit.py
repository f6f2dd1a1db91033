"""Which pictures suit a task and a model. The editor offers these, and `check` names others."""

from contextlib import suppress

from explorer.analysis.costs import is_kept_known
from explorer.spec.experiment import Experiment
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, entrants
from explorer.spec.scene import Pane, Scene
from explorer.spec.task import TaskSpec
from explorer.spec.views import SEQUENCE_PANES
from explorer.spec.weights import is_wholly_frozen
from explorer.tasks.language import Language
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task

_OF_ALL_MODELS = (
    "answers",
    "models",
    "moved",
    "chart",
    "bars",
    "by_position",
    "by_distance",
    "memory",
)
_MOST_TABLED_TOKENS = 12


def why_unsuited(experiment: Experiment, scene: Scene, pane: Pane) -> str:
    """Why the pane would have nothing to show; empty if it has, or if that is not known yet."""
    race = _race(experiment, scene, pane)
    if pane.kind == "ballot" and not (pane.model or scene.model):
        return "it names no model to vote for."
    if pane.kind not in _OF_ALL_MODELS:
        named = [each for each in race if each.model.name == (pane.model or scene.model)]
        attending = [each for each in reversed(race) if each.model.attention_layers]
        race = (named or attending or race)[:1]
    reasons = [_reason(pane, entrant) for entrant in race]
    return reasons[0] if reasons and all(reasons) else ""


def suited_pane(experiment: Experiment, scene: Scene, kind: str) -> Pane | None:
    """Of the scene's model; else of another that has such a picture; else None."""
    pane = Pane(kind=kind)
    others = (pane.but(model=each.model.name) for each in _race(experiment, scene, pane))
    return next((x for x in (pane, *others) if not why_unsuited(experiment, scene, x)), None)


def _race(experiment: Experiment, scene: Scene, pane: Pane) -> list[Entrant]:
    variant = next(iter(pane.races), "") or pane.variant or scene.variant
    variant = "" if variant == experiment.race_name else variant
    with suppress(BadInputError):
        return [x for x in entrants(experiment) if x.variant == variant and x.model.visible]
    return []


def _reason(pane: Pane, entrant: Entrant) -> str:
    model, spec = entrant.model, entrant.task
    match pane.kind:
        case "chart" | "bars" | "by_position" | "by_distance" if spec.own_model:
            return "" if pane.figures else "this model is not trained here, so it has no scores."
        case "step" if spec.own_model or is_wholly_frozen(model):
            return f"all of {model.name} is frozen, so it takes no step."
        case "clock" | "rings" if spec.kind != "modular":
            return "only clock sums have this picture."
        case _ if absence_of(spec):  # its layers are not known yet
            return ""
        case "writing" | "next" | "tokens" if not isinstance(task_of(spec), Language):
            return "only a text has this picture."
        case "before_after" if not isinstance(task_of(spec), Language):
            return "only a text has this picture."
        case "ballot" | "votes" if model.votes is None:
            return f'{model.name} takes no votes. Give it objective = "preferences" and votes = [].'
        case "detector" | "detectors" | "comparison":
            return why_not_constructed(pane.kind, model)
        case kind if kind in SEQUENCE_PANES and task_of(spec).shape.grid:
            return "only a task of sequences has this picture."
        case "diagram" if task_of(spec).shape.grid:  # even without layers, it cuts the picture up
            return ""
        case "reach" if not task_of(spec).shape.grid:
            return "only a task of pictures has this picture."
        case "field":
            return "" if task_of(spec).shape.grid else "only a task of pictures has this picture."
        case "patching" if task_of(spec).shape.grid:  # by place, which needs no heads
            return ""
        case "units":
            return why_no_unit_tables(model, task_of(spec))
        case "by_position" if task_of(spec).pooled or task_of(spec).sequence:
            return "this task's answers belong to no position."
    lacked = _lacked(pane.kind, model)
    return f"{model.name} has no {lacked}." if lacked else ""


def why_not_constructed(kind: str, model: Model) -> str:
    """Why a pane of look-up's constructions cannot draw this model; empty if it can."""
    wanted, start = "attention" if kind == "comparison" else "dense", model.start
    # Attention's tables have a meaning after a random start too, and dense units have none.
    fits = start and start.constructed == wanted and (wanted == "attention" or not start.random)
    return "" if fits else f"{model.name} does not start from constructed {wanted} weights."


def why_no_unit_tables(model: Model, task: Task[TaskSpec]) -> str:
    """Why the units of its MLP cannot be tabled by two tokens; empty if they may be."""
    if model.decoder or not any(layer.kind == "mlp" for layer in model.layers):
        return f"{model.name} needs an MLP, and no decoder, for this picture."
    if task.pooled or len(task.fields) > 1 or len(task.fields[0]) > _MOST_TABLED_TOKENS:
        return (
            f"This picture needs an answer at each position, and at most {_MOST_TABLED_TOKENS} "
            "different tokens."
        )
    return ""


def _lacked(kind: str, model: Model) -> str:
    layers = model.named_layers.values()
    match kind:
        case "attention" | "heads" | "messages" | "roles" | "reach" | "patching" if not model.heads:
            return "attention"
        case "maths" if not any(layer.stages for layer in layers):
            return "layer whose maths can be shown"
        case "diagram" | "mixing" if not layers:
            return "layers"
        case "mixing" if not any(layer.sees_order or layer.head_count for layer in layers):
            return "layer that mixes positions"
        case "state" if not any(t.name == "state" for x in layers for t in x.explanation().tensors):
            return "layer with a state to show"
        case "moved" if not model.start:
            return "start to move from"
        case "adapter" if not model.lora:
            return "adapters"
        case "positions" if not model.adds_positions:
            return "vectors for its positions"
        case "memory" if not is_kept_known(model):
            return "memory that is known, since it has a layer of your own"
    return ""
