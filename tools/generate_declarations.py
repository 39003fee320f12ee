"""Write the `declarations.tsv` of each of TensorFlow's dialects from the installed wheel.

Its C++ headers give each op's ports and traits. The rest is found by offering the verifier wrong types and
attributes: its message names the constraint.
"""

import json
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

from irtool.dialects.tf.signatures import SIGNATURES, find_signature
from irtool.opdefs.conversion import element_type
from irtool.opdefs.declaration import QUANTIZED, attribute_constraint
from irtool.opdefs.dtypes import DTYPES_BY_NUMBER
from irtool.opdefs.families import DIALECTS_FOLDER
from irtool.syntax.op_forms import is_registered, op_form
from irtool.syntax.reader import parse_attribute
from tools.worker import CrashError, Worker

WHEEL = distribution("tensorflow-cpu")
INCLUDE = Path(str(WHEEL.locate_file("tensorflow/include/tensorflow")))
DIALECTS = ("tf", "tf_device", "tf_saved_model")
TRAITS = (
    *("AttrSizedOperandSegments", "AttrSizedResultSegments", "ResultsBroadcastableShape", "SameOperandsAndResultShape"),
    *("SameOperandsAndResultElementType", "SameOperandsAndResultElementTypeResolveRef"),
    *("SameOperandsAndResultTypeResolveRef", "OperandsSameAsResultsTypeOrRef"),
)
OWN_ELEMENTS = re.findall(
    r'HANDLE_\w+\(\w+, \w+, "(\w+)"\)', (INCLUDE / "core/ir/types/types.def").read_text(encoding="utf-8")
)
ELEMENTS = [
    *dict.fromkeys(element_type(dtype).text for dtype in DTYPES_BY_NUMBER.values()),
    *("si8", "si16", "si32", "si64", "ui1", "i48", "i128", "f80", "f128", "tf32", "index", "complex<f16>"),
    *(f"!tf_type.{name}" for name in OWN_ELEMENTS if name.endswith("ref")),
    f"{QUANTIZED}uniform<i8:f32,1.0>",
]
NO_TENSOR = "none"
# One of these satisfies each attribute constraint that is not a choice of strings.
ATTRIBUTES = [
    *("2", "2 : i32", "2.0 : f32", '"NHWC"', "true", "unit", "f32", "@f", "{}", "#tf_type.shape<*>", "array<i1>"),
    *("dense<1.0> : tensor<f32>", "[1, 1, 1, 1, 1]", '["a"]', "[@f]", "[f32]", "[#tf_type.shape<*>]", "[]"),
]


class Header(NamedTuple):
    """`operands` and `results` say of each port whether it is variadic."""

    op: str
    operands: list[bool]
    results: list[bool]
    regions: int | None
    traits: list[str]
    names: list[str]


def headers() -> Iterator[Header]:
    for path in sorted((INCLUDE / "compiler/mlir/tensorflow/ir").rglob("*.h.inc")):
        for bases, body in re.findall(r"(?ms)^class \w+ : public ::mlir::Op<([^\n]*) \{\n(.*?)^\};", path.read_text()):
            yield _header(bases, body)
    for op in filter(is_registered, SIGNATURES.ops()):  # The wheel lacks the headers of a few.
        if signature := find_signature(op):
            sides = [[bool(port.length) for port in ports] for ports in (signature.operands, signature.results)]
            yield Header(op, sides[0], sides[1], 0, [], [])


def _header(bases: str, body: str) -> Header:
    (op,) = re.findall(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("(.*?)"', body)
    operands, results = (
        re.findall(rf"(\S+) get(\w+)\(\) \{{\s*(?:return|auto) [^\n]*getODS{side}\(\d+\)", body)
        for side in ("Operands", "Results")
    )
    traits = re.findall(r"OpTrait::(?:TF::)?(\w+)", bases)
    counted = re.search(r"NRegions<(\d+)>", bases)
    regions = int(counted[1]) if counted else 0 if "ZeroRegions" in traits else 1 if "OneRegion" in traits else None
    return Header(
        op,
        [kind.endswith("_range") for kind, _ in operands] or [True] * traits.count("VariadicOperands"),
        [kind.endswith("_range") for kind, _ in results] or [True] * traits.count("VariadicResults"),
        regions,
        [trait for trait in traits if trait in TRAITS],
        [name.lower() for _, name in (*operands, *results)],
    )


class Probe:
    """Questions about one op, with one value for each port. Operands come first among its types, then results."""

    def __init__(self, header: Header, worker: Worker) -> None:
        self.header, self.worker = header, worker
        self.count = len(header.operands) + len(header.results)
        self.attributes: dict[str, str] = {}
        for side, ports in (("operand", header.operands), ("result", header.results)):
            if f"{side}SegmentSizes" in op_form(header.op).properties:
                self.attributes[f"{side}SegmentSizes"] = f"array<i32: {', '.join('1' for _ in ports)}>"

    def ask(self, types: Sequence[str], **more: str) -> str:
        operands, results = types[: len(self.header.operands)], types[len(self.header.operands) :]
        names = [f"%v{index}" for index in range(len(operands))]
        arguments = ", ".join(f"{name}: {type}" for name, type in zip(names, operands, strict=True))
        attributes = ", ".join(f"{name} = {text}" for name, text in (self.attributes | more).items())
        terminator = "tf.Yield" if self.header.op.startswith("tf.") else "tf_device.return"
        regions = ", ".join([f'{{ "{terminator}"() : () -> () }}'] * (self.header.regions or 0))
        op = f'"{self.header.op}"({", ".join(names)}) {regions and f"({regions})"} {{{attributes}}}'
        text = f"func.func @f({arguments}) {{\n{op} : ({', '.join(operands)}) -> ({', '.join(results)})\n}}"
        if self.header.op not in ("tf.Yield", "tf_device.return"):
            text = text.removesuffix("}") + "return\n}"
        try:
            return str(self.worker.call("complaint", text))
        except CrashError:  # Then the op's own check has been reached.
            return ""

    def attribute_constraints(self) -> tuple[dict[str, str], list[str]]:
        """The description of each attribute, and the required ones."""
        types = [NO_TENSOR] * self.count
        described = {
            name: self.ask(types, **{name: "strided<[]>"}).partition("failed to satisfy constraint: ")[2]
            for name in sorted(op_form(self.header.op).properties - self.attributes.keys())
        }
        required = []
        while missing := re.search(r"requires attribute '(\w+)'$", self.ask(types)):
            required.append(missing[1])
            constraint = attribute_constraint(described[missing[1]])
            choice = f'"{constraint.description.split()[-1]}"'
            fitting = (text for text in (*ATTRIBUTES, choice) if constraint.accepts(parse_attribute(text)))
            self.attributes[missing[1]] = next(fitting)
        return described, required

    def refusal(self, before: list[str], type: str) -> str:
        """The description of the port that follows the types `before`, if it refuses this type."""
        index, operands = len(before), len(self.header.operands)
        port = f"operand #{index}" if index < operands else f"result #{index - operands}"
        message = self.ask([*before, type, *[NO_TENSOR] * (self.count - index - 1)])
        found = re.search(f"op {port} must be (.*), but got", message)
        return found[1] if found else ""

    def predicates(self, ports: list["Port"]) -> list[list[Any]]:
        """The conditions between ports, each of which shows when one type departs from a plain op's."""
        shared = [element for element in ELEMENTS if sum(element in port.elements for port in ports) > 1]
        usual = max(shared or ELEMENTS, key=lambda element: sum(element in port.elements for port in ports))
        plain = [port.type(usual if usual in port.elements else port.elements[0]) for port in ports]
        variants = [plain]
        for index, port in enumerate(ports):
            others = [port.type(element) for element in port.elements if port.type(element) != plain[index]]
            for type in (*others[:1], plain[index].replace("*x", "2x2x2x2x2x2x2x")):
                variants.append([*plain[:index], type, *plain[index + 1 :]])
        messages = (self.ask(types).partition("failed to verify that ")[2] for types in variants)
        return [self._predicate(message) for message in dict.fromkeys(filter(None, messages))]

    def _predicate(self, message: str) -> list[Any]:
        def positions(names: Sequence[str]) -> list[int]:
            return [self.header.names.index(name.replace("_", "").lower()) for name in names]

        if found := re.fullmatch(r"(operand|result) (\d+) is (\d+)-D", message):
            position = int(found[2]) + (len(self.header.operands) if found[1] == "result" else 0)
            return ["Rank", message, position, int(found[3])]
        if found := re.fullmatch(r"all of \{(.*)\} have dynamically equal types ", message):
            return ["CastCompatible", message, *positions(found[1].split(", "))]
        if found := re.fullmatch(r"(\w+) and (\w+) must have same element type", message):
            return ["SameElementType", message, *positions(found.groups())]
        raise ValueError(f"{self.header.op} has a predicate of a new kind: {message}")


class Port(NamedTuple):
    description: str
    is_variadic: bool
    elements: tuple[str, ...]
    ranks: tuple[int, ...] | None

    def type(self, element: str) -> str:
        return f"tensor<{'2x' * self.ranks[0] if self.ranks else '*x'}{element}>"

    def row(self) -> list[Any]:
        names = " ".join(QUANTIZED if element.startswith(QUANTIZED) else element for element in self.elements)
        return [self.description, self.is_variadic, None if len(self.elements) == len(ELEMENTS) else names, self.ranks]


def ports_of(probe: Probe, known: dict[tuple[str, bool], Port]) -> list[Port]:
    """Ports with one description take the same types, except that some take no ref of them."""
    ports: list[Port] = []
    for is_variadic in (*probe.header.operands, *probe.header.results):
        before = [port.type(port.elements[0]) for port in ports]
        description = probe.refusal(before, NO_TENSOR)
        if not description:
            ports.append(Port("", is_variadic, tuple(ELEMENTS), None))
            continue
        ranks = tuple(map(int, re.findall(r"\b(\d)D\b", description))) or None
        port = Port(description, is_variadic, (), ranks)
        with_refs = known.get((description, True))
        if with_refs and not probe.refusal(before, port.type(_last_ref(with_refs))):
            port = with_refs
        else:
            port = port._replace(elements=tuple(e for e in ELEMENTS if not probe.refusal(before, port.type(e))))
            known[description, bool(_last_ref(port))] = port
        ports.append(port)
    return ports


def _last_ref(port: Port) -> str:
    return next((element for element in reversed(port.elements) if element.endswith("ref")), "")


def main() -> None:
    worker = Worker("tools.verdicts", seconds_per_call=10)
    found: dict[str, Header] = {}
    for header in headers():
        found.setdefault(header.op, header)
    known: dict[tuple[str, bool], Port] = {}
    for dialect in DIALECTS:
        numbers: dict[Port, int] = {}
        rows: dict[str, list[Any]] = {}
        for op in sorted(op for op in found if op.startswith(f"{dialect}.")):
            header, probe = found[op], Probe(found[op], worker)
            attributes, required = probe.attribute_constraints()
            ports = ports_of(probe, known)
            numbered = [numbers.setdefault(port, len(numbers)) for port in ports]
            traits = [*probe.predicates(ports), *([trait] for trait in header.traits)]
            operands = len(header.operands)
            rows[op] = [numbered[:operands], numbered[operands:], attributes, required, header.regions, traits]
        rows = {f"type {number}": port.row() for port, number in numbers.items()} | rows
        lines = [f"# Generated by tools/generate_declarations.py from TensorFlow {WHEEL.version}."]
        lines += [f"{name}\t{json.dumps(row, separators=(',', ':'))}" for name, row in rows.items()]
        Path(DIALECTS_FOLDER, dialect, "declarations.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
