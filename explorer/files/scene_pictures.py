"""The pictures of a lesson's scenes: their paths, and the copies that go with a lesson.

In memory, a scene's `image` is an absolute path. In what is passed on it is only a name, and
`image_data` holds the pixels. A mere name is never looked for on disk.
"""

import base64
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath

from explorer.drawing.bitmap import Bitmap
from explorer.files.disk import same_file
from explorer.files.pictures import FULL, THUMBNAIL, picture_from, read_picture
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene

_SMALLER_HEIGHTS = (1080, 720, 540)


def picture_name(scene: Scene) -> str:
    return PureWindowsPath(scene.image).name  # which reads both separators


def scene_picture(scene: Scene, height: int = FULL) -> Bitmap:
    """Raises `BadInputError`."""
    if scene.image_data:
        return picture_from(scene.image_data, picture_name(scene), height)
    if not os.path.isabs(scene.image):
        raise BadInputError(f"The picture {picture_name(scene)} is missing.")
    return read_picture(Path(scene.image), height)


def scene_picture_problem(scene: Scene) -> str:
    """Why its picture cannot be shown; empty if it can, or if it has none."""
    try:
        if scene.image:
            scene_picture(scene, THUMBNAIL)
    except BadInputError as error:
        return str(error)
    return ""


def with_pictures_located(experiment: Experiment, folder: Path) -> Experiment:
    """With the absolute path of each picture that it does not hold. None of them is read."""

    def located(scene: Scene) -> Scene:
        if scene.image_data:
            return scene.but(image=picture_name(scene))
        path = folder / os.path.expanduser(scene.image.replace("\\", "/"))
        plain = os.path.abspath(path)  # after a link, ".." leads up from where the link points
        is_plain = same_file(Path(plain), path) or not os.path.exists(path)
        return scene.but(image=plain if is_plain else os.path.realpath(path))

    return change_each_picture(experiment, located)


def with_pictures_held(experiment: Experiment) -> Experiment:
    """With a copy of each picture that can be read, of its pixels alone."""

    def held(scene: Scene) -> Scene:
        with suppress(BadInputError):
            return scene if scene.image_data else _holding(scene, FULL)
        return scene

    return change_each_picture(experiment, held)


def with_pictures_within(experiment: Experiment, most: int) -> Experiment:
    """With smaller copies, if those that it holds have more than so many characters together."""
    smaller = experiment
    for height in _SMALLER_HEIGHTS:
        scenes = smaller.lesson.scenes if smaller.lesson else ()
        if sum(len(scene.image_data) for scene in scenes) > most:
            smaller = change_each_picture(experiment, partial(_holding, height=height))
    return smaller


def change_each_picture(experiment: Experiment, change: Callable[[Scene], Scene]) -> Experiment:
    """Apply `change` to every scene that has a picture."""
    lesson = experiment.lesson
    if not (lesson and any(scene.image for scene in lesson.scenes)):
        return experiment
    scenes = [change(scene) if scene.image else scene for scene in lesson.scenes]
    return experiment.but(lesson=lesson.but(scenes=scenes))


def _holding(scene: Scene, height: int) -> Scene:
    _, file = scene_picture(scene, height).encoded()
    return scene.but(image_data=base64.b64encode(file).decode())
