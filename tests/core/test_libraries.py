import pytest

from torch_ascend_ops.core import libraries


def test_a_missing_library_tells_both_ways_out():
    with pytest.raises(
        RuntimeError, match=r"libmissing\.so was not built.*outside the source tree.*`make build`"
    ):
        libraries.load_library("missing")
