// RUN: tf-opt %s -tf-shape-inference | FileCheck %s

// The ops for which TensorFlow's pass gives a shape that the kernel contradicts: see docs/differences.md.

!any = tensor<*xf32>
!longs = tensor<*xi64>
!int = tensor<i32>
!keys = tensor<0x!tf_type.string>
!complex = tensor<*xcomplex<f32>>

// CHECK-LABEL: @float_range() -> tensor<3xf32>
func.func @float_range() -> tensor<?xf32> {
  %start = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %limit = "tf.Const"() {value = dense<0.3> : tensor<f32>} : () -> tensor<f32>
  %delta = "tf.Const"() {value = dense<0.1> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Range"(%start, %limit, %delta) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @lenient_equal({{.*}}) -> tensor<*xi1>
func.func @lenient_equal(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<*xi1> {
  %0 = "tf.Equal"(%x, %y) {incompatible_shape_error = false} : (tensor<?xf32>, tensor<?xf32>) -> tensor<*xi1>
  return %0 : tensor<*xi1>
}

// CHECK-LABEL: @diagonals({{.*}}) -> (tensor<?x?xf32>, tensor<*xf32>)
func.func @diagonals(%x: tensor<3xf32>, %n: !int, %pad: tensor<f32>, %matrix: !any, %k: tensor<*xi32>, %rows: tensor<3x?xf32>) -> (!any, !any) {
  %zero = "tf.Const"() {value = dense<0> : !int} : () -> !int
  %0 = "tf.MatrixDiagV2"(%x, %zero, %n, %n, %pad) : (tensor<3xf32>, !int, !int, !int, tensor<f32>) -> !any
  %1 = "tf.MatrixSetDiagV2"(%matrix, %rows, %k) : (!any, tensor<3x?xf32>, tensor<*xi32>) -> !any
  return %0, %1 : !any, !any
}

// CHECK-LABEL: @unknown_axis({{.*}}) -> (tensor<?x?xf32>, tensor<*xf32>)
func.func @unknown_axis(%x: tensor<4x4xf32>, %axis: !int, %indices: tensor<4x2xi32>) -> (!any, !any) {
  %sizes = "tf.Const"() {value = dense<[1, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0:2 = "tf.SplitV"(%x, %sizes, %axis) : (tensor<4x4xf32>, tensor<2xi32>, !int) -> (!any, !any)
  %1 = "tf.GatherV2"(%x, %indices, %axis) {batch_dims = -1} : (tensor<4x4xf32>, tensor<4x2xi32>, !int) -> !any
  return %0#0, %1 : !any, !any
}

// CHECK-LABEL: @counts({{.*}}) -> (tensor<?xf32>, tensor<1xi64>, tensor<?xi64>)
func.func @counts(%n: !int, %weights: tensor<0xf32>, %unranked: tensor<*xi32>, %maybe_empty: tensor<?xf32>) -> (!any, !longs, !longs) {
  %0 = "tf.DenseBincount"(%n, %n, %weights) {binary_output = false} : (!int, !int, tensor<0xf32>) -> !any
  %1 = "tf.DebugNanCount"(%weights) : (tensor<0xf32>) -> !longs
  %2:3 = "tf.DenseCountSparseOutput"(%unranked, %maybe_empty) {binary_output = false} : (tensor<*xi32>, tensor<?xf32>) -> (!longs, !any, !longs)
  return %0, %1, %2#2 : !any, !longs, !longs
}

// CHECK-LABEL: @windows({{.*}}) -> (tensor<5xi64>, tensor<1x?x?x?x1xf32>, tensor<?x32xf32>)
func.func @windows(%image: tensor<1x8x8x1xf32>, %volume: tensor<1x?x4x4x1xf32>, %audio: tensor<?xi16>) -> (!longs, !any, !any) {
  %0:3 = "tf.FractionalMaxPool"(%image) {pooling_ratio = [1.0 : f32, 2.0 : f32, 2.0 : f32, 1.0 : f32]} : (tensor<1x8x8x1xf32>) -> (!any, !longs, !longs)
  %1 = "tf.ExtractVolumePatches"(%volume) {ksizes = [1, 1, 1, 1, 1], strides = [1, 1, 1, 1, 1], padding = "SAME"} : (tensor<1x?x4x4x1xf32>) -> !any
  %2 = "tf.AudioMicrofrontend"(%audio) {sample_rate = 16000, window_size = 25, window_step = 10, num_channels = 32, left_context = 0, right_context = 0, frame_stride = 1} : (tensor<?xi16>) -> !any
  return %0#1, %1, %2 : !longs, !any, !any
}

// CHECK-LABEL: @factor_not_computed({{.*}}) -> tensor<*xf32>
func.func @factor_not_computed(%x: tensor<4x4xf32>) -> !any {
  %0:2 = "tf.SelfAdjointEigV2"(%x) {compute_v = false} : (tensor<4x4xf32>) -> (!any, !any)
  return %0#1 : !any
}

// CHECK-LABEL: @broadcast_logits({{.*}}) -> tensor<?xf32>
func.func @broadcast_logits(%logits: tensor<?x3xf32>, %labels: tensor<1x3xf32>) -> !any {
  %0:2 = "tf.SoftmaxCrossEntropyWithLogits"(%logits, %labels) : (tensor<?x3xf32>, tensor<1x3xf32>) -> (!any, !any)
  return %0#0 : !any
}

// CHECK-LABEL: @depends_on_data({{.*}}) -> (tensor<*xui8>, tensor<?x?xf32>)
func.func @depends_on_data(%file: tensor<!tf_type.string>, %gradients: tensor<?x?x4xf32>) -> (tensor<*xui8>, !any) {
  %0 = "tf.DecodeWebP"(%file) {channels = 0, dtype = ui8} : (tensor<!tf_type.string>) -> tensor<*xui8>
  %1 = "tf.XlaSparseGradientsStack"(%gradients) {interleaved = false, num_tables = 1, dtype = f32, input_dtype = f32} : (tensor<?x?x4xf32>) -> !any
  return %0, %1 : tensor<*xui8>, !any
}

// CHECK-LABEL: @fft_length({{.*}}) -> tensor<4x16xcomplex<f32>>
func.func @fft_length(%x: tensor<4x8xcomplex<f32>>) -> !complex {
  %length = "tf.Const"() {value = dense<16> : tensor<1xi32>} : () -> tensor<1xi32>
  %axes = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.FFTND"(%x, %length, %axes) : (tensor<4x8xcomplex<f32>>, tensor<1xi32>, tensor<1xi32>) -> !complex
  return %0 : !complex
}

// CHECK-LABEL: @wrong_operand_copied({{.*}}) -> (tensor<2xf32>, tensor<6x5xf32>)
func.func @wrong_operand_copied(%seconds: !int, %x: tensor<2xf32>, %list: tensor<!tf_type.variant<tensor<5xf32>>>, %indices: tensor<2x3xi32>) -> (!any, !any) {
  %0 = "tf.SleepIdentityOp"(%seconds, %x) {T = f32} : (!int, tensor<2xf32>) -> !any
  %1 = "tf.TensorListGather"(%list, %indices, %seconds) : (tensor<!tf_type.variant<tensor<5xf32>>>, tensor<2x3xi32>, !int) -> !any
  return %0, %1 : !any, !any
}

// CHECK-LABEL: @one_sequence_example({{.*}}) -> tensor<*xi64>
func.func @one_sequence_example(%text: tensor<!tf_type.string>, %none: !keys, %key: tensor<1x!tf_type.string>, %flags: tensor<0xi1>) -> !longs {
  %0:3 = "tf.ParseSequenceExampleV2"(%text, %text, %none, %none, %none, %none, %none, %key, %flags) {Ncontext_sparse = 0, Tcontext_dense = [], context_sparse_types = [], context_ragged_value_types = [], context_ragged_split_types = [], context_dense_shapes = [], Nfeature_list_sparse = 0, Nfeature_list_dense = 0, feature_list_dense_types = [], feature_list_sparse_types = [], feature_list_ragged_value_types = [f32], feature_list_ragged_split_types = [i64], feature_list_dense_shapes = []} : (tensor<!tf_type.string>, tensor<!tf_type.string>, !keys, !keys, !keys, !keys, !keys, tensor<1x!tf_type.string>, tensor<0xi1>) -> (!any, !longs, !longs)
  return %0#1 : !longs
}

// CHECK-LABEL: @corner_cases({{.*}}) -> (tensor<f32>, tensor<2xi64>, tensor<0x1xi64>, tensor<4x!tf_type.variant>, tensor<1x4x4x6xf32>)
func.func @corner_cases(%x: tensor<1x1xf32>, %limit: tensor<1xf32>, %indices: tensor<3x6xi64>, %ids: tensor<0xi64>, %u: !longs, %rows: tensor<4x2xf32>, %image: tensor<1x4x4x6xf32>) -> (!any, !longs, !longs, tensor<*x!tf_type.variant>, !any) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
  %0:3 = "tf.QuantizeV2"(%x, %limit, %limit) {axis = 1} : (tensor<1x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<*x!tf_type.qint8>, !any, !any)
  %1:3 = "tf.SparseCountSparseOutput"(%indices, %u, %u, %ids) {binary_output = false} : (tensor<3x6xi64>, !longs, !longs, tensor<0xi64>) -> (!longs, !longs, !longs)
  %2:4 = "tf.RaggedFillEmptyRows"(%ids, %ids, %zero, %zero) : (tensor<0xi64>, tensor<0xi64>, tensor<i64>, tensor<i64>) -> (!longs, !longs, tensor<*xi1>, !longs)
  %3 = "tf.RaggedTensorToVariant"(%rows) {RAGGED_RANK = 0, Tsplits = i64, Tvalues = f32, batched_input = true} : (tensor<4x2xf32>) -> tensor<*x!tf_type.variant>
  %4 = "tf.MaxPool"(%image) {data_format = "NHWC", explicit_paddings = [], ksize = [1, 1, 1, 1], padding = "VALID", strides = [1, 1, 1, 2]} : (tensor<1x4x4x6xf32>) -> !any
  return %0#1, %1#2, %2#0, %3, %4 : !any, !longs, !longs, tensor<*x!tf_type.variant>, !any
}

// CHECK-LABEL: @einsum_of_one({{.*}}) -> tensor<?x3xf32>
func.func @einsum_of_one(%a: tensor<?x3xf32>, %b: tensor<1x3xf32>) -> !any {
  %0 = "tf.Einsum"(%a, %b) {equation = "ab,ab->ab"} : (tensor<?x3xf32>, tensor<1x3xf32>) -> !any
  return %0 : !any
}
