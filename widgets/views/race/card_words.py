"""What a card says under its map."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.diagnoses import Diagnosis
from explorer.analysis.frozen import parameters_in_words
from explorer.analysis.measures import TEST, TEST_NEW, format_value, measure
from explorer.analysis.new_rows import frozen_rows_warning
from explorer.analysis.old_task import OLD_MEASURES, forgetting_measure, task_left_behind
from explorer.analysis.plan import cannot_test
from explorer.analysis.questions import ExampleResult, InputGradient
from explorer.drawing.short_forms import percent
from explorer.figures.group import learns_from_reward
from explorer.session.diagnosing import diagnoses_of, has_failed
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.spec import fit, reach
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import HeadName, Model
from explorer.spec.rewards import rewarded_for
from explorer.spec.shape import Shape
from explorer.tasks.notes import counted
from explorer.tasks.pairs.task import Pairs
from widgets.views.race.own_code import OwnReport

_PEEKS = "Sees the token that it should predict."
_CHANGED = (
    "Your changes to its heads show in this example, but not in the scores or charts. "
    "Inside has the score with them."
)


def _fitted(caution: str, *, roomy: bool) -> str:
    """Without its advice, where there is no room for that."""
    fault, stop, _advice = caution.partition(". ")
    return caution if roomy else fault + stop.strip()


def about_map(model: Model, part: HeadName, about: NamedTensor) -> str:
    which = f", head {part[1] + 1}" if model.named_layers[part[0]].head_count > 1 else ""
    signed = " Shades are relative, and grey is negative." if about.scale == "signed" else ""
    if which:
        signed += " Inside has the other heads."
    return f"{model.label(part[0])}{which}: {about.title.lower()}.{signed}"


def _size_and_start(model: Model, shape: Shape) -> tuple[str, str]:
    """In full and in short. Without its start, a head start would pass for quick learning."""
    full, short = parameters_in_words(model, shape)
    if model.start and model.start_name != model.name:
        start = f"from {model.start_name}"
        return f"{full} · {start}", start
    if model.weights:
        return f"{full} · with weights by hand", "weights by hand"
    return full, short


def _about_old_task(runs: ModelRuns) -> str:
    """Its score there at step 0 and now, and how many tokens the new task has added."""
    run, said = runs.entrant.runs[0], []
    if name := forgetting_measure(run):
        about, scores = measure(name), runs.curve(name).mean
        if len(scores) and (now := runs.value(name)) is not None:
            first, last = (format_value(x, share=about.share) for x in (scores[0], now))
            said.append(f"{about.title} {first} → {last}")
    elif task_left_behind(run):
        said.append("Old task: not measured")
    if run.new_tokens:
        said.append(counted(len(run.new_tokens), "new token"))
    return " · ".join(said)


class CardWords:
    def __init__(self, session: Session) -> None:
        self.session = session
        # In a scene, the measures that it charts. Other results would give a later scene away.
        self.charted: Sequence[str] | None = None
        self._about: tuple[object, tuple[str, str], str, str] = (None, ("", ""), "", "")
        self._diagnosed: tuple[object, bool, Diagnosis | None] = (None, False, None)

    def _tells(self, *measures: str) -> bool:
        return self.charted is None or any(name in self.charted for name in measures)

    def diagnosis(self, frame: Frame, runs: ModelRuns) -> Diagnosis | None:
        """Why a finished run did badly. A scene as it was written tells that in its own time."""
        state = self.session.document.state
        is_taught = self.charted is not None and not state.edited
        is_tuned = runs.entrant.training.objective != "examples" and runs.entrant.steps > 0
        is_judged = has_failed(runs) or (is_tuned and runs.step == runs.entrant.steps)
        if is_taught or not is_judged or fit.sees_next_token(runs.model, runs.task.shape):
            return None
        has_evidence = frame.answer(runs, InputGradient()) is not None
        if self._diagnosed[0] is not runs.entrant or self._diagnosed[1] != has_evidence:
            first = next(iter(diagnoses_of(state, frame, runs)), None)
            self._diagnosed = runs.entrant, has_evidence, first
        return self._diagnosed[2]

    def describe(self, frame: Frame, runs: ModelRuns) -> tuple[tuple[str, str], str, str]:
        """Its parameters in full and in short, how it mixes positions, and any caution."""
        if self._about[0] is not runs.entrant:
            model, shape = runs.model, runs.task.shape
            self._about = (
                runs.entrant,
                _size_and_start(model, shape),
                f"{reach.describe_reach(model, shape)} {reach.describe_mixing(model)}",
                next(iter(fit.cautions(model, shape)), ""),
            )
        return self._about[1:]

    def flagged(self, frame: Frame, runs: ModelRuns) -> bool:
        peeks = fit.sees_next_token(runs.model, frame.task.shape)
        return peeks and (self._tells("generated") or not frame.task.generates)

    def warning(
        self, frame: Frame, runs: ModelRuns, own: OwnReport, *, roomy: bool
    ) -> tuple[str, str]:
        """With its label's role."""
        if runs.endings:
            seed, ending = runs.endings[0]
            others = len(runs.endings) - 1
            who = f"Seed {seed}" + (f" and {others} more" if others else "")
            return f"{who} {ending.status} at step {ending.step}. {ending.reason}", "bad"
        said = []
        if self.flagged(frame, runs) and (roomy or own.layer or not frame.task.generates):
            lines = fit.look_ahead_notes(runs.model, frame.task.shape)
            said.append(_fitted(lines[0], roomy=roomy) if lines else _PEEKS)
        if frame.intervention(runs):
            said.append(_CHANGED if roomy else "The scores leave out your changes.")
        if said:
            return " ".join(said), "warn"
        if roomy and (frozen := frozen_rows_warning(runs.entrant.runs[0])):
            return frozen, "warn"
        return _fitted(next(iter(own.cautions), ""), roomy=roomy), "warn"

    def remark(
        self,
        frame: Frame,
        runs: ModelRuns,
        result: ExampleResult | None,
        page: str,
        on_samples: str,
        roomy: bool,
    ) -> tuple[str, str]:
        """`result` is given if its influence is on show."""
        model, (_, mixing, caution) = runs.model, self.describe(frame, runs)
        if result and result.influence is None and not frame.is_dragging:
            paused = "At this size, influence is measured when you pause."
            return paused if frame.playing else "Measuring influence…", "small"
        if result and result.influence is not None and np.isnan(result.influence).any():
            return "At this size, the hatched columns are not measured.", "small"
        if page == "attention" and not model.heads:
            is_crowded = frame.task.shape.grid and not roomy
            return "Influence" if is_crowded else "No attention, so this is influence.", "small"
        if caution and roomy and not fit.sees_next_token(model, frame.task.shape):
            return caution, "warn"
        if page == "writing":
            return on_samples or reach.describe_reach(model, frame.task.shape), "small"
        found = self.diagnosis(frame, runs)
        if frame.task.shape.grid:  # whose card is narrow, and needs its height for the picture
            mixing = reach.describe_reach(model, frame.task.shape)
        says_mixing = roomy and not (model.heads or (found and found.is_fault))
        return mixing if says_mixing else "", "small"

    def facts(self, frame: Frame, runs: ModelRuns, result: ExampleResult | None) -> str:
        """The scores that the headline figure must not be taken for."""
        facts = []
        if learns_from_reward(runs):
            facts.append(f"Rewarded for {rewarded_for(runs.entrant.training.reward)}")
        if runs.model.votes == ():
            facts.append("It is still its start. Vote on its samples in Write.")
        elif (drift := runs.value("drift")) is not None:
            facts.append(f"Drift {drift:.2f} · variety {runs.score('variety')}")
        if learns_from_reward(runs):  # the headline of the other cards, to compare with them
            if isinstance(frame.task, Pairs):
                facts.append(f"Its likeliest answer is wholly right: {runs.score('whole')}")
            elif not (frame.text or runs.model.decoder):
                facts.append(f"Accuracy {runs.score('accuracy')}")
        if runs.model.decoder:
            whole, forced = runs.score("whole"), runs.score("forced")
            tokens = runs.score("accuracy")
            all_three = f"Tokens {tokens} · whole answers {whole} · teacher-forced tokens {forced}"
            facts.append("" if frame.task.pooled else all_three)  # with one answer, they agree
        if frame.task.generates and result and self._tells("generated"):
            made = [frame.task.classes[token] for token in result.generated if token >= 0]
            wrong = int(
                (np.array(result.generated) != frame.shown.solved.targets[0])[
                    frame.shown.solved.scored[0]
                ].sum()
            )
            verdict = "" if not made else f" ({wrong} wrong)" if wrong else " (all right)"
            words = " ".join(made[:12]) + (" …" if len(made) > 12 else "")
            facts.append(f"Generating {percent(runs.value('generated'))}: {words}{verdict}")
        spec, tests = runs.entrant.runs[0], []
        if self._tells(*OLD_MEASURES):
            facts.append(_about_old_task(runs))
        for name, tested in [t for t in spec.tests if self._tells(TEST + t[0], TEST_NEW + t[0])][
            :3
        ]:
            refused = cannot_test(spec.model, spec.task, tested)
            tests.append(f"{name}: {'cannot run' if refused else runs.score(TEST + name)}")
        return "\n".join(filter(None, [*facts, " · ".join(tests)]))
