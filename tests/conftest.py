import ctypes
import gc
import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from hypothesis import HealthCheck, settings
from torch.utils._pytree import tree_map_only

import torch_ascend_ops
from tests import sampling
from torch_ascend_ops.core import cache, libraries, native

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Inductor would otherwise spend half a minute on a trial program for each instruction set.
os.environ.setdefault("TORCHINDUCTOR_VEC_ISA_OK", "1")

if "STAND_IN_SOC" in os.environ:
    # A thread of torch_npu polls with the shortest sleeps. PR_SET_TIMERSLACK makes them 2 ms.
    ctypes.CDLL(None).prctl(29, ctypes.c_ulong(2_000_000))

CHIPS = ["Ascend910B3", "Ascend950PR_9579"]
HAS_NPU = importlib.util.find_spec("torch_npu") is not None and torch.npu.is_available()
NPU = [pytest.param("npu", marks=pytest.mark.npu)] if HAS_NPU else []


collect_ignore = [] if HAS_NPU else ["npu"]


def pytest_addoption(parser):
    parser.addoption("--libraries", type=Path, help="load the shared libraries from this directory")
    parser.addoption("--cpu-build", help="run this native build, such as wide, not the processor's own")
    parser.addoption("--other-torch", action="store_true", help="sample all grids of the kernels")
    parser.addoption("--whole-grids", action="store_true", help="do not sample the repeated grids")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not sampling.keeps_all:
        dropped = sampling.left_out(config, items)
        config.hook.pytest_deselected(items=list(dropped))
        items[:] = [item for item in items if item not in dropped]


def pytest_collection_finish():
    gc.freeze()  # or each full collection would visit all of PyTorch, and thousands of tests


def pytest_configure(config):
    sampling.keeps_all = config.getoption("--whole-grids")
    if directory := config.getoption("--libraries"):
        libraries.DIRECTORY = directory.resolve()
    if build := config.getoption("--cpu-build"):
        native.instruction_set = lambda: build


@dataclass(frozen=True)
class Backend:
    name: str

    @property
    def device(self):
        return torch.device("npu" if self.name == "npu" else "cpu")

    @property
    def is_ascend(self):
        return self.name not in ("native", "reference")

    def place(self, tensor):
        """`tensor` on the device with its strides, offset and lazy bits, which `.to` would drop."""
        if self.name != "npu":
            return tensor
        storage = torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).to(self.device)
        placed = storage.view(tensor.dtype).as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        torch._C._set_conj(placed, tensor.is_conj())
        torch._C._set_neg(placed, tensor.is_neg())
        return placed

    def run(self, operator, *args, **kwargs):
        """Call `operator` on CPU arguments, giving CPU results."""
        args, kwargs = tree_map_only(torch.Tensor, self.place, (args, kwargs))
        return tree_map_only(torch.Tensor, torch.Tensor.cpu, operator(*args, **kwargs))


def _entered(name):
    chosen = "native" if name == "npu" else name
    with torch_ascend_ops.simulate(name) if name in CHIPS else torch_ascend_ops.use_backend(chosen):
        yield Backend(name)


@pytest.fixture(params=["native", "reference", *CHIPS, *NPU])
def backend(request):
    yield from _entered(request.param)


@pytest.fixture(params=[*CHIPS, *NPU])
def ascend_backend(request):
    yield from _entered(request.param)


@pytest.fixture
def replace_planner(monkeypatch):
    """As monkeypatch.setattr, for what runs only while a call is being prepared."""

    def replace(*arguments):
        monkeypatch.setattr(*arguments)
        cache.forget_all()

    yield replace
    cache.forget_all()


@pytest.fixture(autouse=True)
def seeded():
    torch.default_generator.manual_seed(0)


@pytest.fixture(autouse=True)
def restored_thread_count():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
