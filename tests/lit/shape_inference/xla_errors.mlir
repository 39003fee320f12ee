// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics | FileCheck %s
// RUN: not tf-opt %s -tf-shape-inference

!ints = tensor<1xi32>
!image = tensor<1x2x8xf32>

// The ops after an invalid one are still refined.
// CHECK-LABEL: @main({{.*}}) -> tensor<1x2x8xf32>
func.func @main(%x: !image, %kernel: tensor<4x2x3xf32>) -> tensor<*xf32> {
  %one = "tf.Const"() {value = dense<1> : !ints} : () -> !ints
  %padding = "tf.Const"() {value = dense<0> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %groups = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{'tf.XlaConvV2' op feature_group_count must be a positive number, got 0}}
  %0 = "tf.XlaConvV2"(%x, %kernel, %one, %padding, %one, %one, %groups) {dimension_numbers = "\18\012\01\02@\01P\01Z\01\02b\01\02", precision_config = ""} : (!image, tensor<4x2x3xf32>, !ints, tensor<1x2xi32>, !ints, !ints, tensor<i32>) -> tensor<?x?x?xf32>
  %1 = "tf.Neg"(%x) : (!image) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
