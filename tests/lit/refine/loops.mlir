// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!flag = tensor<i1>

// CHECK-LABEL: @grows({{.*}}) -> (tensor<?x3xf32>, tensor<2x3xf32>)
func.func @grows(%go: !flag, %x: tensor<2x3xf32>) -> (!any, !any) {
  %r:3 = "tf.While"(%go, %x, %x) {cond = @test, body = @double, is_stateless = true} : (!flag, tensor<2x3xf32>, tensor<2x3xf32>) -> (!flag, !any, !any)
  return %r#1, %r#2 : !any, !any
}

// CHECK-LABEL: @test(%arg0: tensor<i1>, %arg1: tensor<?x3xf32>, %arg2: tensor<2x3xf32>)
func.func private @test(%go: !flag, %a: !any, %b: !any) -> !flag {
  return %go : !flag
}

func.func private @double(%go: !flag, %a: !any, %b: !any) -> (!flag, !any, !any) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %c = "tf.ConcatV2"(%a, %b, %axis) : (!any, !any, tensor<i32>) -> !any
  return %go, %c, %b : !flag, !any, !any
}

// The body always gives 7 rows, but it may never run.
// CHECK-LABEL: @zero_trips({{.*}}) -> tensor<?x3xf32>
func.func @zero_trips(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> !any {
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    "tf.Yield"(%y) : (tensor<7x3xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2x3xf32>) -> !any
  return %r : !any
}

// A change needs three trips to get from the last value to the first.
// CHECK-LABEL: @rotates({{.*}}) -> tensor<?x3xf32>
func.func @rotates(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> !any {
  %r:3 = "tf.WhileRegion"(%x, %x, %x) ({
  ^test(%a: !any, %b: !any, %c: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any, %c: !any):
    "tf.Yield"(%b, %c, %y) : (!any, !any, tensor<7x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (!any, !any, !any)
  return %r#0 : !any
}

// CHECK-LABEL: @values_in_loops({{.*}}) -> (tensor<5xf32>, tensor<?xf32>)
func.func @values_in_loops(%go: !flag, %v: tensor<f32>) -> (!any, !any) {
  %five = "tf.Const"() {value = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
  %r:2 = "tf.WhileRegion"(%five, %five) ({
  ^test(%kept: tensor<*xi32>, %count: tensor<*xi32>):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%kept: tensor<*xi32>, %count: tensor<*xi32>):
    %next = "tf.AddV2"(%count, %kept) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
    "tf.Yield"(%kept, %next) : (tensor<*xi32>, tensor<*xi32>) -> ()
  }) {is_stateless = true} : (tensor<1xi32>, tensor<1xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %a = "tf.Fill"(%r#0, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  %b = "tf.Fill"(%r#1, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  return %a, %b : !any, !any
}

// CHECK-LABEL: @facts_stay_in_the_body({{.*}}) -> tensor<?x?xf32>
func.func @facts_stay_in_the_body(%go: !flag, %x: tensor<?x?xf32>, %w: tensor<8x8xf32>) -> !any {
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    %m = "tf.MatMul"(%a, %w) : (!any, tensor<8x8xf32>) -> !any
    "tf.Yield"(%m) : (!any) -> ()
  }) {is_stateless = true} : (tensor<?x?xf32>) -> !any
  return %r : !any
}

// CHECK-LABEL: @back_edge({{.*}}) -> tensor<?x3xf32>
func.func @back_edge(%go: i1, %x: tensor<2x3xf32>) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %first = "tf.Tanh"(%x) : (tensor<2x3xf32>) -> !any
  cf.br ^head(%first : !any)
^head(%a: !any):
  %more = "tf.ConcatV2"(%a, %x, %axis) : (!any, tensor<2x3xf32>, tensor<i32>) -> !any
  cf.cond_br %go, ^head(%more : !any), ^done
^done:
  return %more : !any
}

// Only the inner loop grows its value, and only from the outer loop's second trip on.
// CHECK-LABEL: @nested({{.*}}) -> (tensor<?x3xf32>, tensor<?x3xf32>)
func.func @nested(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> (!any, !any) {
  %outer:2 = "tf.WhileRegion"(%x, %x) ({
  ^test(%a: !any, %b: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any):
    %inner:2 = "tf.WhileRegion"(%a, %a) ({
    ^test(%c: !any, %d: !any):
      "tf.Yield"(%go) : (!flag) -> ()
    }, {
    ^body(%c: !any, %d: !any):
      "tf.Yield"(%d, %b) : (!any, !any) -> ()
    }) {is_stateless = true} : (!any, !any) -> (!any, !any)
    "tf.Yield"(%inner#0, %y) : (!any, tensor<7x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>, tensor<2x3xf32>) -> (!any, !any)
  return %outer#0, %outer#1 : !any, !any
}

// The product shows that the loop ends with 8 rows, but TensorFlow wants its result to fit its operand.
// CHECK-LABEL: @learned_after_the_loop({{.*}}) -> tensor<5x3xf32>
// CHECK: (tensor<2x3xf32>) -> tensor<?x3xf32>
func.func @learned_after_the_loop(%go: !flag, %x: tensor<2x3xf32>, %w: tensor<5x8xf32>) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    %twice = "tf.ConcatV2"(%a, %a, %axis) : (!any, !any, tensor<i32>) -> !any
    "tf.Yield"(%twice) : (!any) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>) -> !any
  %m = "tf.MatMul"(%w, %r) : (tensor<5x8xf32>, !any) -> !any
  return %m : !any
}
