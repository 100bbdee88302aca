"""LAPACK's band storage."""

from ...core.views import View


def used_diagonals(a: View, most: int, upper: bool) -> View:
    """Return at most `most` stored diagonals: the main one and those nearest to it."""
    diagonals = min(a.shape[-2], most)
    return a.narrow(-2, a.shape[-2] - diagonals if upper else 0, diagonals)
