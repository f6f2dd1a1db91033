"""The open experiment and its file, which another program may change at any time."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.files.disk import fingerprint, same_file
from explorer.files.experiments import save_experiment
from explorer.files.opening import with_files_reread
from explorer.files.sources import is_recording, open_source
from explorer.lessons.validate import lesson_problems
from explorer.session.document import State
from explorer.session.session import Session
from explorer.spec.problems import BadInputError


class ConflictError(BadInputError):
    """The file has changed, and neither it nor the window's version can give way unasked."""

    def __init__(self, message: str, *, opens: bool) -> None:
        super().__init__(message)
        self.opens = opens  # whether the file could be loaded


def reload_changed_file(session: Session) -> bool:
    """Take in what has changed in the file, as an edit that can be undone. True if anything had."""
    state = session.document.state
    path = state.file
    if not path or fingerprint(path) in ("", state.fingerprint):
        return False
    try:
        theirs = open_source(path)
    except BadInputError as error:
        reason = error.reason.splitlines()[0]
        raise ConflictError(
            f"{path.name} has changed on disk, and does not open: {reason} "
            "Mend it there, and it is loaded as you save.",
            opens=False,
        ) from None
    changed = theirs.experiment not in (state.original, state.draft)  # not just its comments
    keeps_study = not state.edited and theirs.experiment.study == state.original.study
    if changed and state.unsaved and not keeps_study:
        raise ConflictError(
            f"{path.name} has changed on disk, and you have other edits here.", opens=True
        )
    if changed:
        new = replace(State.of(theirs), identity=state.identity)
        session.revise(new.with_study(state.draft.study) if keeps_study else new, theirs.histories)
    session.note_file_contents(theirs.experiment, path, theirs.fingerprint)
    return changed


def reload_changed_inputs(session: Session) -> bool:
    """Take up changes to the experiment's data files, which the window never edits."""
    state = session.document.state
    running = with_files_reread(state.experiment)
    if running == state.experiment:
        return False
    draft, original = map(with_files_reread, (state.draft, state.original))
    with suppress(BadInputError):  # Restore needs an original that can run
        state = replace(state, original=checked(original))
    session.revise(replace(state, draft=draft, experiment=checked(running)))
    return True


def recorded_runs(state: State) -> list[History]:
    """The runs in the experiment's file, if that is a recording that still opens."""
    if state.path and is_recording(state.path):
        with suppress(BadInputError):
            return open_source(state.path).histories
    return []


def save(session: Session, path: Path, *, replacing: bool = False) -> None:
    """Raises `ConflictError` if its own file has changed, unless the user is `replacing` that."""
    own_file = (file := session.document.state.file) is not None and same_file(path, file)
    if own_file and not replacing:
        reload_changed_file(session)
    session.finish_checking()
    state = session.document.state
    if state.problems:
        raise BadInputError(
            "Not saved: one setting is impossible, so the file would not open. "
            f"Mend or undo it first: {state.problems[0].message}"
        )
    if is_recording(path):
        from explorer.files.recording import save_recording

        save_recording(path, state.experiment, _with_recorded(session.histories, state))
    else:
        comments = state.path if state.path and not is_recording(state.path) else None
        save_experiment(state.draft, path, comments)
    session.note_file_contents(state.draft, path.absolute(), fingerprint(path))


def caveat(session: Session) -> str:
    """What must follow "Saved", if anything. A student's lesson is judged by its original."""
    if refusal := session.document.refusal:
        return f", but without the change that was refused: {refusal.message}"
    lesson = session.experiment.lesson
    is_original = lesson and lesson.challenge and not lesson.is_students
    if is_original and (fault := next(iter(lesson_problems(session.experiment)), None)):
        return f", but check would refuse it as an original: {fault.message}"
    return ""


def _with_recorded(histories: list[History], state: State) -> list[History]:
    """A recording never shrinks because memory has forgotten its runs, as after Reset."""
    merged = {history.spec.key: history.copy() for history in histories}
    for recorded in recorded_runs(state):
        if recorded.spec.key in merged:
            recorded.absorb(merged[recorded.spec.key])
            merged[recorded.spec.key] = recorded
    return list(merged.values())
