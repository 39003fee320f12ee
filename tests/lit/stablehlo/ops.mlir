// RUN: tf-opt %s | tf-opt -mlir-print-op-generic | tf-opt | FileCheck %s
// RUN: tf-opt %s -refine-shapes -o /dev/null
// Every kind of op, valid. The checks are TensorFlow's text for the forms that are not printed as they are written.
// tools/hlo/mutants.py takes its seeds from here.

// CHECK-LABEL: @elementwise(
// CHECK: %4 = stablehlo.exponential %arg0 {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-05, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>}
// CHECK: %5 = stablehlo.compare  LT, %arg0, %arg0,  TOTALORDER
func.func @elementwise(%a: tensor<2x3xf32>, %d: tensor<?x3xf32>, %i: tensor<2x3xi32>, %p: tensor<2x3xi1>, %z: tensor<2x3xcomplex<f32>>, %s: tensor<f32>) {
  %0 = stablehlo.add %a, %a {note} : tensor<2x3xf32>
  %1 = stablehlo.subtract %a, %d : (tensor<2x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %2 = stablehlo.abs %z : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  %3 = stablehlo.popcnt %i : tensor<2x3xi32>
  %4 = stablehlo.exponential %a {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-05, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2x3xf32>
  %5 = stablehlo.compare LT, %a, %a, TOTALORDER : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %6 = stablehlo.select %p, %a, %a : tensor<2x3xi1>, tensor<2x3xf32>
  %7 = stablehlo.select %p, %a, %d : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<?x3xf32>) -> tensor<2x3xf32>
  %8 = stablehlo.clamp %s, %a, %a : (tensor<f32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %9 = stablehlo.complex %a, %a : tensor<2x3xcomplex<f32>>
  %10 = stablehlo.real %z : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  %11 = stablehlo.is_finite %a : (tensor<2x3xf32>) -> tensor<2x3xi1>
  %12 = stablehlo.reduce_precision %a, format = e5m10 : tensor<2x3xf32>
  %13 = stablehlo.convert %a : (tensor<2x3xf32>) -> tensor<2x3xi8>
  %14 = stablehlo.bitcast_convert %a : (tensor<2x3xf32>) -> tensor<2x3x4xi8>
  %15 = stablehlo.bitcast_convert %14 : (tensor<2x3x4xi8>) -> tensor<2x3xi32>
  %16 = stablehlo.shift_left %i, %i : tensor<2x3xi32>
  %17 = stablehlo.and %p, %p : tensor<2x3xi1>
  %18 = "stablehlo.map"(%a, %i) <{dimensions = array<i64: 0, 1>}> ({
  ^bb0(%x: tensor<f32>, %y: tensor<i32>):
    stablehlo.return %y : tensor<i32>
  }) : (tensor<2x3xf32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  return
}

// CHECK-LABEL: @shaping(
// CHECK: %cst = stablehlo.constant {note} dense<1.500000e+00>
// CHECK: %11 = stablehlo.set_dimension_size %arg0, %arg2, dim = 1
// CHECK: %18 = stablehlo.rng %arg4, %arg4, %c, distribution =  NORMAL
func.func @shaping(%a: tensor<2x3xf32>, %d: tensor<?x3xf32>, %n: tensor<i32>, %shape: tensor<2xi32>, %s: tensor<f32>) {
  %0 = stablehlo.constant dense<[3, 2]> : tensor<2xi64>
  %1 = stablehlo.constant {note} dense<1.5> : tensor<f32>
  %2 = stablehlo.iota dim = 1 : tensor<2x3xi32>
  %3 = stablehlo.dynamic_iota %0, dim = 0 : (tensor<2xi64>) -> tensor<3x?xi32>
  %4 = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<6xf32>
  %5 = stablehlo.dynamic_reshape %a, %0 : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  %6 = stablehlo.broadcast %a, sizes = [4] : (tensor<2x3xf32>) -> tensor<4x2x3xf32>
  %7 = stablehlo.broadcast_in_dim %a, dims = [2, 0] : (tensor<2x3xf32>) -> tensor<3x4x2xf32>
  %8 = stablehlo.dynamic_broadcast_in_dim %d, %shape, dims = [0, 1] {known_nonexpanding_dimensions = array<i64: 1>} : (tensor<?x3xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  %9 = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %10 = stablehlo.reverse %a, dims = [1] : tensor<2x3xf32>
  %11 = stablehlo.concatenate %a, %a, dim = 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %12 = stablehlo.get_dimension_size %d, dim = 0 : (tensor<?x3xf32>) -> tensor<i32>
  %13 = stablehlo.set_dimension_size %a, %n, dim = 1 : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x?xf32, #stablehlo.type_extensions<bounds = [?, 3]>>
  %14 = stablehlo.slice %a [0:1, 0:3:2] : (tensor<2x3xf32>) -> tensor<1x2xf32>
  %15 = stablehlo.real_dynamic_slice %a, %shape, %shape, %shape : (tensor<2x3xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  %16 = stablehlo.dynamic_slice %a, %n, %n, sizes = [1, 2] : (tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %17 = stablehlo.dynamic_update_slice %a, %16, %n, %n : (tensor<2x3xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  %18 = stablehlo.pad %a, %s, low = [1, -1], high = [0, 2], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3x6xf32>
  %19 = stablehlo.dynamic_pad %a, %s, %0, %0, %0 : (tensor<2x3xf32>, tensor<f32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<11x?xf32>
  %20 = stablehlo.rng %s, %s, %0, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<3x2xf32>
  %21 = stablehlo.replica_id : tensor<ui32>
  %22 = stablehlo.negate %13 : tensor<2x?xf32, #stablehlo.bounds<?, 3>>
  return
}

// CHECK-LABEL: @products(
// CHECK: %1 = stablehlo.dot_general %arg3, %arg3, contracting_dims = [] x []
// CHECK: %6 = stablehlo.cholesky %arg2
// CHECK: %8 = stablehlo.fft %arg4, type =  RFFT, length = [3, 4]
// CHECK: %9 = stablehlo.fft %8, type =  IRFFT, length = [5]
// CHECK: %10 = stablehlo.fft %8, type =  FFT, length = [3]
// CHECK: %output_state, %output = stablehlo.rng_bit_generator %arg5, algorithm =  THREE_FRY
// CHECK: %output_0, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%arg4, %arg3, %arg3) <{epsilon = 1.000000e-03 : f32, feature_index = 0 : i64}>
// CHECK: %11 = "stablehlo.batch_norm_inference"(%arg4, %arg3, %arg3, %arg3, %arg3) <{epsilon = 1.000000e-03 : f32, feature_index = 0 : i64}>
// CHECK: %grad_operand, %grad_scale, %grad_offset = "stablehlo.batch_norm_grad"(%arg4, %arg3, %arg3, %arg3, %arg4) <{epsilon = 1.000000e-03 : f32, feature_index = 0 : i64}>
func.func @products(%a: tensor<5x2x3xf32>, %b: tensor<5x3x4xf32>, %m: tensor<3x3xf32>, %v: tensor<3xf32>, %r: tensor<3x4xf32>, %state: tensor<2xui64>) {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<5x2x3xf32>, tensor<5x3x4xf32>) -> tensor<5x2x4xf32>
  %1 = "stablehlo.dot_general"(%v, %v) {dot_dimension_numbers = #stablehlo.dot<>} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %2 = stablehlo.dot %m, %v, precision = [HIGH, HIGHEST] : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %3 = stablehlo.einsum %m, %r, config = "ab,bc->ac" : (tensor<3x3xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  %4 = stablehlo.unary_einsum %r, config = "ab->b" : (tensor<3x4xf32>) -> tensor<4xf32>
  %5 = stablehlo.cholesky %m, lower = true : tensor<3x3xf32>
  %6 = stablehlo.cholesky %m, lower = false : tensor<3x3xf32>
  %7 = "stablehlo.triangular_solve"(%m, %r) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  %8 = stablehlo.fft %r, type = RFFT, length = [3, 4] : (tensor<3x4xf32>) -> tensor<3x3xcomplex<f32>>
  %9 = stablehlo.fft %8, type = IRFFT, length = [5] : (tensor<3x3xcomplex<f32>>) -> tensor<3x5xf32>
  %10 = stablehlo.fft %8, type = FFT, length = [3] : (tensor<3x3xcomplex<f32>>) -> tensor<3x3xcomplex<f32>>
  %11:2 = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  %12:3 = "stablehlo.batch_norm_training"(%r, %v, %v) <{epsilon = 1.0e-03 : f32, feature_index = 0 : i64}> : (tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>)
  %13 = "stablehlo.batch_norm_inference"(%r, %v, %v, %v, %v) <{epsilon = 1.0e-03 : f32, feature_index = 0 : i64}> : (tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3x4xf32>
  %14:3 = "stablehlo.batch_norm_grad"(%r, %v, %v, %v, %r) <{epsilon = 1.0e-03 : f32, feature_index = 0 : i64}> : (tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3x4xf32>) -> (tensor<3x4xf32>, tensor<3xf32>, tensor<3xf32>)
  return
}

// CHECK-LABEL: @windows(
// CHECK: %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = {{\[\[}}1, 2]], lhs_dilate = [1], rhs_dilate = [2], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision HIGH>]}
// CHECK: %1 = "stablehlo.dynamic_conv"(%arg0, %arg1, %arg3) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 2 : i64}>
// CHECK: %4 = stablehlo.compare  GE, %arg5, %arg6
func.func @windows(%x: tensor<4x9x6xf32>, %k: tensor<3x3x8xf32>, %s: tensor<f32>, %pads: tensor<1x2xi32>, %source: tensor<4x4x6xf32>) {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, f, 0], window = {stride = [2], pad = [[1, 2]], lhs_dilate = [1], rhs_dilate = [2], reverse = [1]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision HIGH>]} : (tensor<4x9x6xf32>, tensor<3x3x8xf32>) -> tensor<4x8x4xf32>
  %1 = "stablehlo.dynamic_conv"(%x, %k, %pads) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<raw input_feature_dimension = 2, input_spatial_dimensions = [1], kernel_input_feature_dimension = 1, kernel_output_feature_dimension = 2, kernel_spatial_dimensions = [0], output_feature_dimension = 2, output_spatial_dimensions = [1]>, feature_group_count = 2 : i64}> : (tensor<4x9x6xf32>, tensor<3x3x8xf32>, tensor<1x2xi32>) -> tensor<4x?x8xf32>
  %2 = "stablehlo.reduce_window"(%x, %s) <{base_dilations = array<i64: 1, 2, 1>, padding = dense<[[0, 0], [1, 1], [0, 0]]> : tensor<3x2xi64>, window_dilations = array<i64: 1, 1, 2>, window_dimensions = array<i64: 1, 3, 2>, window_strides = array<i64: 1, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<4x9x6xf32>, tensor<f32>) -> tensor<4x9x4xf32>
  %3 = "stablehlo.select_and_scatter"(%x, %source, %s) <{window_dimensions = array<i64: 1, 2, 1>, window_strides = array<i64: 1, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) : (tensor<4x9x6xf32>, tensor<4x4x6xf32>, tensor<f32>) -> tensor<4x9x6xf32>
  return
}

// CHECK-LABEL: @reductions(
// CHECK: %4 = stablehlo.compare  LT, %arg4, %arg5
func.func @reductions(%x: tensor<4x6xf32>, %i: tensor<4x6xi32>, %s: tensor<f32>, %n: tensor<i32>) {
  %0 = stablehlo.reduce(%x init: %s) applies stablehlo.maximum across dimensions = [1] {note} : (tensor<4x6xf32>, tensor<f32>) -> tensor<4xf32>
  %1:2 = stablehlo.reduce(%x init: %s), (%i init: %n) across dimensions = [0] : (tensor<4x6xf32>, tensor<4x6xi32>, tensor<f32>, tensor<i32>) -> (tensor<6xf32>, tensor<6xi32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>) {
    stablehlo.return %a, %d : tensor<f32>, tensor<i32>
  }
  %2 = stablehlo.reduce(%x init: %s) across dimensions = [0, 1] : (tensor<4x6xf32>, tensor<f32>) -> tensor<f64>
   reducer(%a: tensor<f64>, %b: tensor<f64>) {
    %c = stablehlo.add %a, %b : tensor<f64>
    stablehlo.return %c : tensor<f64>
  }
  %3:2 = "stablehlo.sort"(%x, %i) <{dimension = -1 : i64, is_stable = true}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<i32>, %d: tensor<i32>):
    %e = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %e : tensor<i1>
  }) : (tensor<4x6xf32>, tensor<4x6xi32>) -> (tensor<4x6xf32>, tensor<4x6xi32>)
  return
}

// CHECK-LABEL: @indexing(
// CHECK: %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, slice_sizes = array<i64: 1, 1, 3>}>
func.func @indexing(%x: tensor<4x7x6xf32>, %i: tensor<4x5x1xi32>, %sizes: tensor<3xi32>, %j: tensor<5xi32>) {
  %0 = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<index_vector_dim = 2, offset_dims = [2], collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1]>, slice_sizes = array<i64: 1, 1, 3>}> : (tensor<4x7x6xf32>, tensor<4x5x1xi32>) -> tensor<4x5x3xf32>
  %1 = "stablehlo.dynamic_gather"(%x, %j, %sizes) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 2], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 1>}> : (tensor<4x7x6xf32>, tensor<5xi32>, tensor<3xi32>) -> tensor<?x5x?xf32>
  %2 = "stablehlo.scatter"(%x, %i, %0) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<4x7x6xf32>, tensor<4x5x1xi32>, tensor<4x5x3xf32>) -> tensor<4x7x6xf32>
  %3 = "stablehlo.torch_index_select"(%x, %j) <{batch_dims = 0 : i64, dim = 1 : i64}> : (tensor<4x7x6xf32>, tensor<5xi32>) -> tensor<4x5x6xf32>
  return
}

// CHECK-LABEL: @collectives(
// CHECK: %9 = stablehlo.after_all 
// CHECK: %10:2 = "stablehlo.infeed"(%7) <{infeed_config = "", layout = {{\[\[}}1, 0]]}>
// CHECK: %11 = "stablehlo.outfeed"(%arg0, %7) <{outfeed_config = ""}>
func.func @collectives(%x: tensor<4x6xf32>) {
  %0 = "stablehlo.all_gather"(%x) <{all_gather_dim = 1 : i64, replica_groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>}> : (tensor<4x6xf32>) -> tensor<4x12xf32>
  %1 = "stablehlo.all_reduce"(%x) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>, replica_groups = dense<[[0, 1], [2, -1]]> : tensor<2x2xi64>, use_global_device_ids}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %2 = "stablehlo.reduce_scatter"(%x) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 1 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<4x6xf32>) -> tensor<4x3xf32>
  %3 = "stablehlo.all_to_all"(%x) <{concat_dimension = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 1 : i64}> : (tensor<4x6xf32>) -> tensor<8x3xf32>
  %4 = "stablehlo.collective_permute"(%x) <{source_target_pairs = dense<[[0, 1], [1, 2]]> : tensor<2x2xi64>}> : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %5 = "stablehlo.collective_broadcast"(%x) <{replica_groups = dense<[[2, 1]]> : tensor<1x2xi64>}> : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %6 = "stablehlo.cross-replica-sum"(%x) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %7 = stablehlo.create_token : !stablehlo.token
  %8 = stablehlo.after_all %7, %7 : !stablehlo.token
  %9 = stablehlo.after_all : !stablehlo.token
  %10:2 = "stablehlo.infeed"(%7) <{layout = [[1, 0]]}> : (!stablehlo.token) -> (tensor<4x6xf32>, !stablehlo.token)
  %11 = "stablehlo.outfeed"(%x, %7) : (tensor<4x6xf32>, !stablehlo.token) -> !stablehlo.token
  %12 = "stablehlo.send"(%x, %7) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true}> : (tensor<4x6xf32>, !stablehlo.token) -> !stablehlo.token
  %13:2 = "stablehlo.recv"(%7) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 3>, is_host_transfer = true}> : (!stablehlo.token) -> (tensor<4x6xf32>, !stablehlo.token)
  return
}

// CHECK-LABEL: @control(
// CHECK: %3 = stablehlo.tuple  : tuple<>
// CHECK: %6 = stablehlo.composite "my.op" %arg0 {decomposition = @same, version = 1 : i32}
// CHECK: %7 = stablehlo.custom_call @"my target"(%arg0) {backend_config = "", operand_layouts = [dense<[1, 0]>
// CHECK: stablehlo.custom_call @ffi() {api_version = 4 : i32, backend_config = {a = 1 : i64}, called_computations = [@same]} : () -> ()
func.func @control(%x: tensor<4x6xf32>, %p: tensor<i1>, %n: tensor<i32>) {
  %0:2 = stablehlo.while(%i = %n, %y = %x) : tensor<i32>, tensor<4x6xf32> attributes {note}
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %c = stablehlo.constant dense<1> : tensor<i32>
    stablehlo.return %c, %y : tensor<i32>, tensor<4x6xf32>
  }
  %1 = "stablehlo.if"(%p) ({
    stablehlo.return %x : tensor<4x6xf32>
  }, {
    stablehlo.return %0#1 : tensor<4x6xf32>
  }) : (tensor<i1>) -> tensor<4x6xf32>
  "stablehlo.case"(%n) ({
    stablehlo.return
  }) : (tensor<i32>) -> ()
  %2 = stablehlo.tuple %x, %n : tuple<tensor<4x6xf32>, tensor<i32>>
  %3 = stablehlo.tuple : tuple<>
  %4 = stablehlo.get_tuple_element %2[1] : (tuple<tensor<4x6xf32>, tensor<i32>>) -> tensor<i32>
  %5:2 = stablehlo.optimization_barrier {note} %x, %n : tensor<4x6xf32>, tensor<i32>
  stablehlo.optimization_barrier()
  %6 = stablehlo.composite "my.op" %x {composite_attributes = {}, decomposition = @same, version = 1 : i32} : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %7 = stablehlo.custom_call @"my target"(%x) {api_version = 1 : i32, backend_config = "", has_side_effect = false, operand_layouts = [dense<[1, 0]> : tensor<2xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[0, 1]> : tensor<2xindex>]} : (tensor<4x6xf32>) -> tensor<4x6xf32>
  stablehlo.custom_call @ffi() {api_version = 4 : i32, backend_config = {a = 1}, called_computations = [@same]} : () -> ()
  return
}

// CHECK-LABEL: @same(
func.func private @same(%x: tensor<4x6xf32>) -> tensor<4x6xf32> {
  return %x : tensor<4x6xf32>
}

// CHECK-LABEL: @quantized(
func.func @quantized(%x: tensor<2x3xf32>, %w: tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>, %image: tensor<1x4x3x!quant.uniform<i8:f32, 0.5:1>>, %kernel: tensor<2x3x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>) {
  %0 = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8:f32, 0.5:1>>
  %1 = stablehlo.uniform_dequantize %0 : (tensor<2x3x!quant.uniform<i8:f32, 0.5:1>>) -> tensor<2x3xf32>
  %2 = stablehlo.constant() <{value = dense<1> : tensor<2x3xi8>}> : () -> tensor<2x3x!quant.uniform<i8:f32, 0.25>>
  %3 = stablehlo.add %0, %2 : (tensor<2x3x!quant.uniform<i8:f32, 0.5:1>>, tensor<2x3x!quant.uniform<i8:f32, 0.25>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.25>>
  %4 = stablehlo.multiply %0, %2 : (tensor<2x3x!quant.uniform<i8:f32, 0.5:1>>, tensor<2x3x!quant.uniform<i8:f32, 0.25>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.25>>
  %5 = stablehlo.dot_general %0, %w, contracting_dims = [1] x [0] : (tensor<2x3x!quant.uniform<i8:f32, 0.5:1>>, tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<2x2x!quant.uniform<i32:f32:1, {0.5, 0.25}>>
  %6 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<2x2xf32>
  %7 = stablehlo.transpose %w, dims = [1, 0] : (tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<2x3x!quant.uniform<i8:f32:0, {0.5, 0.25}>>
  %8 = stablehlo.reshape %w : (tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<3x1x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>
  %9 = stablehlo.broadcast_in_dim %w, dims = [0, 2] : (tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>) -> tensor<3x4x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>
  %10 = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x3x!quant.uniform<i8:f32, 0.5:1>>, tensor<2x3x2x!quant.uniform<i8:f32:2, {0.5, 0.25}>>) -> tensor<1x3x2x!quant.uniform<i32:f32:2, {0.5, 0.25}>>
  return
}

// CHECK-LABEL: @chlo(
// CHECK: %0 = chlo.constant dense<1.000000e+00>
// CHECK: %values, %indices = chlo.top_k(%arg0, k = 2)
// CHECK: %7 = "chlo.constant_like"(%arg0) <{value = 1.000000e+00 : f32}>
// CHECK: %8 = "chlo.ragged_dot"(%arg0, %arg3, %arg4) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}>
// CHECK: %9:2 = chlo.scan(%arg0) inits (%0) dimension=0 {
func.func @chlo(%x: tensor<4x6xf32>, %v: tensor<4xf32>, %p: tensor<6xi1>, %w: tensor<3x6x5xf32>, %groups: tensor<3xi32>) {
  %0 = chlo.constant dense<1.0> : tensor<6xf32>
  %1 = chlo.erf %x : tensor<4x6xf32> -> tensor<4x6xf32>
  %2 = chlo.is_inf %x : tensor<4x6xf32> -> tensor<4x6xi1>
  %3 = chlo.zeta %x, %x : tensor<4x6xf32>, tensor<4x6xf32> -> tensor<4x6xf32>
  %4 = chlo.broadcast_add %x, %v {broadcast_dimensions = array<i64: 0>} : (tensor<4x6xf32>, tensor<4xf32>) -> tensor<4x6xf32>
  %5 = chlo.broadcast_compare %x, %0 {comparison_direction = #chlo<comparison_direction GT>} : (tensor<4x6xf32>, tensor<6xf32>) -> tensor<4x6xi1>
  %6 = chlo.broadcast_select %p, %x, %0 : (tensor<6xi1>, tensor<4x6xf32>, tensor<6xf32>) -> tensor<4x6xf32>
  %7:2 = chlo.top_k(%x, k = 2) : tensor<4x6xf32> -> (tensor<4x2xf32>, tensor<4x2xi32>)
  %8 = "chlo.constant_like"(%x) <{value = 1.0 : f32}> : (tensor<4x6xf32>) -> tensor<4x6xf32>
  %9 = "chlo.ragged_dot"(%x, %w, %groups) <{ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_batching_dimensions = [], lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}> : (tensor<4x6xf32>, tensor<3x6x5xf32>, tensor<3xi32>) -> tensor<4x5xf32>
  %10:2 = "chlo.scan"(%x, %0) <{dimension = 0 : i64, is_reverse = true, is_associative = false, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%a: tensor<6xf32>, %b: tensor<6xf32>):
    stablehlo.return %a, %b : tensor<6xf32>, tensor<6xf32>
  }) : (tensor<4x6xf32>, tensor<6xf32>) -> (tensor<4x6xf32>, tensor<6xf32>)
  return
}
