"""accelerate(), enable() and disable(): the switches of the hooks."""

import contextlib
from collections.abc import Iterable, Iterator

from .._torch.compile import break_graph
from .._torch.hooks import drop_thread_list, new_thread_list, thread_list
from ..core.block import Block, holding
from .groups import GROUPS, install_all_but
from .report import OpenBlock, Report, every_thread


def accelerate(*, skip: Iterable[str] = (), match_signs: bool = True) -> Block[Report]:
    """Run PyTorch's own calls on our operators, for this thread and the backward passes that it starts.

    Covers `torch.linalg.qr`, `lstsq`, `svd` and `eigh`, the transforms of `torch.fft`, `torch.stft` and
    `istft`, `torch.remainder` and complex arithmetic, whoever calls them. Results are PyTorch's, except that
    remainders are exact, complex infinities follow C99, and half types and empty batches work. On Ascend,
    singular vectors and eigenvectors have our signs. Print the yielded report to see where each call ran.

    `skip` names groups to leave to PyTorch: "qr", "lstsq", "svd", "eigh", "fft", "remainder" or "complex".
    With `match_signs=False` QR, SVD and `eigh` have our signs in place of LAPACK's, and are faster.
    """
    options = _options("accelerate", skip, match_signs)
    break_graph("accelerate")
    return _accelerate(*options)


def enable(*, skip: Iterable[str] = (), match_signs: bool = True) -> Report:
    """Do as `accelerate` does, for every thread and forked worker, until `disable`.

    Another call replaces the options, and returns the same report.
    """
    new = OpenBlock(*_options("enable", skip, match_signs))
    install_all_but(new.skip)
    every_thread.append(new)
    del every_thread[1:]  # of threads that call this together, all get the first one's block
    block = next(iter(every_thread), new)
    block.skip, block.match_signs = new.skip, new.match_signs
    return block.report


def disable() -> None:
    """End `enable`. Open `accelerate` blocks go on."""
    every_thread.clear()


def _options(function: str, skip: Iterable[str], match_signs: bool) -> tuple[frozenset[str], bool]:
    names = frozenset([skip] if isinstance(skip, str) else skip)
    if unknown := names.difference(GROUPS):
        given = ", ".join(sorted(map(repr, unknown)))
        raise ValueError(f"{function}: skip may name {', '.join(GROUPS)}; got {given}")
    if not isinstance(match_signs, bool):
        raise TypeError(f"{function}: match_signs must be True or False; got {match_signs!r}")
    return names, match_signs


@contextlib.contextmanager
def _accelerate(skip: frozenset[str], match_signs: bool) -> Iterator[Report]:
    install_all_but(skip)
    block = OpenBlock(skip, match_signs)
    try:
        yield from holding(thread_list() or new_thread_list(), block, block.report)
    finally:
        if not thread_list():
            drop_thread_list()
