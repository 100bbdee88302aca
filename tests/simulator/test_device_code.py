"""Rules of CANN's compiler that the host's compiler, which builds the simulator, does not know."""

import re
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "csrc" / "ascend"
SOURCES = sorted(path for path in KERNELS.rglob("*") if path.suffix in (".h", ".asc"))

FORBIDDEN = {
    "double": r"\bdouble\b|(?<![\w.])\d+\.\d*(e-?\d+)?(?![\w.])",
    "the standard library": r"\bstd::|#include <(?!cstdint>|stdint\.h>)",
    "a lambda": r"\[[&=]?\]\s*[({]",
    "virtual functions, the heap or exceptions": r"\b(virtual|new|delete|malloc|throw|typeid)\b",
    "a branch for the simulator outside launch.h": r"ASCEND_SIMULATOR(?![\s\S]*<<<)",
}


def launchers(source, *definitions):
    """The exported names that are left after conditional compilation."""
    text = re.sub(r"#include .*", "", source.read_text())
    command = ["c++", "-E", "-x", "c++", *(f"-D{definition}" for definition in definitions), "-"]
    kept = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    return set(re.findall(r"ASCEND_EXPORT int (\w+)", kept))


@pytest.mark.parametrize("arch", [2201, 3510])
@pytest.mark.parametrize("source", sorted(KERNELS.glob("*/*.asc")), ids=lambda path: path.parent.name)
def test_the_host_pass_sees_every_launcher(source, arch):
    """CANN defines __NPU_ARCH__ only when it compiles for the device; the simulator's build always does."""
    on_host = launchers(source, f"ASCEND_ARCH={arch}")
    assert on_host and on_host == launchers(source, f"ASCEND_ARCH={arch}", f"__NPU_ARCH__={arch}")


@pytest.mark.parametrize("feature", FORBIDDEN)
def test_kernels_keep_to_the_devices_subset_of_the_language(feature):
    assert SOURCES
    for source in SOURCES:
        found = re.search(FORBIDDEN[feature], re.sub(r"//.*", "", source.read_text()))
        assert not found, f"{source} has {feature}: {found[0]}"
