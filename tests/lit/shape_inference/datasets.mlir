// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!data = tensor<!tf_type.variant>

func.func @main(%source: !data, %n: tensor<i64>, %x: tensor<3xf32>) {
  %0 = "tf.TakeDataset"(%source, %n) {output_shapes = [#tf_type.shape<?x5>], output_types = [f32]} : (!data, tensor<i64>) -> !data
  %1 = "tf.Identity"(%0) : (!data) -> !data
  %2 = "tf.MapDataset"(%1, %x) {f = @map, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (!data, tensor<3xf32>) -> !data
  %3 = "tf.TakeWhileDataset"(%0) {predicate = @test, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (!data) -> !data
  %4 = "tf.ReduceDataset"(%source, %x, %x) {f = @reduce, Tstate = [f32], Targuments = [f32], output_shapes = [#tf_type.shape<?>], output_types = [f32]} : (!data, tensor<3xf32>, tensor<3xf32>) -> !any
  // expected-warning @+1 {{unexpected dataset input; skipping function refinement}}
  %5 = "tf.MapDataset"(%source, %x) {f = @skipped, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (!data, tensor<3xf32>) -> !data
  return
}

// CHECK-LABEL: func.func private @map(%arg0: tensor<?x5xf32>, %arg1: tensor<3xf32>) -> tensor<?x5xf32>
func.func private @map(%element: !any, %captured: !any) -> !any {
  return %element : !any
}

// CHECK-LABEL: func.func private @test(%arg0: tensor<?x5xf32>)
func.func private @test(%element: !any) -> tensor<i1> {
  %0 = "tf.Mystery"() : () -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK-LABEL: func.func private @reduce(%arg0: tensor<?xf32>, %arg1: tensor<*xf32>, %arg2: tensor<3xf32>)
func.func private @reduce(%state: !any, %element: !any, %captured: !any) -> !any {
  return %state : !any
}

// CHECK-LABEL: func.func private @skipped(%arg0: tensor<*xf32>, %arg1: tensor<*xf32>)
func.func private @skipped(%element: !any, %captured: !any) -> !any {
  return %element : !any
}
