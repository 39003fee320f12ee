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

// CHECK-LABEL: @maybe_also_an_argument({{.*}}) -> tensor<2x?xf32>
func.func @maybe_also_an_argument(%a: tensor<2x3xf32>, %b: tensor<2x5xf32>, %given: tensor<*x!tf_type.resource>) -> !any {
  %own = "tf.VarHandleOp"() {container = "", shared_name = "x"} : () -> !handle
  "tf.AssignVariableOp"(%own, %a) : (!handle, tensor<2x3xf32>) -> ()
  "tf.AssignVariableOp"(%given, %b) : (tensor<*x!tf_type.resource>, tensor<2x5xf32>) -> ()
  %r = "tf.ReadVariableOp"(%own) : (!handle) -> !any
  return %r : !any
}

// CHECK-LABEL: @assigned_in_a_callee({{.*}}) -> tensor<?x5xf32>
func.func @assigned_in_a_callee(%a: tensor<4x5xf32>, %b: tensor<7x5xf32>) -> !any {
  %own = "tf.VarHandleOp"() {container = "", shared_name = "y"} : () -> !handle
  %lent = "tf.VarHandleOp"() {container = "", shared_name = "y"} : () -> !handle
  "tf.AssignVariableOp"(%own, %a) : (!handle, tensor<4x5xf32>) -> ()
  "tf.StatefulPartitionedCall"(%lent, %b) {f = @assigns, config = "", config_proto = "", executor_type = ""} : (!handle, tensor<7x5xf32>) -> ()
  %r = "tf.ReadVariableOp"(%own) : (!handle) -> !any
  return %r : !any
}

func.func private @assigns(%variable: !handle, %value: !any) {
  "tf.AssignVariableOp"(%variable, %value) : (!handle, !any) -> ()
  return
}
