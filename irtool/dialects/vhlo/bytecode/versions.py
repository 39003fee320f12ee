"""Which release of StableHLO first had each op and type. The third number of a version changes nothing in them."""

import re

Version = tuple[int, int]

OLDEST: Version = (0, 9)
NEWEST: Version = (1, 27)
PRODUCER = "StableHLO_v"
_LAST_BEFORE_1: Version = (0, 20)

# Features that are not a version of an op.
PROMOTED_REDUCTIONS: Version = (0, 17)
PER_AXIS_QUANTIZATION: Version = (0, 18)
TYPED_CUSTOM_CALLS: Version = (1, 3)
LOCATION_RANGES: Version = (1, 9)
BUFFERS: Version = (1, 13)
FUTURES: Version = (1, 15)
MESH_AXES: Version = (1, 16)

_OPS = {
    (0, 16): "collective_broadcast_v1",
    (0, 19): "composite_v1",
    (0, 20): "dynamic_conv_v2",
    (1, 1): "dynamic_gather_v2 gather_v2 scatter_v2",
    (1, 4): "tan_v1",
    (1, 5): "all_gather_v2 all_reduce_v2 all_to_all_v2",
    (1, 6): "dot_general_v2",
    (1, 9): "exponential_v2",
    (1, 10): """cbrt_v2 cosine_v2 exponential_minus_one_v2 log_plus_one_v2 log_v2 logistic_v2 rsqrt_v2 sine_v2
        sqrt_v2 tan_v2 tanh_v2""",
    (1, 12): "recv_v2 send_v2",
    (1, 14): "composite_v2",
    (1, 15): "async_done_v1 async_start_v1",
    (1, 18): "custom_call_v2",
    (1, 19): "collective_reduce_v1",
    (1, 20): "collective_broadcast_v2",
    (1, 23): "exp2_v1 log2_v1",
    (1, 24): "fma_v1",
    (1, 26): "dot_general_v3",
}
_TYPES = {
    (0, 10): "f8E4M3FNUZ f8E5M2FNUZ",
    (0, 11): "f8E4M3B11FNUZ",
    (1, 2): "i2 ui2",
    (1, 6): "none tf32",
    (1, 7): "f8E3M4 f8E4M3",
    (1, 8): "f4E2M1FN f6E2M3FN f6E3M2FN f8E8M0FNU",
}
_INTRODUCED = {name: version for table in (_OPS, _TYPES) for version, names in table.items() for name in names.split()}


class Inexpressible(Exception):
    """`what` needs the version `needed`, or is in no version if that is None."""

    def __init__(self, what: str, needed: Version | None = None) -> None:
        self.what = what
        self.needed = needed


def require(target: Version, needed: Version, what: str) -> None:
    if target < needed:
        raise Inexpressible(what, needed)


def introduced(name: str) -> Version:
    """The release that first had a type, or an op, which is named with its version and without its dialect."""
    return _INTRODUCED.get(name, OLDEST)


def parse(text: str) -> Version | None:
    match = re.fullmatch(r"([0-9]{1,9})\.([0-9]{1,9})\.[0-9]{1,9}", text)
    return (int(match[1]), int(match[2])) if match else None


def spell(version: Version) -> str:
    return f"{version[0]}.{version[1]}.0"


def of_producer(producer: str) -> str | None:
    """The version that a portable artifact names. None for any other bytecode."""
    text = producer.removeprefix(PRODUCER)
    return text if producer.startswith(PRODUCER) and parse(text) else None


def is_known(version: Version) -> bool:
    return OLDEST <= version <= _LAST_BEFORE_1 or (1, 0) <= version <= NEWEST
