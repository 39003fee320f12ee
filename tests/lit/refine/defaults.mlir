// RUN: tf-opt %s -refine-shapes | FileCheck %s

// The feeds of an exported function are its arguments. tf.vectorized_map leaves such an op for its index.
// CHECK: @exported({{.*}}) -> tensor<3xf32>
func.func @exported(%x: tensor<3xf32>) -> tensor<*xf32> attributes {tf.entry_function = {inputs = "x", outputs = "y"}} {
  %y = "tf.PlaceholderWithDefault"(%x) : (tensor<3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

// CHECK: @may_be_fed({{.*}}) -> tensor<*xf32>
func.func @may_be_fed(%x: tensor<3xf32>) -> tensor<*xf32> {
  %y = "tf.PlaceholderWithDefault"(%x) : (tensor<3xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
