// RUN: tf-opt %s -allow-unregistered-dialect | FileCheck %s
// RUN: tf-opt %s -allow-unregistered-dialect -mlir-print-op-generic | tf-opt -allow-unregistered-dialect | FileCheck %s
// RUN: tf-opt %s -allow-unregistered-dialect -mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// CHECK-LABEL: func.func @properties(%arg0: tensor<2xf32>)
// GENERIC: "func.func"() <{function_type = (tensor<2xf32>) -> (), sym_name = "properties"}> ({
"func.func"() <{sym_name = "properties", function_type = (tensor<2xf32>) -> ()}> ({
^entry(%x: tensor<2xf32>):
  // CHECK-NEXT: %0 = "tf.Cast"(%arg0) <{Truncate = true}> {device = ""} : (tensor<2xf32>) -> tensor<2xi8>
  %cast = "tf.Cast"(%x) {device = "", Truncate = true} : (tensor<2xf32>) -> tensor<2xi8>
  // CHECK-NEXT: "my.op"() <{b = 1 : i64}> {a} : () -> ()
  "my.op"() <{b = 1}> {a} : () -> ()
  // CHECK-NEXT: %1 = "tf.VarHandleOp"() <{container = "", shared_name = "v"}>
  %handle = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  // GENERIC: "func.return"() : () -> ()
  "func.return"() : () -> ()
}) : () -> ()

// CHECK-LABEL: func.func @names
func.func @names(%x: tensor<4xf32>) {
  // CHECK-NEXT: %cst = "tf.Const"()
  %k = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // CHECK-NEXT: %values, %indices = "tf.TopKV2"(%arg0, %cst)
  %top:2 = "tf.TopKV2"(%x, %k) : (tensor<4xf32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
  // CHECK-NEXT: %0:3 = "my.op"(%indices, %values)
  %a, // a comment may stand anywhere
  %b:2 = "my.op"(%top#1,
                 %top#0) : (tensor<2xi32>, tensor<2xf32>)
      -> (i1, i8, i16)
  // CHECK-NEXT: "my.op"(%0#2) ({
  // CHECK-NEXT: ^bb0(%arg1: i32):
  // CHECK-NEXT:   %cst_0 = "tf.Const"()
  // CHECK-NEXT:   "my.jump"(%arg1)[^bb1] : (i32) -> ()
  // CHECK-NEXT: ^bb1(%1: i32):  // pred: ^bb0
  // CHECK:      }, {
  // CHECK-NEXT: }, {
  // CHECK-NEXT:   %cst_0 = "tf.Const"()
  "my.op"(%b#1) ({
  ^first(%i: i32):
    %c = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
    "my.jump"(%i)[^next] : (i32) -> ()
  ^next(%j: i32):
    "my.end"() : () -> ()
  }, {}, {
    %c = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
    "my.end"() : () -> ()
  }) : (i16) -> () // (not a) -> signature loc(#nor_a_location)
  return
}

// CHECK-LABEL: module @forward
module @forward {
  // CHECK-NEXT: "my.use"(%0#1) : (i8) -> ()
  "my.use"(%later#1) : (i8) -> ()
  %later:2 = "my.define"() : () -> (i1, i8)
}
