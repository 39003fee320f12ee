// RUN: irtool check %s 2>&1 | FileCheck %s

// CHECK-NOT: Sharding
// CHECK: warning: op 'stablehlo.custom_call @inner' has no shape rule, so it is not checked
// CHECK-NOT: warning
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.custom_call @Sharding(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = "tf.XlaCallModule"(%0) {Sout = [#tf_type.shape<4>], platforms = ["CPU"], version = 9,
    module = "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> { %0 = stablehlo.custom_call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32> return %0 : tensor<4xf32> }"
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
