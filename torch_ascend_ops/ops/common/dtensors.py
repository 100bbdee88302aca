"""Pass DTensors to `distributed`. DTensor takes a second to import, so the import waits until we meet one."""

from typing import Any

from torch import Tensor

from ..._torch.dispatch import Overload


def is_dtensor(arg: object) -> bool:
    return type(arg).__name__ == "DTensor"


def admit_dtensors(*args: object) -> None:
    """Register the operators with DTensor. Inference mode skips the Autograd key, which would do it."""
    for arg in args:
        if type(arg) is not Tensor and is_dtensor(arg):
            from ... import distributed  # noqa: F401


def run_on_shards(operator: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    from ...distributed import dtensor

    return dtensor.run_on_shards(operator, args, kwargs)
