// RUN: irtool import %S/Inputs/functions.pbtxt | tf-opt -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s
// RUN: tf-opt %S/Inputs/functions.pbtxt -refine-shapes | FileCheck %s --check-prefix=SHAPES

// CHECK-LABEL: func.func @main() -> tensor<*xf32>
// CHECK: %[[X:[a-z_0-9]+]], %{{.*}} "tf.Placeholder"(){{.*}} -> tensor<8x3xf32> loc(fused["Placeholder:", "x"])
// CHECK-NEXT: %[[CALL:[a-z_0-9]+]]:2, %{{.*}} "tf.LegacyCall"(%[[X]]){{.*}}f = @halves}> {device = "/device:CPU:0"}
// CHECK-NEXT: %[[READY:[a-z_0-9]+]] = tf_executor.island wraps "tf.NoOp"
// CHECK-NEXT: tf_executor.island(%[[READY]]) wraps "tf.Neg"(%[[CALL]]#1)

// CHECK-LABEL: func.func private @halves(%arg0: tensor<*xf32>
// CHECK: %[[SPLIT:[a-z_0-9]+]]:2, %{{.*}} "tf.Split"({{.*}} loc(fused["Split:", "split@halves"])
// CHECK-NEXT: %[[BOTH:[a-z_0-9]+]], %{{.*}} "tf.Pack"(%[[SPLIT]]#0, %[[SPLIT]]#1) <{axis = 0 : i64}>
// CHECK-NEXT: %[[EFFECT:[a-z_0-9]+]] = tf_executor.island wraps "tf.NoOp"
// CHECK-NEXT: tf_executor.fetch %[[SPLIT]]#1, %[[BOTH]], %[[EFFECT]] :

// SHAPES: func.func @main() -> tensor<2x4x3xf32>
