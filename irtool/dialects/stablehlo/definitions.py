"""The traits, effects and interfaces of StableHLO's ops. `mhlo` has the same ops under its own prefix."""

from irtool.opdefs.definition import Effects, OpDef, Trait, alike
from irtool.opdefs.interfaces import Branch, Call, Loop

UNARY = """
    abs cbrt ceil convert cosine count_leading_zeros exp2 exponential exponential_minus_one floor imag log log2
    log_plus_one logistic negate not popcnt real round_nearest_afz round_nearest_even rsqrt sign sine sqrt tan
    tanh uniform_dequantize uniform_quantize
"""
BINARY = """
    add and atan2 divide maximum minimum multiply or power remainder shift_left shift_right_arithmetic
    shift_right_logical subtract xor
"""
APPROXIMATED = """
    cbrt cosine exp2 exponential exponential_minus_one log log2 log_plus_one logistic rsqrt sine sqrt tan tanh
"""
"""The ops that may ask for an accuracy."""
_OTHER_PURE = """
    after_all batch_norm_grad batch_norm_inference batch_norm_training bitcast_convert broadcast broadcast_in_dim
    cholesky clamp compare complex concatenate convolution create_token cross-replica-sum dot dot_general
    dynamic_broadcast_in_dim dynamic_conv dynamic_gather dynamic_iota dynamic_pad dynamic_reshape dynamic_slice
    dynamic_update_slice einsum fft fma gather get_dimension_size get_tuple_element iota is_finite map pad partition_id
    real_dynamic_slice reduce reduce_precision reduce_window replica_id reshape reverse rng_bit_generator scatter select
    select_and_scatter slice sort torch_index_select transpose triangular_solve unary_einsum
"""
_WITH_EFFECTS = """
    all_gather all_reduce all_to_all collective_broadcast collective_permute collective_reduce custom_call infeed
    outfeed recv reduce_scatter rng send
"""
_FURTHER_TRAITS = {
    **dict.fromkeys(("add", "and", "maximum", "minimum", "multiply", "or", "xor"), (Trait.COMMUTATIVE,)),
    "clamp": (Trait.NAMES_ELEMENTS,),  # JAX clamps where a slice starts, and adds its length to give where it ends.
    "convert": (Trait.CAST,),
    "get_dimension_size": (Trait.READS_SHAPE,),
}


def prefixed(dialect: str, names: str) -> str:
    return " ".join(f"{dialect}.{name}" for name in names.split())


def definitions(dialect: str) -> list[OpDef]:
    def pure(name: str, *traits: Trait, interface: Branch | Call | Loop | None = None) -> OpDef:
        return OpDef(f"{dialect}.{name}", traits=traits, effects=Effects.NONE, interface=interface)

    return [
        *[
            pure(name, Trait.ACCEPTS_REFINED_OPERANDS, *_FURTHER_TRAITS.get(name, ()))
            for name in f"{UNARY} {BINARY} {_OTHER_PURE}".split()
        ],
        *alike(_WITH_EFFECTS, dialect, traits=[Trait.ACCEPTS_REFINED_OPERANDS], effects=Effects.WRITES),
        *alike("async_done async_start", dialect, effects=Effects.WRITES),
        pure("constant", Trait.CONSTANT),
        pure("return", Trait.TERMINATOR),
        pure("optimization_barrier", Trait.ACCEPTS_REFINED_OPERANDS),
        # The operand's type gives the bound that the new size may reach, so a sharper one would lower it.
        pure("set_dimension_size"),
        pure("tuple"),
        pure("if", interface=Branch(is_boolean=True, exact_types=True)),
        pure("case", interface=Branch(is_boolean=False, exact_types=True)),
        pure("while", interface=Loop(exact_types=True)),
        pure("composite", interface=Call("decomposition", exact_types=True)),
    ]
