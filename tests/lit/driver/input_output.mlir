// RUN: tf-opt %s | FileCheck %s
// RUN: tf-opt < %s | FileCheck %s
// RUN: tf-opt - -o - < %s | FileCheck %s
// RUN: irtool opt --allow-unregistered-dialect -mlir-disable-threading -- %s | FileCheck %s
// RUN: tf-opt %s -o %t && FileCheck %s < %t
// RUN: tf-opt --o=%t.2 %s && FileCheck %s < %t.2
// RUN: not tf-opt %t.missing 2>&1 | FileCheck --check-prefix=MISSING %s
// RUN: not tf-opt %s %s 2>&1 | FileCheck --check-prefix=TWO %s

// CHECK: func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {
// CHECK-NEXT: return %arg0 : tensor<2xf32>
// MISSING: .missing: error: cannot open input file: No such file or directory
// TWO: error: there can be only one input
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  return %x : tensor<2xf32>
}
