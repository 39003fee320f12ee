// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!variant = tensor<!tf_type.variant>
!resource = tensor<!tf_type.resource>

// CHECK-LABEL: @batches
// CHECK: func.func private @negate(%arg0: tensor<8x3xf32>) -> tensor<8x3xf32>
func.func @batches(%rows: tensor<100x3xf32>) -> !variant {
  %size = "tf.Const"() {value = dense<8> : tensor<i64>} : () -> tensor<i64>
  %drop = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %0 = "tf.TensorSliceDataset"(%rows) {output_shapes = [#tf_type.shape<*>]} : (tensor<100x3xf32>) -> !variant
  %1 = "tf.BatchDatasetV2"(%0, %size, %drop) {output_shapes = [#tf_type.shape<*>], output_types = [f32]}
      : (!variant, tensor<i64>, tensor<i1>) -> !variant
  %2 = "tf.MapDataset"(%1) {f = @negate, output_shapes = [#tf_type.shape<*>], output_types = [f32]}
      : (!variant) -> !variant
  return %2 : !variant
}

func.func private @negate(%x: !any) -> !any {
  %y = "tf.Neg"(%x) : (!any) -> !any
  return %y : !any
}

// CHECK-LABEL: @next_element() -> tensor<?x3xf32>
func.func @next_element() -> !any {
  %iterator = "tf.IteratorV2"() {container = "", shared_name = "it", output_shapes = [#tf_type.shape<?x3>], output_types = [f32]}
      : () -> !resource
  %y = "tf.IteratorGetNext"(%iterator) : (!resource) -> !any
  return %y : !any
}

// A branch that gives no value says nothing against the one that does.
// CHECK-LABEL: @optional_from_a_branch({{.*}}) -> tensor<2x3xf32>
func.func @optional_from_a_branch(%p: tensor<i1>, %x: tensor<2x3xf32>) -> !any {
  %optional = "tf.IfRegion"(%p) ({
    %some = "tf.OptionalFromValue"(%x) : (tensor<2x3xf32>) -> !variant
    "tf.Yield"(%some) : (!variant) -> ()
  }, {
    %none = "tf.OptionalNone"() : () -> !variant
    "tf.Yield"(%none) : (!variant) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !variant
  %y = "tf.OptionalGetValue"(%optional) : (!variant) -> !any
  return %y : !any
}

// CHECK-LABEL: @table_through_a_call({{.*}}) -> tensor<?x7xf32>
func.func @table_through_a_call(%keys: tensor<?x7xi64>, %default: tensor<f32>) -> !any {
  %table = "tf.HashTableV2"() {key_dtype = i64, value_dtype = f32} : () -> !resource
  %y = func.call @look_up(%table, %keys, %default) : (!resource, tensor<?x7xi64>, tensor<f32>) -> !any
  return %y : !any
}

func.func private @look_up(%table: !resource, %keys: tensor<?x7xi64>, %default: tensor<f32>) -> !any {
  %y = "tf.LookupTableFindV2"(%table, %keys, %default) : (!resource, tensor<?x7xi64>, tensor<f32>) -> !any
  return %y : !any
}

// A queue made without shapes takes any.
// CHECK-LABEL: @either_queue({{.*}}) -> tensor<*xf32>
func.func @either_queue(%p: tensor<i1>) -> !any {
  %queue = "tf.IfRegion"(%p) ({
    %pairs = "tf.FIFOQueueV2"() {component_types = [f32], shapes = [#tf_type.shape<2>]} : () -> !resource
    "tf.Yield"(%pairs) : (!resource) -> ()
  }, {
    %free = "tf.FIFOQueueV2"() {component_types = [f32]} : () -> !resource
    "tf.Yield"(%free) : (!resource) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> !resource
  %y = "tf.QueueDequeueV2"(%queue) : (!resource) -> !any
  return %y : !any
}
