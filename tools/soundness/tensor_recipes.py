"""Recipes for straight-line code: array ops, neural-network ops and arithmetic on sizes."""

import numpy as np

from tools.soundness.builder import Builder, Recipe
from tools.soundness.program import Statement, Value

_ZERO = np.float32(0)


def size_arithmetic(b: Builder) -> None:
    operator = b.one_of("AddV2 AddV2 Sub Sub Mul FloorDiv FloorMod TruncateDiv TruncateMod Div Maximum Minimum")
    left = b.pick("ints") if b.chance(0.3) else b.size(-3)
    result = b.op(operator, left, b.size(-3))
    if b.chance(0.2):
        result = b.op(b.one_of("Neg Abs Sign Square"), result)
    _make_visible(b, result)


def wrap_size(b: Builder) -> None:
    """Like `n * 44100 // 48000`, but with numbers so large that int32 wraps for the small sizes that we run."""
    large = b.random.randint(1 << 27, 1 << 30)
    if b.chance(0.3):
        wide = _wide(b, "AddV2", b.size(), _wide_constant(b, (1 << 31) - b.random.randint(1, 5)))
    else:
        wide = _wide(b, "Mul", b.size(), _wide_constant(b, large))
    if b.chance(0.2):
        _make_visible(b, b.op("Cast", b.op("Less", wide, 0), DstT="i32"))
    elif b.chance(0.2):
        _make_visible(b, b.op("FloorMod", wide, b.random.choice((3, 4, 5))))
    else:
        divisor = b.random.choice((large, large // 2, large + large // 11))
        _make_visible(b, b.op("AddV2", b.op(b.one_of("FloorDiv TruncateDiv"), wide, _wide_constant(b, divisor)), 30))


def _wide(b: Builder, op: str, *operands: Value) -> Value:
    """An integer that no other recipe picks, as it is too large for a size."""
    return b.add(Statement(op, [*operands], {}, [b.new_value("i32", "wide")]))[0]


def _wide_constant(b: Builder, number: int) -> Value:
    constant = b.constant(number)
    constant.role = "wide"
    return constant


def _make_visible(b: Builder, number: Value) -> None:
    """Turn integers into sizes, because only shapes are checked."""
    if b.chance(0.7):
        shifted = b.op("AddV2", number, 9) if b.chance(0.3) else number
        b.attempt(lambda b: b.op("Fill", b.op("Reshape", shifted, [-1]), _ZERO))


def measure(b: Builder) -> None:
    value = b.tensor(range(6))
    op = b.one_of("Shape Shape Shape Size Rank ShapeN")
    _make_visible(b, b.op(op, [value, b.pick(value.role)] if op == "ShapeN" else value))


def fold_sizes(b: Builder) -> None:
    _make_visible(b, b.op(b.one_of("Prod Sum Max Min"), b.pick("ints"), 0, keep_dims=b.chance(0.3)))


def cast_sizes(b: Builder) -> None:
    wide = b.op("Cast", b.size(-2), DstT=b.one_of("i64 f32 ui8 i1 i8"))
    if wide.dtype == "f32":
        wide = b.op(b.one_of("Ceil Floor Identity"), b.op("Mul", wide, np.float32(b.random.choice((0.5, 1.5, 2)))))
    _make_visible(b, b.op("Cast", wide, DstT="i32"))


def choose_size(b: Builder) -> None:
    flag = b.flag()
    if b.chance(0.3):
        flag = b.op("LogicalNot", flag) if b.chance(0.3) else b.op(b.one_of("LogicalAnd LogicalOr"), flag, b.flag())
    chosen = b.op("Cast", flag, DstT="i32") if b.chance(0.2) else b.op("SelectV2", flag, b.size(-1), b.size(-1))
    _make_visible(b, chosen)


def broadcast_sizes(b: Builder) -> None:
    shapes = [b.op("Shape", b.pick("data")) for _ in range(2)]
    _make_visible(b, b.random.choice(b.ops(b.one_of("BroadcastArgs BroadcastGradientArgs"), *shapes)))


def create(b: Builder) -> None:
    match b.random.randrange(5):
        case 0:
            b.op("Range", b.size(-2), b.size(-2), b.size() if b.chance(0.2) else b.random.choice((1, 1, 2, 3, -1, -2)))
        case 1:
            b.op("RandomUniform", b.sizes(), dtype="f32")
        case 2:
            b.op("OneHot", b.pick("ints"), b.size(), np.float32(1), _ZERO, axis=b.random.choice((-1, 0)))
        case _:
            b.op("Fill", b.sizes(), _ZERO)


def elementwise(b: Builder) -> None:
    x = b.tensor(range(6))
    match b.random.randrange(6):
        case 0:
            b.op(b.one_of("Identity Neg ZerosLike OnesLike StopGradient Abs"), x)
        case 1:
            b.op("AddN", [x, b.pick(x.role)])
        case 2:
            b.op(b.one_of("Select SelectV2"), b.op("Less", x, b.pick(x.role)), x, b.pick(x.role))
        case _:
            b.op(b.one_of("AddV2 Mul Sub Maximum"), x, b.pick(x.role))


def reshape(b: Builder) -> None:
    x = b.tensor()
    kept = [b.dimension(x, b.axis(x)) if b.chance(0.7) else b.size(1) for _ in range(b.random.randrange(3))]
    kept.insert(b.random.randint(0, len(kept)), b.constant(-1) if b.chance(0.8) else b.size(-1))
    b.op("Reshape", x, b.op("Pack", kept) if b.chance(0.8) else b.sizes())


def move_axes(b: Builder) -> None:
    x = b.tensor()
    match b.random.randrange(5):
        case 0:
            b.op("ExpandDims", x, b.axis(x, 1))
        case 1:
            b.op("Squeeze", x, squeeze_dims=[b.axis(x)] if b.chance(0.5) else [])
        case 2:
            b.op("ReverseV2", x, [b.axis(x)])
        case _:
            b.op("Transpose", x, b.random.sample(range(b.rank(x)), b.rank(x)))


def join(b: Builder) -> None:
    x = b.tensor()
    parts = [x, *[b.pick(x.role, [b.rank(x)]) for _ in range(b.random.randint(1, 2))]]
    b.op("Pack", parts, axis=b.axis(x, 1)) if b.chance(0.25) else b.op("ConcatV2", parts, b.axis(x))


def split(b: Builder) -> None:
    x = b.tensor()
    axis = b.axis(x)
    match b.random.randrange(3):
        case 0:
            b.op("Split", axis, x, num_split=b.random.randint(1, 3))
        case 1:
            b.op("SplitV", x, b.op("Pack", [b.size(), b.constant(-1)]), axis, num_split=2)
        case _:
            b.op("Unpack", x, num=min(max(b.shape(x)[axis], 1), 6), axis=axis)


def strided_slice(b: Builder) -> None:
    x = b.tensor()
    count = b.random.randint(1, b.rank(x))
    masks = {f"{name}_mask": b.random.randrange(1 << count) for name in ("begin", "end")}
    for name in ("ellipsis", "new_axis", "shrink_axis"):
        masks[f"{name}_mask"] = b.chance(0.15) << b.random.randrange(count)
    strides = b.vector(count, 1) if b.chance(0.1) else b.random.choices((1, 1, 1, 2, 3, -1, -2), k=count)
    b.op("StridedSlice", x, b.vector(count, -4), b.vector(count, -4), strides, **masks)


def slice_(b: Builder) -> None:
    x = b.tensor()
    b.op("Slice", x, b.vector(b.rank(x), 0, 1) if b.chance(0.5) else [0] * b.rank(x), b.vector(b.rank(x), -1, 0))


def enlarge(b: Builder) -> None:
    x = b.tensor()
    match b.random.randrange(3):
        case 0:
            b.op("Tile", x, b.vector(b.rank(x), 0, 2))
        case 1:
            b.op("Pad", x, b.op("Reshape", b.vector(2 * b.rank(x), 0, 2), [-1, 2]))
        case _:
            b.op("BroadcastTo", x, b.op("ConcatV2", [b.vector(1), b.op("Shape", b.tensor())], 0))


def gather(b: Builder) -> None:
    x = b.tensor()
    b.op("GatherV2", x, b.op("ZerosLike", b.pick("ints")) if b.chance(0.5) else b.vector(2, 0, 1), b.axis(x))


def reduce(b: Builder) -> None:
    x = b.pick("data", range(1, 6))
    axes = b.random.choice((lambda: b.axis(x), lambda: [b.axis(x), b.axis(x)], b.size, lambda: b.pick("ints")))()
    b.op(b.one_of("Sum Max Mean"), x, axes, keep_dims=b.chance(0.5))


def depend_on_data(b: Builder) -> None:
    x = b.pick("data", range(1, 6))
    match b.random.randrange(4):
        case 0:
            b.op("Unique", b.op("Reshape", x, [-1]))
        case 1:
            b.op("TopKV2", x, b.size())
        case 2:
            b.op("UnsortedSegmentSum", x, b.op("Fill", b.op("Pack", [b.dimension(x, 0)]), 0), b.size(1))
        case _:
            b.op("GatherNd", x, b.op("Where", b.op("Greater", x, _ZERO)))


def multiply(b: Builder) -> None:
    x = b.pick("data", range(2, 5))
    y = _weights(b, b.shape(x)[-1], 3) if b.chance(0.3) else b.pick("data", range(2, 5))
    match b.random.randrange(4):
        case 0:
            b.op("BiasAdd", x, b.pick("data", [1]))
        case 1:
            b.op("BatchMatMulV2", x, y, adj_y=b.chance(0.5))
        case 2:
            b.op("Einsum", [x, y], equation=b.one_of("ab,cb->ac ...a,ab->...b ...ab,...cb->...ca ab,ab->b"))
        case _:
            b.op("MatMul", x, y, transpose_a=b.chance(0.3), transpose_b=b.chance(0.5))


def _weights(b: Builder, *sizes: int) -> Value:
    return b.op("Fill", list(sizes), _ZERO)


def convolve(b: Builder) -> None:
    x = b.pick("data", range(2, 5))
    while b.rank(x) < 4:
        x = b.op("ExpandDims", x, -1 if b.rank(x) == 2 else 0)
    window, strides, rates = ([1, b.random.randint(1, high), b.random.randint(1, high), 1] for high in (3, 3, 2))
    common = {"strides": strides, "padding": b.one_of("SAME VALID")}
    match b.random.randrange(6):
        case 0:
            b.op(b.one_of("MaxPool AvgPool"), x, ksize=window, **common)
        case 1:
            b.op("ResizeBilinear", x, b.vector(2, 1))
        case 2:
            b.op("ExtractImagePatches", x, ksizes=window, rates=rates, **common)
        case _:
            filters = _weights(b, *window[1:3], b.shape(x)[3], 2)
            b.op("Conv2D", x, filters, **common, dilations=rates if b.chance(0.2) else [1] * 4)


def constrain(b: Builder) -> None:
    """Ops that only some sizes get past, and so teach the solver something."""
    x = b.pick("data")
    b.op("EnsureShape", x, shape=[size if b.chance(0.4) else None for size in b.shape(x)])


SIZE_RECIPES: list[Recipe] = [
    *[size_arithmetic] * 3,
    *(wrap_size, measure, fold_sizes, cast_sizes, choose_size, broadcast_sizes),
]
ARRAY_RECIPES: list[Recipe] = [
    *(create, elementwise, elementwise, reshape, reshape, move_axes, join, join, split, strided_slice, strided_slice),
    *(slice_, enlarge, gather, reduce, depend_on_data, multiply, convolve, constrain),
]
