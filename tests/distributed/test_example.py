import os
import subprocess
import sys

import pytest

from examples import distributed_fit

from .ranks import LOOPBACK


@pytest.mark.long
def test_torchrun_fits_the_model():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*torchrun, "--nproc-per-node=2", distributed_fit.__file__]
    printed = subprocess.check_output(command, env=os.environ | LOOPBACK, text=True, timeout=300)
    # Each coefficient's standard error is NOISE / sqrt(rows).
    assert float(printed.split()[-1]) < 4 * distributed_fit.NOISE / 150_000**0.5
