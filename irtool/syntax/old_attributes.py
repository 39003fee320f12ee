"""The attributes of known ops that were written differently in 2021."""

from irtool import ir
from irtool.syntax.op_forms import op_form

_SEGMENT_SIZES = {"operandSegmentSizes": "operand_segment_sizes", "resultSegmentSizes": "result_segment_sizes"}
_MAX_SEGMENTS = 64


def modernized(op_name: str, attributes: ir.DictAttr) -> ir.DictAttr:
    for name, old_name in _SEGMENT_SIZES.items():
        match attributes.get(old_name):
            case None:
                pass
            case ir.DenseAttr(type=ir.ShapedType(shape=[int(count)], element=ir.I32), data=bytes(data)):
                if count <= _MAX_SEGMENTS:
                    array = ir.DenseArrayAttr(ir.I32, (data * count)[: 4 * count])
                    attributes = attributes.updated({old_name: None, name: array})
            case ir.DenseArrayAttr() as sizes:
                attributes = attributes.updated({old_name: None, name: sizes})
    syntax = op_form(op_name).syntax
    conversions = syntax and syntax.past.attributes.get(op_name)
    return conversions[0](attributes) if conversions else attributes


def as_in_2021(op_name: str, attributes: ir.DictAttr) -> ir.DictAttr:
    for name, old_name in _SEGMENT_SIZES.items():
        sizes = attributes.get(name)
        if isinstance(sizes, ir.DenseArrayAttr) and sizes.element is ir.I32 and (count := len(sizes.data) // 4):
            data = sizes.data[:4] if sizes.data == sizes.data[:4] * count else sizes.data
            vector = ir.ShapedType(f"vector<{count}xi32>", (count,), ir.I32)
            attributes = attributes.updated({name: None, old_name: ir.DenseAttr(vector, data)})
    syntax = op_form(op_name).syntax
    conversions = syntax and syntax.past.attributes.get(op_name)
    return conversions[1](attributes) if conversions else attributes
