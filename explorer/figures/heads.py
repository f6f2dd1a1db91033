"""Heads as thumbnails, and what is said of them."""

import math
from dataclasses import replace

import numpy as np

from explorer.analysis.questions import Head
from explorer.drawing.picture import Picture

_THUMBNAIL = 32  # cells across, at most, in a wall of hundreds


def role_name(role: str) -> str:
    """Beside a map, "key" means the vector that a head makes."""
    return {"same key": "same symbol"}.get(role, role)


def coarse(picture: Picture) -> Picture:
    """Each cell with the strongest of those that it stands for, and masked ones empty."""
    values = np.nan_to_num(picture.values, nan=-1, posinf=-1)
    if (stride := math.ceil(len(values) / _THUMBNAIL)) > 1:
        for axis, size in enumerate(values.shape):
            values = np.maximum.reduceat(values, np.arange(0, size, stride), axis)
        rows = [f"near {name}" for name in picture.rows[::stride]]
        columns = [f"near {name}" for name in picture.columns[::stride]]
        picture = replace(picture, rows=rows, columns=columns)
    return replace(picture, values=np.where(values < 0, np.inf, values), empty="not shaded")


def head_caption(head: Head | None, *, brief: bool) -> str:
    """Always as many lines, so that the pictures hold still."""
    lines = [" "] * 3
    if head:
        finds = head.overlap is not None and head.overlap > 0.5
        lines[0] = role_name(head.role) or ("finds the answer" if finds else "no simple pattern")
        lines[1] = f"entropy {head.entropy:.0%}"
        lines[2] = " " if head.overlap is None else f"on the answer {head.overlap:.0%}"
    return lines[0] if brief else "\n".join(lines)
