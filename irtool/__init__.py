"""Check, run, compare and specialize TensorFlow and JAX models, without TensorFlow or JAX."""

import os

__version__ = "0.1.0"

# In a checkout, which Python prefers to an installed copy when run there, `passes` lies beside this package.
if not os.path.isdir(os.path.join(__path__[0], "passes")):
    __path__.append(os.path.dirname(__path__[0]))

__all__ = [
    "Diagnostic",
    "Error",
    "HandleOf",
    "Limits",
    "Module",
    "NoValuesError",
    "PartialValue",
    "RunError",
    "analyze",
    "diff",
    "explain",
    "infer_shapes",
    "load",
    "op_check",
    "op_values",
    "parse",
    "register_dialect",
    "register_pass",
    "register_syntax",
    "rule",
    "run",
    "run_pass_pipeline",
    "shapes_of",
    "signature_of",
    "specialize",
]

TYPE_CHECKING = False  # Type checkers know this name; importing it from `typing` would cost more than all the rest.

if TYPE_CHECKING:
    from irtool.api import Module, load, parse, run_pass_pipeline
    from irtool.comparing.compare import diff
    from irtool.interpreter import Limits, NoValuesError, RunError
    from irtool.ir import Diagnostic, Error
    from irtool.one_op import HandleOf, PartialValue, infer_shapes
    from irtool.opdefs.registry import register_dialect
    from irtool.opdefs.users import op_check, op_values, rule
    from irtool.pipeline.registry import register_pass
    from irtool.reports.analyzing import analyze, explain, shapes_of, signature_of
    from irtool.running import run
    from irtool.specializing import specialize
    from irtool.syntax.dialect import register_syntax
else:
    _HOMES = {
        "api": ("Module", "load", "parse", "run_pass_pipeline"),
        "opdefs.registry": ("register_dialect",),
        "syntax.dialect": ("register_syntax",),
        "opdefs.users": ("op_check", "op_values", "rule"),
        "interpreter": ("Limits", "NoValuesError", "RunError"),
        "running": ("run",),
        "comparing.compare": ("diff",),
        "specializing": ("specialize",),
        "ir": ("Diagnostic", "Error"),
        "one_op": ("HandleOf", "PartialValue", "infer_shapes"),
        "pipeline.registry": ("register_pass",),
        "reports.analyzing": ("analyze", "explain", "shapes_of", "signature_of"),
    }

    def __getattr__(name):
        from importlib import import_module

        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"irtool.{home}"), name))
        if name in ("ir", "rewrite", "shapes"):
            return import_module(f"irtool.{name}")
        raise AttributeError(f"module 'irtool' has no attribute '{name}'")

    def __dir__():
        return sorted({*globals(), *__all__})
