"""Constant tables on an NPU. They avoid PyTorch's allocator, whose pools belong to streams and graphs."""

import contextlib
import weakref
from collections.abc import Callable, Sequence

import torch
import torch_npu

from .._torch.compile import never_compiled
from ..core.cache import forget_all
from ..core.libraries import calls
from ..core.program import Constant
from . import acl
from .tables import TableCache


class DeviceTable:
    def __init__(self, constant: Constant) -> None:
        values = constant.build(*constant.arguments)
        self.constant, self.nbytes, self.address = constant, values.nbytes, acl.upload(values)


class DeviceTables:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        # Prepared calls hold their tables, so they must be forgotten before a dropped table can be freed.
        self.cache: TableCache[DeviceTable] = TableCache(on_drop=forget_all)
        self._unused: list[int] = []
        # A captured graph holds raw addresses, and nothing tells us when it dies.
        self._captured: dict[Constant, DeviceTable] = {}
        self._ever_captured: set[DeviceTable] = set()

    def get(self, constant: Constant) -> DeviceTable:
        return self._captured.get(constant) or self.cache.get(constant, lambda: self._upload(constant))

    def kept_if_captured(
        self, tables: Sequence[DeviceTable], then: Callable[..., None] | None
    ) -> Callable[..., None]:
        """Return a call's first step, which keeps `tables` alive if the call is being captured in a graph."""

        @never_compiled
        def step(*buffers: object) -> None:
            if calls.is_capturing(self._device.index):
                self._ever_captured.update(tables)
                self._captured.update((table.constant, table) for table in tables)
            if then is not None:
                then(*buffers)

        return step

    def _upload(self, constant: Constant) -> DeviceTable:
        with torch_npu.npu.device(self._device):
            # torch_npu may report this device as current while the runtime is still on another one.
            torch_npu.npu.set_device(self._device)
            if self._unused and not calls.is_capturing(self._device.index):
                self._free_unused()
            table = DeviceTable(constant)
        weakref.finalize(table, self._unused.append, table.address).atexit = False
        return table

    def _free_unused(self) -> None:
        addresses = []
        with contextlib.suppress(IndexError):  # other threads take from the list too
            while True:
                addresses.append(self._unused.pop())
        torch_npu.npu.synchronize(self._device)
        for address in addresses:
            acl.free(address)
