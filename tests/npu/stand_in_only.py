"""What only the stand-in can do, in a form that a test for a real NPU may import too."""

import contextlib
import os

import pytest

IS_STAND_IN = "STAND_IN_SOC" in os.environ
needs_stand_in = pytest.mark.skipif(not IS_STAND_IN, reason="needs the stand-in")


def allowing(*places):
    """Let calls leave the AI cores for these places. A real NPU always lets them."""
    if not IS_STAND_IN:
        return contextlib.nullcontext()
    from tests.npu.stand_in import host_operators

    return host_operators.allowing(*places)
