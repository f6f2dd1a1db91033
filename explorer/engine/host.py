"""One pretrained model: the worker that holds it, and its answers. Closing it frees both."""

from typing import Any

from explorer.engine import messages
from explorer.engine.messages import Probe, Unanswered
from explorer.engine.pool import Pool
from explorer.engine.store import bytes_of
from explorer.processes.worker_process import WorkerProcess, usable_cores
from explorer.spec.run import RunSpec

_ANSWER_BYTES = 8 * 10**6  # beside those that are on show
_MOST_THREADS, _WIDTH_PER_THREAD = 4, 192  # on narrow matrices, threads only wait for each other
_DEATHS = 2  # without an answer between them
_READ_SECONDS = 0.005


class Host:
    def __init__(self, spec: RunSpec, pool: Pool, absence: str) -> None:
        self.spec, self._pool = spec, pool
        self.failure = absence  # why it answers nothing
        self.so_far: dict[Probe, Any] = {}
        self.process: WorkerProcess | None = None
        self.loading = False
        self._answers: dict[Probe, tuple[Any, int]] = {}  # with their sizes, the last used last
        self._wanted: list[Probe] = []
        self._sent: list[Probe] = []
        self._heard = self._deaths = 0
        if not absence:
            self._start()

    @property
    def busy(self) -> bool:
        return bool(self.process and (self.loading or self._sent))

    def answer(self, probe: Probe) -> Any:
        if probe not in self._answers:
            return Unanswered(self.failure) if self.failure else None
        self._answers[probe] = self._answers.pop(probe)
        return self._answers[probe][0]

    def ask(self, probes: list[Probe]) -> None:
        self._wanted = list(dict.fromkeys(probes))
        waiting = [probe for probe in self._wanted if probe not in self._answers]
        self.so_far = {probe: self.so_far[probe] for probe in waiting if probe in self.so_far}
        if self.process and waiting != self._sent:
            self._sent = waiting
            self.process.send(messages.Wanted(waiting, self._heard))

    def poll(self) -> bool:
        """True if there is news."""
        if not (process := self.process):
            return False
        received = process.receive(_READ_SECONDS)
        for message in received:
            self._take(message)
        if process is self.process and not process.alive:
            self._replace()
        return bool(received) or process is not self.process

    def close(self) -> None:
        if self.process:
            self._pool.take_back(self.process)
        self.process, self.loading, self._sent = None, False, []

    def _start(self) -> None:
        self.process, self.loading, self._heard = self._pool.lend(), True, 0
        threads = min(_MOST_THREADS, usable_cores(), 1 + self.spec.model.width // _WIDTH_PER_THREAD)
        self.process.send(messages.Hold(self.spec, threads))
        self.ask(self._wanted)

    def _replace(self) -> None:
        self.close()
        self._deaths += 1
        if self._deaths < _DEATHS:
            self._start()
        else:
            self.failure = (
                f"{self.spec.model.name} stopped its worker twice, probably for lack of memory. "
                "Close other programs, or choose a smaller model."
            )

    def _take(self, message: object) -> None:
        match message:
            case messages.Ready(error=error) | messages.Held(error=error) if error:
                self.failure = error
                self.close()
            case messages.Held():
                self.loading = False
            case messages.SoFar(probe=probe, answer=answer) if probe in self._sent:
                self.so_far[probe] = answer
            case messages.Answered(probe=probe, answer=answer) if probe.key == self.spec.key:
                self._heard, self._deaths = self._heard + 1, 0
                self._sent = [each for each in self._sent if each != probe]
                self._answers[probe] = answer, bytes_of(answer)
                self._forget()

    def _forget(self) -> None:
        """Large answers go first, since the small ones often took longest."""
        spare = [probe for probe in self._answers if probe not in self._wanted]
        excess = sum(self._answers[probe][1] for probe in spare) - _ANSWER_BYTES
        for probe in sorted(spare, key=lambda probe: self._answers[probe][1] < 10**5):
            if excess > 0:
                excess -= self._answers.pop(probe)[1]
