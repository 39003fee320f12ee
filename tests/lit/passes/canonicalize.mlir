// RUN: tf-opt %s -canonicalize=test-convergence | FileCheck %s
// RUN: tf-opt %s -canonicalize=disable-patterns=AddToAddV2 | FileCheck --check-prefix=CHOSEN %s

!v = tensor<4xf32>
!i = tensor<i32>

// CHECK-LABEL: func @arithmetic
// CHECK-NEXT: %[[QUARTER:.*]] = "tf.Const"() <{value = dense<2.500000e-01>
// CHECK-NEXT: %[[SUB:.*]] = "tf.Sub"(%arg0, %arg1) {device = "gpu"}
// CHECK-NEXT: %[[RELU:.*]] = "tf.Relu"(%[[SUB]])
// CHECK-NEXT: "tf.Mul"(%[[RELU]], %[[QUARTER]])
// CHECK-NEXT: return
// CHOSEN-LABEL: func @arithmetic
// CHOSEN: "tf.Add"
func.func @arithmetic(%x: !v, %y: !v) -> !v {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %four = "tf.Const"() {value = dense<4.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Neg"(%y) : (!v) -> !v
  %1 = "tf.Add"(%x, %0) {device = "gpu"} : (!v, !v) -> !v
  %2 = "tf.AddV2"(%zero, %1) : (tensor<f32>, !v) -> !v
  %3 = "tf.Maximum"(%2, %zero) : (!v, tensor<f32>) -> !v
  %4 = "tf.Relu"(%3) : (!v) -> !v
  %5 = "tf.RealDiv"(%4, %four) : (!v, tensor<f32>) -> !v
  return %5 : !v
}

// With a NaN, `not (x < y)` is not `x >= y`. Nor does a truncating division become a product.
// CHECK-LABEL: func @truncated
// CHECK-NEXT: "tf.Sqrt"
// CHECK-NEXT: "tf.TruncateDiv"
func.func @truncated(%x: !v, %y: !v) -> !v {
  %0 = "tf.Sqrt"(%y) : (!v) -> !v
  %1 = "tf.TruncateDiv"(%x, %0) : (!v, !v) -> !v
  return %1 : !v
}

// CHECK-LABEL: func @negated_ordering
// CHECK-NEXT: "tf.Less"
// CHECK-NEXT: "tf.LogicalNot"
func.func @negated_ordering(%x: !v, %y: !v) -> tensor<4xi1> {
  %0 = "tf.Less"(%x, %y) : (!v, !v) -> tensor<4xi1>
  %1 = "tf.LogicalNot"(%0) : (tensor<4xi1>) -> tensor<4xi1>
  return %1 : tensor<4xi1>
}

// Unused reads and new handles go. Writes, random ops and ops without a definition stay.
// CHECK-LABEL: func @effects
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.RandomUniform"
// CHECK-NEXT: "tf.Custom"
// CHECK-NEXT: return
func.func @effects(%r: tensor<!tf_type.resource<!v>>, %x: !v, %shape: tensor<1xi32>) {
  %0 = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> tensor<!tf_type.resource<!v>>
  %1 = "tf.ReadVariableOp"(%0) : (tensor<!tf_type.resource<!v>>) -> !v
  "tf.AssignVariableOp"(%r, %x) : (tensor<!tf_type.resource<!v>>, !v) -> ()
  %2 = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<?xf32>
  %3 = "tf.Custom"() : () -> !v
  return
}

// CHECK-LABEL: func @regions
// CHECK-NEXT: %[[LOOP:.*]] = "tf.WhileRegion"(%arg0)
// CHECK: "tf.Less"(%{{.*}}, %arg1)
// CHECK: "tf.Square"
// CHECK-NOT: "tf.IfRegion"
// CHECK: return %[[LOOP]], %arg1
func.func @regions(%start: !i, %limit: !i) -> (!i, !i) {
  %0:2 = "tf.WhileRegion"(%start, %limit) ({
  ^bb0(%i: !i, %n: !i):
    %less = "tf.Less"(%i, %n) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%less) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %n: !i):
    %true = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
    %next = "tf.IfRegion"(%true) ({
      %square = "tf.Square"(%i) : (!i) -> !i
      "tf.Yield"(%square) : (!i) -> ()
    }, {
      "tf.Yield"(%n) : (!i) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !i
    "tf.Yield"(%next, %n) : (!i, !i) -> ()
  }) {is_stateless = true} : (!i, !i) -> (!i, !i)
  return %0#0, %0#1 : !i, !i
}

// CHECK-LABEL: func @blocks
// CHECK-NEXT: %[[FIVE:.*]] = arith.constant 5 : i32
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %arg0, %[[FIVE]]
// CHECK-NEXT: return %[[SUM]]
func.func @blocks(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %less = arith.cmpi ult, %two, %three : i32
  %0 = arith.addi %two, %x : i32
  cf.cond_br %less, ^add(%0 : i32), ^leave(%x : i32)
^add(%y: i32):
  %1 = arith.addi %y, %three : i32
  cf.br ^leave(%1 : i32)
^leave(%z: i32):
  return %z : i32
}

// CHECK-LABEL: func @casts
// CHECK-NEXT: return %arg0
func.func @casts(%x: !v) -> !v {
  %0 = tensor.cast %x : !v to tensor<*xf32>
  %1 = tensor.cast %0 : tensor<*xf32> to !v
  return %1 : !v
}

// An op that lacks operands is left alone.
// CHECK-LABEL: func @pack_of_nothing
// CHECK-NEXT: "tf.Pack"()
func.func @pack_of_nothing() -> tensor<2xi32> {
  %0 = "tf.Pack"() : () -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// BiasAdd's verifier would refuse these operands.
// CHECK-LABEL: func @scalar_bias
// CHECK-NEXT: "tf.BiasAddV1"
func.func @scalar_bias(%x: tensor<2x4xf32>, %bias: tensor<f32>) -> tensor<2x4xf32> {
  %0 = "tf.BiasAddV1"(%x, %bias) : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
