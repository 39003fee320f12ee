"""Write irtool/dialects/bytecode_properties.tsv: the order in which each op's properties are stored in bytecode.

The layouts come from the headers in TensorFlow's wheel, from jaxlib's op classes, and from the headers of any other
releases of MLIR. Usage: python tools/generate_bytecode_properties.py [MLIR_INCLUDE_FOLDER ...]
"""

import re
import sys
from collections.abc import Iterator
from importlib.metadata import distribution, version
from pathlib import Path

TABLE = Path(__file__).parent.parent / "irtool/dialects/bytecode_properties.tsv"
CORE_DIALECTS = "Affine Arith Bufferization Complex ControlFlow Func Index Linalg Math MemRef MLProgram Quant SCF Shape"
MLIR_HEADERS = [
    "mlir/IR/BuiltinOps.h.inc",
    *(f"mlir/Dialect/{dialect}/IR/*Ops.h.inc" for dialect in [*CORE_DIALECTS.split(), "Tensor", "UB", "Vector"]),
]
TENSORFLOW_HEADERS = [
    *(f"external/llvm-project/mlir/include/{pattern}" for pattern in MLIR_HEADERS),
    "tensorflow/compiler/mlir/tensorflow/ir/**/*.h.inc",
    "tensorflow/core/ir/ops.h.inc",
    "external/stablehlo/stablehlo/dialect/*Ops.h.inc",
    "external/shardy/shardy/dialect/sdy/ir/ops.h.inc",
    "xla/mlir_hlo/mhlo/IR/hlo_ops.h.inc",
]
JAXLIB_DIALECTS = ["arith", "cf", "chlo", "func", "math", "mhlo", "scf", "sdy", "stablehlo"]

# What no installed file declares: older releases' layouts, and those that are newer than TensorFlow's and jaxlib's.
OTHER_LAYOUTS = [
    ("func.call", "callee"),
    ("func.call", "callee no_inline?"),
    ("func.func", "arg_attrs? function_type res_attrs? sym_name sym_visibility?"),
    ("cf.cond_br", "operandSegmentSizes:3"),
    ("vhlo.async_done_v1", ""),
    ("vhlo.async_start_v1", ""),
    ("vhlo.composite_v2", "composite_attributes decomposition name version"),
    ("sdy.all_reduce", "out_sharding reduction_axes reduction_op?"),
    ("sdy.reduce_scatter", "out_sharding reduce_scatter_axes reduction_op?"),
    ("stablehlo.collective_broadcast", "channel_handle? has_dynamic_root? replica_groups"),
    ("stablehlo.collective_reduce", "channel_handle? has_dynamic_root? replica_groups use_global_device_ids?"),
    (
        "stablehlo.custom_call",
        "api_version? backend_config? call_target_name called_computations? has_side_effect? operand_layouts?"
        " output_operand_aliases? result_layouts? result_tilings?",
    ),
    (
        "stablehlo.dot_general",
        "algorithm? block_scaling_config? dot_dimension_numbers precision_config? sparsity_config?",
    ),
    ("stablehlo.exp2", "result_accuracy?"),
    ("stablehlo.log2", "result_accuracy?"),
    ("vhlo.collective_broadcast_v2", "channel_id has_dynamic_root replica_groups"),
    ("vhlo.collective_reduce_v1", "channel_id has_dynamic_root replica_groups use_global_device_ids"),
    (
        "vhlo.custom_call_v2",
        "api_version backend_config call_target_name called_computations has_side_effect operand_layouts "
        "output_operand_aliases result_layouts result_tilings",
    ),
    (
        "vhlo.dot_general_v3",
        "accumulation_type allow_imprecise_accumulation block_scaling_config lhs_batching_dimensions "
        "lhs_component_count lhs_contracting_dimensions lhs_precision_type num_primitive_operations "
        "precision_config rhs_batching_dimensions rhs_component_count rhs_contracting_dimensions "
        "rhs_precision_type sparsity_config",
    ),
    ("vhlo.exp2_v1", "result_accuracy"),
    ("vhlo.fma_v1", ""),
    ("vhlo.log2_v1", "result_accuracy"),
]

Layout = tuple[str, str]


def in_stored_order(fields: list[str]) -> str:
    """By name. The sizes of segments stand where their old names put them."""
    return " ".join(sorted(fields, key=lambda field: re.sub(r"SegmentSizes.*", "_segment_sizes", field.rstrip("?"))))


def declared_layouts(folder: Path, patterns: list[str]) -> Iterator[Layout]:
    for header in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        classes = dict(re.findall(r"(?ms)^class (\w+)(?: :[^\n]*)? \{\n(.*?)^\};", header.read_text()))
        for class_name, body in classes.items():
            if name := re.search(r'getOperationName\(\) \{\s*return ::llvm::StringLiteral\("(.*?)"', body):
                adaptor = classes[f"{class_name}GenericAdaptorBase"]
                fields = [declared_field(*match, adaptor) for match in re.findall(r"using (\w+)Ty = (.*);", adaptor)]
                if all(fields):
                    yield name[1], in_stored_order(fields)


def declared_field(name: str, type: str, adaptor: str) -> str:
    """Empty for a property that has an encoding of its own."""
    if segments := re.fullmatch(r"std::array<int32_t, (\d+)>", type):
        return f"{name}:{segments[1]}"
    if not re.search(r"Attr(ibute|Interface)?$", type):
        return ""
    is_required = f"::llvm::cast<{type}>(getProperties().{name})" in adaptor
    return name if is_required else f"{name}?"


def jaxlib_layouts() -> Iterator[Layout]:
    for dialect in JAXLIB_DIALECTS:
        path = distribution("jaxlib").locate_file(f"jaxlib/mlir/dialects/_{dialect}_ops_gen.py")
        for body in path.read_text().split("\nclass "):
            name = re.search(r'OPERATION_NAME = "(.*)"', body)
            constructor = re.search(r"(?s)def __init__\(.*?super\(\)", body)
            if name and constructor:
                settings = re.findall(r'(?m)^ *(if .*: )?attributes\["(\w+)"\]', constructor[0])
                fields = [f"{key}?" if condition else key for condition, key in settings]
                for kind, sizes in re.findall(r"_ODS_(OPERAND|RESULT)_SEGMENTS = \[(.*)\]", body):
                    fields.append(f"{kind.lower()}SegmentSizes:{sizes.count(',')}")
                yield name[1], in_stored_order(fields)


def main(*folders: str) -> None:
    include = Path(str(distribution("tensorflow-cpu").locate_file("tensorflow/include")))
    layouts = [*declared_layouts(include, TENSORFLOW_HEADERS), *jaxlib_layouts()]
    for folder in folders:
        layouts += declared_layouts(Path(folder), MLIR_HEADERS)
    rows: dict[str, list[str]] = {}
    for op, layout in dict.fromkeys(layouts + OTHER_LAYOUTS):
        if layout or op.startswith("vhlo."):
            rows.setdefault(op, []).append(layout)
    sources = f"TensorFlow {version('tensorflow-cpu')} and jaxlib {version('jaxlib')}"
    lines = [f"# Generated by tools/generate_bytecode_properties.py from {sources}."]
    lines += ["\t".join([op, *rows[op]]) for op in sorted(rows)]
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
