// RUN: tf-opt %s -inline | FileCheck %s

!v = tensor<4xf32>

// CHECK-LABEL: func @casts_and_devices
// CHECK-NEXT: "tf.Cast"(%arg0)
// CHECK-NEXT: "tf.Exp"{{.*}}device = "/job:worker/device:GPU:1"
// CHECK-NEXT: "tf.Cast"
// CHECK-NOT: @exp
func.func @casts_and_devices(%x: !v) -> !v {
  %0 = "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @exp, device = "/job:worker/cpu:0"} : (!v) -> !v
  return %0 : !v
}
func.func private @exp(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Exp"(%x) {device = "/gpu:1"} : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: func @blocks
// CHECK-NEXT: cf.cond_br %arg0, ^bb1, ^bb2(%arg1
// CHECK: "tf.Custom"
// CHECK: ^bb2(%[[RESULT:[0-9]+]]: tensor
// CHECK-NEXT: return %[[RESULT]]
func.func @blocks(%p: i1, %x: !v) -> !v {
  %0 = call @either(%p, %x) : (i1, !v) -> !v
  return %0 : !v
}
func.func private @either(%p: i1, %x: !v) -> !v {
  cf.cond_br %p, ^yes, ^no
^yes:
  %0 = "tf.Custom"(%x) : (!v) -> !v
  return %0 : !v
^no:
  return %x : !v
}

// CHECK-LABEL: func @kept
// CHECK-NEXT: call @random
// CHECK-NEXT: call @random
// CHECK-NEXT: call @recursive
func.func @kept(%shape: tensor<1xi32>) {
  %0 = call @random(%shape) : (tensor<1xi32>) -> !v
  %1 = call @random(%shape) : (tensor<1xi32>) -> !v
  call @recursive() : () -> ()
  return
}
func.func private @random(%shape: tensor<1xi32>) -> !v {
  %0 = "tf.RandomUniform"(%shape) {seed = 1} : (tensor<1xi32>) -> !v
  return %0 : !v
}
func.func private @recursive() {
  call @recursive() : () -> ()
  return
}
