"""Old ops become their latest versions."""

from irtool import ir
from irtool.dialects.tf.ops.old_patterns_common import derived, element_of, given, rank_of, setting, static_sizes
from irtool.ir.types import scalar_of
from irtool.opdefs.conversion import dtype_of
from irtool.rewrite import Rewriter, canonicalization, producer
from irtool.rewrite.rewriter import Replacement

_TABLE_ATTRIBUTES = "container shared_name use_node_name_sharing key_dtype value_dtype"


@canonicalization("Add")
def add_to_add_v2(add: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    if any(dtype_of(element_of(operand)) == "string" for operand in add.operands):
        return None
    return derived(rewriter, add, "tf.AddV2", add.operands)


@canonicalization("BatchMatMul")
def batch_mat_mul_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Only the newer op broadcasts, so the sizes must be known to be equal."""
    if any(static_sizes(operand.type) is None for operand in op.operands):
        return None
    return derived(rewriter, op, "tf.BatchMatMulV2", op.operands, **given(op, "adj_x adj_y grad_x grad_y"))


@canonicalization("BatchMatMul BatchMatMulV2")
def batch_mat_mul_to_mat_mul(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """`MatMul` transposes without conjugating."""
    is_adjoint = setting(op, "adj_x") or setting(op, "adj_y")
    if any(rank_of(operand) != 2 for operand in op.operands):
        return None
    if is_adjoint and dtype_of(element_of(op.operands[0])).startswith("complex"):
        return None
    names = ("transpose_a", "transpose_b", "grad_a", "grad_b")
    flags = dict(zip(names, given(op, "adj_x adj_y grad_x grad_y").values(), strict=True))
    return derived(rewriter, op, "tf.MatMul", op.operands, **flags)


@canonicalization("BatchToSpace")
def batch_to_space_to_batch_to_space_nd(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    x, crops = op.operands
    if rank_of(x) != 4 or rank_of(crops) != 2:
        return None
    block = rewriter.constant([setting(op, "block_size")] * 2, ir.I64)
    return derived(rewriter, op, "tf.BatchToSpaceND", [x, block, crops])


@canonicalization("BiasAddV1")
def bias_add_v1_to_bias_add(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.BiasAdd", op.operands, data_format="NHWC")


@canonicalization("Concat")
def convert_to_concat_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    axis, *values = op.operands
    return derived(rewriter, op, "tf.ConcatV2", [*values, axis])


@canonicalization("FusedBatchNorm")
def convert_fused_batch_norm(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    types = [*ir.types_of(op.results), ir.TensorType(None, ir.F32)]
    return rewriter.create("tf.FusedBatchNormV3", op.operands, op.attributes, types=types).results[:-1]


@canonicalization("Gather")
def gather_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.GatherV2", [*op.operands, rewriter.constant(0)], batch_dims=0)


@canonicalization("InitializeTableFromTextFile LookupTableFind LookupTableSize")
def hash_table_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    """Each user gets a handle of its own, so the table needs a name by which they all find it."""
    table = producer(op.operands[0], "tf.HashTable")
    if not table or not (setting(table, "shared_name") or len(table.results[0].users) == 1):
        return None
    handle_type = ir.TensorType((), ir.HandleType("resource"))
    handle = derived(rewriter, op, "tf.HashTableV2", [], [handle_type], **given(table, _TABLE_ATTRIBUTES))
    attributes = {} if op.results else given(op, "key_index value_index vocab_size delimiter offset")
    return derived(rewriter, op, f"{op.name}V2", [handle, *op.operands[1:]], **attributes)


@canonicalization("MatrixDiag")
def matrix_diag_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement | None:
    element = element_of(op.operands[0])
    if not scalar_of(element):
        return None
    constants = [rewriter.constant(0), rewriter.constant(-1), rewriter.constant(-1), rewriter.constant(0, element)]
    return derived(rewriter, op, "tf.MatrixDiagV3", [*op.operands, *constants], align="RIGHT_LEFT")


@canonicalization("MatrixSetDiag")
def matrix_set_diag_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.MatrixSetDiagV3", [*op.operands, rewriter.constant(0)], align="RIGHT_LEFT")


@canonicalization("MatrixSetDiagV2")
def matrix_set_diag_v2_to_v3(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.MatrixSetDiagV3", op.operands, align="LEFT_LEFT")


@canonicalization("NonMaxSuppressionV3")
def nms_v3_to_nms_v4(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    (indices,) = op.results
    types = [indices.type, ir.TensorType((), element_of(indices))]
    return derived(rewriter, op, "tf.NonMaxSuppressionV4", op.operands, types, pad_to_max_output_size=False).results[0]


@canonicalization("QuantizeAndDequantizeV2")
def quantize_and_dequantize_v2_to_v4(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    attributes = given(op, "signed_input num_bits range_given round_mode narrow_range axis")
    return derived(rewriter, op, "tf.QuantizeAndDequantizeV4", op.operands, **attributes)


@canonicalization("Variable")
def variable_to_variable_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    return derived(rewriter, op, "tf.VariableV2", [], **given(op, "shape container shared_name"))


@canonicalization("XlaConv")
def xla_conv_to_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    attributes = given(op, "dimension_numbers precision_config")
    return derived(rewriter, op, "tf.XlaConvV2", op.operands, batch_group_count=1, **attributes)


@canonicalization("XlaReduce XlaVariadicReduce")
def xla_reduce_to_variadic_reduce_v2(op: ir.Operation, rewriter: Rewriter) -> Replacement:
    inputs, initial_values = op.operands[: len(op.results)], op.operands[len(op.results) :]
    attributes = given(op, "dimensions_to_reduce reducer")
    return derived(rewriter, op, "tf.XlaVariadicReduceV2", [inputs, initial_values], **attributes)
