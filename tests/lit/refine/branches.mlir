// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @joins_each_size({{.*}}) -> tensor<?x4xf32>
func.func @joins_each_size(%p: tensor<i1>, %a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> !any {
  %r = "tf.If"(%p, %a, %b) {then_branch = @first, else_branch = @second, is_stateless = true} : (tensor<i1>, tensor<2x4xf32>, tensor<3x4xf32>) -> !any
  return %r : !any
}

// CHECK-LABEL: @first(%arg0: tensor<2x4xf32>, %arg1: tensor<3x4xf32>) -> tensor<2x4xf32>
func.func private @first(%a: !any, %b: !any) -> !any {
  return %a : !any
}

// CHECK-LABEL: @second({{.*}}) -> tensor<3x4xf32>
func.func private @second(%a: !any, %b: !any) -> !any {
  return %b : !any
}

// CHECK-LABEL: @ranks_differ({{.*}}) -> tensor<*xf32>
func.func @ranks_differ(%i: tensor<i32>, %a: tensor<2xf32>, %b: tensor<2x1xf32>) -> !any {
  %r = "tf.CaseRegion"(%i) ({
    "tf.Yield"(%a) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%b) : (tensor<2x1xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> !any
  return %r : !any
}

// The result's own type must fit both arms, but what uses it knows which one is taken.
// CHECK-LABEL: @known_predicate({{.*}}) -> tensor<2x4xf32>
func.func @known_predicate(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> !any {
  %rank = "tf.Rank"(%a) : (tensor<2x4xf32>) -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %p = "tf.Equal"(%rank, %two) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // CHECK: (tensor<i1>) -> tensor<?x4xf32>
  %r = "tf.IfRegion"(%p) ({
    "tf.Yield"(%a) : (tensor<2x4xf32>) -> ()
  }, {
    "tf.Yield"(%b) : (tensor<3x4xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  %y = "tf.Tanh"(%r) : (!any) -> !any
  return %y : !any
}

// CHECK-LABEL: @index_out_of_range_takes_the_last({{.*}}) -> tensor<5xf32>
func.func @index_out_of_range_takes_the_last(%a: tensor<2xf32>, %b: tensor<5xf32>) -> !any {
  %i = "tf.Const"() {value = dense<-3> : tensor<i32>} : () -> tensor<i32>
  %r = "tf.CaseRegion"(%i) ({
    "tf.Yield"(%a) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%b) : (tensor<5xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> !any
  %y = "tf.Tanh"(%r) : (!any) -> !any
  return %y : !any
}

// CHECK-LABEL: @facts_stay_in_their_branch(%arg0: tensor<i1>, %arg1: tensor<?x?xf32>, %arg2: tensor<8x8xf32>)
// CHECK-SAME: -> (tensor<?x?xf32>, tensor<?x?xf32>)
func.func @facts_stay_in_their_branch(%p: tensor<i1>, %x: tensor<?x?xf32>, %w: tensor<8x8xf32>) -> (!any, !any) {
  %swap = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %r = "tf.IfRegion"(%p) ({
    // CHECK: "tf.Tanh"{{.*}} -> tensor<?x8xf32>
    %t = "tf.Tanh"(%x) : (tensor<?x?xf32>) -> !any
    %m = "tf.MatMul"(%t, %w) : (!any, tensor<8x8xf32>) -> !any
    %n = "tf.Transpose"(%m, %swap) : (!any, tensor<2xi32>) -> !any
    "tf.Yield"(%n) : (!any) -> ()
  }, {
    "tf.Yield"(%x) : (tensor<?x?xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any
  %after = "tf.Neg"(%x) : (tensor<?x?xf32>) -> !any
  return %r, %after : !any, !any
}

// CHECK-LABEL: @blocks({{.*}}) -> tensor<?x4xf32>
func.func @blocks(%p: i1, %a: tensor<2x4xf32>, %b: tensor<3x4xf32>) -> !any {
  %x = "tf.Tanh"(%a) : (tensor<2x4xf32>) -> !any
  %y = "tf.Tanh"(%b) : (tensor<3x4xf32>) -> !any
  cf.cond_br %p, ^left(%x : !any), ^join(%y : !any)
// CHECK: ^bb1(%{{.*}}: tensor<2x4xf32>)
^left(%l: !any):
  cf.br ^join(%l : !any)
// CHECK: ^bb2(%{{.*}}: tensor<?x4xf32>)
^join(%j: !any):
  return %j : !any
}

// The arm that is never taken turns out not to fit the declared result, which must then give way.
// CHECK-LABEL: @dead_arm_of_another_rank({{.*}}) -> tensor<*xf32>
func.func @dead_arm_of_another_rank(%a: tensor<2xf32>, %b: tensor<2x1xf32>) -> tensor<2xf32> {
  %p = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %r = "tf.IfRegion"(%p) ({
    "tf.Yield"(%a) : (tensor<2xf32>) -> ()
  }, {
    %t = "tf.Tanh"(%b) : (tensor<2x1xf32>) -> !any
    "tf.Yield"(%t) : (!any) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
