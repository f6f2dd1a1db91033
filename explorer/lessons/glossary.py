"""The words that a lesson may not take for granted, and where a lesson first uses each."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

from explorer.drawing.latex import blanked, outside_formulas, readable
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson, Slide
from explorer.spec.lineage import as_built


@dataclass(frozen=True)
class Term:
    """A word of the field, with the short explanation that a lesson gives for it."""

    word: str
    meaning: str
    spellings: str = ""  # a pattern, if there are more than the word and its plural
    basic: bool = False  # known to whoever knows what a neural network is, so only on hover


TERMS = (
    Term("token", "one piece of the input, such as a word or part of a picture"),
    Term("attention", "a layer in which each token takes a weighted mix of what the tokens hold"),
    Term("head", "one copy of attention; a layer may run several side by side"),
    Term("query", "the numbers with which a token says what it looks for", "quer(?:y|ies)"),
    Term("key", "the numbers by which a token can be found"),
    Term("value", "the numbers that a token hands over when it is found"),
    Term("softmax", "turns scores into positive weights that add up to 1"),
    Term("temperature", "a number that divides the scores; the higher, the more even the weights"),
    Term("entropy", "how evenly weights are spread, from all on one token to the same on each"),
    Term("embedding", "the list of numbers that stands for a token"),
    Term("width", "how many numbers stand for each token"),
    Term("positional encoding", "numbers that tell a network where each token stands"),
    Term("sinusoidal", "a fixed pattern of waves for each position", "sinusoid(?:al|s)"),
    Term("rotary", "turns queries and keys by their positions, so that scores see distances"),
    Term("relative bias", "a learned bonus on the score, for each distance between two tokens"),
    Term("transformer", "a network of attention layers, each followed by an MLP"),
    Term("MLP", "two ordinary layers, applied to each token by itself"),
    Term("dense", "joins every input number to every unit, each by a weight of its own"),
    Term("convolution", "slides one small set of weights along the input"),
    Term("kernel", "a convolution's weights; its size is how many tokens it reads at once"),
    Term("filter", "the weights with which one unit reads a small square of a picture"),
    Term("class token", "an extra token that is no patch, at which the answer is read"),
    Term("patch", "a small square of a picture, which is one token", "patch(?:es)?"),
    Term("dilation", "gaps between the tokens that a kernel reads", "dilat(?:ion|ed|es?)"),
    Term("recurrent", "reads token after token, and carries a memory along"),
    Term("RNN", "the simplest recurrent network"),
    Term("LSTM", "a recurrent network with gates that guard its memory"),
    Term("GRU", "a layer that reads token after token, and carries a memory along"),
    Term("SSM", "a state space: a layer with one memory of fixed size"),
    Term("gMLP", "an MLP in which a fixed mix of all tokens multiplies each token"),
    Term("state space", "a layer with one memory, which fades and is written to at each token"),
    Term(
        "linear attention", "attention without the softmax, so that the past adds up to one state"
    ),
    Term("state", "a memory of fixed size that a layer carries from token to token"),
    Term("cache", "the keys and values of earlier tokens, kept so as not to compute them again"),
    Term("residual", "adds a layer's output to its input, instead of replacing it"),
    Term("mask", "forbids each token to look at later ones", "(?:un)?mask(?:ed|s)?"),
    Term("encoder", "the part of a network that reads the input"),
    Term("decoder", "the part of a network that writes the answer, token by token"),
    Term("sub-word", "a token for a common run of letters, learned from the text"),
    Term("vocabulary", "all the different tokens that a model knows", "vocabular(?:y|ies)"),
    Term("top-k", "draws only among the k likeliest tokens"),
    Term("top-p", "draws only among the likeliest tokens that together have probability p"),
    Term("look-up", "the task of answering c? with the number in the pair c=4"),
    Term("influence", "how far an answer moves when one token is changed or covered"),
    Term("weight decay", "shrinks every parameter a little at each step of training"),
    Term("SGD", "moves each parameter against its gradient, by the learning rate times it"),
    Term("momentum", "adds most of the last step of training to the next"),
    Term("Adam", "divides each parameter's step by the usual size of its gradient"),
    Term("pretraining", "a long first training on plain text, before any special task"),
    Term("base model", "a model after pretraining, which has not been tuned for anything"),
    Term("chat template", "the fixed tokens that are put around each turn of a conversation"),
    Term("fine-tuning", "further training of a trained model, on other examples"),
    Term("LoRA", "freezes a model's matrices, and trains a small change beside each"),
    Term("reward", "a score for what a model has written, which training raises"),
    Term("leash", "a price on moving away from the model that training started from"),
    Term("drift", "how far a model's odds have moved from those of its start"),
    Term("DPO", "direct preference optimisation: tuning on pairs of a better and a worse answer"),
    Term("variance", "how widely points are spread: their mean squared distance from their centre"),
    Term("held-out", "kept out of training, and used only for scoring"),
    Term("seed", "one try, from a random start of its own"),
    Term("multiply-add", "one multiplication and one addition: the unit of a network's work"),
    Term("parameter", "a number that training adjusts", basic=True),
    Term("step", "one update of the parameters, from one batch of examples", basic=True),
    Term("loss", "how wrong the answers are; training lowers it", "loss", basic=True),
    Term("gradient", "how the loss would change with each parameter or input", basic=True),
    Term("learning rate", "how far each step moves the parameters", basic=True),
)
_ANY_TERM = "|".join(f"({term.spellings or term.word + 's?'})" for term in TERMS)
_TERM_USE = re.compile(rf"(?<![\w{{-])(?:{_ANY_TERM})(?![\w}}-])", re.IGNORECASE)
_STARRED_TERM = re.compile(rf"\*(?:{_ANY_TERM})\*", re.IGNORECASE)
SEED_TERM = next(term for term in TERMS if term.word == "seed")


@dataclass(frozen=True)
class TermUse:
    """One place in a text at which a term occurs."""

    term: Term
    start: int
    end: int
    defines: bool  # the writer has put it in stars, since the sentence says what it means


@lru_cache(maxsize=1024)  # every frame looks through all earlier screens
def find_terms(text: str) -> tuple[str, list[TermUse]]:
    """The text without the stars around its terms, and the terms in it. Other stars stay."""
    found = _STARRED_TERM.finditer(blanked(text))
    starred = [match.start() - 2 * n for n, match in enumerate(found)]
    text = outside_formulas(text, partial(_STARRED_TERM.sub, lambda match: match[0][1:-1]))
    return text, [
        TermUse(TERMS[(match.lastindex or 1) - 1], *match.span(), match.start() in starred)
        for match in _TERM_USE.finditer(blanked(text))
    ]


def without_stars(text: str) -> str:
    """The text without the stars that mark the terms which it defines."""
    return find_terms(text)[0]


def plain(text: str) -> str:
    """For a label: without those stars, and with its formulas in plain characters."""
    return readable(without_stars(text))


def slide_texts(experiment: Experiment, slide: Slide) -> Iterator[str]:
    """All that the lesson writes on a slide, and the abbreviations that name the layers there."""
    lesson = experiment.lesson or Lesson()
    if slide == "prediction":
        if asked := lesson.prediction:
            yield from (asked.question, *asked.options)
    elif slide == "findings":
        yield lesson.takeaway
    else:
        yield from (slide.title, slide.text)
        yield from (words for pane in slide.show for words in (pane.title, pane.note))
        yield from (claim.text for i, claim in enumerate(lesson.claims) if i in slide.claims)
        for pane in (pane for pane in slide.show if pane.kind in ("models", "diagram")):
            named = pane.models if pane.kind == "models" else [pane.model or slide.model]
            shown = (model for model in experiment.models if model.name in named or not named)
            models = (as_built(experiment, model) for model in shown)
            titles = (x.short or x.title for model in models for x in model.named_layers.values())
            yield from filter(str.isupper, titles)


def footnotes(
    experiment: Experiment, index: int, before: Iterable[int] | None = None
) -> list[Term]:
    """The terms that appear for the first time on this slide, unless its own words define them.

    `before` are the slides that have been shown, if a class leaves some out.
    """
    slides = (experiment.lesson or Lesson()).slides

    def uses_on(number: int) -> list[TermUse]:
        texts = slide_texts(experiment, slides[number]) if number < len(slides) else ()
        return [use for text in texts for use in find_terms(text)[1]]

    uses, earlier = uses_on(index), range(index) if before is None else before
    known = {use.term for number in earlier if number != index for use in uses_on(number)}
    known |= {use.term for use in uses if use.defines or use.term.basic}
    return list(dict.fromkeys(use.term for use in uses if use.term not in known))
