// RUN: tf-opt %s -tf-functional-control-flow-to-regions | FileCheck --check-prefix=REGIONS %s
// RUN: tf-opt %s -tf-functional-control-flow-to-regions -tf-region-control-flow-to-functional | FileCheck %s

!i = tensor<i32>

// The body gets its own copy of the constant, and hands the outside value on.
// CHECK: func private @tf.WhileRegion_body(%arg0: tensor<i32>, %arg1: tensor<i32>) -> (tensor<i32>, tensor<i32>)
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: %[[NEXT:.*]] = "tf.AddV2"
// CHECK-NEXT: return %[[NEXT]], %arg1
// CHECK: func private @tf.WhileRegion_cond(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i1>

// REGIONS-LABEL: func @branch
// REGIONS-NEXT: %[[P:.*]] = "tf.ToBool"(%arg0)
// REGIONS-NEXT: "tf.IfRegion"(%[[P]])
// REGIONS-NEXT: %[[CAST:.*]] = "tf.Cast"(%arg0)
// REGIONS-NEXT: func.call @vague(%[[CAST]])
// CHECK-LABEL: func @branch
// CHECK-NEXT: "tf.If"(%arg0, %arg0) <{else_branch = @vague, is_stateless = true, then_branch = @vague}>
func.func @branch(%x: !i) -> tensor<*xi32> {
  %0 = "tf.If"(%x, %x) {then_branch = @vague, else_branch = @vague, is_stateless = true} : (!i, !i) -> tensor<*xi32>
  return %0 : tensor<*xi32>
}
func.func private @vague(tensor<*xi32>) -> tensor<*xi32>

// CHECK-LABEL: func @loop
// CHECK: %[[LOOP:.*]]:2 = "tf.While"(%arg0, %arg1) <{body = @tf.WhileRegion_body, cond = @tf.WhileRegion_cond
// CHECK-NEXT: return %[[LOOP]]#0
func.func @loop(%start: !i, %limit: !i) -> !i {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %0 = "tf.WhileRegion"(%start) ({
  ^bb0(%i: !i):
    %less = "tf.Less"(%i, %limit) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%less) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i):
    %next = "tf.AddV2"(%i, %one) : (!i, !i) -> !i
    "tf.Yield"(%next) : (!i) -> ()
  }) {is_stateless = true} : (!i) -> !i
  return %0 : !i
}
