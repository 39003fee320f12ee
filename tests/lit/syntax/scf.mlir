// RUN: irtool signature %s | FileCheck %s
// RUN: tf-opt %s -refine-shapes | tf-opt | FileCheck %s --check-prefix=TYPES

// A size that an iteration changes is forgotten, and the others reach the results.
// CHECK: out result0 f32 [arg0_0, 3]
// CHECK: out result1 f32 [n1, 3]
// CHECK: out result2 f32 [arg0_0, 3]
// CHECK: out result3 f32 [3, arg0_0]

// TYPES: scf.for unsigned {{.*}} -> (tensor<?x3xf32>, tensor<?x3xf32>) : i32 {
// TYPES: scf.if %arg1 -> (tensor<?x3xf32>) {
// TYPES: scf.while {{.*}} : (tensor<?x3xf32>) -> (i32, tensor<3x?xf32>) {
// TYPES: } attributes {note}
func.func @main(%x: tensor<?x3xf32>, %c: i1, %n: i32) -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %w = tensor.cast %x : tensor<?x3xf32> to tensor<?x?xf32>
  %y:2 = scf.for unsigned %i = %zero to %n step %one iter_args(%v = %w, %g = %w) -> (tensor<?x?xf32>, tensor<?x?xf32>) : i32 {
    %next = stablehlo.add %v, %v : tensor<?x?xf32>
    %more = stablehlo.concatenate %g, %v, dim = 0 : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %next, %more : tensor<?x?xf32>, tensor<?x?xf32>
  }
  %z = scf.if %c -> (tensor<?x?xf32>) {
    scf.yield %w : tensor<?x?xf32>
  } else {
    scf.yield %y#0 : tensor<?x?xf32>
  }
  scf.if %c {
    %u = stablehlo.abs %w : tensor<?x?xf32>
  }
  %r:2 = scf.while (%a = %w) : (tensor<?x?xf32>) -> (i32, tensor<?x?xf32>) {
    %t = stablehlo.transpose %a, dims = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.condition(%c) %n, %t : i32, tensor<?x?xf32>
  } do {
  ^bb0(%k: i32, %b: tensor<?x?xf32>):
    %t = stablehlo.transpose %b, dims = [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %t : tensor<?x?xf32>
  } attributes {note}
  return %y#0, %y#1, %z, %r#1 : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>
}
