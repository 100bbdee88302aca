"""How the build finds CANN and what it asks of the compiler, against a stand-in that compiles nothing."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CANN = str(Path(__file__).parent / "cann")


def cmake(*arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if "ASCEND" not in name}
    inherited["PATH"] = f"{CANN}/bin:{inherited['PATH']}"
    return subprocess.run(["cmake", *arguments], env=inherited | variables, text=True, capture_output=True)


def configure(directory, **variables):
    return cmake(
        "-S", ROOT, "-B", directory, "-G", "Ninja", f"-DLIBRARY_DIRECTORY={directory}/lib", **variables
    )


def ascend_targets(directory):
    return sorted(set(re.findall(r"ascend_\d{4}", cmake("--build", directory, "--target", "help").stdout)))


def test_each_architecture_gets_a_library_of_every_kernel(tmp_path):
    assert configure(tmp_path, ASCEND_HOME_PATH=CANN, TORCH_ASCEND_OPS_REQUIRE_CANN="1").returncode == 0
    built = cmake("--build", tmp_path, "--target", "ascend_2201", "ascend_3510", ASCEND_HOME_PATH=CANN)
    assert built.returncode == 0, built.stdout
    sources = sorted(str(path) for path in ROOT.glob("csrc/ascend/*/*.asc"))
    assert sources
    for arch in (2201, 3510):
        commands = [path.read_text().split() for path in tmp_path.glob(f"ascend_{arch}*/**/*.asc.o")]
        assert sorted(command[-1] for command in commands) == sources
        for command in commands:
            options = {word for word in command if word.startswith("-")} - {
                "-o",
                "-c",
                f"-Dascend_{arch}_EXPORTS",
            }
            assert options == {
                f"--npu-arch=dav-{arch}",
                f"-DASCEND_ARCH={arch}",
                "-DK_MAX_SHAPE_DIM=0",
                "-DNO_OVERLAP_IN_MULTI_REPEAT",
                "--cce-auto-sync=on",
                "-fPIC",
                f"-I{ROOT}/csrc/ascend",
            }
        assert (tmp_path / f"lib/libascend_{arch}.so").read_text().count(".asc.o") == len(sources)


@pytest.mark.sampled
@pytest.mark.parametrize(
    "variables, targets",
    [
        ({}, []),
        ({"TORCH_ASCEND_OPS_REQUIRE_CANN": "0"}, []),
        ({"ASCEND_HOME_PATH": CANN, "UNKNOWN_ARCHS": "dav-3510"}, ["ascend_2201"]),
        ({"ASCEND_HOME_PATH": CANN, "CHIP": "Ascend 910B3"}, ["ascend_2201"]),
        ({"ASCEND_HOME_PATH": CANN, "CHIP": "Ascend950PR"}, ["ascend_3510"]),
        ({"ASCEND_HOME_PATH": CANN, "TORCH_ASCEND_OPS_ARCHS": "dav-3510"}, ["ascend_3510"]),
        (
            {"ASCEND_HOME_PATH": CANN, "TORCH_ASCEND_OPS_ARCHS": "dav-3510, dav-2201"},
            ["ascend_2201", "ascend_3510"],
        ),
    ],
)
def test_the_environment_picks_the_chips(tmp_path, variables, targets):
    assert configure(tmp_path, **variables).returncode == 0
    assert ascend_targets(tmp_path) == targets


@pytest.mark.sampled
@pytest.mark.parametrize(
    "variables, message",
    [
        ({"TORCH_ASCEND_OPS_REQUIRE_CANN": "1"}, "ASCEND_HOME_PATH is not"),
        ({"ASCEND_HOME_PATH": CANN + "-gone"}, "names no directory"),
        (
            {"ASCEND_HOME_PATH": CANN, "UNKNOWN_ARCHS": "dav-2201 dav-3510"},
            "unsupported architecture dav-2201",
        ),
        ({"ASCEND_HOME_PATH": CANN, "TORCH_ASCEND_OPS_ARCHS": "dav-2002"}, "got dav-2002"),
    ],
)
def test_a_build_that_cannot_be_what_was_asked_stops(tmp_path, variables, message):
    configured = configure(tmp_path, **variables)
    assert configured.returncode != 0
    assert message in " ".join(configured.stderr.split())
