// RUN: tf-opt %s -mlir-very-unsafe-disable-verifier-on-parsing | FileCheck %s
// RUN: not tf-opt %s -mlir-very-unsafe-disable-verifier-on-parsing -cse 2>&1 | FileCheck %s --check-prefix=PASS

// CHECK: "func.func"
// CHECK: "tf.Neg"(%arg0) : (tensor<2xf32>) -> tensor<3xf32>
// PASS: error: 'tf.Neg' op requires the same shape for all operands and results
func.func @main(%x: tensor<2xf32>) -> tensor<3xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
