"""Registration with PyTorch's dispatcher."""

from collections.abc import Callable

import torch

from .checks import check_storage

# Exported programs name these schemas: they may only gain arguments, with defaults.
library = torch.library.Library("ascend", "DEF")


def define(schema: str, *, kernel: Callable[..., object], fake: Callable[..., object]) -> None:
    name = schema.partition("(")[0]
    library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))

    def checked(*args: object, **kwargs: object) -> object:
        for argument in args:
            if isinstance(argument, torch.Tensor):
                check_storage(name.partition(".")[0], argument)
        return kernel(*args, **kwargs)

    library.impl(name, checked, "CPU")
    library.impl(name, checked, "PrivateUse1")
    torch.library.register_fake(f"ascend::{name}", fake, lib=library)


def prepare_for(*arguments: object) -> None:
    """Load DTensor's rules when one first appears, so that importing the package need not."""
    for argument in arguments:
        if type(argument).__name__ == "DTensor":
            from .. import distributed  # noqa: F401
