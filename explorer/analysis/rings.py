"""The vectors of a clock's numbers as rings: their Fourier components round the clock."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_STRONGEST = 3  # rings


@dataclass(frozen=True)
class Ring:
    """The vectors, seen in the plane in which one frequency turns them."""

    frequency: int  # how many places round the ring each number lies from the one before
    share: float  # of the vectors' variance that has this frequency
    points: NDArray[np.float64]  # (numbers, 2)


def strongest_rings(table: NDArray[np.floating]) -> list[Ring]:
    """Of a table with a row for each number, the three frequencies with the most variance.

    A point is its row's projection and keeps whatever else lies in that plane, so the points form
    a circle only as far as the rows do. Where they do, 0 is at the top and they turn clockwise.
    """
    centred = np.nan_to_num(table, posinf=0, neginf=0).astype(np.float64)
    centred = np.pad(centred - centred.mean(axis=0), ((0, 0), (0, max(0, 2 - table.shape[1]))))
    waves = np.fft.rfft(centred, axis=0)
    powers = np.square(abs(waves)).sum(axis=1)
    if len(table) % 2 == 0:
        powers[-1] /= 2  # every other wave stands for its mirror image too
    rings = []
    for frequency in (1 + np.argsort(-powers[1:], kind="stable")[:_STRONGEST]).tolist():
        sine_and_cosine = np.stack([-waves[frequency].imag, waves[frequency].real], axis=1)
        left, _sizes, right = np.linalg.svd(sine_and_cosine, full_matrices=False)
        axes = left @ right  # the nearest orthonormal pair
        rings.append(
            Ring(frequency, float(powers[frequency] / (powers.sum() or 1)), centred @ axes)
        )
    return rings
