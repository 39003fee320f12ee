"""Writing builtin and StableHLO attributes and types in VHLO's encoding, which is the reverse of `attributes.py`."""

import re
from collections.abc import Mapping

from irtool import ir
from irtool.dialects.stablehlo import bounds
from irtool.dialects.stablehlo.attributes import ENUMS, Parts, parts_of, read_fields, read_struct
from irtool.dialects.stablehlo.bytecode import ACCURACY_MODES, FIRST_CODES
from irtool.dialects.vhlo.bytecode import versions
from irtool.dialects.vhlo.bytecode.attributes import ENUM_CODES, NAMED_TYPES
from irtool.dialects.vhlo.bytecode.versions import Inexpressible, Version, require
from irtool.formats.bytecode.encoders import encode_attribute, stored_elements
from irtool.formats.bytecode.output import Output
from irtool.formats.bytecode.resources import Blob, resource_of
from irtool.ir.scalars import scalar_named
from irtool.ir.types import scalar_of
from irtool.syntax.reader import parse_attribute, parse_type
from irtool.syntax.strings import unquote

_DYNAMIC = -(1 << 63)
_TYPE_CODES = {name: code for code, name in NAMED_TYPES.items()}
_QUANTIZED = re.compile(
    r"!quant\.uniform<(?P<sign>[iu])(?P<width>\d+)(?:<(?P<least>-?\d+):(?P<greatest>-?\d+)>)?"
    r":(?P<expressed>\w+)(?::(?P<axis>\d+))?, \{?(?P<parameters>[^{}]*)\}?>"
)
_NAME = r'\s*name\s*=\s*("(?:[^"\\]|\\.)*")\s*'
_AXIS_REFERENCE = re.compile(rf"{_NAME}(?:,\s*sub_axis_info\s*=[^(]*\((\d+)\)(\d+)>?\s*)?")
_MESH_AXIS = re.compile(rf"<{_NAME},\s*size\s*=\s*(\d+)\s*>")


def _double(out: Output, literal: str) -> None:
    double = scalar_named("f64")
    assert double
    out.signed(double.bits(literal))


def _sizes(out: Output, shape: tuple[int | None, ...]) -> None:
    out.integers([_DYNAMIC if size is None else size for size in shape])


class Encoders:
    """Each method is an `Encoder`, and raises `Inexpressible`. `resources` has the data of `dense_resource`s."""

    def __init__(self, target: Version, resources: Mapping[str, str]) -> None:
        self._target = target
        self._resources = resources

    def op_attributes(self, out: Output, attributes: ir.DictAttr) -> str:
        """The dictionary itself, and its keys, are builtin."""
        out.unsigned(1, len(attributes))
        for name, value in attributes.entries:
            out.attribute(encode_attribute, ir.StringAttr(name))
            out.attribute(self.attribute, value)
        return "builtin"

    def attribute(self, out: Output, attribute: ir.Attribute) -> str | None:
        match attribute:
            case ir.ArrayAttr(items=items):
                out.unsigned(1)
                out.attributes(self.attribute, items)
            case ir.BoolAttr(value=truth):
                out.unsigned(2, truth)
            case ir.DictAttr(entries=entries):
                out.unsigned(6, len(entries))
                for name, value in entries:
                    out.attribute(self.attribute, ir.StringAttr(name))
                    out.attribute(self.attribute, value)
            case ir.FloatAttr(data=data, type=type):
                self._number(out, 8, type, int.from_bytes(data, "little"))
            case ir.IntegerAttr(value=number, type=type):
                self._number(out, 9, type, number)
            case ir.StringAttr(value=string) | ir.SymbolRefAttr(name=string, nested=()):
                out.unsigned(14)
                out.string(string)
            case ir.DenseAttr() | ir.DenseArrayAttr() | ir.ResourceAttr():
                self._tensor(out, attribute)
            case ir.TypeAttr(value=type):
                out.unsigned(17)
                out.type(self.type, type)
            case ir.OpaqueAttr(text=text) if (parts := parts_of(text)) and parts.dialect == "stablehlo":
                try:
                    self._own_attribute(out, parts, text)
                except (KeyError, ValueError):
                    raise Inexpressible(f"the attribute {text}") from None
            case ir.ElementsAttr(type=type):
                raise Inexpressible(f"a constant of type '{type}' that is not dense")
            case _:
                return encode_attribute(out, attribute)
        return "vhlo"

    def _number(self, out: Output, code: int, type: ir.Type, bits: int) -> None:
        scalar = scalar_of(type)
        assert scalar
        out.unsigned(code)
        out.type(self.type, type)
        (out.byte if scalar.width <= 8 else out.signed)(bits % (1 << scalar.width))

    def _tensor(self, out: Output, constant: ir.DenseAttr | ir.DenseArrayAttr | ir.ResourceAttr) -> None:
        if isinstance(constant, ir.DenseArrayAttr):
            length = len(constant.elements() or ())
            constant = ir.DenseAttr(ir.TensorType((length,), constant.element), constant.data)
        elif isinstance(constant, ir.ResourceAttr):
            constant = self._inlined(constant)
        data = stored_elements(constant)
        if data is None:
            raise Inexpressible(f"a constant of type '{constant.type}'")
        out.unsigned(15)
        out.type(self.type, constant.type)
        out.blob(data)

    def _inlined(self, constant: ir.ResourceAttr) -> ir.DenseAttr:
        blob = resource_of(self._resources.get(constant.key, "false"))
        try:
            if isinstance(blob, Blob):
                return ir.DenseAttr(constant.type, bytes(blob.data))
        except ValueError:
            pass
        raise Inexpressible(f"the constant '{constant.key}', whose data the file lacks,")

    def _own_attribute(self, out: Output, parts: Parts, text: str) -> None:
        _, mnemonic, body = parts
        if mnemonic in ENUM_CODES:
            out.unsigned(ENUM_CODES[mnemonic], ENUMS[mnemonic].index(body) + FIRST_CODES.get(mnemonic, 0))
        elif mnemonic == "api_version":
            out.unsigned(5, int(body))
        elif mnemonic == "output_operand_alias":
            alias = read_struct(mnemonic, body)
            out.unsigned(10)
            out.integers(alias["output_tuple_indices"])
            out.signed(alias["operand_index"])
            out.integers(alias["operand_tuple_indices"])
        elif (limits := bounds.read(text)) is not None:
            out.unsigned(18)
            _sizes(out, limits)
        elif mnemonic == "result_accuracy_mode" and body in ACCURACY_MODES:
            out.unsigned(19, ACCURACY_MODES.index(body))
        elif mnemonic == "result_accuracy":
            fields = read_fields(body, {"atol": "", "rtol": "", "ulps": 0, "mode": ""})
            out.unsigned(20)
            _double(out, fields.get("atol", "0.0"))
            _double(out, fields.get("rtol", "0.0"))
            out.signed(fields.get("ulps", 0))
            out.attribute(self.attribute, ir.OpaqueAttr(fields["mode"]))
        else:
            self._mesh_attribute(out, mnemonic, body)

    def _mesh_attribute(self, out: Output, mnemonic: str, body: str) -> None:
        """Replica groups that are given by the axes of a mesh, and their parts."""
        if mnemonic == "axis_ref" and (reference := _AXIS_REFERENCE.fullmatch(body)):
            out.unsigned(22)
            out.attribute(self.attribute, ir.StringAttr(unquote(reference[1])))
            out.unsigned(bool(reference[2]))
            if reference[2]:
                out.attribute(self._sub_axis, (int(reference[2]), int(reference[3])))
        elif mnemonic == "replica_group_mesh_axes":
            fields = parse_attribute(f"{{{body}}}")
            if not isinstance(fields, ir.DictAttr) or list(fields) != ["axes", "mesh"]:
                raise Inexpressible(f"the replica groups <{body}>")
            out.unsigned(23)
            out.attribute(self.attribute, fields["mesh"])
            out.attribute(self.attribute, fields["axes"])
        elif mnemonic == "mesh":
            devices = re.search(r"device_ids\s*=\s*(dense.*)", body)
            out.unsigned(25)
            out.attribute(self._mesh_axes, tuple(_MESH_AXIS.findall(body)))
            out.unsigned(
                out.tables.attributes.number(self.attribute, parse_attribute(devices[1])) << 1 | 1 if devices else 0
            )
        else:
            raise Inexpressible(f"the attribute #stablehlo.{mnemonic} in this place")
        require(self._target, versions.MESH_AXES, "replica groups that are given by the axes of a mesh")

    def _sub_axis(self, out: Output, sizes: tuple[int, int]) -> str:
        out.unsigned(21)
        out.signed(sizes[0])
        out.signed(sizes[1])
        return "vhlo"

    def _mesh_axes(self, out: Output, axes: tuple[tuple[str, str], ...]) -> str:
        out.unsigned(1)
        out.attributes(self._mesh_axis, axes)
        return "vhlo"

    def _mesh_axis(self, out: Output, axis: tuple[str, str]) -> str:
        out.unsigned(24)
        out.attribute(self.attribute, ir.StringAttr(unquote(axis[0])))
        out.signed(int(axis[1]))
        return "vhlo"

    def type(self, out: Output, type: ir.Type) -> str:
        text = type.text
        match type:
            case ir.TensorType(shape=shape, element=element, encoding=encoding):
                out.unsigned(25 if shape is None else 21 if encoding else 20)
                if encoding:
                    out.attribute(self.attribute, parse_attribute(encoding))
                if shape is not None:
                    _sizes(out, shape)
                out.type(self.type, element)
            case ir.FunctionType(inputs=inputs, results=results):
                out.unsigned(8)
                out.types(self.type, inputs)
                out.types(self.type, results)
            case ir.TupleType(items=items):
                out.unsigned(23)
                out.types(self.type, items)
            case ir.ShapedType(shape=tuple(shape), element=element) if text.startswith("memref") and "," not in text:
                require(self._target, versions.BUFFERS, f"the type '{text}'")
                out.unsigned(41)
                _sizes(out, shape)
                out.type(self.type, element)
            case _:
                self._named_type(out, text)
        return "vhlo"

    def _named_type(self, out: Output, text: str) -> None:
        if text in _TYPE_CODES:
            require(self._target, versions.introduced(text), f"the type '{text}'")
            out.unsigned(_TYPE_CODES[text])
        elif text.startswith("complex<"):
            out.unsigned(1)
            out.type(self.type, ir.NamedType(text.removeprefix("complex<")[:-1]))
        elif text.startswith("!stablehlo.future<"):
            require(self._target, versions.FUTURES, f"the type '{text}'")
            members = parse_type(text.replace("!stablehlo.future", "tuple", 1))
            assert isinstance(members, ir.TupleType)
            out.unsigned(42)
            out.types(self.type, members.items)
        elif quantized := _QUANTIZED.fullmatch(text):
            try:
                self._quantized(out, quantized)
            except ValueError:
                raise Inexpressible(f"the type '{text}'") from None
        else:
            raise Inexpressible(f"the type '{text}'")

    def _quantized(self, out: Output, type: re.Match[str]) -> None:
        is_signed, count = type["sign"] == "i", 1 << int(type["width"])
        lowest = -count // 2 if is_signed else 0
        least, greatest = int(type["least"] or lowest), int(type["greatest"] or lowest + count - 1)
        pairs = [parameter.strip().partition(":") for parameter in type["parameters"].split(",")]
        scales, zero_points = [scale for scale, _, _ in pairs], [int(point or 0) for _, _, point in pairs]
        out.unsigned(30 if type["axis"] else 24, is_signed)
        out.type(self.type, ir.NamedType(f"i{type['width']}"))
        out.type(self.type, parse_type(type["expressed"]))
        if type["axis"]:
            require(self._target, versions.PER_AXIS_QUANTIZATION, "a type that is quantized along an axis")
            out.unsigned(int(type["axis"]))
        else:
            _double(out, scales[0])
            out.signed(zero_points[0])
        out.signed(least)
        out.signed(greatest)
        if type["axis"]:
            out.unsigned(len(scales))
            for scale in scales:
                _double(out, scale)
            out.integers(zero_points)
