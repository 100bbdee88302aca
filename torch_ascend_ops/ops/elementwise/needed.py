"""Leaves to torch_npu the complex calls that CANN runs on the AI cores."""

import dataclasses
from typing import Any

import torch

from ...ascend.cann import AI_CORE, place_of
from ...ascend.device import Device
from ...backends.selection import current, is_usable, npu
from ...core.backend import Prepared
from ..common.route import Declined, Route


def _npu_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Device | None:
    """Return the NPU of a call, if we have kernels for it. For audit(), CPU tensors are on one."""
    leaves = [leaf for arg in (*args, kwargs.get("out")) for leaf in (arg if type(arg) is list else [arg])]
    devices = [x.device for x in leaves if isinstance(x, torch.Tensor)]
    devices = [kwargs["device"]] if kwargs.get("device") else devices
    device = next((each for each in devices if each.type != "cpu"), None)
    backend = current().backend if device is None else npu(device) if is_usable(device) else None
    return backend if isinstance(backend, Device) and backend.name == "npu" else None


def is_on_npu(*args: Any, **kwargs: Any) -> bool:
    return _npu_of(args, kwargs) is not None


def where_needed(route: Route) -> Route:
    """Return `route` for only those calls on an NPU that CANN refuses, or runs on the AI CPU or the host."""

    def prepare(*args: Any, **kwargs: Any) -> Prepared:
        device = _npu_of(args, kwargs)
        if device and place_of(device.soc.arch, route.operator, args, kwargs) == AI_CORE:
            raise Declined("torch_npu runs it on the AI cores")
        return route.prepare(*args, **kwargs)

    return dataclasses.replace(route, prepare=prepare)
