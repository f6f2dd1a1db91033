"""The script's preferences: its pairs of answers, as tokens."""

from dataclasses import dataclass

from explorer.analysis.preferences import comparisons_of, pairs_in_a_step
from explorer.export.script.excerpt import Excerpt
from explorer.export.script.task import literal
from explorer.spec.run import RunSpec
from explorer.tasks.language import as_language
from explorer.tasks.registry import task_of


@dataclass(frozen=True)
class PreferencesCode:
    pairs: str  # a literal
    held_out: str  # likewise; empty for votes, which are all trained on
    drawn: int  # the pairs in each step; 0 if that is all of them
    banned: list[int]


def quote_preferences(spec: RunSpec, excerpt: Excerpt) -> PreferencesCode:
    task = as_language(task_of(spec.task))

    def tokens(*, held_out: bool) -> list[tuple[list[int], ...]]:
        return [
            (task.prompt_tokens(prompt), *(task.answer_tokens(prompt, x) for x in answers))
            for prompt, *answers in comparisons_of(spec, held_out=held_out)
        ]

    pairs, count = tokens(held_out=False), pairs_in_a_step(spec.training.batch)
    held_out = tokens(held_out=True) if spec.model.votes is None else []
    return PreferencesCode(
        pairs=literal(pairs, excerpt),
        held_out=literal(held_out, excerpt) if held_out else "",
        drawn=count if count < len(pairs) else 0,
        banned=task.input_only_tokens,
    )
