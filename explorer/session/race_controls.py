"""The commands that play, pause, rewind and reset the race."""

from collections.abc import Callable

from explorer.session.playback import Stand
from explorer.session.runs import Job, Runs
from explorer.spec.scene import Pace


class RaceControls:
    """What the toolbar's buttons and its timeline do. A session has it as `session.race`."""

    def __init__(
        self, runs: Runs, after_command: Callable[[], None], after_rewind: Callable[[], None]
    ) -> None:
        self._runs = runs
        self._after_command, self._after_rewind = after_command, after_rewind

    def play(self) -> None:
        self._runs.playback.play()
        self._after_command()

    def pause(self) -> None:
        self._runs.playback.pause()
        self._after_command()

    def toggle_play(self) -> None:
        if self._runs.playback.playing:
            self.pause()
        else:
            self.play()

    def set_pace(self, pace: Pace) -> None:
        self._runs.playback.pace = pace
        self._after_command()

    def run_to(self, step: int | None) -> None:
        """Train or rewind to a step, and stop there. None only lifts such a stop."""
        self._runs.playback.run_to(step)
        self._after_command()

    def show_as_it_was(self, step: int) -> None:
        """Stand at a step, with nothing later drawn, even faintly."""
        self._runs.playback.go_to(step)
        self._runs.playback.forget_future()
        self._after_command()

    def return_to(self, stand: Stand) -> None:
        self._runs.playback.return_to(stand)
        self._after_command()

    def single_step(self) -> None:
        self._runs.playback.step_once()
        self._after_command()

    def rewind(self, step: int) -> None:
        """Show the stored step that lies nearest to `step`."""
        playback = self._runs.playback
        playback.go_to(playback.snap(step))
        self._after_rewind()

    def show_adjacent_step(self, direction: int) -> None:
        """Show the stored step before (-1) or after (1) the present one."""
        playback = self._runs.playback
        stops = [stop for stop in playback.stops() if (stop - playback.position) * direction > 0]
        if stops:
            self.rewind(stops[0] if direction > 0 else stops[-1])

    def restart(self) -> None:
        """Stand at step 0, and keep what has been trained."""
        self._runs.restart()
        self._after_command()

    def reset(self) -> None:
        """Stand at step 0, and forget what has been trained."""
        self._runs.forget()
        self._after_command()

    def retry(self) -> None:
        """Give each run that has failed another try."""
        self._runs.retry()
        self.play()

    def start_job(self, job: Job) -> None:
        """Pause the race, and leave the workers to other training, such as a sweep."""
        self._runs.jobs.append(job)
        self.pause()

    def stop_job(self, job: Job | None) -> None:
        self._runs.jobs = [each for each in self._runs.jobs if each is not job]
        self._after_command()
