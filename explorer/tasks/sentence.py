"""Real words from a small grammar, and one question about them."""

import re

import numpy as np

from explorer.spec import task as specs
from explorer.tasks.task import CUE, SOURCE, UNSCORED, Ints, Random, Task, others, padded

NOUNS = ("dog", "man", "cat", "woman", "fox", "child", "horse", "bird")
ACTS = ("bites", "chases", "sees", "follows", "feeds")
MOVES = ("went", "ran", "walked")
PLACES = ("park", "river", "market", "school", "forest")
TIMES = ("today", "yesterday", "tonight", "earlier")
ASKS = ("who?", "whom?", "where?", "when?")
KINDS = (NOUNS, ACTS, MOVES, PLACES, TIMES, ASKS, ("the",), ("to", "at"))
LONGEST = 10  # today the dog bites the man at the park who?


class Sentence(Task[specs.Sentence]):
    """The time may stand first or last without changing the meaning; the nouns may not swap."""

    pooled = True

    def __init__(self, spec: specs.Sentence) -> None:
        super().__init__(spec)
        self.fields = (tuple(word for kind in KINDS for word in kind),)
        answers = {"who": NOUNS, "whom": NOUNS, "where": PLACES, "when": TIMES}
        self.classes = answers.get(spec.ask, NOUNS + PLACES + TIMES)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        sentences = [self._sentence(random.integers(840, size=10).tolist()) for _ in range(rows)]
        return padded([[self.fields[0].index(w) for w in words] for words in sentences], LONGEST)

    def _sentence(self, dice: list[int]) -> list[str]:
        """`dice` are random numbers that divide evenly among up to eight options."""
        ask = ASKS[dice[0] % 4] if self.spec.ask == "any" else f"{self.spec.ask}?"
        the = ["the"] if dice[1] % 3 else []
        who, place = NOUNS[dice[2] % 8], PLACES[dice[3] % 5]
        if ask == "whom?" or dice[4] % 4:
            whom = [noun for noun in NOUNS if noun != who][dice[5] % 7]
            words = [*the, who, ACTS[dice[6] % 5], *the, whom]
            words += ["at", "the", place] if ask == "where?" or dice[7] % 2 else []
        else:
            words = [*the, who, MOVES[dice[6] % 3], "to", "the", place]
        if ask == "when?" or dice[8] % 3:
            words.insert(0 if dice[8] % 2 else len(words), TIMES[dice[9] % 4])
        return [*words, ask]

    def _source(self, words: list[str]) -> int | None:
        """The position of the word that answers the closing question."""
        verbs = [i for i, word in enumerate(words) if word in ACTS + MOVES]
        if len(verbs) != 1 or words[-1] not in ASKS:
            return None
        kind, within = {
            "who?": (NOUNS, range(verbs[0])),
            "whom?": (NOUNS, range(verbs[0], len(words))),
            "where?": (PLACES, range(len(words))),
            "when?": (TIMES, range(len(words))),
        }[words[-1]]
        found = [i for i in within if words[i] in kind]
        return found[0] if len(found) == 1 and words[found[0]] in self.classes else None

    def solve(self, tokens: Ints) -> Ints:
        answers = np.full((len(tokens), 1), UNSCORED)
        for index, row in enumerate(tokens):
            words = [self.fields[0][token] for token in row[:, 0].tolist()]
            if (source := self._source(words)) is not None:
                answers[index] = self.classes.index(words[source])
        return answers

    def needs(self, tokens: Ints) -> Ints:
        words = self.names(tokens)
        cues = ASKS + (ACTS + MOVES if words[-1] in ("who?", "whom?") else ())
        needs = np.array([[CUE * (word in cues) for word in words]])
        if (source := self._source(words)) is not None:
            needs[0, source] = SOURCE
        return needs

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
        if self._source(self.names(tokens)) is not None:
            return ""
        return "The sentence must have one verb and answer its question once: dog bites man who?"
