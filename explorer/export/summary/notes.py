"""What a reader of a summary must know in order not to be misled by its numbers."""

from collections.abc import Iterator, Mapping, Sequence

from explorer.analysis.measures import TEST
from explorer.analysis.outcome import SOLVED
from explorer.analysis.task_report import scored_on
from explorer.export.summary.measures import Measures
from explorer.export.summary.rows import RefusedRow, SummaryRow
from explorer.tasks.baselines import baselines, counting_baselines

PEEKS, FEW_ROWS, FLAWED = "†", "‡", "§"  # the marks that lead from a score to its note
_MOST_NAMED = 4  # rows in one note


def label_text(value: object) -> str:
    """A setting's value as it would be typed."""
    if isinstance(value, float):
        return f"{value:.12g}"
    return value if isinstance(value, str) else str(value).lower()


def notes_on_table(
    rows: Sequence[SummaryRow | RefusedRow], measures: Measures, names: Mapping[SummaryRow, str]
) -> list[str]:
    """How to read the columns, and then what holds for some rows. Each thing is said once."""
    notes = [*_on_guessing(measures), *_on_solving(list(measures)), *_on_few_rows(measures)]
    holders: dict[tuple[str, str], list[SummaryRow]] = {}
    for row in measures:
        for marked in _marked_notes(row, measures[row]):
            holders.setdefault(marked, []).append(row)
    for (mark, note), held_by in sorted(holders.items(), key=lambda item: not item[0][0]):
        notes.append(f"{mark} {_subject(held_by, names)}{note}".strip())
    for refused in rows:
        if isinstance(refused, RefusedRow):
            cell = ", ".join(f"{path} = {label_text(x)}" for path, x in refused.labels.items())
            notes.append(f"Refused with {cell}: {refused.reason}")
    return notes


def notes_on_row(row: SummaryRow | RefusedRow, measures: Measures) -> list[str]:
    """For a form that has no room below the table."""
    if isinstance(row, RefusedRow):
        return [f"Refused: {row.reason}"]
    few = [note.removeprefix(FEW_ROWS).strip() for note in _on_few_rows({row: measures[row]})]
    return [*(note for _, note in _marked_notes(row, measures[row])), *few]


def _subject(rows: Sequence[SummaryRow], names: Mapping[SummaryRow, str]) -> str:
    """Whom a note is about: every row, some models wherever they race, or some rows."""
    if len(rows) == len(names) > 1:
        return "All rows: "
    models = dict.fromkeys(row.entrant.model.name for row in rows)
    is_by_model = len(rows) == sum(row.entrant.model.name in models for row in names)
    listed = list(models) if is_by_model else [names[row] for row in rows]
    more = f" and {len(listed) - _MOST_NAMED} more" if len(listed) > _MOST_NAMED else ""
    return f"{'; '.join(listed[:_MOST_NAMED])}{more}: "


def _on_guessing(measures: Measures) -> Iterator[str]:
    tasks = {row.entrant.task for row, names in measures.items() if "accuracy" in names}
    found = {baselines(task).best_guess: baselines(task).strategy for task in tasks}
    if len(found) == 1:
        [(accuracy, strategy)] = found.items()
        yield f"The best trivial guess, {strategy}, has an accuracy of {accuracy:.1%}."
    elif found:
        yield "Best guess: the accuracy of the best trivial strategy, which needs no learning."
    tasks = {row.entrant.task for row, names in measures.items() if "loss" in names}
    if len(tasks) == 1 and (losses := counting_baselines(tasks.pop())):
        said = ", ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
        yield f"The loss from counting tokens alone: {said}."
    if any("character_loss" in names for names in measures.values()):
        yield "The models read different tokens, so their losses are given per character."


def _on_solving(rows: Sequence[SummaryRow]) -> Iterator[str]:
    solvable = [row for row in rows if row.averaged and not row.is_text]
    goal = f"an accuracy of {SOLVED:.0%}"
    if any(row.task.writes for row in solvable):
        goal += " on the answers' tokens"
    if any(row.peeks for row in solvable):
        goal += f" (for {PEEKS}, when generating)"
    if any(row.steps_to_solve for row in rows):
        said = f"Steps to solve: the first measured step with {goal}."
        if any(0 < len(row.steps_to_solve) < len(row.entrant.runs) for row in rows):
            said += " Where only some seeds got there, it is their mean, and says how many did."
        yield said
    elif solvable:
        yield f"No seed reached {goal} within its steps."


def _on_few_rows(measures: Measures) -> Iterator[str]:
    doubts = [
        (row.uncertainty(name) or 0, row, name)
        for row, names in measures.items()
        for name in names
        if row.rests_on_few_rows(name)
    ]
    if not doubts:
        return
    counts = {scored_on(row.entrant.task) for _, row, _ in doubts}
    is_one_count = len(counts) == 1 and not any(name.startswith(TEST) for *_, name in doubts)
    examples = f"only {counts.pop()}" if is_one_count else "few examples"
    points = 100 * max(found for found, *_ in doubts)
    yield (
        f"{FEW_ROWS} Scored on {examples}, so the true score may lie up to {points:.0f} points "
        "away (95% interval). The spread over seeds does not show that."
    )


def _marked_notes(row: SummaryRow, shown: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each with the mark that its scores bear, if they do."""
    if row.peeks:
        yield PEEKS, "Can see the token that it should predict, so these scores mislead."
    if flaw := next((each.flaw for each in row.outcomes if each.flaw), ""):
        yield FLAWED, flaw
    for each in row.outcomes:
        if each.status != "finished":
            verb = each.status if each.status in ("diverged", "failed") else f"was {each.status}"
            fate = "is scored there" if each in row.averaged else "is left out of the means"
            said = f"Seed {each.seed} {verb} at step {each.steps:,}, and {fate}."
            yield "", f"{said} {each.reason}" if each.status == "failed" else said
    if waiting := len(row.entrant.runs) - len(row.outcomes):
        yield "", f"{waiting} of {len(row.entrant.runs)} seeds had not finished training."
    for name in shown:
        if reason := row.cannot_run(name):
            yield "", f'Cannot run on "{name.removeprefix(TEST)}": {reason}.'
    if row.note:
        yield "", row.note
    model = row.entrant.model
    if model.votes == ():
        yield "", "Has no votes yet, so it is still its start."
    elif model.start:
        yield "", f"Starts from {model.start_name}. Steps are counted from there."
