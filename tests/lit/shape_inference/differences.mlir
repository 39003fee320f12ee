// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!flag = tensor<i1>
!rows = tensor<2x3xf32>
!handle = tensor<!tf_type.resource<tensor<*xf32>>>

// One function for each row of the first three tables in docs/differences.md. This file has no `tf.versions`.

// CHECK-LABEL: @loop_grows({{.*}}) -> (tensor<?x3xf32>, tensor<?x3xf32>, tensor<2x3xf32>)
func.func @loop_grows(%go: !flag, %x: !rows) -> (!any, !any, !any) {
  %r:3 = "tf.WhileRegion"(%x, %x, %x) ({
  ^test(%a: !any, %b: !any, %c: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any, %c: !any):
    %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
    %grown = "tf.ConcatV2"(%a, %c, %axis) : (!any, !any, tensor<i32>) -> !any
    "tf.Yield"(%grown, %a, %c) : (!any, !any, !any) -> ()
  }) {is_stateless = true} : (!rows, !rows, !rows) -> (!any, !any, !any)
  return %r#0, %r#1, %r#2 : !any, !any, !any
}

// CHECK-LABEL: @shared_body_grows({{.*}}) -> tensor<?x3xf32>
func.func @shared_body_grows(%x: !rows) -> !any {
  %0 = "tf.LegacyCall"(%x) {f = @double} : (!rows) -> !any
  %1 = "tf.While"(%x) {cond = @undefined_test, body = @double, is_stateless = true} : (!rows) -> !any
  return %1 : !any
}

// expected-warning @+1 {{to have exactly 1 use}}
func.func private @double(%x: !any) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %axis) : (!any, !any, tensor<i32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @loop_may_not_run({{.*}}) -> tensor<?x3xf32>
func.func @loop_may_not_run(%go: !flag, %x: !rows, %y: tensor<7x3xf32>) -> !any {
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    "tf.Yield"(%y) : (tensor<7x3xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (!rows) -> !any
  return %0 : !any
}

// CHECK-LABEL: @variable_changes_shape({{.*}}) -> tensor<?x3xf32>
func.func @variable_changes_shape(%x: !rows, %y: tensor<7x3xf32>) -> !any {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !handle
  "tf.AssignVariableOp"(%v, %x) : (!handle, !rows) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> !any
  "tf.AssignVariableOp"(%v, %y) : (!handle, tensor<7x3xf32>) -> ()
  return %0 : !any
}

// CHECK-LABEL: @strict_users
// CHECK-NEXT: %0 = "tf.Cast"(%arg0) <{Truncate = false}> : (tensor<2x3xf32>) -> tensor<*xf32>
// CHECK-NEXT: call @undefined_test(%0)
// CHECK-NEXT: cf.br ^bb1(%0 : tensor<*xf32>)
func.func private @strict_users(%x: !any) {
  %0 = call @undefined_test(%x) : (!any) -> !flag
  cf.br ^next(%x : !any)
^next(%y: !any):
  return
}

// CHECK-LABEL: @parallel_execute
// CHECK: tf_device.return %{{.*}} : tensor<*xf32>
func.func @parallel_execute(%x: !rows) {
  %0 = "tf_device.parallel_execute"() ({
    %1 = "tf.Neg"(%x) : (!rows) -> !any
    tf_device.return %1 : !any
  }) : () -> !any
  return
}

// CHECK-LABEL: @arithmetic_operands_differ
// CHECK: %1 = "tf.Cast"(%arg1) <{Truncate = false}> : (tensor<*xf32>) -> tensor<2x3xf32>
// CHECK: arith.addf %0, %1 : tensor<2x3xf32>
func.func @arithmetic_operands_differ(%x: !rows, %y: !any) -> !any {
  "tf.LegacyCall"(%x) {f = @strict_users} : (!rows) -> ()
  %0 = "tf.Neg"(%x) : (!rows) -> !any
  %1 = arith.addf %0, %y : !any
  return %1 : !any
}

// CHECK-LABEL: @foreign_user_in_island
// CHECK: tf_executor.island {
// CHECK-NEXT: "tf.Cast"(%outputs) <{Truncate = false}> : (tensor<2x3xf32>) -> tensor<*xf32>
func.func @foreign_user_in_island(%x: !rows) {
  tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Neg"(%x) : (!rows) -> !any
    %1:2 = tf_executor.island wraps "func.call"(%0#0) {callee = @undefined_test} : (!any) -> !flag
    tf_executor.fetch
  }
  return
}

// CHECK-LABEL: @branch_contradicts_result
// CHECK: "tf.Cast"(%1) <{Truncate = false}> : (tensor<2x3xf32>) -> tensor<?x3xf32>
func.func @branch_contradicts_result(%p: !flag, %x: !rows, %y: tensor<7x3xf32>) -> tensor<7x3xf32> {
  %0 = "tf.IfRegion"(%p) ({
    %1 = "tf.Neg"(%x) : (!rows) -> !any
    "tf.Yield"(%1) : (!any) -> ()
  }, {
    "tf.Yield"(%y) : (tensor<7x3xf32>) -> ()
  }) {is_stateless = true} : (!flag) -> tensor<7x3xf32>
  return %0 : tensor<7x3xf32>
}

// CHECK-LABEL: @returned_quantized_cast({{.*}}) -> tensor<2x!tf_type.qint32>
func.func @returned_quantized_cast(%x: tensor<2x!tf_type.qint8>) -> tensor<*x!tf_type.qint32> {
  %0 = "tf.Cast"(%x) : (tensor<2x!tf_type.qint8>) -> tensor<*x!tf_type.qint32>
  return %0 : tensor<*x!tf_type.qint32>
}

// CHECK-LABEL: @several_returns({{.*}}) -> tensor<?x3xf32>
func.func @several_returns(%p: i1, %x: !rows, %y: tensor<7x3xf32>) -> !any {
  cf.cond_br %p, ^left, ^right
^left:
  %0 = "tf.Neg"(%x) : (!rows) -> !any
  return %0 : !any
^right:
  %1 = "tf.Neg"(%y) : (tensor<7x3xf32>) -> !any
  return %1 : !any
}

// CHECK-LABEL: @recursive(%arg0: tensor<*xf32>, %arg1: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>)
func.func @recursive(%x: !any, %y: !rows) -> (!any, !any) {
  %0 = "tf.Neg"(%y) : (!rows) -> !any
  %1:2 = "tf.LegacyCall"(%0, %y) {f = @recursive} : (!any, !rows) -> (!any, !any)
  return %0, %1#0 : !any, !any
}

// CHECK-LABEL: @calls_bodiless({{.*}}) -> tensor<i1>
func.func @calls_bodiless(%x: !rows) -> tensor<*xi1> {
  %0 = "tf.LegacyCall"(%x) {f = @undefined} : (!rows) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

func.func private @undefined(!any) -> !flag

// expected-warning @+1 {{to have exactly 1 use}}
func.func private @undefined_test(!any) -> !flag

// CHECK-LABEL: @constant_cast_back
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: "tf.Cast"(%cst) <{Truncate = false}> : (tensor<2xf32>) -> tensor<*xf32>
// CHECK-NEXT: call
func.func @constant_cast_back() {
  %0 = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> !any
  %1 = call @undefined_test(%0) : (!any) -> !flag
  return
}

// CHECK-LABEL: @xla_call_module({{.*}}) -> tensor<*xf32>
func.func @xla_call_module(%x: !rows) -> !any {
  %0 = "tf.XlaCallModule"(%x) {Sout = [#tf_type.shape<2x3>], module = "", version = 9} : (!rows) -> !any
  return %0 : !any
}

// CHECK-LABEL: @late_constant
// CHECK: "tf.Mul"(%arg1, %0)
func.func @late_constant(%x: tensor<1xf32>, %y: tensor<i32>) -> tensor<*xi32> {
  %size = "tf.Size"(%x) : (tensor<1xf32>) -> tensor<*xi32>
  %r = "tf.Mul"(%size, %y) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
  return %r : tensor<*xi32>
}

// CHECK-LABEL: @used_as_a_value(%arg0: tensor<2x3xf32>) -> tensor<*xf32>
// CHECK: "tf.Cast"(%0) <{Truncate = false}> : (tensor<2x3xf32>) -> tensor<*xf32>
func.func private @used_as_a_value(%x: !rows) -> !any {
  %0 = "tf.Neg"(%x) : (!rows) -> !any
  return %0 : !any
}

func.func @calls_indirectly(%x: !rows) -> !any {
  %f = func.constant @used_as_a_value : (!rows) -> !any
  %0 = func.call_indirect %f(%x) : (!rows) -> !any
  return %0 : !any
}

// CHECK-LABEL: @ill_shaped
// CHECK: %1 = "tf.Cast"(%0) <{Truncate = false}> : (tensor<2x3xf32>) -> tensor<*xf32>
// CHECK: "tf.Sub"(%1, %arg1)
func.func @ill_shaped(%x: !rows, %y: tensor<4xf32>) -> !any {
  %0 = "tf.Neg"(%x) : (!rows) -> !any
  // expected-warning @+1 {{broadcast-compatible shapes; they keep their old types}}
  %1 = "tf.Sub"(%0, %y) : (!any, tensor<4xf32>) -> !any
  return %1 : !any
}
