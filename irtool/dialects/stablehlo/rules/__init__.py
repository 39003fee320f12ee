"""The shapes of StableHLO's ops. A label such as C4 is that of a constraint on the op in its specification."""
