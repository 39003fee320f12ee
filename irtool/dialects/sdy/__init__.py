"""Shardy's meshes and shardings, which JAX leaves in its modules. The dialect is here for their bytecode encoding."""

from irtool.opdefs.dialect import Dialect

DIALECT = Dialect("sdy")
