// RUN: tf-opt %s -refine-shapes -split-input-file | FileCheck %s

!open = tensor<!tf_type.resource<tensor<?xf32>>>
!sizes = tensor<!tf_type.resource<tensor<2xi32>>>

// The arguments keep the types of their global tensors, as TensorFlow requires.
// CHECK-LABEL: func.func @never_assigned(%arg0: tensor<!tf_type.resource<tensor<?xf32>>>
// CHECK: "tf.ReadVariableOp"(%arg0){{.*}} -> tensor<3xf32>
// CHECK: "tf.ReadVariableOp"(%arg1){{.*}} -> tensor<?xf32>
// CHECK: "tf.Fill"{{.*}} -> tensor<4x5xf32>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "hidden", type = tensor<?xf32>, value = dense<1.0> : tensor<3xf32>} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "exported", type = tensor<?xf32>, value = dense<1.0> : tensor<3xf32>, tf_saved_model.exported_names = ["v"]} : () -> ()
  "tf_saved_model.global_tensor"() {sym_name = "fixed", type = tensor<2xi32>, value = dense<[4, 5]> : tensor<2xi32>} : () -> ()
  func.func @never_assigned(%a: !open {tf_saved_model.bound_input = @hidden}, %b: !open {tf_saved_model.bound_input = @exported}, %c: !sizes {tf_saved_model.bound_input = @fixed}) attributes {tf_saved_model.exported_names = ["f"]} {
    %0 = "tf.ReadVariableOp"(%a) : (!open) -> tensor<*xf32>
    %1 = "tf.ReadVariableOp"(%b) : (!open) -> tensor<*xf32>
    %2 = "tf.ReadVariableOp"(%c) : (!sizes) -> tensor<*xi32>
    %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %3 = "tf.Fill"(%2, %one) : (tensor<*xi32>, tensor<f32>) -> tensor<*xf32>
    return
  }
}

// -----

!open = tensor<!tf_type.resource<tensor<?xf32>>>

// CHECK-LABEL: func.func @assigned_elsewhere
// CHECK: "tf.ReadVariableOp"{{.*}} -> tensor<?xf32>
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "v", type = tensor<?xf32>, value = dense<1.0> : tensor<3xf32>} : () -> ()
  func.func @assigned_elsewhere(%v: !open {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["get"]} {
    %0 = "tf.ReadVariableOp"(%v) : (!open) -> tensor<*xf32>
    return
  }
  func.func @set(%x: tensor<?xf32> {tf_saved_model.index_path = [0]}, %v: !open {tf_saved_model.bound_input = @v}) attributes {tf_saved_model.exported_names = ["set"]} {
    "tf.AssignVariableOp"(%v, %x) : (!open, tensor<?xf32>) -> ()
    return
  }
}
