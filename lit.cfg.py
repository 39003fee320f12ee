# ruff: noqa: F821 (lit provides `config`)
import os

import irtool.lit

irtool.lit.configure(config)
config.name = "irtool"
config.excludes |= {"benchmarks", "build", "examples", "unit", "venv"}
config.test_exec_root = os.path.join(os.path.dirname(__file__), "build", "lit")
