// RUN: tf-opt %s -refine-shapes -allow-unregistered-dialect -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes -allow-unregistered-dialect | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @foreign_user({{.*}}) -> tensor<3xf32>
func.func @foreign_user(%x: tensor<3xf32>) -> !any {
  // CHECK: %[[REFINED:.*]] = "tf.Tanh"{{.*}} -> tensor<3xf32>
  // CHECK: %[[OLD:.*]] = "tf.Cast"(%[[REFINED]]){{.*}} -> tensor<*xf32>
  // CHECK-NEXT: "other.first"(%[[OLD]])
  // CHECK-NEXT: "other.second"(%[[OLD]])
  %y = "tf.Tanh"(%x) : (tensor<3xf32>) -> !any
  "other.first"(%y) : (!any) -> ()
  "other.second"(%y) : (!any) -> ()
  return %y : !any
}

// CHECK-LABEL: @arith({{.*}}) -> tensor<3x4xf32>
func.func @arith(%x: tensor<3x?xf32>, %y: tensor<?x4xf32>) -> !any {
  %a = "tf.Tanh"(%x) : (tensor<3x?xf32>) -> !any
  %b = "tf.Tanh"(%y) : (tensor<?x4xf32>) -> !any
  // CHECK: arith.addf {{.*}} : tensor<3x4xf32>
  %sum = arith.addf %a, %b : !any
  return %sum : !any
}

// CHECK-LABEL: @two_returns({{.*}}) -> tensor<?xf32>
func.func @two_returns(%p: i1, %x: tensor<3xf32>, %y: tensor<4xf32>) -> !any {
  cf.cond_br %p, ^one, ^other
^one:
  // CHECK: "tf.Cast"{{.*}} (tensor<3xf32>) -> tensor<?xf32>
  %a = "tf.Tanh"(%x) : (tensor<3xf32>) -> !any
  return %a : !any
^other:
  // CHECK: "tf.Cast"{{.*}} (tensor<4xf32>) -> tensor<?xf32>
  %b = "tf.Tanh"(%y) : (tensor<4xf32>) -> !any
  return %b : !any
}
