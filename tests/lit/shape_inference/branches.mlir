// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: @functions({{.*}}) -> (tensor<2xf32>, tensor<*xf32>)
func.func @functions(%p: tensor<i1>, %a: tensor<2xf32>, %b: tensor<3xf32>) -> (!any, !any) {
  %0:2 = "tf.If"(%p, %a, %b) {then_branch = @first, else_branch = @second, is_stateless = true} : (tensor<i1>, tensor<2xf32>, tensor<3xf32>) -> (!any, !any)
  return %0#0, %0#1 : !any, !any
}

// CHECK-LABEL: func.func private @first({{.*}}) -> (tensor<2xf32>, tensor<2xf32>)
func.func private @first(%a: !any, %b: !any) -> (!any, !any) {
  return %a, %a : !any, !any
}

func.func private @second(%a: !any, %b: !any) -> (!any, !any) {
  return %a, %b : !any, !any
}

// CHECK-LABEL: @regions({{.*}}) -> (tensor<2xf32>, tensor<*xf32>)
func.func @regions(%i: tensor<i32>, %a: tensor<2xf32>, %b: tensor<3xf32>) -> (!any, !any) {
  %0:2 = "tf.CaseRegion"(%i) ({
    %1 = "tf.Neg"(%a) : (tensor<2xf32>) -> !any
    "tf.Yield"(%1, %1) : (!any, !any) -> ()
  }, {
    "tf.Yield"(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> (!any, !any)
  return %0#0, %0#1 : !any, !any
}

// One op that names a function twice is one user.
// CHECK-LABEL: @case({{.*}}) -> tensor<2xf32>
func.func @case(%i: tensor<i32>, %a: tensor<2xf32>) -> !any {
  %0 = "tf.Case"(%i, %a) {branches = [@twice, @twice], is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> !any
  return %0 : !any
}

func.func private @twice(%a: !any) -> !any {
  return %a : !any
}

// CHECK-LABEL: @reuse({{.*}}) -> tensor<*xf32>
func.func @reuse(%i: tensor<i32>, %a: tensor<2xf32>) -> !any {
  %0 = "tf.Case"(%i, %a) {branches = [@reused], is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> !any
  %1 = "tf.Case"(%i, %a) {branches = [@reused], is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> !any
  return %1 : !any
}

// expected-warning @+1 {{expected control flow function @reused to have exactly 1 use, found 2.}}
func.func private @reused(%a: !any) -> !any {
  return %a : !any
}
