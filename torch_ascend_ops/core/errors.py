"""The errors by which we refuse a call. Inside accelerate(), only these errors leave a call to PyTorch."""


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
    """An NPU that we have no kernels for: its chip is not supported, or the kernels were not built."""
