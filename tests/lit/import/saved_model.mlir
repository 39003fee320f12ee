// RUN: tf-opt %S/Inputs/saved -refine-shapes | FileCheck %s
// RUN: tf-opt %S/Inputs/saved/saved_model.pbtxt -refine-shapes | FileCheck %s

// CHECK: tf_saved_model.semantics
// CHECK-NEXT: func.func @serving_default(%arg0: tensor<?x4xf32> {tf_saved_model.index_path = ["x"]})
// CHECK-SAME: -> (tensor<?x7xf32> {tf_saved_model.index_path = ["scores"]})
// CHECK-SAME: tf_saved_model.exported_names = ["serving_default"]
// CHECK-NEXT: tf_executor.graph
// CHECK-NEXT: "tf.VarHandleOp"(){{.*}} -> tensor<!tf_type.resource<tensor<4x7xf32>>>
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg0,

// A signature may feed any tensor, and the model defines its own op.
// CHECK: func.func @top(%arg0: tensor<*xf32>
// CHECK-NEXT: tf_executor.graph
// CHECK-NEXT: "tf.Rank3"(%arg0) {device = "", out = i64} : (tensor<*xf32>) -> tensor<?x3xi64>

// The function that saves the model is left out.
// CHECK-NOT: @save
// CHECK: func.func private @dense
// CHECK-NOT: func.func
