"""A rewrite must not change what a program computes: its results, and what it leaves in its variables."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np
import tensorflow as tf

import irtool
from irtool import ir
from irtool.structure.call_graph import CallGraph
from tools.soundness.cases import Written, open_module
from tools.soundness.executor import Executor, read
from tools.soundness.interpreter import RunError, World
from tools.soundness.program import Value

Feed = list[np.ndarray]
Outcome = list[tuple[str, np.ndarray]]
"""What can be seen of a run, each array with a description."""

_SHARED_VARIABLES = ("a", "b", "v0", "v1")
_REFUSALS = ("can't lower", "is not supported")

sys.setrecursionlimit(20_000)  # A graph is run by recursion on its edges.


class Comparison:
    """One form of one program, with its outcomes before any pass."""

    def __init__(self, written: Written, inputs: list[Value], feeds: list[Feed]) -> None:
        self._inputs = inputs
        self._original = module = open_module(written)
        has_variables = any(value.role == "variable" for value in inputs)
        self._variables = _SHARED_VARIABLES if has_variables else ()
        self._expected = [(feed, self._outcome(module, feed)) for feed in feeds]
        self._seen = {module.text()}
        self.compared_runs = 0

    def fault(self, pipeline: str, complaint_about: Callable[[str], str]) -> tuple[str, str] | None:
        """The kind and the details of what `pipeline` gets wrong, if anything."""
        module = copy(self._original)
        module.operation = module.operation.clone()  # Much faster than reading it again.
        try:
            module.run(pipeline)
        except ir.Error as error:
            return None if _is_refusal(error) else ("error", str(error))
        except Exception as error:
            return "crash", repr(error)
        text = module.text()
        if text in self._seen:
            return None
        self._seen.add(text)
        if complaint := complaint_about(module.text(generic=True)):
            return "unreadable", complaint
        for feed, expected in self._expected:
            self.compared_runs += 1
            shown = ", ".join(str(array.shape if array.dtype.kind == "f" else array) for array in feed)
            try:
                difference = _difference(expected, self._outcome(module, feed))
            except RunError as error:
                return "fails", f"{error}, for the arguments {shown}\n{text}"
            if difference:
                return "wrong value", f"{difference}, for the arguments {shown}\n{text}"
        return None

    def _outcome(self, module: irtool.Module, feed: Feed) -> Outcome:
        world = World()
        inputs = dict(zip([value.name for value in self._inputs], world.feed(self._inputs, feed), strict=True))
        results = Executor(module, _call_graph(module), world, inputs).run_main()
        named = [(f"result {index}", read(result)) for index, result in enumerate(results)]
        named += [(f"variable {name}", world.variable(name)) for name in self._variables]
        return [(name, array) for name, tensor in named for array in _contents(tensor)]


@lru_cache(maxsize=1)
def _call_graph(module: irtool.Module) -> CallGraph:
    return CallGraph(module.operation)


def _is_refusal(error: ir.Error) -> bool:
    """A pass may refuse a module that it cannot convert, such as one with TF1 control flow."""
    return any(words in error.diagnostics[0].message for words in _REFUSALS)


def _contents(tensor: Any) -> Iterator[np.ndarray]:
    """A tensor's elements, a variable's value, or a list's length and items. Other handles show nothing."""
    with suppress(tf.errors.OpError):
        if tensor.dtype == tf.resource:
            yield tf.raw_ops.ReadVariableOp(resource=tensor, dtype=tf.float32).numpy()
        elif tensor.dtype != tf.variant:
            yield tensor.numpy()
        else:
            length = tf.raw_ops.TensorListLength(input_handle=tensor).numpy()
            yield length
            for index in range(length):
                item = {"index": index, "element_shape": -1, "element_dtype": tf.float32}
                yield tf.raw_ops.TensorListGetItem(input_handle=tensor, **item).numpy()


def _difference(expected: Outcome, actual: Outcome) -> str | None:
    if [name for name, _ in expected] != [name for name, _ in actual]:
        return f"it shows {[name for name, _ in actual]}, not {[name for name, _ in expected]}"
    for (name, before), (_, after) in zip(expected, actual, strict=True):
        if (before.dtype, before.shape) != (after.dtype, after.shape):
            return f"{name} is {after.dtype}{list(after.shape)}, not {before.dtype}{list(before.shape)}"
        tolerance = 1e-4 if before.dtype.kind == "f" else 0  # Folding may round floats in another order.
        if not np.allclose(before, after, rtol=tolerance, atol=tolerance, equal_nan=True):
            return f"{name} is {after.ravel()[:8]}, not {before.ravel()[:8]}"
    return None
