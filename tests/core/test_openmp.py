"""The CPU kernels use PyTorch's OpenMP runtime, whatever it is called."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from torch_ascend_ops.core import libraries, openmp

# With no torch in the process: the first argument stands for its library.
LOAD = """
import ctypes, runpy, sys

ctypes.CDLL(sys.argv[1])
runpy.run_path(sys.argv[2])["share_runtime"]()
ctypes.CDLL(sys.argv[3])
print(open("/proc/self/maps").read())
"""


def runtimes(memory_map):
    return set(re.findall(r"/\S*/libgom\S+", memory_map))


@pytest.mark.parametrize("bundles", [True, False])
def test_one_runtime_is_loaded(tmp_path, bundles):
    """A wheel's copy of libgomp has another name inside too. A PyTorch with no OpenMP bundles none."""
    original = Path(openmp._runtime_path())
    bundled, torch_library = tmp_path / "libgomq.so.1", tmp_path / "libtorch_cpu.so"
    bundled.write_bytes(original.read_bytes().replace(b"libgomp.so.1\0", b"libgomq.so.1\0"))
    if bundles and bundled.read_bytes() == original.read_bytes():
        pytest.skip("this PyTorch's runtime is renamed already")
    link = ["c++", "-shared", "-o", torch_library, f"-Wl,--no-as-needed,-soname,{torch_library.name}"]
    subprocess.run([*link, f"-Wl,-rpath,{tmp_path}", bundled if bundles else "-lm"], check=True)
    arguments = torch_library, openmp.__file__, libraries.DIRECTORY / "libcpu_baseline.so"
    loaded = runtimes(subprocess.check_output([sys.executable, "-c", LOAD, *arguments], text=True))
    assert len(loaded) == 1 and (str(bundled) in loaded) == bundles
