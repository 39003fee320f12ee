// RUN: tf-opt %s | tf-opt -mlir-print-op-generic | tf-opt | FileCheck %s
// RUN: tf-opt %s -refine-shapes | FileCheck %s --check-prefix=REFINED

// CHECK-LABEL: @mhlo
// CHECK: %0 = mhlo.constant dense<0.000000e+00> : tensor<f32>
// CHECK: window = {stride = [2], reverse = [1]}
// CHECK: mhlo.reduce(%1 init: %0) applies mhlo.add across dimensions = [2]
// CHECK: %values, %indices = mhlo.topk(%2, k = 2) :
// CHECK: mhlo.xla.rng_get_and_update_state {delta = 1 : i64}
// REFINED: @mhlo({{.*}}) -> tensor<1x2xf32>
func.func @mhlo(%x: tensor<1x9x6xf32>, %k: tensor<3x6x2xf32>) -> tensor<?x?xf32> {
  %0 = mhlo.constant dense<0.0> : tensor<f32>
  %1 = mhlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], reverse = [true],}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x9x6xf32>, tensor<3x6x2xf32>) -> tensor<?x?x?xf32>
  %2 = mhlo.reduce(%1 init: %0) applies mhlo.add across dimensions = [2] : (tensor<?x?x?xf32>, tensor<f32>) -> tensor<?x?xf32>
  %3:2 = mhlo.topk(%2, k = 2, largest = true) : tensor<?x?xf32> -> (tensor<?x2xf32>, tensor<?x2xi32>)
  %4 = mhlo.xla.rng_get_and_update_state {delta = 1}
  %5 = mhlo.convert %3#0 : (tensor<?x2xf32>) -> tensor<?x?xf32>
  return %5 : tensor<?x?xf32>
}

// CHECK-LABEL: @tfl
// CHECK: %0 = tfl.add %arg0, %arg0 {fused_activation_function = "NONE"} : tensor<2xf32>
// CHECK: %1 = tfl.mul(%0, %arg1) <{fused_activation_function = "RELU"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
// CHECK: %outputs, %control = tfl.control_node controls "tfl.neg"(%1)
// CHECK: tfl.control_node(%control) {
func.func @tfl(%x: tensor<2xf32>, %s: tensor<f32>) {
  %0 = "tfl.add"(%x, %x) {fused_activation_function = "NONE"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = tfl.mul(%0, %s) {fused_activation_function = "RELU"} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2, %first = tfl.control_node() controls "tfl.neg"(%1) : (tensor<2xf32>) -> tensor<2xf32>
  %3, %second = tfl.control_node(%first) {
    "tfl.yield"(%2) : (tensor<2xf32>) -> ()
  }
  return
}

// CHECK: sdy.mesh @mesh = <["d"=2]>
// CHECK: sdy.sharding_constraint %0 <@mesh, [{"d"}]> : tensor<?xf32>
// REFINED: sdy.sharding_constraint %0 <@mesh, [{"d"}]> : tensor<4xf32>
sdy.mesh @mesh = <["d"=2]>
func.func @sdy(%x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<?xf32>
  %1 = sdy.sharding_constraint %0 <@mesh, [{"d"}]> : tensor<?xf32>
  return %1 : tensor<?xf32>
}
