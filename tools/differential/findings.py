"""What a comparison can find, and how it is shown.

wrong shape, wrong value    A run contradicts a result.
wrong run, missed failure   `irtool.run` gives other values than the kernel, or runs where it fails.
wrong claim                 The rule requires something, and the kernel ran without it.
refused, crash              An error, or an exception, for an op that ran.
vaguer, sharper, different, other text
                            `-tf-shape-inference` does not print what TensorFlow does.
other verdict               One verifier accepts an edited op, and the other refuses it.
other words                 Both refuse it, in different words.
TensorFlow is wrong         The passes differ, and the run contradicts TensorFlow.
trusted                     The run contradicts both passes, for an op whose shape ours takes on trust.
refine vaguer               `-refine-shapes` knows less than TensorFlow's pass.
lenient                     A contradiction on operands that the kernel runs but TensorFlow's shape function refuses.
"""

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
