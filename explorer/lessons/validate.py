"""Whether a lesson's table fits its experiment, decided before anything is trained."""

from collections.abc import Collection, Iterator

from explorer.analysis import plan
from explorer.analysis.cadence import is_stop, stop_after
from explorer.analysis.measures import (
    ADDED_LOSS,
    MEASURES,
    PART_GRADIENT,
    PART_MOVED,
    TEST,
    TEST_NEW,
)
from explorer.drawing.formula import formula_problems
from explorer.files.scene_pictures import scene_picture_problem
from explorer.layers.own.spec import added_loss_names
from explorer.lessons import figures
from explorer.lessons.claims import PLACEHOLDER, entrant_of, figures_named_in
from explorer.lessons.figure_keys import MEASURES_USING_FIELD, ROLE_MEASURES
from explorer.lessons.pane_fit import why_unsuited
from explorer.lessons.posing import texts_of
from explorer.lessons.probed import ROLES
from explorer.lessons.question_problems import question_problems
from explorer.lessons.readings import UnmeasurableError
from explorer.spec import edits, limits, size
from explorer.spec.experiment import Experiment
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import Claim, Figure, Lesson, Prediction, Try
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError, Problem, Where
from explorer.spec.run import Entrant, entrants
from explorer.spec.scene import CELL_WORDS, FINDS_THE_ANSWER, Focus, Heads, Pane, Scene
from explorer.spec.views import STEP_STAGES, VIEWS
from explorer.spec.weights import weight_shapes
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of

Problems = Iterator[Problem]


def lesson_problems(experiment: Experiment) -> list[Problem]:
    """Every fault of the `[lesson]` table. If the experiment cannot run, the reasons for that."""
    lesson = experiment.lesson
    if lesson is None:
        return []
    if faults := plan.problems(experiment):
        return faults

    def add(problems: Problems, *where: str | int) -> None:
        faults.extend(problem.under("lesson", *where) for problem in problems)

    for name, figure in lesson.figures.items():
        add(_figure_problems(experiment, lesson, name, figure), "figures", name)
    for index, claim in enumerate(lesson.claims):
        add(_claim_problems(lesson, claim), "claims", index)
    for index, scene in enumerate(lesson.scenes):
        add(_scene_problems(experiment, lesson, scene), "scenes", index)
    for index, attempt in enumerate(lesson.tries):
        add(_try_problems(experiment, attempt), "tries", index)
    if lesson.prediction:
        add(_prediction_problems(lesson, lesson.prediction), "prediction")
    for where, text in _texts(lesson):
        known = [*lesson.figures, *(CELL_WORDS if where[-1] == "note" else ())]
        for name in figures_named_in(text):
            add(_unknown_name_problems(where[-1], "figure", name, known), *where[:-1])
    for index, question in enumerate(() if faults else lesson.questions):  # they use the figures
        add(iter(question_problems(experiment, question, _posed_problems)), "questions", index)
    if lesson.challenge and not lesson.claims:
        faults.append(Problem(("lesson", "claims"), "a challenge needs a claim to make true."))
    return faults


def _posed_problems(posed: Experiment) -> list[Problem]:
    """A question cannot do without its picture, as a scene can."""
    return lesson_problems(posed) or screen_problems(posed)


def checked_lesson(experiment: Experiment) -> Experiment:
    """Return the experiment, or raise `BadInputError` if its lesson has a fault."""
    if faults := lesson_problems(experiment):
        raise BadInputError.of(faults, [model.name for model in experiment.models])
    return experiment


def screen_problems(experiment: Experiment) -> list[Problem]:
    """What its screens would lack: a picture, a formula, or a pane. It plays all the same."""
    lesson, faults = experiment.lesson or Lesson(), []
    for where, text in _words_on_screens(experiment, lesson):
        faults += [Problem(where, problem) for problem in formula_problems(text)]
    for index, scene in enumerate(lesson.scenes):
        for problem in _picture_problems(experiment, lesson, scene):
            faults.append(problem.under("lesson", "scenes", index))
    return faults


def _picture_problems(experiment: Experiment, lesson: Lesson, scene: Scene) -> Problems:
    if problem := scene_picture_problem(scene):
        yield Problem(("image",), problem[0].lower() + problem[1:])
    elif scene.image and len(scene.show) > 1:
        yield Problem(("image",), "a screen has room for two pictures. Take one of the three out.")
    for index, pane in enumerate(() if lesson.challenge else scene.show):  # students change models
        if reason := why_unsuited(experiment, scene, pane):
            yield Problem(("show", index), f'"{pane.kind}" has nothing to show: {reason}')


def _words_on_screens(experiment: Experiment, lesson: Lesson) -> Iterator[tuple[Where, str]]:
    yield from ((("title",), experiment.title), (("description",), experiment.description))
    for where, text in _texts(lesson):
        if where[-1] != "notes":
            yield ("lesson", *where), text
    for index, scene in enumerate(lesson.scenes):
        yield ("lesson", "scenes", index, "title"), scene.title
        for number, pane in enumerate(scene.show):
            yield ("lesson", "scenes", index, "show", number, "title"), pane.title
    for index, question in enumerate(lesson.questions):
        yield from ((("lesson", "questions", index, *at), text) for at, text in texts_of(question))
    if asked := lesson.prediction:
        yield from ((("lesson", "prediction"), text) for text in (asked.question, *asked.options))


def _texts(lesson: Lesson) -> Iterator[tuple[Where, str]]:
    """Each text of the lesson that may name a figure, with its place in the file."""
    yield ("caveat",), lesson.caveat
    yield ("notes",), lesson.notes
    yield ("takeaway",), lesson.takeaway
    for index, hint in enumerate(lesson.hints):
        yield ("hints", index), hint
    for index, scene in enumerate(lesson.scenes):
        for number, pane in enumerate(scene.show):
            yield ("scenes", index, "show", number, "note"), pane.note
    for table in ("scenes", "claims", "tries"):
        for index, item in enumerate(getattr(lesson, table)):
            for field in ("text", "argument", "notes"):
                yield (table, index, field), getattr(item, field, "")


def _unknown_name_problems(
    field: str | int, noun: str, name: str, known: Collection[str]
) -> Problems:
    """A problem if a name is given but is not one of the `known`."""
    if name and name not in known:
        yield Problem((field,), f'there is no {noun} "{name[:60]}". {did_you_mean(name, known)}')


def _race_names(experiment: Experiment) -> list[str]:
    return [experiment.race_name, *(race.name for race in experiment.variants)]


def _model_names(experiment: Experiment) -> list[str]:
    return list(dict.fromkeys(entrant.model.name for entrant in entrants(experiment)))


def _model_or_variant_problems(experiment: Experiment, model: str, variant: str) -> Problems:
    yield from _unknown_name_problems("model", "model", model, _model_names(experiment))
    yield from _unknown_name_problems("variant", "variant", variant, _race_names(experiment))


def _step_problems(step: int | None, ends: Collection[int]) -> Problems:
    """A problem if runs are not measured at this step, or end before it."""
    if step is None or step in ends:
        return
    if step > max(ends):
        message = f"training ends at step {max(ends):,}, before step {step:,}. Train for longer."
        yield Problem(("step",), message)
    elif not is_stop(step):
        stop = min(stop_after(min(step, limits.STEPS)), max(ends))
        yield Problem(("step",), f"runs are not measured at step {step}. Use {stop}.")


def _recorded_names(entrant: Entrant) -> list[str]:
    """The names of all measures that training records for this model."""
    tests = [prefix + name for name, _ in entrant.runs[0].tests for prefix in (TEST, TEST_NEW)]
    parts = [prefix + x for x in _part_names(entrant) for prefix in (PART_GRADIENT, PART_MOVED)]
    added = added_loss_names(entrant.model, task_of(entrant.task).shape)
    return [*MEASURES, *tests, *parts, *(ADDED_LOSS + name for name in added)]


def _part_names(entrant: Entrant) -> list[str]:
    return [part.name for part in size.parts(entrant.model, task_of(entrant.task).shape)]


def _figure_problems(experiment: Experiment, lesson: Lesson, name: str, figure: Figure) -> Problems:
    if not PLACEHOLDER.fullmatch(f"{{{name}}}"):
        yield Problem((), "a figure's name may have only letters, digits, _ and -.")
    yield from _unknown_name_problems("over", "figure", figure.over, lesson.figures)
    if figure.over in lesson.figures and lesson.figures[figure.over].over:
        yield Problem(("over",), f'"{figure.over}" is itself a ratio. Divide by a plain figure.')
    try:
        entrant = entrant_of(experiment, figure)
    except UnmeasurableError:
        yield from _model_or_variant_problems(experiment, figure.model, figure.variant)
        return
    if absence_of(entrant.task):  # its layers are not known yet
        return
    measures = dict.fromkeys([*figures.MEASURE_EXPLANATIONS, *_recorded_names(entrant)])
    yield from _unknown_name_problems("measure", "measure", figure.measure or " ", measures)
    yield from _unknown_name_problems("test", "test set", figure.test, dict(entrant.runs[0].tests))
    yield from _unknown_name_problems("layer", "layer", figure.layer, _part_names(entrant))
    yield from _unknown_name_problems("role", "role", figure.role, ROLES)
    yield from _step_problems(figure.step, [entrant.steps])
    if figure.measure in figures.MEASURES_NEEDING_TEST_SET and not figure.test:
        yield Problem(("test",), f"{figure.measure} needs the name of a test set.")
    if figure.measure in ROLE_MEASURES[1:] and not figure.role:
        yield Problem(("role",), f"{figure.measure} needs a role. {did_you_mean('', ROLES)}")
    for field in ("example", "second"):
        if figure.measure not in MEASURES_USING_FIELD[field]:
            continue
        try:
            task_of(entrant.task).parse(getattr(figure, field))
        except BadInputError as error:
            yield Problem((field,), str(error))
    for field, readers in MEASURES_USING_FIELD.items():
        if getattr(figure, field) not in ("", None) and figure.measure not in readers:
            message = f"{figure.measure} takes no {field}. Only {', '.join(readers)} can."
            yield Problem((field,), message)


def _claim_problems(lesson: Lesson, claim: Claim) -> Problems:
    yield from _unknown_name_problems("figure", "figure", claim.figure or " ", lesson.figures)
    yield from _unknown_name_problems("minus", "figure", claim.minus, lesson.figures)
    yield from _unknown_name_problems("over", "figure", claim.over, lesson.figures)
    if claim.at_least is None and claim.at_most is None:
        yield Problem((), "the claim can never fail. Give at_least, at_most or both.")
    if claim.at_least is not None and claim.at_most is not None and claim.at_least > claim.at_most:
        yield Problem(("at_most",), "the claim can never hold: at_most is below at_least.")
    if claim.basis == "theorem" and not claim.argument.strip():
        yield Problem(("argument",), 'a theorem needs its argument. Add it, or use "observed".')


def _claim_index_problems(lesson: Lesson, indices: Collection[int]) -> Problems:
    for index in indices:
        if not 0 <= index < len(lesson.claims):
            count = len(lesson.claims)
            yield Problem(("claims",), f"there is no claim {index}: the {count} count from 0.")


def _prediction_problems(lesson: Lesson, asked: Prediction) -> Problems:
    yield from _claim_index_problems(lesson, asked.claims)
    if asked.answer is not None and asked.answer >= len(asked.options):
        message = f"there is no option {asked.answer}: the {len(asked.options)} count from 0."
        yield Problem(("answer",), message)
    if asked.answer is not None and not lesson.claims:
        yield Problem(("answer",), "an answer needs a claim that shows it to be right.")
    if asked.after > len(lesson.scenes):
        yield Problem(("after",), f"there are only {len(lesson.scenes)} scenes to come after.")


def _scene_problems(experiment: Experiment, lesson: Lesson, scene: Scene) -> Problems:
    yield from _unknown_name_problems("page", "page", scene.page, VIEWS[scene.view].pages)
    yield from _step_problems(scene.step, {entrant.steps for entrant in entrants(experiment)})
    yield from _claim_index_problems(lesson, scene.claims)
    for knob in scene.knobs:
        try:
            edits.setting_at(experiment, edits.locate(experiment, knob))
        except BadInputError as error:
            yield Problem(("knobs",), str(error))
    yield from _measure_problems(experiment, "charts", scene.charts)
    yield from _focus_problems(experiment, scene, scene)
    for index, pane in enumerate(scene.show):
        for problem in _pane_problems(experiment, lesson, scene, pane):
            yield problem.under("show", index)


def _measure_problems(experiment: Experiment, field: str, names: Collection[str]) -> Problems:
    known = dict.fromkeys(name for each in entrants(experiment) for name in _recorded_names(each))
    for name in names:
        yield from _unknown_name_problems(field, "measure", name or " ", known)


def _pane_problems(experiment: Experiment, lesson: Lesson, scene: Scene, pane: Pane) -> Problems:
    yield from _focus_problems(experiment, scene, pane)
    yield from _measure_problems(experiment, "measures", pane.measures)
    for model in pane.models:
        yield from _unknown_name_problems("models", "model", model or " ", _model_names(experiment))
    for race in pane.races:
        yield from _unknown_name_problems("races", "variant", race or " ", _race_names(experiment))
    for figure in pane.figures.values():
        yield from _unknown_name_problems("figures", "figure", figure or " ", lesson.figures)


def _focus_problems(experiment: Experiment, scene: Scene, focus: Focus) -> Problems:
    """The problems with the model, example, layer and heads that a scene or a pane selects."""
    name, variant = focus.model or scene.model, focus.variant or scene.variant
    try:
        entrant = entrant_of(experiment, Figure(model=name, variant=variant))
    except UnmeasurableError:
        yield from _model_or_variant_problems(experiment, focus.model, focus.variant)
        return
    if absence_of(entrant.task):
        return
    for field in ("example", "second"):
        try:
            tokens = task_of(entrant.task).parse(getattr(focus, field, ""))
        except BadInputError as error:
            if getattr(focus, field, ""):
                yield Problem((field,), str(error))
        else:
            task = task_of(entrant.task)
            count = len(tokens)
            if task.sequence:  # its answers are numbered on from the end of the input
                count += task.one(tokens).at.size
            if focus.token is not None and focus.token >= count:
                message = f"there is no token {focus.token}: the {count} count from 0."
                yield Problem(("token",), message)
    racing = (each.model for each in entrants(experiment) if each.variant == entrant.variant)
    attending = [model for model in racing if model.attention_layers]
    model = attending[-1] if attending and not name else entrant.model
    chosen = Heads(layer=focus.layer, head=focus.head, role=focus.role)
    layers = list(model.named_layers)
    if task_of(entrant.task).shape.grid:  # the diagram can show how a picture is cut up
        layers.insert(0, "embedding")
    yield from _heads_problems(model, chosen, (*ROLES, FINDS_THE_ANSWER), layers)
    for index, heads in enumerate(focus.silence or ()):
        for problem in _heads_problems(model, heads, ROLES, model.attention_layers):
            yield problem.under("silence", index)
    for layer in focus.temperature or ():
        yield from _unknown_name_problems(
            "temperature", "attention layer", layer or " ", model.attention_layers
        )
    stages = dict.fromkeys(name for x in model.named_layers.values() for name in x.stages)
    if not isinstance(focus, Pane):  # a scene keeps its stage while the editor changes its panes
        stages |= dict.fromkeys(STEP_STAGES)
    elif focus.kind == "step":
        stages = dict.fromkeys(STEP_STAGES)
    yield from _unknown_name_problems("stage", "stage", focus.stage, stages)
    if focus.tensor and not model.plugin_versions:  # a user's layer does not name its weights
        tensors = weight_shapes(model, task_of(entrant.task).shape)
        yield from _unknown_name_problems("tensor", "tensor", focus.tensor, tensors)


def _heads_problems(
    model: Model, heads: Heads, roles: Collection[str], layers: Collection[str]
) -> Problems:
    yield from _unknown_name_problems("layer", "layer", heads.layer, layers)
    yield from _unknown_name_problems("role", "role", heads.role, roles)
    count = len({head for layer, head in model.every_head if heads.layer in ("", layer)})
    if heads.head is not None and heads.head >= max(1, count):
        yield Problem(("head",), f"there is no head {heads.head}: the {count} count from 0.")


def _try_problems(experiment: Experiment, attempt: Try) -> Problems:
    try:
        plan.checked(edits.apply(experiment, attempt.set))
    except BadInputError as error:
        yield Problem(("set",), f"it cannot apply: {' '.join(str(error).splitlines())}")
