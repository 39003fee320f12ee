// RUN: irtool import %S/Inputs/loop.pbtxt | tf-opt -refine-shapes | FileCheck %s

// The node that is left unused inside the loop is not a result.
// CHECK: func.func @main() -> tensor<5xf32>
// CHECK: %[[NEXT:[a-z_0-9]+]], %[[TOKEN:[a-z_0-9]+]], %{{.*}} = tf_executor.NextIteration.Source : tensor<5xf32>
// CHECK: "tf.VariableV2"(){{.*}} -> tensor<5x!tf_type.f32ref>
// CHECK: tf_executor.Enter %{{.*}} frame "loop"
// CHECK: tf_executor.Merge %{{.*}}, %[[NEXT]] :
// CHECK: tf_executor.LoopCond
// CHECK: tf_executor.Switch
// CHECK: tf_executor.NextIteration.Sink{{ ?}}[%[[TOKEN]]]
// CHECK: tf_executor.Exit
