// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>

// CHECK-LABEL: func @arithmetic({{.*}}) -> tensor<*xf32>
// CHECK: %1 = "tf.Cast"(%0) {Truncate = false} : (tensor<2xf32>) -> tensor<*xf32>
// CHECK: addf %1, %1 : tensor<*xf32>
func @arithmetic(%x: tensor<2xf32>) -> !any {
  %0 = "tf.Abs"(%x) : (tensor<2xf32>) -> !any
  %1 = addf %0, %0 : !any
  return %1 : !any
}

// CHECK-LABEL: func @returned_cast
// CHECK: tensor.cast %arg0 : tensor<2xf32> to tensor<2xf32>
func @returned_cast(%x: tensor<2xf32>) -> !any {
  %0 = tensor.cast %x : tensor<2xf32> to !any
  return %0 : !any
}

func @reuse(%i: tensor<i32>) {
  // expected-warning @+1 {{unable to refine shape}}
  "tf.Case"(%i) {branches = [@reused], is_stateless = true} : (tensor<i32>) -> ()
  // expected-warning @+1 {{unable to refine shape}}
  "tf.Case"(%i) {branches = [@reused], is_stateless = true} : (tensor<i32>) -> ()
  return
}

// expected-warning @+1 {{to have exactly 1 use}}
func private @reused() {
  return
}
