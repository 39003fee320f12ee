// RUN: tf-opt %s -refine-shapes | FileCheck %s

// The variable takes the rank of %x, so its declared rank says nothing of %x.
// CHECK: func.func @main(%arg0: tensor<*xf32>, %arg1: tensor<i32>) -> tensor<*xf32>
!ref = tensor<4x5x4x!tf_type.f32ref>
func.func @main(%x: tensor<*xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
  %v = "tf.VariableV2"() {container = "", shared_name = "", shape = #tf_type.shape<4x5x4>} : () -> !ref
  %assigned = "tf.Assign"(%v, %x) {validate_shape = false} : (!ref, tensor<*xf32>) -> tensor<*x!tf_type.f32ref>
  %read = "tf.Identity"(%v) : (!ref) -> tensor<*xf32>
  %both = "tf.ConcatV2"(%x, %read, %axis) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %both : tensor<*xf32>
}

// CHECK: func.func @fed({{.*}}) -> tensor<*xf32>
func.func @fed(%axis: tensor<i32>) -> tensor<*xf32> {
  %x = "tf.Placeholder"() : () -> tensor<*xf32>
  %v = "tf.VariableV2"() {container = "", shared_name = "other", shape = #tf_type.shape<4x5x4>} : () -> !ref
  %assigned = "tf.Assign"(%v, %x) {validate_shape = false} : (!ref, tensor<*xf32>) -> tensor<*x!tf_type.f32ref>
  %read = "tf.Identity"(%v) : (!ref) -> tensor<*xf32>
  %both = "tf.ConcatV2"(%x, %read, %axis) : (tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
  return %both : tensor<*xf32>
}
