// RUN: tf-opt %s -tf-shape-inference -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

// Loops that may not run at all, and then give back their operands.

!any = tensor<*xf32>
!flag = tensor<i1>
!rows = tensor<?x3xf32>
!row = tensor<1x3xf32>

// CHECK-LABEL: @body_is_sharper({{.*}}) -> tensor<?x3xf32>
func.func @body_is_sharper(%go: !flag, %x: !rows, %y: !row) -> !any {
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !rows):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !rows):
    "tf.Yield"(%y) : (!row) -> ()
  }) {is_stateless = true, shape_invariant} : (!rows) -> !any
  return %0 : !any
}

// As TensorFlow states a loop that it has rewritten for a gradient.
// CHECK-LABEL: @stated_from_body({{.*}}) -> tensor<?x3xf32>
func.func @stated_from_body(%go: !flag, %x: !rows, %y: !row) -> !any {
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !rows):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !rows):
    "tf.Yield"(%y) : (!row) -> ()
  }) {is_stateless = true, shape_invariant} : (!rows) -> !row
  %1 = "tf.Neg"(%0) : (!row) -> !any
  return %1 : !any
}

// CHECK-LABEL: @stated_and_confirmed({{.*}}) -> tensor<1x3xf32>
func.func @stated_and_confirmed(%go: !flag, %y: !row) -> !any {
  %x = "tf.Neg"(%y) : (!row) -> !any
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !rows):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !rows):
    "tf.Yield"(%y) : (!row) -> ()
  }) {is_stateless = true, shape_invariant} : (!any) -> !row
  %1 = "tf.Neg"(%0) : (!row) -> !any
  return %1 : !any
}

// CHECK-LABEL: @stated_and_contradicted({{.*}}) -> tensor<?x3xf32>
func.func @stated_and_contradicted(%go: !flag, %x: tensor<4x3xf32>, %y: !row) -> !any {
  %0 = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    "tf.Yield"(%y) : (!row) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<4x3xf32>) -> !row
  %1 = "tf.Neg"(%0) : (!row) -> !any
  return %1 : !any
}

// CHECK-LABEL: @unranked_under_gradient({{.*}}) -> tensor<*xf32>
func.func @unranked_under_gradient(%x: !any) -> !any {
  %0 = "tf.While"(%x) {cond = @test, body = @body_rewritten, is_stateless = true, shape_invariant} : (!any) -> !row
  %1 = "tf.Neg"(%0) : (!row) -> !any
  return %1 : !any
}

func.func private @test(%x: !any) -> !flag {
  %0 = "tf.Decide"(%x) : (!any) -> !flag
  return %0 : !flag
}

func.func private @body_rewritten(%x: !any) -> !row {
  %0 = "tf.Summarize"(%x) : (!any) -> !row
  return %0 : !row
}

// The importer states no invariants.
// CHECK-LABEL: @imported({{.*}}) -> (tensor<4x3xf32>, tensor<?x3xf32>)
func.func @imported(%go: !flag, %x: tensor<4x3xf32>, %y: !row) -> (!any, !any) {
  %0:2 = "tf.WhileRegion"(%x, %x) ({
  ^test(%a: !any, %b: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any):
    "tf.Yield"(%a, %y) : (!any, !row) -> ()
  }) {is_stateless = true, shape_invariant, output_shapes = [#tf_type.shape<4x3>, #tf_type.shape<1x3>]} : (tensor<4x3xf32>, tensor<4x3xf32>) -> (!any, !any)
  return %0#0, %0#1 : !any, !any
}

// CHECK-LABEL: @loop_then_call({{.*}}) -> (tensor<1x3xf32>, tensor<1x3xf32>, tensor<?x3xf32>, tensor<?x3xf32>)
func.func @loop_then_call(%x: !row) -> (!any, !any, !any, !any) {
  %0 = "tf.While"(%x) {cond = @test_negated, body = @negate, is_stateless = true} : (!row) -> !any
  %1 = "tf.LegacyCall"(%x) {f = @negate} : (!row) -> !any
  %2 = "tf.While"(%x) {cond = @test_doubled, body = @double, is_stateless = true} : (!row) -> !any
  %3 = "tf.LegacyCall"(%x) {f = @double} : (!row) -> !any
  return %0, %1, %2, %3 : !any, !any, !any, !any
}

// CHECK: @negate(%arg0: tensor<1x3xf32>)
func.func private @negate(%x: !any) -> !any {
  %0 = "tf.Neg"(%x) : (!any) -> !any
  return %0 : !any
}

// CHECK: @double(%arg0: tensor<?x3xf32>)
func.func private @double(%x: !any) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ConcatV2"(%x, %x, %axis) : (!any, !any, tensor<i32>) -> !any
  return %0 : !any
}

func.func private @test_negated(!any) -> !flag
func.func private @test_doubled(!any) -> !flag
