"""The code for each view. Each function adds its lines, and returns the last."""

from dataclasses import replace

from explorer.analysis.questions import Write
from explorer.as_python.inside import influence, inside, one_head
from explorer.as_python.on_show import OnShow
from explorer.as_python.snippet import Snippet
from explorer.as_python.source import Call, Name
from explorer.figures.group import learns_from_reward
from explorer.figures.layers import own_map
from explorer.figures.plots import main_measure
from explorer.figures.step import scored_example, why_no_step
from explorer.session.ballot import comparing_questions
from explorer.session.document import State
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.writing import samples_question
from explorer.spec.problems import BadInputError
from explorer.spec.sampling import Sampling
from explorer.spec.training import Intervention
from explorer.sweeps.atlas import ATLAS_NAME
from explorer.tasks.language import as_language


def python_for(state: State, frame: Frame, on_show: OnShow) -> str:
    """Raises `BadInputError`, with the reason, where there is nothing to reproduce."""
    if (runs := frame.selected) and not _shows_silencing(runs, on_show):
        model = on_show.model or runs.model.name
        selection = replace(frame.selection, model=model, intervention=Intervention())
        frame = replace(frame, selection=selection)
    code = Snippet(state, frame.for_model(frame.selected) if frame.selected else frame)
    return code.ending_in(_VIEWS[on_show.view](code, on_show))


def _shows_silencing(runs: ModelRuns, on_show: OnShow) -> bool:
    """Whether the user's changes to the selected model's heads act on what is wanted."""
    if on_show.view == "gradients":
        is_of_example = runs.task.shape.grid or on_show.page == "step"
        return bool(is_of_example) and not learns_from_reward(runs)
    is_selected = on_show.model in ("", runs.model.name)
    return is_selected and on_show.view != "beyond" and on_show.page != "votes"


def _race(code: Snippet, on_show: OnShow) -> Call:
    frame = code.frame
    if on_show.part == "card":
        return _card(code, on_show.page)
    code.train_race()
    curves = _curves(code, on_show)
    if on_show.page == "variants" or on_show.part or not frame.selected or frame.selected.endings:
        return curves
    code.define("curves", curves)
    return _card(code, on_show.page)


def _curves(code: Snippet, on_show: OnShow) -> Call:
    frame, is_one_race = code.frame, on_show.page != "variants"
    models = frame.models if is_one_race else frame.all_models
    measured = [x for x in on_show.measures if any(len(runs.curve(x)) for runs in models)]
    usual = main_measure(frame, models)
    variant = None
    if is_one_race and frame.experiment.variants:
        variant = code.runs.entrant.variant or frame.experiment.race_name
    against = None if on_show.x_axis == "step" else on_show.x_axis
    measure = usual if usual in measured or not measured else measured[0]
    compare = len({runs.entrant.variant for runs in models}) > 1 or None
    return Call("results.figure", measure, variant=variant, against=against, compare=compare)


def _card(code: Snippet, page: str) -> Call:
    frame, runs = code.frame, code.runs
    if page == "writing":
        return _samples(code, frame.unprompted(runs))
    other = own_map(runs.model, frame.selection)
    head = other[0] if other else frame.selection.head_of(runs.model)
    if page != "attention" or not head:
        return influence(code)
    code.define("attention", code.on_example("attention"))
    return one_head(code, head)


def _network(code: Snippet, on_show: OnShow) -> Call:
    selection, model = code.frame.selection, code.runs.model
    layer, head = selection.part_of(model) if selection.layer in model.named_layers else (None, 0)
    return code.on_example("diagram", token=code.frame.shown.token, layer=layer, head=head or None)


def _gradients(code: Snippet, on_show: OnShow) -> Call:
    frame, runs = code.frame, code.runs
    if on_show.page == "norms":
        others = None if frame.task.shape.grid else code.others()
        if not frame.intervention(runs):
            code.define("diagnoses", code.call("diagnoses"))
        if frame.task.shape.grid:
            return code.on_example("gradients", answer=code.answer())
        return code.call("gradients", beside=others)
    if learns_from_reward(runs):
        return code.call("one_step")
    if reason := why_no_step(frame, runs):
        raise BadInputError(reason)
    answer, tensor = code.answer(scored_example(frame)), on_show.tensor or None
    weight = on_show.weight if tensor else None
    code.define("step", code.on_example("one_step", answer=answer, tensor=tensor, weight=weight))
    return Call("step.figure", on_show.stage or "error")


def _beyond(code: Snippet, on_show: OnShow) -> Call:
    others = code.others()
    return code.call("beyond", beside=others)


def _cost(code: Snippet, on_show: OnShow) -> Call:
    code.load()
    sizes = {"length": on_show.length or None, "width": on_show.width or None}
    code.define("cost", Call("experiment.cost", **sizes))
    return Call("cost.figure", *on_show.measures, variant=code.runs.entrant.variant or None)


def _code(code: Snippet, on_show: OnShow) -> Call:
    if code.runs.model.reads_own_files:
        raise BadInputError("A stand-alone script cannot hold a published model's weights.")
    code.train_run(code.runs.entrant.steps)
    code.pick_run()
    return Call("print", Call("run.script"))


def _sweep(code: Snippet, on_show: OnShow) -> Call:
    if on_show.page == ATLAS_NAME:
        code.define("sweep", Call("explorer.sweep", ATLAS_NAME))
    elif sweep := on_show.sweep:
        settings = {axis.path: axis.values for axis in sweep.axes}
        code.define("sweep", Call("explorer.sweep", code.load(sweep.experiment), settings))
    else:
        raise BadInputError("No sweep is on show. Choose a setting and its values, then Run.")
    return Call("sweep.figure", *on_show.measures)


def _write(code: Snippet, on_show: OnShow) -> Call:
    frame, runs, text = code.frame, code.runs, code.frame.text
    if not text:
        raise BadInputError(f"{runs.model.name} has not learned a text, so it cannot write.")
    if on_show.page == "votes":
        return _before_and_after(code)
    question = samples_question(
        text.task, replace(text.writing, prompt=text.prompt), Intervention()
    )
    prompt = code.define("prompt", question.prompt)
    if on_show.part == "samples":
        return _samples(code, question, prompt)
    code.define("samples", _samples(code, question, prompt))
    written, token = text.tokens[len(text.given) :], text.chosen
    if (
        written
        and text.task.prompt_tokens(whole := text.task.prompt_of(text.tokens)) == text.tokens
    ):
        prompt, written = code.define("text", whole), []  # or typing it would give other tokens
    odds = code.call(
        "next_token",
        prompt,
        **_dials(text.writing.sampling),
        written=written or None,
        token=None if token == len(text.tokens) - 1 else token,
    )
    has_head = frame.selection.layer in runs.model.attention_layers
    if not (has_head or frame.hides_start_token):
        return odds
    code.define("odds", odds)
    head = frame.selection.part_of(runs.model) if has_head else ()
    return Call("odds.figure", *head, skip_first=frame.hides_start_token or None)


def _before_and_after(code: Snippet) -> Call:
    questions = comparing_questions(code.frame, as_language(code.runs.task))
    code.define("start", code.call("at", 0))
    for variable, whose in (("before", "start"), ("after", code.model)):
        calls = [_samples(code, question, whose=whose) for question in questions]
        code.define(variable, calls if calls[1:] else calls[0])
    return Call("list", Call("zip", Name("before"), Name("after")))


def _samples(code: Snippet, question: Write, prompt: Name | None = None, whose: str = "") -> Call:
    return Call(
        f"{whose or code.model}.write",
        *filter(None, [prompt or question.prompt]),
        samples=question.samples,
        **_dials(question.sampling),
        seed=question.seed or None,
        tokens=question.tokens or None,
    )


def _dials(sampling: Sampling) -> dict[str, float]:
    return sampling.model_dump(exclude_defaults=True)


_VIEWS = {
    "race": _race,
    "network": _network,
    "inside": inside,
    "gradients": _gradients,
    "beyond": _beyond,
    "cost": _cost,
    "code": _code,
    "sweep": _sweep,
    "write": _write,
}
