"""Making the selection what a scene asks for: its race, model, example and heads."""

from contextlib import nullcontext, suppress

from explorer.analysis.questions import HeadMeasures
from explorer.engine.messages import Probe
from explorer.session.focus import intervention_for, roles_probe
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.session.writing import Writing
from explorer.spec.problems import BadInputError
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Scene
from explorer.spec.training import Intervention


class SceneSetter:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.awaited: Scene | None = None  # whose heads are not known until they are measured
        self.example: tuple[str, str] | None = None  # the race and example that a scene last set

    def select(self, scene: Scene, earlier: list[Scene] | None = None) -> None:
        """Choose the scene's race, model, example and heads. `earlier` scenes lend an example."""
        is_question = self.session.posed is not None  # whose set-up is no part of the study
        with nullcontext() if is_question else self.session.study.entering_scene():
            self._select(scene, earlier)

    def _select(self, scene: Scene, earlier: list[Scene] | None) -> None:
        session = self.session
        variant = self._variant(scene)
        session.select(model=scene.model, variant=variant, token=scene.token, layer="", head=0)
        writing = Writing(scene.prompt or "", scene.sampling or Sampling())
        session.select(intervention=Intervention(), second=None, writing=writing)
        session.select(skip_first=bool(scene.skip_first), pointed=None)
        told = [x.example for x in (*(earlier or ()), scene) if self._variant(x) == variant]
        example = variant, next(filter(None, reversed(told)), "")
        if scene.example or example != self.example:  # or the lecturer's own stays
            self.example = example
            session.select(typed=None, row=0)
            with suppress(BadInputError):  # after an edit, it may no longer fit the task
                session.examples.show_typed(example[1])
        if scene.prompt and not scene.example:
            session.examples.show_writing(writing)
        with suppress(BadInputError):
            session.examples.show_typed_second(scene.second)
        self.awaited = scene
        if not scene.goes_by_role:
            self._intervene(session.make_frame(), None)

    def _variant(self, scene: Scene) -> str:
        return "" if scene.variant == self.session.experiment.race_name else scene.variant

    @property
    def has_applied_intervention(self) -> bool:
        return self.awaited is None

    def roles_probes(self, frame: Frame) -> list[Probe]:
        """What must be answered before the scene can choose or silence heads by their role."""
        if self.awaited and (runs := frame.selected):
            probe = roles_probe(runs, self.awaited.step)
            return [probe] if probe.step in runs.history.snapshots else []
        return []

    def intervene_when_roles_are_known(self, frame: Frame) -> None:
        for measured in map(frame.answers, self.roles_probes(frame)):
            if measured is not None:
                self._intervene(frame, measured if isinstance(measured, HeadMeasures) else None)

    def _intervene(self, frame: Frame, measured: HeadMeasures | None) -> None:
        scene, self.awaited = self.awaited, None
        if scene and (runs := frame.selected):
            acts = intervention_for(scene, runs.model, measured, Intervention())
            with self.session.study.scene_acting():
                self.session.select(model=runs.model.name, **acts)
