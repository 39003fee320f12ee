"""TensorFlow's element types, and how the IR spells them."""

# The keys are the numbers of TensorFlow's `DataType`; a ref type's number is 100 higher.
DTYPES_BY_NUMBER = {
    1: "f32",
    2: "f64",
    3: "i32",
    4: "ui8",
    5: "i16",
    6: "i8",
    7: "string",
    8: "complex<f32>",
    9: "i64",
    10: "i1",
    11: "qint8",
    12: "quint8",
    13: "qint32",
    14: "bf16",
    15: "qint16",
    16: "quint16",
    17: "ui16",
    18: "complex<f64>",
    19: "f16",
    20: "resource",
    21: "variant",
    22: "ui32",
    23: "ui64",
    24: "f8E5M2",
    25: "f8E4M3FN",
    26: "f8E4M3FNUZ",
    27: "f8E4M3B11FNUZ",
    28: "f8E5M2FNUZ",
    29: "i4",
    30: "ui4",
    31: "i2",
    32: "ui2",
    33: "f4E2M1FN",
}

DTYPES_BY_REF_NAME = {
    **{f"{name}ref": name for name in ("f32", "f64", "string", "resource", "variant")},
    **{f"{name}ref": name for name in ("qint8", "qint16", "qint32", "quint8", "quint16")},
    **{f"int{bits}ref": f"i{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"uint{bits}ref": f"ui{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    "boolref": "i1",
    "halfref": "f16",
    "bfloat16ref": "bf16",
    "complex64ref": "complex<f32>",
    "complex128ref": "complex<f64>",
}

NUMBERS_BY_DTYPE = {dtype: number for number, dtype in DTYPES_BY_NUMBER.items()}
