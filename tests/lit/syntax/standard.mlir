// RUN: tf-opt %s | FileCheck %s
// RUN: tf-opt %s -mlir-print-op-generic | tf-opt | FileCheck %s

// CHECK: func.func private @declared(i32 {tf.a}) -> (i32 {tf.b}) attributes {tf.c}
func.func private @declared(i32 {tf.a}) -> (i32 {tf.b}) attributes {tf.c}

// CHECK-LABEL: func.func @calls(%arg0: i32) -> ((i32) -> i32)
func.func @calls(%x: i32) -> ((i32) -> i32) {
  // CHECK-NEXT: %0 = call @declared(%arg0) {note} : (i32) -> i32
  %a = func.call @declared(%x) {note} : (i32) -> i32
  // CHECK-NEXT: %f = constant @declared : (i32) -> i32
  %g = func.constant @declared : (i32) -> i32
  // CHECK-NEXT: %1 = call_indirect %f(%0) : (i32) -> i32
  %b = call_indirect %g(%a) : (i32) -> i32
  // CHECK: func.call @declared(%arg0)
  "tf_device.cluster"() ({
    %c = func.call @declared(%x) : (i32) -> i32
    tf_device.return
  }) : () -> ()
  // CHECK: {{^}}    return %f : (i32) -> i32
  func.return %g : (i32) -> i32
}

// CHECK-LABEL: func.func @arithmetic
func.func @arithmetic(%f: f32, %i: i32, %t: tensor<2xf32>) {
  // CHECK-NEXT: %0 = arith.addf %arg0, %arg0 fastmath<nnan,ninf> {note} : f32
  %0 = arith.addf %f, %f fastmath<ninf, nnan> {note} : f32
  // CHECK-NEXT: %1 = arith.muli %arg1, %arg1 overflow<nsw, nuw> : i32
  %1 = arith.muli %i, %i overflow<nuw,nsw> : i32
  // CHECK-NEXT: %2 = arith.cmpf olt, %arg2, %arg2 : tensor<2xf32>
  %2 = arith.cmpf olt, %t, %t fastmath<none> : tensor<2xf32>
  // CHECK-NEXT: %3 = arith.select %2, %arg2, %arg2 : tensor<2xi1>, tensor<2xf32>
  %3 = arith.select %2, %t, %t : tensor<2xi1>, tensor<2xf32>
  // CHECK-NEXT: %4 = arith.truncf %arg0 upward : f32 to f16
  %4 = arith.truncf %f upward : f32 to f16
  // CHECK-NEXT: %5 = arith.divsi %arg1, %arg1 exact : i32
  %5 = arith.divsi %i, %i exact : i32
  // CHECK-NEXT: %sum, %overflow = arith.addui_extended %arg1, %arg1 : i32, i1
  %6:2 = arith.addui_extended %i, %i : i32, i1
  // CHECK-NEXT: %c-56_i8 = arith.constant -56 : i8
  %7 = arith.constant 200 : i8
  // CHECK-NEXT: %true = arith.constant true
  %8 = arith.constant 1 : i1
  // CHECK-NEXT: %cast = tensor.cast %arg2 : tensor<2xf32> to tensor<*xf32>
  %9 = tensor.cast %t : tensor<2xf32> to tensor<*xf32>
  // CHECK-NEXT: %6:2 = builtin.unrealized_conversion_cast %arg0 : f32 to i8, i16
  %10:2 = builtin.unrealized_conversion_cast %f : f32 to i8, i16
  return
}

// CHECK-LABEL: func.func @branches
func.func @branches(%test: i1, %i: i32) {
  // CHECK-NEXT: cf.assert %arg0, "holds"
  cf.assert %test, "holds"
  // CHECK-NEXT: cf.cond_br %arg0 weights([1, 2]), ^bb1(%arg1 : i32), ^bb2
  cf.cond_br %test weights([1,2]), ^loop(%i : i32), ^done
// CHECK-NEXT: ^bb1(%0: i32):  // 2 preds: ^bb0, ^bb1
^loop(%n: i32):
  // CHECK-NEXT: cf.switch %0 : i32, [
  // CHECK-NEXT:   default: ^bb2,
  // CHECK-NEXT:   4: ^bb1(%0 : i32)
  // CHECK-NEXT: ]
  cf.switch %n : i32, [default: ^done, 4: ^loop(%n : i32)]
^done:
  return
// CHECK: ^bb3:  // no predecessors
^unreached:
  // CHECK-NEXT: cf.br ^bb2
  cf.br ^done
}
