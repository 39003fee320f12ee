// RUN: tf-opt %s -symbol-dce | FileCheck %s

// CHECK: module {
// CHECK-NEXT: func.func private @called()
// CHECK-NEXT: func.func private @named_by_an_op()
// CHECK-NEXT: "test.use"
// CHECK-NEXT: module @kept attributes
// CHECK-NEXT: func.func nested @inner()
// CHECK-NEXT: }
// CHECK-NEXT: func.func @main()
// CHECK-NEXT: call @called()
// CHECK-NEXT: "tf.Custom"
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }
func.func private @unused()
func.func private @called()
func.func private @named_by_an_op()
"test.use"() {functions = [@named_by_an_op]} : () -> ()
func.func private @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
module @dropped attributes {sym_visibility = "private"} {
}
module @kept attributes {sym_visibility = "private"} {
  func.func nested @inner()
  func.func nested @unused_inner()
}
func.func @main() {
  call @called() : () -> ()
  "tf.Custom"() {f = @kept::@inner} : () -> ()
  return
}
