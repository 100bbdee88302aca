"""Find how a chip rounds, where the manual does not say. The kernels keep their bounds either way."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from ..ascend.soc import SOCS
from ..ops.band.functions import ssbmv
from ..ops.fft.functions import rfft
from ..ops.qr.functions import tsqr
from ..simulator.device import USUAL_NUMERICS, use_numerics
from ..simulator.runtime import Numerics
from .targets import Target, seeded_noise, simulated


def observations(target: Target, chip: str) -> Iterator[str]:
    """Report under which settings the simulated `chip` gives exactly the bits that `target` gives."""
    noise, usual = seeded_noise(), USUAL_NUMERICS[SOCS[chip].arch]

    def matching(
        function: Callable[..., Any], arguments: Sequence[Any], settings: Sequence[Numerics]
    ) -> list[Numerics]:
        got, found = target.results(function, arguments), []
        for numerics in settings:
            with use_numerics(numerics):
                if all(map(torch.equal, got, simulated(chip).results(function, arguments))):
                    found.append(numerics)
        return found

    # Too many diagonals for the 950's SIMT kernel, so the vector unit computes it.
    band = noise(70, 1500), noise(1500)
    fused = {each.fused for each in matching(ssbmv, band, [Numerics(fused=False), Numerics(fused=True)])}
    yield _line("vector multiply-adds are fused", fused, usual.fused)
    settings = [
        Numerics(fuses, usual.flush, ulps) for fuses, ulps in itertools.product((False, True), (-1, 0, 1))
    ]
    ulps = {each.divide_ulps for each in matching(tsqr, [noise(40, 6)], settings)}
    yield _line("ulps of error in Div and Sqrt", ulps, usual.divide_ulps)
    yield _line(
        "the cube sums eight terms at a time", {bool(matching(rfft, [noise(20, 400)], [usual]))}, True
    )


def _line(question: str, answers: set[Any], assumed: object) -> str:
    answer = " or ".join(map(str, sorted(answers))) or "none of the simulator's settings"
    return f"{question}: {answer} ({'as assumed' if answers == {assumed} else f'assumed: {assumed}'})"
