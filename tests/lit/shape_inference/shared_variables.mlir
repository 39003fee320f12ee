// RUN: tf-opt %s -tf-shape-inference -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!handle = tensor<!tf_type.resource<tensor<*xf32>>>

// CHECK-LABEL: @two_handles({{.*}}) -> tensor<?x3xf32>
func.func @two_handles(%a: tensor<2x3xf32>, %b: tensor<5x3xf32>) -> !any {
  %one = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  %other = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  "tf.AssignVariableOp"(%one, %a) : (!handle, tensor<2x3xf32>) -> ()
  "tf.AssignVariableOp"(%other, %b) : (!handle, tensor<5x3xf32>) -> ()
  %r = "tf.ReadVariableOp"(%one) : (!handle) -> !any
  return %r : !any
}

// CHECK-LABEL: @read_first({{.*}}) -> tensor<*xf32>
func.func @read_first(%a: tensor<2x3xf32>) -> !any {
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !handle
  %r = "tf.ReadVariableOp"(%w) : (!handle) -> !any
  "tf.AssignVariableOp"(%w, %a) : (!handle, tensor<2x3xf32>) -> ()
  return %r : !any
}
