"""A worker's probes. It works on the most urgent one, from one pause to the next."""

from dataclasses import dataclass
from typing import Any

from cachetools import LRUCache

from explorer.analysis.questions import Script
from explorer.engine import messages
from explorer.engine.failures import reason_for
from explorer.engine.messages import Link, Probe
from explorer.engine.reporter import Activity, Reporter
from explorer.export import script
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.progress import InParts

_PART_SECONDS = 0.1  # of a probe's own work, between the parts of its answer that are sent


@dataclass
class Pending:
    """A probe that has been asked and not yet answered."""

    probe: Probe
    weights: messages.Weights
    activity: Activity
    parts: InParts[Any]
    reported: float = 0.0  # the activity's seconds when a part was last sent


class Answering:
    def __init__(self, link: Link, reporter: Reporter) -> None:
        self._link, self._reporter = link, reporter
        self._pending: dict[Probe, Pending] = {}  # the most urgent first
        self._weights: LRUCache[str, messages.Weights] = LRUCache(messages.HELD_RUNS)
        self._networks: LRUCache[str, LoadedModel] = LRUCache(messages.HELD_RUNS)  # to put them in

    @property
    def most_urgent(self) -> Pending | None:
        return next(iter(self._pending.values()), None)

    def take(self, message: messages.Probes) -> None:
        for probe, sent in message.new.items():
            if sent:
                self._weights[probe.key] = sent
            weights, activity = self._weights[probe.key], Activity(probe, "answering", probe.step)
            self._pending[probe] = Pending(probe, weights, activity, self._in_parts(probe, weights))
        # One that is listed and not pending has been answered while the message was on its way.
        self._pending = {x: self._pending[x] for x in message.order if x in self._pending}

    def go_on(self, pending: Pending) -> None:
        """Work on a probe until its next pause or its end, and send what there is to send."""
        try:
            with self._reporter.at(pending.activity):
                so_far = next(pending.parts)
        except StopIteration as end:
            self._finish(pending.probe, end.value)
        except Exception as error:
            self._finish(pending.probe, messages.Unanswered(reason_for(error)))
        else:
            if so_far and pending.activity.seconds > pending.reported + _PART_SECONDS:
                pending.reported = pending.activity.seconds
                self._link.send(messages.PartialAnswer(pending.probe, so_far()))

    def _in_parts(self, probe: Probe, weights: messages.Weights) -> InParts[Any]:
        if isinstance(probe.question, Script):
            return script.answer(weights.spec, probe.question, weights.values)
        if probe.key not in self._networks:
            self._networks[probe.key] = LoadedModel(weights.spec)
        loaded = self._networks[probe.key]
        return (yield from probes.begin(loaded, probe.step, weights.values, probe.question))

    def _finish(self, probe: Probe, answer: Any) -> None:
        del self._pending[probe]
        self._link.send(messages.Answered(probe, answer))
