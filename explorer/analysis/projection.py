"""A table of vectors as similarities and as points in a plane."""

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.history import Floats
from explorer.analysis.questions import Vectors

_ROUNDS = 6


def vectors_of(table: Floats, initial: Floats) -> Vectors:
    """`initial` is the same table before training."""
    exact = table.astype(np.float64)
    unit = exact / np.maximum(np.linalg.norm(exact, axis=1, keepdims=True), 1e-30)
    centred = _centred(exact)
    points = centred @ _plane(centred, _centred(initial.astype(np.float64)))
    kept = float(np.square(points).sum() / (np.square(centred).sum() or 1))
    return Vectors(table, (unit @ unit.T).astype(np.float32), points.astype(np.float32), kept)


def aligned(points: Floats, earlier: Floats) -> Floats:
    """Turned or mirrored to lie closest to the points that were drawn last (Procrustes).

    No choice of axes from one table alone can keep the picture from ever flipping.
    """
    left, _sizes, right = np.linalg.svd(points.T @ earlier)
    turned: Floats = points @ left @ right
    return turned


def _centred(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """The table less its mean row, padded to two columns so that it has a plane."""
    return np.pad(table - table.mean(axis=0), ((0, 0), (0, max(0, 2 - table.shape[1]))))


def _plane(table: NDArray[np.float64], initial: NDArray[np.float64]) -> NDArray[np.float64]:
    """Two orthonormal axes that keep nearly the most variance, and turn smoothly with the table.

    Exact principal axes jump whenever the second and third change places. These start from the
    initial table's, and take a fixed number of steps of the power method towards the present ones.
    """
    axes: NDArray[np.float64] = np.linalg.eigh(initial.T @ initial)[1][:, :-3:-1]
    covariance = table.T @ table
    covariance = covariance / (np.trace(covariance) or 1) + 1e-9 * np.eye(len(covariance))
    for _ in range(_ROUNDS):
        left, _sizes, right = np.linalg.svd(covariance @ axes, full_matrices=False)
        axes = left @ right  # the nearest orthonormal pair
    return axes
