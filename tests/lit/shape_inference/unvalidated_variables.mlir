// RUN: tf-opt %s -split-input-file -tf-shape-inference -o %t && FileCheck %s < %t
// RUN: tf-opt %t -split-input-file -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!stated = tensor<!tf_type.resource<tensor<2x3xf32>>>
!vague = tensor<*x!tf_type.resource>
!ref = tensor<2x3x!tf_type.f32ref>
!rows = tensor<?x3xf32>

// CHECK-LABEL: @resource(%arg0: tensor<!tf_type.resource<tensor<2x3xf32>>>, {{.*}}) -> (tensor<?x3xf32>, tensor<?x?xf32>)
func.func @resource(%v: !stated, %x: !rows, %zero: tensor<f32>) -> (!any, !any) {
  "tf.AssignVariableOp"(%v, %x) {validate_shape = false} : (!stated, !rows) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!stated) -> !any
  %1 = "tf.VariableShape"(%v) : (!stated) -> tensor<?xi32>
  %2 = "tf.Reshape"(%zero, %1) : (tensor<f32>, tensor<?xi32>) -> !any
  return %0, %2 : !any, !any
}

// CHECK-LABEL: @kept({{.*}}) -> (tensor<2x3xf32>, tensor<2x3xf32>)
func.func @kept(%validated: !stated, %updated: !stated, %x: !rows) -> (!any, !any) {
  "tf.AssignVariableOp"(%validated, %x) {validate_shape = true} : (!stated, !rows) -> ()
  %0 = "tf.ReadVariableOp"(%validated) : (!stated) -> !any
  %1 = "tf.ReadVariableOp"(%updated) : (!stated) -> !any
  %2 = "tf.AddV2"(%1, %x) : (!any, !rows) -> !any
  "tf.AssignVariableOp"(%updated, %2) {validate_shape = false} : (!stated, !any) -> ()
  return %0, %1 : !any, !any
}

// CHECK-LABEL: @ref({{.*}}) -> tensor<?x3xf32>
// CHECK: "tf.VariableV2"{{.*}} -> tensor<2x3x!tf_type.f32ref>
func.func @ref(%x: !rows) -> !any {
  %v = "tf.VariableV2"() {container = "", shape = #tf_type.shape<2x3>, shared_name = ""} : () -> !ref
  %0 = "tf.Assign"(%v, %x) {use_locking = true, validate_shape = false} : (!ref, !rows) -> tensor<*x!tf_type.f32ref>
  %1 = "tf.Identity"(%v) : (!ref) -> !any
  return %1 : !any
}

// CHECK-LABEL: @in_callees({{.*}}) -> (tensor<*xf32>, tensor<?x3xf32>)
func.func @in_callees(%v: !stated, %w: !stated, %x: !any, %y: !rows) -> (!any, !any) {
  %lent = "tf.Identity"(%v) : (!stated) -> !vague
  func.call @assign(%lent, %x) : (!vague, !any) -> ()
  %f = func.constant @assign_rows : (!stated, !rows) -> ()
  func.call_indirect %f(%w, %y) : (!stated, !rows) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!stated) -> !any
  %1 = "tf.ReadVariableOp"(%w) : (!stated) -> !any
  return %0, %1 : !any, !any
}

func.func private @assign(%v: !vague, %x: !any) {
  "tf.AssignVariableOp"(%v, %x) : (!vague, !any) -> ()
  return
}

func.func private @assign_rows(%v: !stated, %x: !rows) {
  "tf.AssignVariableOp"(%v, %x) : (!stated, !rows) -> ()
  return
}

// -----

!any = tensor<*xf32>
!handle = tensor<!tf_type.resource<tensor<*xf32>>>

// CHECK-LABEL: @other_handle_to_unknown_op({{.*}}) -> tensor<*xf32>
func.func @other_handle_to_unknown_op(%x: tensor<2xf32>) -> !any {
  %own = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  %lent = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  "tf.AssignVariableOp"(%own, %x) : (!handle, tensor<2xf32>) -> ()
  "tf.ResourceReload"(%lent) : (!handle) -> ()
  %0 = "tf.ReadVariableOp"(%own) : (!handle) -> !any
  return %0 : !any
}
