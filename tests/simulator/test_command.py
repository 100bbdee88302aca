"""python -m torch_ascend_ops.simulator, on whole AscendC programs."""

import functools
import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from tests.simulator.probes import CHIP_910B, CHIP_950
from torch_ascend_ops.simulator import __main__ as command
from torch_ascend_ops.simulator.build import build

CASES = Path(__file__).parent / "programs/cases.asc"
DOUBLING = Path(__file__).parents[2] / "examples/doubling.asc"
COMMAND = [sys.executable, "-m", "torch_ascend_ops.simulator"]
TILES = np.random.default_rng(0).uniform(0.5, 3, (32, 256)).astype(np.float16).astype(np.float32)
TILES[0] -= 2
both_chips = pytest.mark.parametrize("chip", [CHIP_910B, CHIP_950])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return functools.cache(lambda arch: build([CASES], [], arch, tmp_path_factory.mktemp("program")))


@pytest.fixture
def main(tmp_path, monkeypatch):
    """The command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return command.main


@pytest.fixture
def case(main, built, monkeypatch):
    """Runs a kernel of cases.asc, which is built only once. Gives the exit status and the faults."""
    monkeypatch.setattr(command, "build", lambda files, flags, arch, folder: built(arch))
    TILES.tofile("in.bin")

    def run(name, chip=CHIP_910B):
        status = main(["--soc", chip, "--json", "report.json", str(CASES), "--", name])
        return status, json.loads(Path("report.json").read_text())["faults"]

    return run


def output():
    return np.fromfile("out.bin", np.float32).reshape(TILES.shape)


def test_the_walk_through(main, capfd):
    ran = subprocess.run([*COMMAND, DOUBLING], capture_output=True, text=True)
    line = 1 + DOUBLING.read_text().splitlines().index("    Muls(tile, tile, 2.0f, kEach);")
    assert (ran.returncode, ran.stdout) == (1, "42\n")
    assert re.findall(r"(\S+): (\w+) fault", ran.stderr)[0] == (f"{DOUBLING}:{line}", "synchronisation")

    assert main(["-D", "MENDED", "--json", "report.json", "--trace", "trace.json", str(DOUBLING)]) == 0
    printed, report = capfd.readouterr(), json.loads(Path("report.json").read_text())
    assert printed.out == "42\n"
    assert "µs modelled" in printed.err
    (launch,) = report["launches"]
    assert (launch["kernel"], launch["gm_bytes"], report["faults"]) == ("doubling", 2 * 8 * 4096 * 4, [])
    assert 1e-6 < launch["modelled_seconds"] < 1e-5
    assert "Muls" in {event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]}


@both_chips
@pytest.mark.parametrize("kernel, bound", [("floats", 3e-7), ("halves", 2e-3)])
def test_arithmetic(case, kernel, bound, chip):
    a, b = TILES[:2].astype(np.float64)
    binary = [a + b, a - b, a * b, a / b, np.maximum(a, b), np.minimum(a, b)]
    compound = [np.maximum(a + b, 0), np.maximum(a - b, 0), a * b + b, a * b + b, 3 * a + b]
    unary = [np.where(a > 0, a, a / 4), np.maximum(a, 0), np.exp(a), np.log(b), 1 / b, b**-0.5]
    assert case(kernel, chip) == (0, [])
    np.testing.assert_allclose(output()[:17], binary + compound + unary, rtol=bound, atol=2 * bound)


@both_chips
@pytest.mark.parametrize(
    "kernel, expected",
    [
        ("exchange<true>", 2 * TILES[1::-1]),
        ("atomic_sum", TILES[:3].sum(0, keepdims=True)),
        ("liberties", 2 * np.rint(TILES[:1])),
    ],
)
def test_correct_kernels_raise_no_alarm(case, kernel, expected, chip):
    assert case(kernel, chip) == (0, [])
    np.testing.assert_array_equal(output()[: len(expected)], expected)


def test_threads_meet_at_a_barrier(case):
    assert case("reversal", CHIP_950) == (0, [])
    np.testing.assert_array_equal(output()[0], (TILES[0] + TILES[1])[::-1])


@pytest.mark.parametrize(
    "kernel", ["two_faults", "past_the_end", "misaligned", "never_written", "lonely_wait", "lonely_barrier"]
)
def test_each_fault_is_reported_once_at_its_line(case, kernel):
    marks = [re.search(rf"// {kernel} (\w+)$", line) for line in CASES.read_text().splitlines()]
    expected = [(mark[1], str(CASES), number) for number, mark in enumerate(marks, 1) if mark]
    status, faults = case(kernel)
    assert (status, [(fault["kind"], fault["file"], fault["line"]) for fault in faults]) == (1, expected)


@pytest.mark.parametrize(
    "kernel, kind",
    [
        ("exchange<false>", "race"),
        ("wild_pointer", "crash"),
        pytest.param("endless", "hang", marks=pytest.mark.long),
    ],
)
def test_faults_of_a_whole_kernel(case, kernel, kind):
    status, faults = case(kernel)
    assert (status, {fault["kind"] for fault in faults}) == (1, {kind})


def test_the_programs_own_end(case, capfd):
    assert case("own_status") == (7, [])
    assert case("host_crash") == (128 + signal.SIGABRT, [])
    assert "crashed outside its kernels" in capfd.readouterr().err


@pytest.mark.parametrize(
    "source, message",
    [
        ("void f() { AscendC::NoSuchCall(1); }", "the simulator lacks.*AscendC::NoSuchCall"),
        ('#include "lib/matmul_intf.h"', "leaves out the Matmul library"),
        ("int main() { nowhere<<<1>>>(); }", "no __global__ function has that name"),
    ],
)
def test_a_program_that_does_not_build(main, capfd, source, message):
    Path("bad.asc").write_text(source)
    assert main(["--json", "report.json", "bad.asc"]) == 2
    assert re.search(message, capfd.readouterr().err)
    assert json.loads(Path("report.json").read_text()) == {"launches": [], "faults": []}


@pytest.mark.long
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_program_does_not_outlive_the_command(tmp_path, ending):
    source = tmp_path / "sleeper.cpp"
    source.write_text(
        "#include <cstdio>\n#include <unistd.h>\n"
        'int main() { printf("%d\\n", getpid()); fflush(stdout); pause(); }'
    )
    with subprocess.Popen([*COMMAND, source], stdout=subprocess.PIPE) as running:
        program = Path(f"/proc/{int(running.stdout.readline())}")
        running.send_signal(ending)
        assert running.stdout.read() == b""  # it ends when the program's copy of the pipe closes
    time.sleep(0.1)
    assert not program.exists() or "State:\tZ" in (program / "status").read_text()
