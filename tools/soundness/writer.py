"""A program as MLIR. Results are unranked, so that every size is left to be inferred.

The `form` of a branch or a loop is `functions`, `regions` or `jumps`. Jumps are blocks in a plain function, and TF1
control flow in a graph. A call's may be `exact` or `indirect`, for the calls of `func`. An assignment's may be
`undefined`, for an op that irtool does not know. The location of each op is the name of its first result.
"""

from itertools import count

from irtool.dialects.tf.signatures import find_signature
from irtool.syntax.op_forms import is_registered, op_form
from tools.mlir_text import MODULE_HEADER, attribute_text
from tools.soundness.cases import Written
from tools.soundness.graph_writer import write_graph
from tools.soundness.lines import Lines, Ref, Scope, typed, types_of, vague_types
from tools.soundness.program import Block, Program, Statement, Value, captures_of


def write(program: Program) -> Written:
    module = _Module()
    module.function(program.main, [])
    return Written("\n".join([MODULE_HEADER, *module.functions.values(), "}\n"]), module.results, module.parameters)


class _Module:
    def __init__(self) -> None:
        self.functions: dict[str, str] = {}
        self.results: dict[tuple[str, str], list[str]] = {}
        self.parameters: dict[str, list[str]] = {}
        self.result_types: dict[str, list[str]] = {}
        self.serials = count()

    def function(self, block: Block, captures: list[Value], returns_captures: bool = False) -> str:
        """Write a block as a function, which takes what it captures after its parameters. Gives its symbol."""
        if block.name not in self.functions:
            self.functions[block.name] = ""
            self.parameters[block.name] = [value.name for value in block.parameters]
            scope = {value: Ref(f"%{value.name}", value.type) for value in block.parameters}
            scope |= {value: Ref(f"%{value.name}", value.vague_type) for value in captures}
            header = f"func.func {'private ' * (block.name != 'main')}@{block.name}({typed(list(scope.values()))})"
            body = _Body(self, allows_jumps=True)
            returned = write_graph(body, block, scope, self._island) if block.is_graph else body.block(block, scope)
            returned += [scope[value] for value in captures if returns_captures]
            self.result_types[block.name] = [ref.type for ref in returned]
            body.emit("func.return", returned, [])
            self.functions[block.name] = "\n".join([f"{header} -> ({types_of(returned)}) {{", *body.lines, "}"])
        return f"@{block.name}"

    def _island(self, statement: Statement, scope: Scope) -> tuple[Lines, list[Ref]]:
        body = _Body(self)
        return body, body.statement(statement, scope)


class _Body(Lines):
    """The lines of a function or of a region."""

    def __init__(self, module: _Module, allows_jumps: bool = False) -> None:
        super().__init__(module.serials, module.results)
        self.module = module
        self.allows_jumps = allows_jumps

    def block(self, block: Block, scope: Scope) -> list[Ref]:
        for statement in block.statements:
            scope.update(zip(statement.results, self.statement(statement, scope), strict=True))
        return [scope[value] for value in block.returns]

    def statement(self, statement: Statement, scope: Scope) -> list[Ref]:
        operands = [scope[value] for value in statement.inputs]
        if statement.form == "undefined":
            return self.emit("tf.ResourceReload", operands, [])
        if statement.form in ("exact", "indirect"):
            return self._exact_call(statement, operands)
        if not statement.blocks:
            types = [value.type for value in statement.results]
            return self.emit(f"tf.{statement.op}", operands, types, _attributes(statement), statement.results)
        if statement.op in ("If", "While") and statement.form == "jumps" and self.allows_jumps:
            jump = self._branch_by_jumps if statement.op == "If" else self._loop_by_jumps
            return self._renamed(jump(statement, operands, scope), statement.results)
        if statement.op in ("If", "Case", "While") and statement.form != "functions":
            regions = ", ".join(self._region(block, scope) for block in statement.blocks)
            extra = f" ({regions}) {{{_flags(statement)}}}"
            return self.emit(
                f"tf.{statement.op}Region", operands, vague_types(statement.results), extra, statement.results
            )
        return self._with_functions(statement, operands, scope)

    def _exact_call(self, statement: Statement, operands: list[Ref]) -> list[Ref]:
        (callee,) = statement.blocks
        symbol = self.module.function(callee, [])
        operands, types = self._renamed(operands, callee.parameters, False), self.module.result_types[callee.name]
        if statement.form == "exact":
            return self.emit("func.call", operands, types, f" {{callee = {symbol}}}", statement.results)
        signature = f"({types_of(operands)}) -> ({', '.join(types)})"
        function = self.emit("func.constant", [], [signature], f" {{value = {symbol}}}")
        return self.emit("func.call_indirect", function + operands, types, "", statement.results)

    def _region(self, block: Block, scope: Scope) -> str:
        body, parameters = _Body(self.module), self.fresh(vague_types(block.parameters))
        body.emit("tf.Yield", body.block(block, scope | dict(zip(block.parameters, parameters, strict=True))), [])
        return body.region(parameters)

    def _with_functions(self, statement: Statement, operands: list[Ref], scope: Scope) -> list[Ref]:
        captures, op, types = captures_of(statement), statement.op, vague_types(statement.results)
        symbols = [
            self.module.function(block, captures, returns_captures=op == "While" and index == 1)
            for index, block in enumerate(statement.blocks)
        ]
        match op:
            case "Call":
                op = "StatefulPartitionedCall" if statement.is_stateful else "PartitionedCall"
                attributes = f'f = {symbols[0]}, config = "", config_proto = "", executor_type = ""'
            case "MapDataset":
                attributes = f"f = {symbols[0]}, output_types = [f32], output_shapes = [#tf_type.shape<*>]"
            case "If":
                attributes = f"then_branch = {symbols[0]}, else_branch = {symbols[1]}, {_flags(statement)}"
            case "Case":
                attributes = f"branches = [{', '.join(symbols)}], {_flags(statement)}"
            case _:
                attributes = f"cond = {symbols[0]}, body = {symbols[1]}, {_flags(statement)}"
                types += vague_types(captures)
        operands = operands + [scope[value] for value in captures]
        return self.emit(f"tf.{op}", operands, types, f" {{{attributes}}}", statement.results)[: len(statement.results)]

    def _renamed(self, refs: list[Ref], values: list[Value], is_checked: bool = True) -> list[Ref]:
        """The same tensors with vague types, because a jump's operands must have the very types of its target."""
        pairs = zip(refs, values, strict=True)
        return [
            self.emit("tf.Identity", [ref], [value.vague_type], "", [value] * is_checked)[0] for ref, value in pairs
        ]

    def _jump(self, label: str, refs: list[Ref], values: list[Value]) -> None:
        self.emit("cf.br", self._renamed(refs, values, is_checked=False), [], f"[{label}]")

    def _label(self, label: str, values: list[Value]) -> list[Ref]:
        arguments = self.fresh(vague_types(values))
        self.lines.append(f"{label}({typed(arguments)}):" if arguments else f"{label}:")
        return arguments

    def _fork(self, predicate: Ref, *labels: str) -> None:
        (flag,) = self.emit("tensor.extract", [predicate], ["i1"])
        self.lines.append(f"  cf.cond_br {flag.name}, {', '.join(labels)}")

    def _branch_by_jumps(self, statement: Statement, operands: list[Ref], scope: Scope) -> list[Ref]:
        labels = [f"^{block.name}" for block in statement.blocks]
        self._fork(operands[0], *labels)
        for label, block in zip(labels, statement.blocks, strict=True):
            self._label(label, [])
            self._jump(f"{labels[0]}_end", self.block(block, dict(scope)), statement.results)
        return self._label(f"{labels[0]}_end", statement.results)

    def _loop_by_jumps(self, statement: Statement, operands: list[Ref], scope: Scope) -> list[Ref]:
        condition, body = statement.blocks
        self._jump(f"^{condition.name}", operands, statement.results)
        state = self._label(f"^{condition.name}", statement.results)
        (predicate,) = self.block(condition, scope | dict(zip(condition.parameters, state, strict=True)))
        self._fork(predicate, f"^{body.name}", f"^{body.name}_exit")
        self._label(f"^{body.name}", [])
        next_state = self.block(body, scope | dict(zip(body.parameters, state, strict=True)))
        self._jump(f"^{condition.name}", next_state, statement.results)
        self._label(f"^{body.name}_exit", [])
        return state


def _attributes(statement: Statement) -> str:
    """With the defaults, and without what the types imply, as the importer writes them."""
    op = f"tf.{statement.op}"
    signature = find_signature(op)
    assert signature is not None
    implied = {name for port in (*signature.operands, *signature.results) for name in (port.type, port.length)}
    written = [
        f"{name} = {attribute_text(value, signature.attributes[name])}"
        for name, value in (signature.defaults | statement.attributes).items()
        if (
            name in op_form(op).properties if is_registered(op) else name in statement.attributes or name not in implied
        )
    ]
    return f" {{{', '.join(written)}}}" if written else ""


def _flags(statement: Statement) -> str:
    invariant = ", shape_invariant" * statement.attributes.get("shape_invariant", False)
    return f"is_stateless = {'false' if statement.is_stateful else 'true'}{invariant}"
