// RUN: tf-opt %s | FileCheck %s --check-prefix=PLAIN
// RUN: tf-opt %s -mlir-print-debuginfo | FileCheck %s
// RUN: tf-opt %s -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s --check-prefix=LOCAL

// PLAIN-NOT: loc(
// Only what an argument needs is defined above the module.
// CHECK: #loc2 = loc("x")
// CHECK-NEXT: module {
#frame = loc("net.py":7:2)
// CHECK-NEXT: func.func @main(%arg0: tensor<f32> loc("x"))
func.func @main(%x: tensor<f32> loc("x")) {
  // CHECK-NEXT: "tf.Neg"{{.*}} loc(#loc8)
  // LOCAL: "tf.Neg"{{.*}} loc(fused["Neg:", callsite("neg" at "net.py":7:2)])
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc(#loc1)
  // LOCAL-NEXT: return loc(unknown)
  return loc(fused[unknown, unknown])
// CHECK: #loc1 = loc("{{.*}}locations.mlir":11:1)
// CHECK: #loc7 = loc(callsite(#loc4 at #loc5))
// CHECK-NEXT: #loc8 = loc(fused[#loc3, #loc7])
}
#loc = loc("Neg:")
#loc2 = loc(callsite("neg" at #frame))
#loc1 = loc(fused[#loc, #loc2, #loc])
