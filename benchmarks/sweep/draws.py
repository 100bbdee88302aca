"""Draw random calls of the PyTorch functions that accelerate() covers."""

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

INTEGERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)
NORMS = (None, None, "ortho", "forward")


class Draw(NamedTuple):
    name: str  # as in a block's report
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def __str__(self) -> str:
        options = (f"{key}={_shown(value)}" for key, value in self.kwargs.items())
        in_place = " in place" if self.function.__name__.endswith("_") else ""
        return f"{self.name}({', '.join([*map(_shown, self.args), *options])}){in_place}"


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_shown, value))})"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    strides = "" if value.is_contiguous() else f" strides {list(value.stride())}"
    return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}{strides}"


class Dice(random.Random):
    """A seeded source of sizes, dtypes and tensors. `elements` is about the size of the call's input."""

    def __init__(self, seed: str, most_elements: int) -> None:
        super().__init__(seed)
        self.elements = self.size(min(1000, most_elements), most_elements)
        self._values = torch.Generator().manual_seed(self.getrandbits(32))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def size(self, least: int, most: int) -> int:
        """Return a size that is uniform on a logarithmic scale."""
        return round(math.exp(self.uniform(math.log(least), math.log(max(least, most)))))

    def length(self, most: int) -> int:
        """Return a transform's length: a power of two, a product of small primes, or any number."""
        n = self.size(2, most)
        kind = self.randrange(3)
        if kind == 0:
            return 1 << round(math.log2(n))
        smooth = 2
        while 2 * smooth <= n:
            smooth *= self.choice((2, 2, 2, 3, 5))
        return smooth if kind == 1 else n

    def batch(self, count: int, most_dims: int = 2) -> tuple[int, ...]:
        if count <= 1:
            return self.choice(((), (1,)))
        first = self.size(1, count)
        return (first, count // first) if most_dims > 1 and self.chance(0.4) else (count,)

    def real(self) -> torch.dtype:
        return torch.float64 if self.chance(0.25) else torch.float32

    def tensor(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        """Return noise that is contiguous, or has its dimensions in another order, or has gaps."""
        order = list(range(len(shape)))
        if self.chance(0.25):
            self.shuffle(order)
        stored = [shape[dim] for dim in order]
        step, margin = self.choice([(1, 0)] * 8 + [(2, 0), (1, 3)])
        wider = (*stored[:-1], step * stored[-1] + margin)
        if dtype in INTEGERS:
            values = torch.randint(1, torch.iinfo(dtype).max, wider, dtype=dtype, generator=self._values)
        else:
            values = torch.randn(wider, dtype=dtype, generator=self._values)
        return values[..., margin::step].permute([order.index(dim) for dim in range(len(shape))])

    def call(self, name: str, *args: Any, has_out: bool = True, **kwargs: Any) -> Draw:
        """Return a call of the function `name`, which sometimes writes to `out`."""
        function: Any = torch
        for part in name.split(".")[1:]:
            function = getattr(function, part)
        if has_out and self.chance(0.15):
            result = function(*args, **kwargs)
            kwargs["out"] = tuple(result) if isinstance(result, tuple) else result
        return Draw(name, function, args, kwargs)


def _matrices(dice: Dice, is_square: bool = False, most_columns: int = 1024) -> torch.Tensor:
    short = dice.size(2, min(most_columns, math.isqrt(dice.elements)))
    long = short if is_square or dice.chance(0.2) else dice.size(short, dice.elements // short)
    count = dice.elements // (short * long) if dice.chance(0.6) else 1
    return dice.tensor(
        (*dice.batch(count), *((short, long) if dice.chance(0.2) else (long, short))), dice.real()
    )


def _qr(dice: Dice) -> Draw:
    a = _matrices(dice)
    modes = ["reduced"] * 4 + ["r"] + ["complete"] * (a.shape[-2] <= 2 * a.shape[-1])
    return dice.call("torch.linalg.qr", a, mode=dice.choice(modes))


def _lstsq(dice: Dice) -> Draw:
    a = _matrices(dice, most_columns=512)
    sides = () if dice.chance(0.3) else (dice.size(1, 4 * min(a.shape[-2:])),)
    driver = dice.choice((None, None, "gels", "gelsd"))
    return dice.call("torch.linalg.lstsq", a, dice.tensor((*a.shape[:-1], *sides), a.dtype), driver=driver)


def _svd(dice: Dice) -> Draw:
    a = _matrices(dice, most_columns=512)
    if dice.chance(0.3):
        return dice.call("torch.linalg.svdvals", a)
    is_full = max(a.shape[-2:]) <= 2 * min(a.shape[-2:]) and dice.chance(0.3)
    return dice.call("torch.linalg.svd", a, full_matrices=is_full)


def _eigh(dice: Dice) -> Draw:
    a = _matrices(dice, is_square=True, most_columns=512)
    return dice.call(dice.choice(("torch.linalg.eigh", "torch.linalg.eigvalsh")), a, UPLO=dice.choice("LU"))


def _transform(dice: Dice) -> Draw:
    kind = dice.choice(("rfft", "irfft", "fft", "ifft") * 3 + ("hfft", "ihfft"))
    rank = dice.choice((1, 1, 1, 2, 2, 3))
    lengths = [dice.length(round(dice.elements ** (1 / rank))) for _ in range(rank)]
    from_half = kind in ("irfft", "hfft")
    shape = [*dice.batch(dice.elements // math.prod(lengths)), *lengths]
    shape[-1] = shape[-1] // 2 + 1 if from_half else shape[-1]
    dims = list(range(-rank, 0))
    if len(shape) > rank and dice.chance(0.25):  # channels last
        shape, dims = [*shape[1:], shape[0]], [dim - 1 for dim in dims]
    is_real = kind in ("rfft", "ihfft") or (not from_half and dice.chance(0.2))
    x = dice.tensor(shape, dice.real() if is_real else dice.real().to_complex())
    if dice.chance(0.2):  # padded or cut
        lengths = [max(2, round(n * dice.choice((0.5, 1.5, 2)))) for n in lengths]
    name = kind + ("" if rank == 1 else dice.choice("2n") if rank == 2 else "n")
    sizes = (*lengths, *dims) if rank == 1 else (lengths, dims)
    return dice.call(f"torch.fft.{name}", x, *sizes, norm=dice.choice(NORMS))


def _framing(dice: Dice, dtype: torch.dtype) -> tuple[tuple[int, ...], int, dict[str, Any]]:
    """Return a batch, a number of frames and the options that stft and istft share."""
    n_fft = max(4, dice.length(min(8192, dice.elements // 4)))
    width = n_fft if dice.chance(0.7) else dice.randint(n_fft // 2, n_fft)
    hop = max(1, width // 4) if dice.chance(0.5) else dice.size(1, width // 2)
    frames = dice.size(4, dice.elements // n_fft)
    options = {
        "n_fft": n_fft,
        "hop_length": hop,
        "win_length": width,
        "window": torch.hamming_window(width, dtype=dtype),
        "center": width < n_fft or dice.chance(0.8),
        "normalized": dice.chance(0.2),
    }
    return dice.batch(dice.elements // (frames * n_fft), 1), frames, options


def _stft(dice: Dice) -> Draw:
    dtype, is_complex = dice.real(), dice.chance(0.15)
    batch, frames, options = _framing(dice, dtype)
    samples = options["n_fft"] + (frames - 1) * options["hop_length"]
    x = dice.tensor((*batch, samples), dtype.to_complex() if is_complex else dtype)
    options["pad_mode"] = dice.choice(("reflect", "reflect", "constant"))
    options["onesided"] = not is_complex and dice.chance(0.8)
    return dice.call("torch.stft", x, has_out=False, return_complex=True, **options)


def _istft(dice: Dice) -> Draw:
    dtype, onesided = dice.real(), dice.chance(0.7)
    batch, frames, options = _framing(dice, dtype)
    bins = options["n_fft"] // 2 + 1 if onesided else options["n_fft"]
    if dice.chance(0.5):  # as stft gives it
        x = dice.tensor((*batch, frames, bins), dtype.to_complex()).mT
    else:
        x = dice.tensor((*batch, bins, frames), dtype.to_complex())
    options |= {"onesided": onesided, "return_complex": not onesided and dice.chance(0.5)}
    return dice.call("torch.istft", x, has_out=False, **options)


def _shape(dice: Dice) -> tuple[int, ...]:
    last = dice.size(1, dice.elements)
    return *dice.batch(dice.elements // last), last


def _pair(dice: Dice, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    """Return two operands. The second is sometimes broadcast."""
    shape = _shape(dice)
    other = [dice.choice((size, 1)) for size in shape] if dice.chance(0.4) else shape
    return dice.tensor(shape, dtype), dice.tensor(other, dtype)


def _remainder(dice: Dice) -> Draw:
    floats = (torch.float32, torch.float32, torch.float64, torch.float16, torch.bfloat16)
    a, b = _pair(dice, dice.choice(floats + INTEGERS))
    divisor = b if dice.chance(0.6) else dice.choice((3, 7, 100, 2.5 if a.is_floating_point() else 2))
    if dice.chance(0.25):
        return Draw("torch.remainder", torch.Tensor.remainder_, (a, divisor), {})
    return dice.call("torch.remainder", a, divisor)


def _complex(dice: Dice) -> Draw:
    return dice.call("torch.complex", *_pair(dice, dice.real()))


def _polar_form(dice: Dice) -> Draw:
    name, dtype = dice.choice(("abs", "angle", "exp", "sgn", "polar")), dice.real()
    if name == "polar":
        return dice.call("torch.polar", *_pair(dice, dtype))
    z = dice.tensor(_shape(dice), dtype.to_complex())
    if name == "sgn" and dice.chance(0.25):  # exp would overflow if it were repeated in place
        return Draw("torch.sgn", torch.Tensor.sgn_, (z,), {})
    return dice.call(f"torch.{name}", z)


# Each kind of call, with its weight.
KINDS: dict[str, tuple[Callable[[Dice], Draw], int]] = {
    "qr": (_qr, 3),
    "lstsq": (_lstsq, 2),
    "svd": (_svd, 2),
    "eigh": (_eigh, 1),
    "fft": (_transform, 8),
    "stft": (_stft, 2),
    "istft": (_istft, 2),
    "remainder": (_remainder, 3),
    "complex": (_complex, 1),
    "polar": (_polar_form, 3),
}


def draw(seed: int, index: int, most_elements: int, kinds: Sequence[str] = tuple(KINDS)) -> Draw:
    """Return a call that depends only on these arguments."""
    dice = Dice(f"{seed} {index}", most_elements)
    makers, weights = zip(*(KINDS[kind] for kind in kinds), strict=True)
    return dice.choices(makers, weights)[0](dice)
