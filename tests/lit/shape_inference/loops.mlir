// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!flag = tensor<i1>
!handle = tensor<*x!tf_type.resource>
!variable = tensor<!tf_type.resource<tensor<3xf32>>>

// CHECK-LABEL: @keeps_shapes({{.*}}) -> tensor<2x3xf32>
func.func @keeps_shapes(%x: tensor<2x3xf32>, %v: !variable) -> !any {
  %0:2 = "tf.While"(%x, %v) {cond = @test, body = @add, is_stateless = false} : (tensor<2x3xf32>, !variable) -> (!any, !handle)
  return %0#0 : !any
}

// CHECK-LABEL: func.func private @test(%arg0: tensor<2x3xf32>, %arg1: tensor<!tf_type.resource<tensor<3xf32>>>)
func.func private @test(%x: !any, %v: !handle) -> !flag {
  %0 = "tf.Mystery"() : () -> !flag
  return %0 : !flag
}

func.func private @add(%x: !any, %v: !handle) -> (!any, !handle) {
  %0 = "tf.ReadVariableOp"(%v) : (!handle) -> !any
  %1 = "tf.AddV2"(%x, %0) : (!any, !any) -> !any
  return %1, %v : !any, !handle
}

// The body gets the sizes on which operand and result agree, and the operand's subtypes.
// CHECK-LABEL: @invariant({{.*}}) -> (tensor<?x3xf32>, tensor<*xf32>, tensor<*x!tf_type.resource<tensor<3xf32>>>)
// CHECK: ^bb0(%arg3: tensor<?x3xf32>, %arg4: tensor<*xf32>, %arg5: tensor<*x!tf_type.resource<tensor<3xf32>>>)
func.func @invariant(%go: !flag, %x: tensor<2x3xf32>, %v: !variable) -> (tensor<?x3xf32>, !any, !handle) {
  %0:3 = "tf.WhileRegion"(%x, %x, %v) ({
  ^test(%a: !any, %b: !any, %c: !handle):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any, %c: !handle):
    "tf.Yield"(%a, %b, %c) : (!any, !any, !handle) -> ()
  }) {is_stateless = false, shape_invariant} : (tensor<2x3xf32>, tensor<2x3xf32>, !variable) -> (tensor<?x3xf32>, !any, !handle)
  return %0#0, %0#1, %0#2 : tensor<?x3xf32>, !any, !handle
}

// TensorFlow does not see through an island that the loop is entered with 3 columns, but it is.
// CHECK-LABEL: @result_from_body({{.*}}) -> tensor<?x3xf32>
func.func @result_from_body(%go: !flag, %rows: tensor<i32>, %zero: tensor<f32>, %y: tensor<?x3xf32>) -> !any {
  %sizes = tf_executor.graph {
    %three:2 = tf_executor.island wraps "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %both:2 = tf_executor.island wraps "tf.Pack"(%rows, %three#0) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
    tf_executor.fetch %both#0 : tensor<2xi32>
  }
  %x = "tf.Fill"(%sizes, %zero) : (tensor<2xi32>, tensor<f32>) -> tensor<?x?xf32>
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    "tf.Yield"(%y) : (tensor<?x3xf32>) -> ()
  }) {is_stateless = false, shape_invariant} : (tensor<?x?xf32>) -> !any
  return %0 : !any
}

// CHECK-LABEL: @shared_body({{.*}}) -> (tensor<2xf32>, tensor<5xf32>)
func.func @shared_body(%a: tensor<2xf32>, %b: tensor<5xf32>) -> (!any, !any) {
  %0 = "tf.While"(%a) {cond = @more, body = @negate, is_stateless = true} : (tensor<2xf32>) -> !any
  %1 = "tf.While"(%b) {cond = @more, body = @negate, is_stateless = true} : (tensor<5xf32>) -> !any
  return %0, %1 : !any, !any
}

// expected-warning @+1 {{@more to have exactly 1 use}}
func.func private @more(%x: !any) -> !flag {
  %0 = "tf.Mystery"() : () -> !flag
  return %0 : !flag
}

// CHECK-LABEL: func.func private @negate(%arg0: tensor<*xf32>) -> tensor<*xf32>
// expected-warning @+1 {{@negate to have exactly 1 use}}
func.func private @negate(%x: !any) -> !any {
  %0 = "tf.Neg"(%x) : (!any) -> !any
  return %0 : !any
}
