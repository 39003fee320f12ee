import numpy as np
import pytest

import irtool


@pytest.mark.parametrize("dividend", ["%zero", "%size"])
def test_folding_keeps_what_xla_gives_for_a_size_of_zero(dividend):
    text = f"""
        func.func @main(%x: tensor<?xi32>) -> tensor<i32> {{
          %zero = stablehlo.constant dense<0> : tensor<i32>
          %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xi32>) -> tensor<i32>
          %quotient = stablehlo.divide {dividend}, %size : tensor<i32>
          return %quotient : tensor<i32>
        }}"""
    folded = irtool.run_pass_pipeline(text, "fold-shapes")
    assert [*irtool.run(folded, [np.zeros(0, np.int32)]).values()] == [-1]


def test_so_does_a_floor_division_under_jit_compile():
    module = irtool.parse("""
        func.func @main(%x: tensor<?xi32>) -> tensor<i32> attributes {tf._XlaMustCompile = true} {
          %size = "tf.Size"(%x) : (tensor<?xi32>) -> tensor<i32>
          %quotient = "tf.FloorDiv"(%size, %size) : (tensor<i32>, tensor<i32>) -> tensor<i32>
          return %quotient : tensor<i32>
        }""")
    module.run("fold-shapes")
    assert [*irtool.run(module, [np.zeros(0, np.int32)]).values()] == [-1]
