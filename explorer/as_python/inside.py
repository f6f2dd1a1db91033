"""The code for each page of the Inside view. Each function returns the last line."""

from contextlib import suppress

from explorer.analysis.questions import example_of
from explorer.as_python.on_show import OnShow
from explorer.as_python.snippet import Snippet
from explorer.as_python.source import Call, Name
from explorer.figures import vectors
from explorer.figures.maps import has_blocks, has_huge_vocabulary
from explorer.spec.model import HeadName
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import with_visible_spaces
from explorer.tasks.task import SWAPS

# The tensor that a stage of the Maths page works out: the first of these that the layer has.
_TENSORS_OF_STAGE = {
    "embed": ("input",),
    "project": ("queries", "values"),
    "score": ("scores", "weights"),
    "scale": ("logits",),
    "softmax": ("weights",),
    "state": ("state",),
    "read": ("mixed",),
    "sum": ("mixed",),
}


def influence(code: Snippet) -> Call:
    frame = code.frame
    is_whole = frame.task.shape.grid or frame.is_quick(code.runs, SWAPS * len(frame.example))
    return code.on_example("influence", answer=code.answer(), quick=None if is_whole else True)


def one_head(
    code: Snippet, head: HeadName, *, messages: bool = False, key: int | None = None
) -> Call:
    """Of `attention`, which must have been defined. With a `key`, that cell is marked."""
    frame, query = code.frame, code.frame.shown.token
    if query is not None and not frame.task.shape.grid:
        query = frame.shown.query_row(head[0])
    skips = frame.hides_start_token or None
    model = code.runs.model
    named = [model.head_tag(head)] if has_blocks(model) else head  # "5.10", as on screen
    return Call(
        "attention.figure",
        *named,
        query=query,
        key=key,
        messages=messages or None,
        skip_first=skips,
    )


def _heads(code: Snippet, on_show: OnShow) -> Call:
    frame, runs = code.frame, code.runs
    if not (head := frame.selection.head_of(runs.model)):
        return _maths(code, on_show)
    code.define("attention", code.on_example("attention"))
    cell, result = frame.selection.cell, frame.answer(runs, frame.without_influence(runs))
    ranking, key = None, None
    if cell and result and (ranked := cell.ranked(frame.shown, runs.model, result)):
        layers = cell.layers(frame.shown, runs.model, result)
        layer = next(iter(ranked))[0] if len(layers) < len(result.weights) else None
        key = cell.key if head[0] in layers and on_show.page != "messages" else None
        ranking = Call("attention.ranked", cell.query, cell.key, layer=layer)
    if on_show.part == "all":
        is_own = frame.task.shape.grid and frame.task.has_open_end
        code.define("roles", code.on_example("heads") if is_own else code.call("heads"))
        query = frame.shown.token if frame.task.shape.grid else None
        skips = frame.hides_start_token or None
        return ranking or Call("attention.figure", query=query, skip_first=skips)
    if ranking:
        code.define("ranking", ranking)
    return one_head(code, head, messages=on_show.page == "messages", key=key)


def _maths(code: Snippet, on_show: OnShow) -> Call:
    model = code.runs.model
    layer, head = code.frame.selection.part_of(model)
    if not layer:
        raise BadInputError(f"{model.name} has no layers.")
    code.define("tensors", code.on_example("tensors"))
    if on_show.tensor:
        code.define("weights", code.call("weights"))
        return Call("weights.figure", on_show.tensor)
    if on_show.stage == "answer":
        return Call("tensors.figure", "readout.logits")
    explanation = model.named_layers[layer].explanation()
    known = ["input", *(each.name for each in explanation.tensors)]
    shown = [each.name for each in (*explanation.computed, *explanation.fixed)]
    of_stage = [name for name in _TENSORS_OF_STAGE.get(on_show.stage, ()) if name in known]
    name = [*of_stage, *shown, "output"][0]
    return Call("tensors.figure", f"{layer}.{name}", head=head or None)


def _lens(code: Snippet, on_show: OnShow) -> Call:
    calls = {x: code.on_example(x, answer=code.answer()) for x in ("contributions", "lens")}
    if on_show.part:
        return calls[on_show.part]
    code.define("contributions", calls["contributions"])
    return calls["lens"]


def _patching(code: Snippet, on_show: OnShow) -> Call:
    frame, runs = code.frame, code.runs
    second, question = frame.second, frame.patching(runs)
    if not (second and question):
        raise BadInputError("Patching has no second example to compare this one with.")
    found = frame.answer(runs, question)
    if found and not found.streams:
        raise BadInputError("Both examples get the same logits, so there is nothing to patch.")
    is_whole = frame.task.shape.grid or (found and found.together == 1)
    answer, quick = code.answer(always=True), None if is_whole else True
    space = with_visible_spaces(" ")
    between = [frame.task.classes[each].replace(space, " ") for each in question.between or ()]
    call = code.on_example(
        "patching", Name("other"), answer=answer, between=between or None, quick=quick
    )
    code.define("other", code.written(second))
    return call


def _embeddings(code: Snippet, on_show: OnShow) -> Call:
    task = code.frame.task
    if has_huge_vocabulary(task) and not task.shape.grid:
        own, text = vectors.own_tokens(task, code.frame.example), task.text(code.frame.shown.tokens)
        with suppress(BadInputError):
            if vectors.own_tokens(task, example_of(task.parse(text))) == own:
                return code.call("embeddings", text)
        return code.call("embeddings", own)
    return code.call("embeddings")


def _positions(code: Snippet, on_show: OnShow) -> Call:
    if not vectors.positions_question(code.runs.model):
        raise BadInputError(vectors.why_absent("positions", code.runs.model))
    return code.call("positions")


def _habits(code: Snippet, on_show: OnShow) -> Call:
    if not (head := code.frame.selection.head_of(code.runs.model)):
        raise BadInputError(vectors.why_absent("habits", code.runs.model))
    return code.call("habits", *head)


def _answer(code: Snippet, on_show: OnShow) -> Call:
    code.define("logits", code.on_example("logits"))
    code.define("heads", code.on_example("heads"))
    return influence(code)


_PAGES = {
    "answer": _answer,
    "heads": _heads,
    "messages": _heads,
    "maths": _maths,
    "mixing": _maths,
    "lens": _lens,
    "patching": _patching,
    "embeddings": _embeddings,
    "positions": _positions,
    "habits": _habits,
}


def inside(code: Snippet, on_show: OnShow) -> Call:
    return _PAGES[on_show.page or "heads"](code, on_show)
