"""LAPACK's band storage."""

from ...core.views import View


def used_diagonals(a: View, most: int, upper: bool) -> View:
    """The main diagonal and those next to it."""
    diagonals = min(a.shape[-2], most)
    return a.narrow(-2, a.shape[-2] - diagonals if upper else 0, diagonals)
