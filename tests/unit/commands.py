"""Running irtool as a process, and small modules to run it on."""

import subprocess
import sys
from pathlib import Path

IRTOOL = [sys.executable, "-m", "irtool"]
EXAMPLES = Path(__file__).parents[2] / "examples"


def irtool_command(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*IRTOOL, *words], text=True, timeout=120, **options)


def negation(argument="2x3xf32", result="*xf32", name="main"):
    return f"""func.func @{name}(%x: tensor<{argument}> {{tf._user_specified_name = "x"}}) -> tensor<{result}> {{
  %0 = "tf.Neg"(%x) : (tensor<{argument}>) -> tensor<{result}> loc("negated")
  return %0 : tensor<{result}>
}}
"""


CONTRADICTION = """func.func @main(%x: tensor<2x3xf32>) -> tensor<*xf32> {
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
"""
