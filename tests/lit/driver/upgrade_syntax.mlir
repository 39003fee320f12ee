// RUN: tf-opt %s | FileCheck --check-prefix=KEPT %s
// RUN: tf-opt %s -upgrade-syntax | tf-opt | FileCheck %s

// KEPT: {{^ *}}func @main(%arg0: tensor<!tf.resource>, %arg1: f32)
// KEPT-NEXT: = addf
// CHECK: func.func @main(%arg0: tensor<!tf_type.resource>, %arg1: f32)
// CHECK-NEXT: = arith.addf
func @main(%variable: tensor<!tf.resource>, %x: f32) -> f32 {
  %0 = addf %x, %x : f32
  return %0 : f32
}
