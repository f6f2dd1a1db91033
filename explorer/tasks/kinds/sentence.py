"""Real words from a small grammar, and one question about them."""

import re
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.spec.fields import setting
from explorer.spec.task import TaskSpec
from explorer.tasks.task import CUE, PAD, SOURCE, UNSCORED, Ints, Random, Task, others

NOUNS = ("dog", "man", "cat", "woman", "fox", "child", "horse", "bird")
ACTS = ("bites", "chases", "sees", "follows", "feeds")
MOVES = ("went", "ran", "walked")
PLACES = ("park", "river", "market", "school", "forest")
TIMES = ("today", "yesterday", "tonight", "earlier")
ASKS = ("who?", "whom?", "where?", "when?")
KINDS = (NOUNS, ACTS, MOVES, PLACES, TIMES, ASKS, ("the",), ("to", "at"))
WORDS = tuple(word for kind in KINDS for word in kind)
_KIND_OF = np.repeat(np.arange(len(KINDS)), [len(kind) for kind in KINDS])
_VERBS = KINDS.index(ACTS), KINDS.index(MOVES)
LONGEST = 10  # today the dog bites the man at the park who?


class SentenceSpec(TaskSpec):
    """Read a short sentence and answer one question: who did it, to whom, where or when."""

    title = "Sentence"
    rank = 14
    kind: Literal["sentence"] = "sentence"
    ask: Literal["any", "who", "whom", "where", "when"] = setting("any", "The question to ask.")


class Sentence(Task[SentenceSpec]):
    """The time may stand first or last without changing the meaning; the nouns may not swap."""

    pooled = True

    def __init__(self, spec: SentenceSpec) -> None:
        super().__init__(spec)
        self.fields = (WORDS,)
        answers = {"who": NOUNS, "whom": NOUNS, "where": PLACES, "when": TIMES}
        self.classes = answers.get(spec.ask, NOUNS + PLACES + TIMES)
        self._class_of = np.full(len(WORDS), UNSCORED)
        self._class_of[[WORDS.index(word) for word in self.classes]] = range(len(self.classes))

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        dice = random.integers(840, size=(rows, 10)).T  # 840 divides evenly among up to 8 options

        def pick(kind: tuple[str, ...], die: Ints) -> Ints:
            return WORDS.index(kind[0]) + die % len(kind)

        def only(wanted: Any, word: Ints | int) -> Ints:
            return np.where(wanted, word, PAD)

        the, to, at = (WORDS.index(word) for word in ("the", "to", "at"))
        ask = pick(ASKS if self.spec.ask == "any" else (f"{self.spec.ask}?",), dice[0])
        who, other = dice[2] % len(NOUNS), dice[5] % (len(NOUNS) - 1)
        acts = (ask == WORDS.index("whom?")) | (dice[4] % 4 > 0)
        somewhere = ~acts | (ask == WORDS.index("where?")) | (dice[7] % 2 > 0)
        timed = (ask == WORDS.index("when?")) | (dice[8] % 3 > 0)
        slots = [
            only(timed & (dice[8] % 2 > 0), pick(TIMES, dice[9])),
            only(dice[1] % 3 > 0, the),
            pick(NOUNS, who),
            np.where(acts, pick(ACTS, dice[6]), pick(MOVES, dice[6])),
            only(acts & (dice[1] % 3 > 0), the),
            only(acts, pick(NOUNS, other + (other >= who))),
            only(somewhere, np.where(acts, at, to)),
            only(somewhere, the),
            only(somewhere, pick(PLACES, dice[3])),
            only(timed & (dice[8] % 2 == 0), pick(TIMES, dice[9])),
            ask,
        ]
        words = np.stack(slots, axis=1)
        closed_up = np.argsort(words == PAD, axis=1, kind="stable")[:, :LONGEST]
        return np.take_along_axis(words, closed_up, axis=1)[:, :, None]

    def _sources(self, tokens: Ints) -> NDArray[np.bool_]:
        """True at the word that answers each row's closing question, if exactly one does."""
        x = tokens[:, :, 0]
        kind, asked = _KIND_OF[x], x[:, -1:] - WORDS.index(ASKS[0])
        noun, verb = kind == KINDS.index(NOUNS), np.isin(kind, _VERBS)
        after_verb = verb.cumsum(axis=1) > 0
        place, time = kind == KINDS.index(PLACES), kind == KINDS.index(TIMES)
        fitting = (noun & ~after_verb, noun & after_verb, place, time)  # in the order of ASKS
        found = np.select([asked == index for index in range(len(ASKS))], fitting, False)
        clear = (verb.sum(axis=1) == 1) & (found.sum(axis=1) == 1)
        sources: NDArray[np.bool_] = found & clear[:, None] & (self._class_of[x] != UNSCORED)
        return sources

    def solve(self, tokens: Ints) -> Ints:
        answers = np.where(self._sources(tokens), self._class_of[tokens[:, :, 0]], UNSCORED)
        found: Ints = answers.max(axis=1, keepdims=True)
        return found

    def needs(self, tokens: Ints) -> Ints:
        words = self.names(tokens)
        cues = ASKS + (ACTS + MOVES if words[-1] in ("who?", "whom?") else ())
        return np.where(self._sources(tokens[None]), SOURCE, [CUE * (w in cues) for w in words])

    def guesses(self, tokens: Ints) -> dict[str, Ints]:
        def fitting(words: list[str]) -> int:
            kind = {"where?": PLACES, "when?": TIMES}.get(words[-1], NOUNS)
            return self.classes.index(min(word for word in words if word in kind))

        return {"any word that fits": np.array([[fitting(self.names(row))] for row in tokens])}

    def alternatives(self, tokens: Ints, position: int) -> Ints:
        word = self.fields[0][tokens[position, 0]]
        kind = next(kind for kind in KINDS if word in kind)
        allowed = () if kind is ASKS and self.spec.ask != "any" else kind
        return others(tokens[position], 0, [self.fields[0].index(other) for other in allowed])

    def words(self, text: str) -> list[str]:
        words = [f"{w}?" if f"{w}?" in ASKS else w for w in re.findall(r"\w+", text.lower())]
        if words and words[-1] not in ASKS:
            words.append("who?" if self.spec.ask == "any" else f"{self.spec.ask}?")
        return words

    def fault(self, tokens: Ints) -> str:
        if self._sources(tokens[None]).any():
            return ""
        return "The sentence must have one verb and answer its question once: dog bites man who?"
