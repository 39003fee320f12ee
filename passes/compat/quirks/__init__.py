"""The rules that `-tf-shape-inference` uses in place of the true ones, where TensorFlow's pass is vaguer."""

from irtool.opdefs.parts import Registry


class _Quirks(Registry):
    def _home(self, dialect: str) -> tuple[str, str]:
        return (__name__, __path__[0]) if dialect == "tf" else super()._home(dialect)


quirk = _Quirks("quirks")
