"""The inputs on which two versions are tried. Plain random numbers would miss masks, edges, ties and words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from math import inf, nan, prod
from typing import NamedTuple

from irtool.opdefs.dialect import Sampler
from irtool.running.drawing import Drawer
from irtool.running.sizes import SMALL_SIZES
from irtool.shapes import Tensor
from irtool.values import Array, np
from irtool.values.dtypes import as_array, is_inexact

INTEGER_LIMITS = (30_000, 1000, 100, 30, 10, 5, 3, 2, 1)
"""An integer input that makes the old version fail is drawn below the next of these."""

_OTHER_SIZES = (
    (3, 12, 9, 4, 16),
    (1,),
    (4, 17, 33, 6, 2),
    (2, 3, 2),
    (5, 40, 24, 8),
    (8, 8),
    (13, 2, 11),
    (1, 70, 50),
    (2, 260, 3),
)
_UNMASKED_SHARE = 0.8
_EDGES = (0, 1, -1, 2, 0.5, -0.5)
_EXCEPTIONAL = (inf, nan, -inf, 3e38, -3e38, 1e-30, 1, 0)
_NUMERALS = (b"0", b"1", b"17", b"-3", b"2.5")
_ODD_STRINGS = (b"", b" ", b"A,b;c", "café 中".encode(), b"Hello, World!", b"a  b ", b"x" * 40)


class Trial(NamedTuple):
    """How one input is drawn. `floats` and `integers` name a way of drawing, and integers lie below `limit`."""

    floats: str = "normal"
    integers: str = "natural"
    limit: int = INTEGER_LIMITS[0]
    strings: str = "phrases"
    sizes: Sequence[int] = SMALL_SIZES
    rank: int = 2
    seed: int = 0
    calls: int = 2
    """Of a function that changes state, since a wrong update may show only in a later call."""

    @property
    def is_exceptional(self) -> bool:
        return self.floats == "exceptional"


class Hints(NamedTuple):
    """What the two versions themselves mention, above all where they differ."""

    numbers: Sequence[float] = ()
    words: Sequence[bytes] = ()
    sizes: Sequence[int] = ()
    samplers: Mapping[str, Sampler] = {}
    """For the inputs that an op decodes, by name."""


def trials(hints: Hints) -> Iterator[Trial]:
    """The most telling come first, since a large model gets only a few."""
    ways = [
        Trial(),
        Trial("unit", limit=2, strings="words"),
        Trial("edges", "edges", 3, "odd"),
        Trial("exceptional", limit=5),
        Trial("large", limit=10),
        Trial("hinted", "hinted", 100, "words"),
        Trial("small", "sorted", 5, "numerals"),
        Trial("positive", "positive", 30),
        Trial("pixels", limit=256),
        Trial("ones", "ones", strings="odd"),
        Trial("zeros", "splits", strings="empty"),
        Trial("negative", "signed", 10),
        Trial("normal", "splits", 100, "words"),
    ]
    near_hints = [(size + step, size + 1 + step) for size in hints.sizes for step in (-1, 1)]
    sizes = cycle([SMALL_SIZES, *_OTHER_SIZES[:3], *near_hints, *_OTHER_SIZES[3:]])
    ranks = cycle((2, 1, 3, 2, 4, 0, 2))
    for seed, way in enumerate(ways * 3):
        chosen = next(sizes)
        turn = seed // len(ways) % len(chosen)  # The first axis is not always a batch, so it gets large sizes too.
        yield way._replace(sizes=(*chosen[turn:], *chosen[:turn]), rank=next(ranks), seed=seed)


def drawn_input(drawer: Drawer, trial: Trial, hints: Hints, name: str, tensor: Tensor, total: int) -> Array:
    """`total` is the number of values that row splits should end at."""
    random, sizes, dtype = drawer.start(name, tensor)
    if tensor.dtype == "":
        return drawer.input(name, tensor)
    if tensor.dtype == "string" and (sampler := hints.samplers.get(name)) and trial.strings != "empty":
        return np.array([sampler(random, hints.words or drawer.words) for _ in range(prod(sizes))], object).reshape(
            sizes
        )
    if tensor.dtype == "string":
        return as_array(_strings(random, prod(sizes), trial.strings, hints.words or drawer.words).reshape(sizes), dtype)
    if tensor.dtype == "i1":
        return as_array(random.random(sizes) < {"ones": 2, "zeros": 0}.get(trial.floats, 0.5), dtype)
    if "mask" in name.lower() and (trial.floats, trial.integers) == ("normal", "natural"):
        # A large model gets few inputs, so the first should be a real one: any tokens, but a mask of mostly ones.
        return as_array(random.random(sizes) < _UNMASKED_SHARE, dtype)
    if not is_inexact(tensor.dtype):
        return as_array(_integers(random, sizes, trial, hints, total), dtype)
    real = _floats(random, sizes, trial.floats, hints)
    return as_array(real + 1j * _floats(random, sizes, trial.floats, hints) if dtype.kind == "c" else real, dtype)


def _floats(random: "np.random.Generator", sizes: tuple[int, ...], way: str, hints: Hints) -> Array:
    normal = np.asarray(random.standard_normal(sizes))
    if way in ("normal", "large", "small"):
        return normal * {"normal": 1, "large": 12, "small": 0.004}[way]
    if way in ("unit", "positive", "negative"):
        return np.asarray(random.uniform(*{"unit": (0, 1), "positive": (0.5, 4), "negative": (-3, -0.1)}[way], sizes))
    if way in ("ones", "zeros"):
        return np.full(sizes, float(way == "ones"))
    if way == "pixels":
        return np.asarray(random.integers(0, 256, sizes), float)
    if way == "hinted" and hints.numbers:
        return _spread(random, [each * factor for each in hints.numbers for factor in (1, -1, 1.02, 0.98, 2)], sizes)
    return _spread(random, _EXCEPTIONAL if way == "exceptional" else _EDGES, sizes)


def _spread(random: "np.random.Generator", choices: Sequence[float], sizes: tuple[int, ...]) -> Array:
    """Each of the choices about equally often, in any order. A few elements get the first ones in some trial."""
    return random.permutation(np.resize(np.roll(choices, -int(random.integers(2))), prod(sizes))).reshape(sizes)


def _integers(random: "np.random.Generator", sizes: tuple[int, ...], trial: Trial, hints: Hints, total: int) -> Array:
    limit, way = trial.limit, trial.integers
    if way == "ones":
        return np.full(sizes, min(limit - 1, 1))
    if way in ("edges", "hinted"):
        hinted = [int(each) + step for each in hints.numbers if abs(each) < 2**31 for step in (0, 1, -1)]
        choices = [each for each in (hinted if way == "hinted" else []) if each >= 0] or [0, 1, 2, -1]
        return (
            np.minimum(_spread(random, choices, sizes), limit - 1)
            if way == "edges"
            else _spread(random, choices, sizes)
        )
    least = -limit if way == "signed" else min(limit - 1, 1) if way == "positive" else 0
    drawn = np.asarray(random.integers(least, total + 1 if way == "splits" else limit, sizes))
    if way in ("sorted", "splits") and sizes and sizes[-1]:
        drawn.sort()
        drawn[..., 0], drawn[..., -1] = 0, total if way == "splits" else drawn[..., -1]
    return drawn


def _strings(random: "np.random.Generator", count: int, way: str, words: Sequence[bytes]) -> Array:
    choices = np.array({"odd": _ODD_STRINGS, "numerals": _NUMERALS, "empty": (b"",)}.get(way, words), object)
    lengths = random.integers(1, 9 if way == "phrases" else 2, count)
    return np.array([b" ".join(random.choice(choices, length)) for length in lengths], object)
