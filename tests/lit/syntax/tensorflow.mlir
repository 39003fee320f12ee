// RUN: tf-opt %s | FileCheck %s
// RUN: tf-opt %s | tf-opt | FileCheck %s

// CHECK-LABEL: func.func @islands
func.func @islands(%x: tensor<f32>) -> tensor<f32> {
  // CHECK-NEXT: %0 = tf_executor.graph {
  %result = tf_executor.graph {
    // CHECK-NEXT: %outputs, %control = tf_executor.island wraps "tf.Neg"(%arg0) : (tensor<f32>) -> tensor<f32>
    %a:2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    // CHECK-NEXT: %control_0 = tf_executor.island(%control) {
    // CHECK-NEXT:   "tf.NoOp"()
    // CHECK-NEXT:   tf_executor.yield
    // CHECK-NEXT: } {note}
    %b = tf_executor.island(%a#1) { "tf.NoOp"() : () -> () } {note}
    // CHECK-NEXT: %1 = tf_executor.ControlTrigger %control, %control_0
    %c = tf_executor.ControlTrigger %a#1, %b
    // CHECK-NEXT: tf_executor.fetch %outputs, %1 : tensor<f32>, !tf_executor.control
    tf_executor.fetch %a#0, %c : tensor<f32>, !tf_executor.control
  }
  return %result : tensor<f32>
}

// CHECK-LABEL: func.func @routing
func.func @routing(%x: tensor<f32>, %test: tensor<i1>, %index: tensor<i32>) {
  tf_executor.graph {
    // CHECK: %output, %token, %control = tf_executor.NextIteration.Source : tensor<f32>
    %next:3 = tf_executor.NextIteration.Source : tensor<f32>
    // CHECK-NEXT: tf_executor.Enter %arg0 frame "f" parallel_iterations 3 constant : tensor<f32> {T = f32}
    %in:2 = tf_executor.Enter %x frame "f" parallel_iterations 3 constant : tensor<f32> {T = f32}
    // CHECK-NEXT: %output_2, %value_index, %control_3 = tf_executor.Merge %output_0, %output, %control : tensor<f32>
    %merged:3 = tf_executor.Merge %in#0, %next#0, %next#2 : tensor<f32>
    // CHECK-NEXT: tf_executor.LoopCond %arg1 : (tensor<i1>) -> (tensor<*xi1>, !tf_executor.control)
    %go:2 = tf_executor.LoopCond %test : (tensor<i1>) -> (tensor<*xi1>, !tf_executor.control)
    // CHECK-NEXT: %falseOutput, %trueOutput, %control_6 = tf_executor.Switch %output_2, %arg1 : tensor<f32>
    %way:3 = "tf_executor.Switch"(%merged#0, %test) : (tensor<f32>, tensor<i1>) -> (tensor<f32>, tensor<f32>, !tf_executor.control)
    // CHECK-NEXT: tf_executor.NextIteration.Sink[%token] %trueOutput : tensor<f32>
    tf_executor.NextIteration.Sink [%next#1] %way#1 : tensor<f32>

    // TensorFlow prints these two without their operand's type, and then cannot read them.
    // CHECK-NEXT: tf_executor.Exit %falseOutput : tensor<*xf32>
    %out:2 = tf_executor.Exit %way#0 : tensor<*xf32>
    // CHECK-NEXT: %outputs:2, %control_9 = tf_executor._SwitchN %arg0, %arg2 of 2 (%control) : tensor<*xf32>
    %ways:3 = tf_executor._SwitchN %x, %index of 2 (%next#2) : tensor<*xf32>
    // CHECK-NEXT: tf_executor.fetch
  }
  return
}

// CHECK-LABEL: func.func @replicate
func.func @replicate(%x: tensor<f32>, %i: tensor<i32>) {
  // CHECK-NEXT: %0:2 = tf_device.replicate([%arg0, %arg0] as %arg2: tensor<f32>, %arg1 as %arg3: tensor<i32>) {n = 2 : i32} {
  // CHECK-NEXT:   tf_device.return %arg2 : tensor<f32>
  %r:2 = tf_device.replicate(%i as %packed: tensor<i32>, [%x, %x] as %each: tensor<f32>) {n = 2 : i32} {
    tf_device.return %each : tensor<f32>
  }
  return
}
