// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!handle = tensor<!tf_type.resource<tensor<*xf32>>>
!name = tensor<!tf_type.string>

// CHECK-LABEL: @assigned({{.*}}) -> tensor<2xf32>
func.func @assigned(%x: tensor<2xf32>) -> !any {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "a"} : () -> !handle
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> !any
  "tf.AssignVariableOp"(%v, %0) : (!handle, !any) -> ()
  %1 = "tf.ReadVariableOp"(%v) : (!handle) -> !any
  %2 = "tf.Neg"(%1) : (!any) -> !any
  "tf.AssignVariableOp"(%v, %2) : (!handle, !any) -> ()
  return %1 : !any
}

// CHECK-LABEL: @read() -> tensor<3xf32>
func.func @read() -> !any {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "b"} : () -> !handle
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> !any
  %1 = "tf.ReadVariableOp"(%v) : (!handle) -> tensor<3xf32>
  return %0 : !any
}

// CHECK-LABEL: @escapes({{.*}}) -> tensor<*xf32>
func.func @escapes(%x: tensor<2xf32>) -> !any {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "c"} : () -> !handle
  "tf.AssignVariableOp"(%v, %x) : (!handle, tensor<2xf32>) -> ()
  "tf.Mystery"(%v) : (!handle) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> !any
  return %0 : !any
}

// CHECK-LABEL: @restored
// CHECK: "tf.Restore"{{.*}} -> tensor<7xf16>
func.func @restored(%file: !name, %v: tensor<!tf_type.resource<tensor<7xf32>>>) {
  %0 = "tf.Restore"(%file, %file) : (!name, !name) -> tensor<*xf16>
  %1 = "tf.Cast"(%0) : (tensor<*xf16>) -> !any
  "tf.AssignVariableOp"(%v, %1) : (tensor<!tf_type.resource<tensor<7xf32>>>, !any) -> ()
  return
}
