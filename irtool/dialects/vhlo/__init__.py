"""The versioned form of StableHLO in portable artifacts. It is read as StableHLO, so the IR never holds it."""

from irtool.opdefs.dialect import Dialect

DIALECT = Dialect("vhlo")
