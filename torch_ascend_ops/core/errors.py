"""The errors by which we refuse a call. Inside accelerate() these, and no others, leave it to PyTorch."""


class Refusal(Exception):
    """A call that we do not cover. The report shows the message up to its first semicolon."""


class ArgumentTypeError(Refusal, TypeError):
    pass


class ArgumentValueError(Refusal, ValueError):
    pass


class DimensionError(Refusal, IndexError):
    pass


class ZeroDivisorError(Refusal, ZeroDivisionError):
    pass


class UnusableDeviceError(Refusal, RuntimeError):
    """We have no kernels for an NPU: its chip is not supported, or they were not built."""
