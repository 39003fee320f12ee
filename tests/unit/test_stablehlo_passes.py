"""The `-stablehlo-*` passes keep a module's values, and leave the ops that they should."""

import random
from collections import Counter
from math import prod
from pathlib import Path

import numpy as np
import pytest

import irtool
from irtool import ir
from irtool.pipeline.running import run_pipeline
from irtool.pipeline.steps import parse_pipeline

POLYMORPHIC = (Path(__file__).parent / "data" / "polymorphic.mlir").read_text()
UPSTREAM = "stablehlo-refine-shapes,stablehlo-canonicalize-dynamism,stablehlo-check-shape-assertions"


def after(text, pipeline, *shapes):
    """The count of each op and target. With `shapes`, the values are compared too."""
    module = irtool.parse(text)
    run_pipeline(module, parse_pipeline(pipeline))
    feeds = [np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in shapes]
    if feeds:
        old, new = [irtool.run(each, feeds).values() for each in (irtool.parse(text), module)]
        for a, b in zip(old, new, strict=True):
            np.testing.assert_allclose(b, a, rtol=1e-4, atol=1e-5)
    names = [getattr(op.attributes.get("call_target_name"), "value", op.name) for op in module.walk()]
    return Counter(name.removeprefix("stablehlo.") for name in names)


@pytest.mark.parametrize(
    "pipeline", ["stablehlo-refine-arguments{types=tensor<3x4xf32>}," + UPSTREAM, "stablehlo-specialize{input=0=3,4}"]
)
def test_fixed_sizes_leave_nothing_dynamic(pipeline):
    ops = after(POLYMORPHIC, pipeline, (3, 4))
    assert [name for name in ops if "dynamic" in name] == ["dynamic_slice"]
    assert not {"shape_assertion", "get_dimension_size", "case"} & {*ops}
    assert {"ApproxTopK", "convolution", "gather", "pad", "reduce_window", "sort"} <= {*ops}


def test_open_sizes_keep_their_assertion():
    assert after(POLYMORPHIC, "stablehlo-specialize", (3, 4))["shape_assertion"] == 1
    assert "shape_assertion" not in after(
        POLYMORPHIC, "stablehlo-check-shape-assertions{enable-shape-assertions=false}"
    )


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("stablehlo-specialize{input=0=1,4}", "b must be at least 2, but is 1"),
        ("stablehlo-refine-arguments{types=tensor<3x5xf32>}", "no refinement"),
        ("stablehlo-refine-arguments{types=tensor<3x4xi32>}", "no refinement"),
        ("stablehlo-refine-arguments", "has 1 arguments"),
    ],
)
def test_sizes_that_do_not_fit(pipeline, message):
    with pytest.raises(ir.Error, match=message):
        after(POLYMORPHIC, pipeline)


def test_a_false_assertion_is_reported():
    text = """func.func @main() {
      %no = stablehlo.constant dense<false> : tensor<i1>
      stablehlo.custom_call @shape_assertion(%no) {error_message = "too small"} : (tensor<i1>) -> ()
      return
    }"""
    with pytest.raises(ir.Error, match="too small"):
        after(text, "stablehlo-check-shape-assertions")


def tensor(sizes):
    return f"tensor<{''.join(f'{size}x' for size in sizes)}f32>"


def test_chains_of_moves_keep_their_values():
    draw, left = random.Random(0), 0
    for _ in range(60):
        first = sizes = draw.choices([1, 2, 2, 3], k=draw.randint(0, 3))
        lines = []
        for step in range(3):
            before, kind = sizes, draw.choice(["reshape", "transpose", "broadcast_in_dim"])
            axes = draw.sample(range(len(sizes)), len(sizes))
            if kind == "reshape":
                sizes = draw.choice([[prod(sizes)], [1, *sizes], sizes[::-1], [size for size in sizes if size > 1]])
            elif kind == "transpose":
                sizes = [sizes[axis] for axis in axes]
            else:
                axes = sorted(draw.sample(range(len(sizes) + 1), len(sizes)))
                placed = {axis: size for axis, size in zip(axes, before, strict=True) if size > 1}
                sizes = [placed.get(axis) or draw.randint(1, 2) for axis in range(len(sizes) + 1)]
            dims = "" if kind == "reshape" else f", dims = {axes}"
            lines.append(f"%v{step + 1} = stablehlo.{kind} %v{step}{dims} : ({tensor(before)}) -> {tensor(sizes)}")
        text = "\n".join(
            [f"func.func @main(%v0: {tensor(first)}) -> {tensor(sizes)} {{", *lines, f"return %v3 : {tensor(sizes)} }}"]
        )
        left += after(text, "stablehlo-aggressive-simplification", first).total() - 3
    assert left < 80


def test_folding_does_not_grow_the_module():
    text = """func.func @main() -> (tensor<2xf32>, tensor<2x9999xf32>, tensor<9999xf32>) {
      %c = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
      %one = stablehlo.constant dense<1.0> : tensor<f32>
      %a = stablehlo.exponential %c : tensor<2xf32>
      %b = stablehlo.broadcast_in_dim %c, dims = [0] : (tensor<2xf32>) -> tensor<2x9999xf32>
      %d = stablehlo.broadcast_in_dim %one, dims = [] : (tensor<f32>) -> tensor<9999xf32>
      return %a, %b, %d : tensor<2xf32>, tensor<2x9999xf32>, tensor<9999xf32>
    }"""
    ops = after(text, "stablehlo-aggressive-folder")
    assert (ops["exponential"], ops["broadcast_in_dim"]) == (0, 1)


@pytest.mark.parametrize(("axis", "multiplies"), [(2, 0), (1, 1)])
@pytest.mark.parametrize(
    "product",
    [
        "dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1]",
        "convolution(%x, %w) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {} "
        "{batch_group_count = 1, feature_group_count = 1}",
    ],
)
def test_a_batch_normalization_goes_into_the_weights(product, axis, multiplies):
    whole = tensor([1, 2, 2])
    text = f"""func.func @main(%x: {whole}) -> {whole} {{
      %w = stablehlo.constant dense<[[[1.0, 2.0], [3.0, 4.0]]]> : {whole}
      %c = stablehlo.constant dense<[0.5, -3.0]> : tensor<2xf32>
      %v = stablehlo.broadcast_in_dim %c, dims = [{axis}] : (tensor<2xf32>) -> {whole}
      %0 = stablehlo.{product} : ({whole}, {whole}) -> {whole}
      %1 = stablehlo.subtract %0, %v : {whole}
      %2 = stablehlo.multiply %1, %v : {whole}
      %3 = stablehlo.add %2, %v : {whole}
      return %3 : {whole}
    }}"""
    ops = after(text, "stablehlo-specialize", (1, 2, 2))
    assert (ops["multiply"], ops["subtract"], ops["add"]) == (multiplies, multiplies, 1)


def test_what_constants_decide_goes():
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<2xf32> {
      %no = stablehlo.constant dense<false> : tensor<i1>
      %far = stablehlo.constant dense<7> : tensor<i32>
      %unused = stablehlo.custom_call @Sharding(%x) : (tensor<4xf32>) -> tensor<4xf32>
      %same = stablehlo.while(%state = %x) : tensor<4xf32> cond { stablehlo.return %no : tensor<i1> } do {
        %next = stablehlo.negate %state : tensor<4xf32>
        stablehlo.return %next : tensor<4xf32>
      }
      %size = stablehlo.abs %x : tensor<4xf32>
      %chosen = stablehlo.select %no, %size, %same : tensor<i1>, tensor<4xf32>
      %both = stablehlo.tuple %size, %chosen : tuple<tensor<4xf32>, tensor<4xf32>>
      %second = stablehlo.get_tuple_element %both[1] : (tuple<tensor<4xf32>, tensor<4xf32>>) -> tensor<4xf32>
      %end = stablehlo.dynamic_slice %second, %far, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
      return %end : tensor<2xf32>
    }"""
    ops = after(text, "stablehlo-aggressive-simplification", (4,))
    assert {*ops} == {"builtin.module", "func.func", "slice", "func.return"}
