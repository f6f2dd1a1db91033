"""What stands for a model's tokens and positions: vectors, biases, or a picture's filters."""

from functools import partial

from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import Filters
from explorer.analysis.questions import Embeddings, Vectors
from explorer.api.answers.array import Numbers
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import one_of
from explorer.api.figure import Figure
from explorer.drawing.arranging import Draw, headed, in_a_row
from explorer.drawing.heat_map import draw_map
from explorer.drawing.line_chart import draw_chart_with_legend
from explorer.drawing.points import draw_points
from explorer.figures import picture_weights, vectors


class VectorTable(Numbers):
    """As an array, it has a row for each of the `names`.

    `similarity` has their cosines, and `points` their places in the plane that is drawn.
    """

    def __init__(self, viewed: Viewed, question: Embeddings) -> None:
        self._viewed, self._found = viewed, (found := viewed.ask(question))
        super().__init__(found.table, viewed)
        self._noun = "position" if question.of_positions else "token"
        self._axes = f"({self._noun}s, numbers)"
        self.names = vectors.row_names(viewed.frame.task, question, found)
        self.similarity, self.points = found.similarity, found.points

    def figure(self, part: str | None = None) -> Figure:
        """Of all three, or only the "table", the "similarity" or the "plane"."""
        found, viewed, task = self._found, self._viewed, self._viewed.frame.task
        by_position = self._noun == "position"
        table, alike = vectors.vector_pictures(found, self.names, self._noun)
        plane = partial(draw_points, self.points, self.names, "stream", joined=by_position)
        parts: dict[str, Draw] = {
            "table": partial(draw_map, table),
            "similarity": partial(draw_map, alike),
            "plane": headed(f"In a plane, with {found.kept:.0%} of the variance", plane),
        }
        if part is not None:
            part = one_of(part, parts, "part")
        elif task.shape.grid:
            return _positions_on_picture(viewed, found)
        title, note = vectors.TOKENS_TITLE, vectors.about_tokens(task)
        if by_position:
            title, note = vectors.POSITION_TITLES[viewed.model.position], ""
        if part:
            return viewed.figure(parts[part], title, 600, 520, note)
        return viewed.figure(in_a_row(list(parts.values()), (3, 5, 4)), title, 1000, 410, note)


class RelativePositions(Numbers):
    """As an array: a bias, (heads, distances), or Shaw's vectors, (distances, numbers).

    On pictures these are (heads, queries, keys) and (down, right, numbers), with no `distances`.
    """

    def __init__(self, viewed: Viewed, found: dict[str, Floats]) -> None:
        [(kind, table)] = found.items()
        super().__init__(table, viewed)
        self._viewed, self._found, self.distances = viewed, found, list[int]()
        if viewed.frame.task.shape.grid:
            self._axes = "(heads, queries, keys)" if kind == "bias" else "(down, right, numbers)"
        else:
            self._axes = "(heads, distances)" if kind == "bias" else "(distances, numbers)"
            self.distances += vectors.distances_of(table.shape[1 if kind == "bias" else 0])

    def figure(self) -> Figure:
        viewed, found = self._viewed, self._found
        if viewed.frame.task.shape.grid:
            return _positions_on_picture(viewed, found)
        if "bias" in found:
            chart = partial(draw_chart_with_legend, vectors.bias_plot(found["bias"]))
            return viewed.figure(chart, "Relative positions", 640, 340)
        table = partial(draw_map, vectors.distance_table(found["vectors"]))
        return viewed.figure(table, vectors.POSITION_TITLES[viewed.model.position], 720, 400)


def _positions_on_picture(viewed: Viewed, found: Vectors | dict[str, Floats]) -> Figure:
    draw, note = picture_weights.positions_wall(viewed.shown, viewed.model, found)
    return viewed.figure(draw, picture_weights.positions_title(viewed.model), 640, 520, note)


class FirstFilters(Numbers):
    """As an array, it is (filters, height, width, channels): what a bright pixel adds to each.

    Of more than 64 filters it has 32 principal components, and `are_components` is then true.
    """

    _axes = "(filters, height, width, channels)"

    def __init__(self, viewed: Viewed) -> None:
        self._found = viewed.ask(Filters())
        super().__init__(self._found.pictures, viewed)
        self.are_components = self._found.are_components

    def figure(self) -> Figure:
        draw = partial(picture_weights.draw_filters, self._found)
        title = picture_weights.filters_title(self._subject.model, self._found)
        note = f"They have {picture_weights.filters_key(self._found)}"
        return self._subject.figure(draw, title, 720, 360, note)
