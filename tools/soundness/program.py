"""Random programs: statements in nested blocks, which can be both run and written as MLIR."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from irtool import ir
from irtool.dialects.tf.signatures import find_signature
from tools.mlir_text import type_text

_LIST_TYPE = "tensor<!tf_type.variant<tensor<*xf32>>>"


@dataclass(eq=False)
class Value:
    """`role` says what the generator may use it for, such as `data`, `size` or `list`.

    `stated_shape` is what an input promises, and `traced_shape` what the value had when the program was built.
    """

    name: str
    dtype: str
    role: str
    declared: str = ""
    stated_shape: ir.StaticShape = None
    traced_shape: ir.StaticShape = None

    @property
    def vague_type(self) -> str:
        return _LIST_TYPE if self.role == "list" else type_text(None, self.dtype)

    @property
    def type(self) -> str:
        return self.declared or self.vague_type


Operand = Value | list[Value]


@dataclass(eq=False)
class Statement:
    """`form` is how it is written as MLIR, where its surroundings allow: see `writer`.

    If, Case, While, Call and MapDataset have `blocks`. A loop's are its condition and its body. A call's is shared.
    """

    op: str
    operands: list[Operand]
    attributes: dict[str, Any] = field(default_factory=dict)
    results: list[Value] = field(default_factory=list)
    blocks: list["Block"] = field(default_factory=list)
    form: str = ""

    @property
    def inputs(self) -> list[Value]:
        return [value for operand in self.operands for value in (operand if isinstance(operand, list) else [operand])]

    @property
    def is_stateful(self) -> bool:
        if not self.blocks:
            return _has_state(self.op) or any(value.role == "ref" for value in self.inputs)
        return any(statement.is_stateful for statement in Block("", [], [self]).walk() if not statement.blocks)


@dataclass(eq=False)
class Block:
    """It may use the values of the blocks around it, unless it is called. `is_graph` writes a function as islands."""

    name: str
    parameters: list[Value]
    statements: list[Statement] = field(default_factory=list)
    returns: list[Value] = field(default_factory=list)
    is_graph: bool = False

    def blocks(self) -> list["Block"]:
        """This block and all that it reaches, each once."""
        found = [self]
        for block in found:
            found += dict.fromkeys(b for statement in block.statements for b in statement.blocks if b not in found)
        return found

    def walk(self) -> Iterator[Statement]:
        return (statement for block in self.blocks() for statement in block.statements)

    def captures(self) -> list[Value]:
        used = list(self.returns)
        for statement in self.statements:
            used += statement.inputs + captures_of(statement)
        defined = {*self.parameters, *(result for statement in self.statements for result in statement.results)}
        return [value for value in dict.fromkeys(used) if value not in defined]


@dataclass
class Program:
    """Each of `feeds` has an array per parameter. For a variable it is a number: equal numbers alias.

    With `fetches_any_node`, its GraphDef names no outputs.
    """

    main: Block
    feeds: list[list[np.ndarray]]
    fetches_any_node: bool = False


@dataclass(eq=False)
class Activation:
    """One execution of a block: the shape of each value, by name, and the executions of the blocks inside it.

    `site` names the first result of the statement that ran it.
    """

    block: str
    outer_shapes_before: int = 0
    site: str = ""
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    inner: list["Activation"] = field(default_factory=list)

    def shape_count(self) -> int:
        return len(self.shapes) + sum(inner.shape_count() for inner in self.inner)


@dataclass
class Run:
    """`is_finished` if it gave all the program's results; otherwise only some of its nodes can be fetched.

    `is_clean` unless an op failed. `is_contrived` if it did what no ordinary program does, and so what
    `-tf-shape-inference` assumes that no run does.
    """

    feed: list[np.ndarray]
    main: Activation
    is_finished: bool = True
    is_clean: bool = True
    is_contrived: bool = False


def captures_of(statement: Statement) -> list[Value]:
    blocks = [] if statement.op == "Call" else statement.blocks
    return list(dict.fromkeys(value for block in blocks for value in block.captures()))


def _has_state(op: str) -> bool:
    signature = find_signature(f"tf.{op}")
    return signature is not None and signature.is_stateful
