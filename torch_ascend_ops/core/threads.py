"""The number of threads that a CPU kernel may use."""

import os

import torch

_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


os.register_at_fork(after_in_child=_note_fork)


def thread_count() -> int:
    # OpenMP's pool does not survive a fork: more than one thread would hang in the child.
    return 1 if _forked else torch.get_num_threads()
