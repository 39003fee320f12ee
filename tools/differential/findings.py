"""What a comparison can find, and how it is shown."""

from typing import NamedTuple

from tools.differential.samples import Sample

CONTRADICTIONS = ("wrong shape", "wrong value", "wrong claim", "wrong run", "missed failure", "refused", "crash")
DISAGREEMENTS = ("vaguer", "sharper", "different", "other text")
MISJUDGED = "other verdict"
NOTES = ("other words", "TensorFlow is wrong", "trusted", "refine vaguer", "lenient")


class Finding(NamedTuple):
    kind: str
    detail: str


def call_text(sample: Sample, operands: list[str]) -> str:
    """The op with these operands, and the attributes that do not have their default values."""
    defaults = sample.signature.defaults
    attributes = [
        f"{name}={value!r}"
        for name, value in sample.attributes.items()
        if name not in defaults or repr(defaults[name]) != repr(value)
    ]
    return f"{sample.op}({', '.join(operands + attributes)})"
