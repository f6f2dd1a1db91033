"""The script's reward: its code, and what the loop must know to sample and to spell."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.analysis.reinforcing import group_sizes
from explorer.export.script.excerpt import Excerpt
from explorer.export.script.task import literal
from explorer.plugins.own_reward import OwnRewardSpec
from explorer.plugins.standalone import standalone_code
from explorer.spec import rewards
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.tasks.cutting import spaced_words
from explorer.tasks.language import Language
from explorer.tasks.pairs.small import PromptsAndAnswers
from explorer.tasks.registry import task_of
from explorer.tasks.text import Text

_TEXT = "text_of(given)"


@dataclass(frozen=True)
class RewardCode:
    code: str
    call: str  # empty for the task's own right answer
    needs_row: bool  # it takes the prompt or the right answer
    groups: int
    size: int
    generates: bool
    only_last: bool
    banned: list[int]
    beginning: list[int]  # the tokens of an empty prompt
    pieces: str  # a literal with each token's text, if the reward reads that
    spacing: list[str]  # of words: literals of the tokens with no space before them, and after


def task_members_for_reward(spec: RunSpec) -> list[str]:
    """Those of the task's that the script must have, beyond what examples need."""
    if task_of(spec.task).writes or not spec.own_reward:
        return []
    return ["classes", "text"] if _further_arguments(spec) else ["classes"]


def quote_reward(spec: RunSpec, excerpt: Excerpt) -> RewardCode:
    task, name, further = task_of(spec.task), spec.training.reward, _further_arguments(spec)
    if task.shape.grid and "prompt" in further:
        raise BadInputError(
            f'a script cannot hand a picture to the reward "{name}" as its prompt. Remove that '
            "argument from the reward, or use run.module() in Python."
        )
    own, call = "", ""
    if isinstance(spec.own_reward, OwnRewardSpec):
        own = f"{standalone_code(spec.own_reward.definition)}\n\n\nown_reward = define_{name}()"
        call = f"own_reward({', '.join([_TEXT, *(f'{x}={x}' for x in further)])})"
    elif name != rewards.RIGHT:
        excerpt.add(rewards.__name__, name)
        call = f"{name}({_TEXT})"
    vocabulary = task.vocabulary if call and isinstance(task, Text | PromptsAndAnswers) else None
    spacing = _unspaced(vocabulary.pieces) if vocabulary and vocabulary.kind == "words" else ()
    batch = spec.training.batch
    groups, size = (1, batch) if isinstance(task, Text) else group_sizes(batch)
    return RewardCode(
        code="\n\n\n".join(filter(None, [excerpt.take_definitions(), own])),
        call=call,
        needs_row=bool(further),
        groups=groups,
        size=size,
        generates=task.generates,
        only_last=task.last_answer_is_result,
        banned=task.input_only_tokens if isinstance(task, Language) else [],
        beginning=task.prompt_tokens("") if isinstance(task, Text) else [],
        pieces=literal(list(vocabulary.pieces), excerpt) if vocabulary else "",
        spacing=[literal(tokens, excerpt) for tokens in spacing],
    )


def _unspaced(pieces: Sequence[str]) -> tuple[list[int], list[int]]:
    """The app's rule needs a library that a script must do without, so this lists its results."""
    before = [n for n, piece in enumerate(pieces) if spaced_words(["a", piece])[1] == piece]
    after = [n for n, piece in enumerate(pieces) if spaced_words([piece, "a"])[1] == "a"]
    return before, after


def _further_arguments(spec: RunSpec) -> list[str]:
    """Which of `prompt` and `answer` a plug-in's function takes."""
    if not isinstance(spec.own_reward, OwnRewardSpec):
        return []
    definition = spec.own_reward.definition
    standalone_code(definition)  # which refuses one without a source
    functions = (x for x in ast.parse(definition.source).body if isinstance(x, ast.FunctionDef))
    own = [function.args for function in functions if function.name == definition.name]
    named = {each.arg for given in own for each in (*given.args, *given.kwonlyargs)}
    return [name for name in ("prompt", "answer") if name in named]
