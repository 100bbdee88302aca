"""Ctrl-C, delivered at each place in turn."""

import itertools
import sys


def interrupts_at_every_line(block, every=1):
    """Enter `block()`, interrupted one line of ours later each time. Yields while the error is alive.

    Python itself cannot keep an interrupt from stopping an `__exit__`, so none is sent there.
    """

    def enter_and_leave():
        with block():
            sys.settrace(None)

    for steps in itertools.count(0, every):
        remaining = itertools.count(steps, -1)

        def trace(frame, event, _, remaining=remaining):
            if "torch_ascend_ops" not in frame.f_globals["__name__"]:
                return None
            if event in ("call", "line") and next(remaining) == 0:
                raise KeyboardInterrupt(f"{frame.f_code.co_filename}:{frame.f_lineno}")
            return trace

        sys.settrace(trace)
        try:
            enter_and_leave()
        except KeyboardInterrupt as interrupt:
            yield interrupt
        else:
            assert steps > 5
            return
        finally:
            sys.settrace(None)
