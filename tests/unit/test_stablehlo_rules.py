"""The rules and evaluators of StableHLO and the dialects beside it, a case to a line.

A line is `op operands {attributes} -> results`, and perhaps `if` and the conditions that the op states. A tensor is
a shape such as `[n,?]`, or `=` and the elements of a vector or a scalar. Results are declared with `?` for each size,
unless they follow `!`. An outcome that is not a list of tensors is a part of the error.
"""

import re

import pytest

import irtool
from irtool.dialects.stablehlo import DIALECT
from irtool.opdefs.binding import Node
from irtool.opdefs.conversion import plain_attributes
from irtool.opdefs.inference import apply_rule, evaluate
from irtool.opdefs.parts import rule
from irtool.shapes import UNKNOWN, Requirements, ShapeError, Tensor, maximum, minimum, plain
from irtool.shapes.phrasing import spell_condition
from irtool.shapes.polynomial import new_symbol

SYMBOLS = {name: new_symbol(name) for name in "nmk"}

SHORTHANDS = {
    "DOT": "dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], rhs_batching_dimensions = [1], "
    "lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>",
    "CONV": "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[f, b, 0]>, batch_group_count = 1",
    "GATHER": "dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], "
    "start_index_map = [0], index_vector_dim = 1>",
    "SCATTER": "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], "
    "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>",
    "PAIRS": "replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>",
    "CHANNEL": "channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>",
    "UNSIGNED": "compare_type = #stablehlo<comparison_type UNSIGNED>",
    "CALL": "call_target_name",
}

SHAPES = """
    add [n,3] [m,?] -> [n,3] if m == n
    add [2] [3] -> must have one shape, but have [2] and [3] (constraint C1)
    add [n,1] [3] -> must have one shape
    select [] [n,?] [?,2] -> [n,2]
    clamp [4] [n] [] -> [4] if n == 4
    bitcast_convert [n,4]:i8 -> [n]
    bitcast_convert [n]:i64 -> [n,2]
    bitcast_convert [n,3]:i8 -> are 3 and 4 (constraint C1)
    reshape [n,6] -> ![3,4] if 6 * n == 12
    dynamic_reshape [n,6] =[2*n,3] -> [2*n,3]
    dynamic_reshape [n,6] =[?,4] -> [6*n//4,4] if 6 * n % 4 == 0
    dynamic_reshape [n,6] =[?,m] -> [?,m]
    dynamic_reshape [6] =[-1,2] -> must hold no negative size
    dynamic_iota =[n-2,3] {iota_dimension = 1} -> [n-2,3] if n - 2 >= 0
    dynamic_broadcast_in_dim [1,n] =[k,2,m] {broadcast_dimensions = [1, 2]} -> [k,2,m] if n in (1, m)
    dynamic_broadcast_in_dim [5] =[?] {broadcast_dimensions = [0]} -> [5]
    broadcast_in_dim [2] {broadcast_dimensions = [0]} -> ![3] Size 2 cannot be broadcast to 3
    broadcast [n] {broadcast_sizes = [2]} -> [2,n]
    transpose [n,2,m] {permutation = [2, 0, 1]} -> [m,n,2]
    concatenate [n,3] [2,m] [n,?] {dimension = 0} -> [2*n+2,3] if m == 3
    set_dimension_size [8,3] =n {dimension = 0} -> [n,3]
    slice [n] {start_indices = [1], limit_indices = [6], strides = [2]} -> [3] if n >= 6
    real_dynamic_slice [n] =[0] =[n] =[3] -> [(n+2)//3]
    real_dynamic_slice [n] =[1] =[n] =[1] -> [n-1] if n - 1 >= 0
    real_dynamic_slice [4] =[3] =[5] =[1] -> [2]
    real_dynamic_slice [4] =[0] =[5] =[1] -> has size 5 where the operand has only 4
    dynamic_slice [n] [] {slice_sizes = [3]} -> [3] if n >= 3
    dynamic_update_slice [n] [m] [] -> [n] if m <= n
    pad [n] [] {edge_padding_low = [1], edge_padding_high = [2], interior_padding = [1]} -> [n+max(n-1,0)+3]
    dynamic_pad [n] [] =[m] =[-1] =[0] -> [n+m-1] if m + n - 1 >= 0
    dot_general [n,2,k] [8,m,5] {DOT} -> [n,2,5] if m == n, k == 8
    dot_general [n,2,7] [8,n,5] {DOT} -> are 7 and 8 (constraint C10)
    dot [n,3] [m] -> [n] if m == 3
    einsum [n,3] [3,m] {einsum_config = "ab,bc->ca"} -> [m,n]
    cholesky [k,n,m] -> [k,n,n] if m == n
    triangular_solve [n,n] [3,m] {left_side = false} -> [3,n] if m == n
    fft [n,m] {fft_type = #stablehlo<fft_type RFFT>, fft_length = [8]} -> [n,5] if m == 8
    fft [n,5] {fft_type = #stablehlo<fft_type IRFFT>, fft_length = [9]} -> [n,9]
    convolution [k,n,6] [3,3,8] {CONV, feature_group_count = 2, window_strides = [2]} -> [8,k,max((n-1)//2,0)]
    convolution [1,2,3] [3,3,8] {CONV, feature_group_count = 1} -> [8,1,0]
    convolution [1,9,5] [3,3,8] {CONV, feature_group_count = 2} -> are 5 and 6 (constraint C14)
    dynamic_conv [1,n,3] [3,3,8] =[1,1]:1x2 {CONV, feature_group_count = 1} -> [8,1,n]
    reduce_window [n] [] {window_dimensions = [2], window_strides = [2]} -> [n//2]
    select_and_scatter [n] [m] [] {window_dimensions = [2], window_strides = [2]} -> [n] if m == n // 2
    reduce [n,m] [n,3] [] [] {dimensions = [0]} -> [3] [3] if m == 3
    sort [n,?] [?,m] -> [n,m] [n,m]
    batch_norm_training [n,m] [4] [4] {feature_index = 1} -> [n,4] [4] [4] if m == 4
    gather [n,m] [k] {GATHER, slice_sizes = [1, 4]} -> [4,k] if n >= 1, m >= 4
    dynamic_gather [5,m] [k] =[1,m] {GATHER} -> [m,k]
    scatter [n,4] [k] [m,m] {SCATTER} -> [n,4] if k == m, m <= 4
    torch_index_select [n,5,3] [n,k] {dim = 1, batch_dims = 1} -> [n,k,3]
    all_gather [n,3] {all_gather_dim = 0, PAIRS} -> [2*n,3]
    all_gather [n,3] {all_gather_dim = 0, PAIRS, CHANNEL} -> [?,3]
    reduce_scatter [n] {scatter_dimension = 0, PAIRS} -> [n//2] if n % 2 == 0
    all_to_all [n,6] {split_dimension = 1, concat_dimension = 0, split_count = 3} -> [3*n,2]
    custom_call [n] =[n,2] {CALL = "any", indices_of_shape_operands = dense<1> : tensor<1xi64>} -> [n,2]
    custom_call [n,m] =k {CALL = "stablehlo.dynamic_top_k"} -> [n,k] [n,k] if k <= m
    custom_call [n] [] =[n] =[1] =[1] =[1] =[0,2]:1x2 {CALL = "stablehlo.dynamic_reduce_window"} -> [3] if n >= 1
    custom_call [2] =[n] {CALL = "stablehlo.dynamic_rng_bit_generator"} -> [2] [n]
    custom_call [n,3] {CALL = "Sharding"} -> [n,3]
    custom_call [2,3] {CALL = "lapack_spotrf_ffi"} -> are 2 and 3
    custom_call =0:i1 =7 {CALL = "shape_assertion", error_message = "Got {0}. Please see https://x"} -> Got 7
    chlo.broadcast_add [n,1] [3] -> [n,3]
    chlo.broadcast_add [4,m] [n] {broadcast_dimensions = [0]} -> [4,m] if n in (1, 4)
    chlo.top_k [n,m] {k = 2} -> [n,2] [n,2] if m >= 2
    mhlo.transpose [n,2] {permutation = dense<[1, 0]> : tensor<2xi64>} -> [2,n]
    shape.cstr_eq =[n,2] =[3,m] -> [] if n == 3, m == 2
    tensor.empty =n =m -> [n,m]
    tensor.splat [] =n -> [n]
    tensor.concat [n,2] [m,?] {dim = 0} -> [n+m,2]
    tensor.reshape [n,4] =[2,2*n] -> [2,2*n]
"""

VALUES = """
    get_dimension_size [2,n] {dimension = 1} -> =n
    add =[n,1] =[2,?] -> =[n+2,?]
    add =1:i1 =1:i1 -> =1:i1
    multiply =n%4 =3 -> =3*(n%4)
    divide =-7 =2 -> =-3
    remainder =-7 =2 -> =-1
    divide =n =2 -> =n//2
    divide =[1,4] =[0,2] -> =[?,2]
    maximum =n-2 =0 -> =max(n-2,0)
    clamp =0 =[-1,9] =4 -> =[0,4]
    compare =n =0 {comparison_direction = #stablehlo<comparison_direction GE>} -> =1:i1
    compare =-1 =0 {comparison_direction = #stablehlo<comparison_direction LT>, UNSIGNED} -> []:i1
    shift_right_logical =-8 =1 -> =2147483644
    shift_right_arithmetic =-8 =1 -> =-4
    convert =n:i64 -> =n
    iota {iota_dimension = 0} -> !=[0,0,1,1]:2x2
    broadcast_in_dim =[n,2] {broadcast_dimensions = [0]} -> !=[n,n,2,2]:2x2
    broadcast_in_dim =[1,2,3,4]:2x2 {broadcast_dimensions = [1, 0]} -> !=[1,3,2,4]:2x2
    concatenate =[n] [1] =[3] {dimension = 0} -> =[n,?,3]
    slice =[n,1,m] {start_indices = [0], limit_indices = [3], strides = [2]} -> =[n,m]
    dynamic_slice =[n,1,m] =5 {slice_sizes = [2]} -> =[1,m]
    reverse =[n,1] {dimensions = [0]} -> =[1,n]
    pad =[n,1] =7 {edge_padding_low = [-1], edge_padding_high = [1], interior_padding = [0]} -> =[1,7]
    chlo.broadcast_multiply =[n%4,2] =3 -> =[3*(n%4),6]
    shape.shape_of [n,3] -> =[n,3]
    shape.broadcast =[n,1] =[3] -> =[n,3]
    shape.num_elements =[n,3] -> =3*n
    tensor.dim [2,n] =1 -> =n
    tensor.from_elements =n =2 -> !=[n,2]
    tensor.extract =[n,2] =0 -> =n
"""


def tensor(word):
    text, _, suffix = word.partition(":")
    parsed = eval(text.lstrip("!=").replace("?", "_"), {**SYMBOLS, "_": UNKNOWN, "max": maximum, "min": minimum})
    dtype = suffix if suffix.startswith("i") else "i32"
    if "=" not in text:
        return Tensor(tuple(parsed), dtype)
    shape = tuple(map(int, suffix.split("x"))) if "x" in suffix else (len(parsed),) if "[" in text else ()
    return Tensor(shape, dtype, tuple(parsed) if "[" in text else (parsed,))


def node_of(call, results):
    words, _, attributes = re.sub("|".join(SHORTHANDS), lambda name: SHORTHANDS[name[0]], call).partition(" {")
    op, *operands = words.split()
    (holder,) = irtool.parse(f'"test.op"() {{{attributes or "}"} : () -> ()').operation.body
    declared = [
        Tensor(known.shape if word[0] == "!" else (UNKNOWN,) * known.rank, known.dtype)
        for word, known in zip(results, map(tensor, results), strict=True)
    ]
    name = op if "." in op else f"stablehlo.{op}"
    dtypes = [each.dtype for each in declared]
    return Node(name, list(map(tensor, operands)), plain_attributes(holder.attributes), dtypes, declared)


def sides(condition):
    """The words of each condition, whichever way round it is spelled."""
    return sorted(sorted(re.findall(r"\w+|[=!<>]=|[-%+*]|//", part)) for part in re.split(r", (?!\w+\))", condition))


@pytest.mark.parametrize("line", [line.strip() for line in (SHAPES + VALUES).splitlines() if line.strip()])
def test_case(line):
    call, outcome = line.split(" -> ")
    outcome, _, conditions = outcome.partition(" if ")
    results = re.findall(r"(?<!\S)[!=[]\S*", outcome) if outcome[0] in "!=[" else []
    message = outcome.removeprefix(" ".join(results)).strip()
    node = node_of(call, results or ["[?,?]" if "reshape" in call else "[?]"])
    if message:
        with pytest.raises(ShapeError, match=re.escape(message)):
            apply_rule(rule.find(node.op), node)
        return
    with Requirements() as stated:
        inferred = apply_rule(rule.find(node.op), node)
    for ours, expected in zip(evaluate(node, inferred), map(tensor, results), strict=True):
        assert (ours.shape or ()) == expected.shape
        assert (ours.value and tuple(map(plain, ours.value))) == expected.value
    spelled = [spell_condition(condition, lambda symbol: symbol.name) for condition in stated.necessary()]
    assert sides(", ".join(spelled)) == sides(conditions)


def test_every_op_has_a_rule_or_runs_other_code():
    others = {op.name for op in DIALECT.ops.values() if not op.infer and not op.interface}
    assert others == {"stablehlo.async_done", "stablehlo.async_start", "stablehlo.return"}
