// RUN: tf-opt %s -symbol-dce -refine-shapes -mlir-print-ir-before-all -mlir-print-ir-after-all -o %t 2>&1 | FileCheck %s
// RUN: tf-opt %s -symbol-dce -refine-shapes -mlir-print-ir-after=refine-shapes -o %t 2>&1 | FileCheck --check-prefix=ONE %s
// RUN: tf-opt %s -symbol-dce -mlir-timing -o %t 2>&1 | FileCheck --check-prefix=TIME %s

// CHECK: IR Dump Before SymbolDce (symbol-dce)
// CHECK: @unused
// CHECK: IR Dump After SymbolDce (symbol-dce)
// CHECK-NOT: @unused
// CHECK: IR Dump Before RefineShapes (refine-shapes)
// CHECK: -> tensor<*xf32>
// CHECK: IR Dump After RefineShapes (refine-shapes)
// CHECK: -> tensor<2xf32>

// ONE-NOT: symbol-dce
// ONE: IR Dump After RefineShapes

// TIME: Total Execution Time: {{[0-9.]+}} seconds
// TIME: Parser
// TIME-NEXT: symbol-dce
// TIME: (100.0%) Total
func.func private @unused()
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}
