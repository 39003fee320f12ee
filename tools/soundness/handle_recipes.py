"""Recipes for TensorLists, TensorArrays, variables, datasets and optionals. All of them hold f32 tensors."""

from dataclasses import replace
from typing import Any

import numpy as np

from irtool import ir
from tools.mlir_text import type_text
from tools.soundness.builder import Builder, Recipe, RejectedError
from tools.soundness.flow_recipes import MAX_DEPTH, counted_loop, iteration_count
from tools.soundness.program import Statement, Value
from tools.soundness.tensor_recipes import ARRAY_RECIPES

_LIST: dict[str, Any] = {"role": "list"}
_ELEMENT: dict[str, Any] = {"output_types": ["f32"], "output_shapes": [None]}
_DATASET: dict[str, Any] = {"role": "dataset", **_ELEMENT}


def _element_shape(b: Builder, like: Value | None = None, skipped: int = 0) -> Value:
    """Unknown, partly known, or computed from a tensor."""
    if b.chance(0.5):
        return b.constant(-1)
    like = like or b.pick("data")
    if b.chance(0.5):
        return b.constant([size if b.chance(0.2) else -1 for size in b.shape(like)[skipped:]])
    return b.op("StridedSlice", b.op("Shape", like), [skipped], [0], [1], end_mask=1)


def new_list(b: Builder) -> None:
    x = b.pick("data", range(1, 5))
    match b.random.randrange(5):
        case 0:
            b.op("EmptyTensorList", _element_shape(b), -1, element_dtype="f32", **_LIST)
        case 1:
            b.op("TensorListReserve", _element_shape(b), b.size(), element_dtype="f32", **_LIST)
        case 2:
            indices = b.op("Range", 0, b.dimension(x, 0), 1)
            b.op("TensorListScatterV2", x, indices, _element_shape(b, x, 1), b.size(-1), **_LIST)
        case _:
            b.op("TensorListFromTensor", x, _element_shape(b, x, 1), **_LIST)


def change_list(b: Builder) -> None:
    held = b.pick("list")
    match b.random.randrange(5):
        case 0:
            b.op("TensorListResize", held, b.size(), **_LIST)
        case 1:
            b.op("TensorListPopBack", held, _element_shape(b), element_dtype="f32", **_LIST)
        case 2:
            b.op("TensorListPushBack", held, b.pick("data"), **_LIST)
        case _:
            grows = b.chance(0.3)
            b.op("TensorListSetItem", held, b.size(), b.pick("data"), resize_if_index_out_of_bounds=grows, **_LIST)


def read_list(b: Builder) -> None:
    held = b.pick("list")
    match b.random.randrange(7):
        case 0:
            b.op("Fill", b.op("Pack", [b.op("TensorListLength", held)]), np.float32(0))
        case 1:
            b.op(
                "TensorListGather", held, b.vector(b.random.randint(0, 2), 0, 1), _element_shape(b), element_dtype="f32"
            )
        case 2:
            b.op("TensorListConcatV2", held, _element_shape(b), np.zeros(0, np.int64), element_dtype="f32")
        case 3:
            b.op("Fill", b.op("AddV2", b.op("TensorListElementShape", held, shape_type="i32"), [2]), np.float32(0))
        case 4:
            b.op("TensorListGetItem", held, b.size() if b.chance(0.5) else 0, _element_shape(b), element_dtype="f32")
        case _:
            b.op("TensorListStack", held, _element_shape(b), element_dtype="f32")


def fill_list(b: Builder) -> None:
    """As a recurrent layer does, but the loop need not fill the list, and its items need not agree."""
    _require_room(b)
    iterations = iteration_count(b)
    held = b.op(
        "TensorListReserve", _element_shape(b), iterations if b.chance(0.7) else b.size(), element_dtype="f32", **_LIST
    )

    def fill(body: Builder) -> list[Value]:
        body.grow(b.random.randint(0, 2))
        return [body.op("TensorListSetItem", *body.block.parameters[::-1], body.pick("data"), **_LIST)]

    counted_loop(b, [held], iterations, fill)
    b.attempt(read_list)


def _require_room(b: Builder) -> None:
    if b.depth >= MAX_DEPTH - 1:
        raise RejectedError


def tensor_array(b: Builder) -> None:
    """An array can be written only once at each index, so its whole life is in one recipe."""
    _require_room(b)
    x = b.pick("data", range(1, 5))
    is_scattered = b.chance(0.4)
    count = b.dimension(x, 0) if is_scattered else iteration_count(b)
    is_dynamic, are_identical = b.chance(0.3), b.chance(0.5)
    shape = None if b.chance(0.6) else [size if b.chance(0.6) else None for size in b.shape(x)[is_scattered:]]
    options: dict[str, Any] = {
        "dynamic_size": is_dynamic,
        "identical_element_shapes": are_identical,
        "clear_after_read": False,
    }
    handle, flow = b.ops("TensorArrayV3", 0 if is_dynamic else count, dtype="f32", element_shape=shape, **options)

    def fill(body: Builder) -> list[Value]:
        body.grow(b.random.randint(0, 2))
        (index, flow), written = body.block.parameters, body.new_value("f32", "other")
        item = x if b.chance(0.4) else body.pick("data")
        body.block.statements.append(Statement("TensorArrayWriteV3", [handle, index, item, flow], {}, [written]))
        return [written]

    flow.role = "other"
    if is_scattered:
        flow = b.op("TensorArrayScatterV3", handle, b.op("Range", 0, count, 1), x, flow)
    else:
        (flow,) = counted_loop(b, [flow], count, fill)
    indices = b.op("Range", 0, b.op("TensorArraySizeV3", handle, flow), 1)
    b.attempt(lambda b: b.op("TensorArrayGatherV3", handle, indices, flow, dtype="f32"))
    b.attempt(lambda b: b.op("TensorArrayReadV3", handle, 0, flow, dtype="f32"))
    b.attempt(lambda b: b.op("TensorArrayConcatV3", handle, flow, dtype="f32"))


def new_variable(b: Builder) -> None:
    """Two with one name are one variable, and so is an argument that is fed the variable of that name."""
    handle = b.op("VarHandleOp", dtype="f32", shape=None, shared_name=b.one_of("a a b v1"), role="variable")
    handle.declared = _variable_type(None)
    if b.chance(0.8):
        b.ops("AssignVariableOp", handle, b.pick("data"))


def reload_variable(b: Builder) -> None:
    """An op that irtool does not know assigns it. Such an op is trusted to keep a stated shape, so there is none."""
    handle = b.op("VarHandleOp", dtype="f32", shape=None, shared_name=b.one_of("a b"), role="variable")
    handle.declared = _variable_type(None)
    b.add(Statement("AssignVariableOp", [handle, b.pick("data")], form="undefined"))


def stated_variable(b: Builder) -> None:
    """It states the shape that it starts with, which an assignment that is not validated may change."""
    shape = b.shape(b.pick("data"))
    name = f"stated{next(b.shared.serials)}"
    handle = b.op("VarHandleOp", dtype="f32", shape=list(shape), shared_name=name, role="variable")
    handle.declared = _variable_type(shape)
    b.ops("AssignVariableOp", handle, b.op("Fill", b.constant(list(shape)), np.float32(0)))
    use_variable(b)


def ref_variable(b: Builder) -> None:
    """A ref cannot be passed to a function, so its whole life is in one recipe, at the top."""
    if b.depth:
        raise RejectedError
    shape = b.shape(b.pick("data"))
    ref = b.new_value("f32", "ref", type_text(shape, "f32", is_ref=True))
    b.add(Statement("VariableV2", [], {"shape": list(shape)}, [ref]))

    def assign(b: Builder, value: Value, validate: bool) -> None:
        result = b.new_value("f32", "ref", type_text(None, "f32", is_ref=True))
        b.add(Statement("Assign", [ref, value], {"validate_shape": validate}, [result]))

    assign(b, b.op("Fill", b.constant(list(shape)), np.float32(0)), validate=True)
    for _ in range(b.random.randint(1, 3)):
        b.attempt(lambda b: assign(b, b.pick("data"), validate=b.chance(0.3)))
        b.op("Identity", ref)


def _variable_type(shape: ir.StaticShape) -> str:
    return f"tensor<!tf_type.resource<{type_text(shape, 'f32')}>>"


def use_variable(b: Builder) -> None:
    for _ in range(b.random.randint(1, 3)):
        handle = b.pick("variable")
        match b.random.randrange(8):
            case 0:
                b.op("VariableShape", handle)
            case 1:
                b.op("Identity", handle, role="variable")
            case 2 | 3 | 4:
                b.ops("AssignVariableOp", handle, b.pick("data"), validate_shape=b.chance(0.25))
            case _:
                b.op("ReadVariableOp", handle, dtype="f32")


def new_dataset(b: Builder) -> None:
    b.op(b.one_of("TensorDataset TensorSliceDataset"), [b.pick("data")], output_shapes=[None], role="dataset")


def change_dataset(b: Builder) -> None:
    dataset = b.pick("dataset")
    count = b.op("Cast", b.op("Minimum", b.op("Maximum", b.size(), 1), 3), DstT="i64") if b.chance(0.3) else np.int64(2)
    match b.random.randrange(6):
        case 0:
            b.op(b.one_of("TakeDataset SkipDataset RepeatDataset"), dataset, count, **_DATASET)
        case 1:
            b.op("ConcatenateDataset", dataset, b.pick("dataset"), **_DATASET)
        case 2:
            _first_element(b, b.op("UnbatchDataset", dataset, **_DATASET))  # It fails only when it is read.
        case 3:
            _require_room(b)
            body = b.inner([_first_element(b, dataset)])
            body.shared = replace(body.shared, recipes=ARRAY_RECIPES)  # A dataset runs it at times of its own choosing.
            body.grow(b.random.randint(1, 3))
            body.block.returns = [body.pick("data")]
            b.add(Statement("MapDataset", [dataset], _ELEMENT, [b.new_value("variant", "dataset")], [body.block]))
        case _:
            b.op("BatchDatasetV2", dataset, count, np.bool_(b.chance(0.5)), **_DATASET)


def _first_element(b: Builder, dataset: Value) -> Value:
    first = b.op("TakeDataset", dataset, np.int64(1), **_DATASET)
    return b.op("DatasetToSingleElement", first, **_ELEMENT)


def iterate(b: Builder) -> None:
    iterator = b.pick("iterator") if b.chance(0.3) else b.op("AnonymousIteratorV3", role="iterator", **_ELEMENT)
    iterator.declared = iterator.declared or "tensor<!tf_type.resource>"
    b.ops("MakeIterator", b.pick("dataset"), iterator)
    for _ in range(b.random.randint(1, 3)):
        op = b.one_of("IteratorGetNext IteratorGetNext IteratorGetNextAsOptional")
        b.attempt(lambda b, op=op: b.op(op, iterator, role="optional", **_ELEMENT))  # type: ignore[misc]


def optional(b: Builder) -> None:
    if b.chance(0.5):
        b.op("OptionalGetValue", b.pick("optional"), **_ELEMENT)
    else:
        b.op("OptionalNone", role="optional") if b.chance(0.2) else b.op(
            "OptionalFromValue", [b.pick("data")], role="optional"
        )


LIST_RECIPES: list[Recipe] = [new_list, new_list, *[change_list, read_list] * 3, fill_list, tensor_array]
VARIABLE_RECIPES: list[Recipe] = [new_variable, reload_variable, stated_variable, ref_variable, *[use_variable] * 6]
DATASET_RECIPES: list[Recipe] = [new_dataset, new_dataset, *[change_dataset] * 3, iterate, iterate, optional, optional]
