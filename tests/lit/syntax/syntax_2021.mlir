// RUN: tf-opt %s | FileCheck %s --strict-whitespace
// RUN: tf-opt %s -mlir-print-op-generic | tf-opt | FileCheck %s --strict-whitespace

// CHECK: module  {
// CHECK-NEXT: func @main(%arg0: tensor<!tf.resource<tensor<f32>>> {tf.name = "!tf_type.kept"}, %arg1: tensor<i1>) {
func @main(%handle: tensor<!tf.resource<tensor<f32>>> {tf.name = "!tf_type.kept"}, %test: tensor<i1>) {
  // CHECK-NEXT: %0 = "tf.Const"() {value = opaque<"tf", "0xAB"> : tensor<!tf.qint8>} : () -> tensor<!tf.qint8>
  %0 = "tf.Const"() {value = opaque<"tf", "0xAB"> : tensor<!tf.qint8>} : () -> tensor<!tf.qint8>
  // CHECK-NEXT: %c1_i32 = constant 1 : i32
  %1 = std.constant 1 : i32
  // CHECK-NEXT: %1 = divi_signed %c1_i32, %c1_i32 : i32
  %2 = divi_signed %1, %1 : i32
  // CHECK-NEXT: %2 = cmpi slt, %1, %1 : i32
  %3 = cmpi "slt", %2, %2 : i32
  // CHECK-NEXT: "tf.IfRegion"(%arg1) ( {
  // CHECK: },  {
  // CHECK: }) {is_stateless = true, shape = #tf.shape<?>} : (tensor<i1>) -> ()
  "tf.IfRegion"(%test) ({ "tf.Yield"() : () -> () }, { "tf.Yield"() : () -> () })
      {is_stateless = true, shape = #tf.shape<?>} : (tensor<i1>) -> ()
  // CHECK-NEXT: cond_br %2, ^bb1, ^bb1
  "std.cond_br"(%3)[^end, ^end] {operand_segment_sizes = dense<[1, 0, 0]> : vector<3xi32>} : (i1) -> ()
^end:
  return
}
