"""Hash buckets and fingerprints."""

from irtool.opdefs.common_rules import unchanged
from irtool.opdefs.parts import exact_dtypes, rule, values
from irtool.shapes import UNKNOWN, Shape, ShapeError, Tensor
from irtool.values import Array, fail_unless, np
from irtool.values.farmhash import fingerprint
from irtool.values.hashes import Hash, hashed, keyed_hash, murmur_hash
from irtool.values.numerals import numerals

_FINGERPRINT_BYTES = {"farmhash64": 8}

rule("StringToHashBucket StringToHashBucketFast StringToHashBucketStrong _TensorToHashBucketFast")(unchanged)


def _buckets(function: Hash, texts: Array, count: int) -> Array:
    fail_unless(count >= 1, "num_buckets must be positive")
    return hashed(function, texts) % np.uint64(count)


@values("StringToHashBucket")
def legacy_buckets(texts: Array, *, num_buckets: int) -> Array:
    return _buckets(murmur_hash, texts, num_buckets)


@values("StringToHashBucketFast _TensorToHashBucketFast")
def fast_buckets(x: Array, *, num_buckets: int) -> Array:
    return _buckets(fingerprint, numerals(x), num_buckets)


@values("StringToHashBucketStrong")
def strong_buckets(texts: Array, *, num_buckets: int, key: tuple[int, ...]) -> Array:
    return _buckets(keyed_hash(key), texts, num_buckets)


@rule("Fingerprint")
def fingerprint_rows(data: Tensor, method: Tensor) -> Shape:
    data.at_least(1)
    method.dims(0)
    (name,) = method.value or (UNKNOWN,)
    if isinstance(name, str) and name not in _FINGERPRINT_BYTES:
        raise ShapeError(f"Unsupported method: {name}")
    return data.dim(0), _FINGERPRINT_BYTES[name] if isinstance(name, str) else UNKNOWN


@values("Fingerprint")
@exact_dtypes
def fingerprint_rows_values(data: Array, method: Array) -> Array:
    """A row of several strings has the fingerprint of their fingerprints."""
    rows = hashed(fingerprint, data) if data.dtype.hasobject else data
    if not data.dtype.hasobject or data.size != len(data):
        rows = np.array([fingerprint(row.tobytes()) for row in rows], np.uint64)
    return rows.reshape(len(data), 1).view(np.uint8)
