"""Ctrl-C, delivered at each place in turn."""

import itertools
import sys


def interrupts_at_every_line(block, every=1):
    """Enter and leave `block()`, interrupted one step later each time. Yields while the error is alive."""

    def enter_and_leave():
        with block():
            pass

    enter_and_leave()  # so that nothing is imported below
    for steps in itertools.count(0, every):
        remaining = itertools.count(steps, -1)

        def trace(frame, event, _, remaining=remaining):
            in_block = frame.f_code is not enter_and_leave.__code__
            if in_block and event in ("call", "line") and next(remaining) == 0:
                raise KeyboardInterrupt(f"{frame.f_code.co_filename}:{frame.f_lineno}")
            return trace if "torch_ascend_ops" in frame.f_globals["__name__"] else None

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
