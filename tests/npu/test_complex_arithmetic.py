"""The kernels of complex arithmetic, reached from a block on NPU tensors."""

import pytest

from tests.acceleration.test_complex_arithmetic import PROGRAMS, check_program, needs_2_9
from tests.conftest import Backend

pytestmark = pytest.mark.npu


@needs_2_9
@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_give_the_cpus_results(name):
    check_program(Backend("npu"), name)
