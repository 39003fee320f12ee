// What every version of StableHLO can hold. Most ops come twice: with their defaults, and with other values.
!v = tensor<4xf32>
!m = tensor<4x4xf32>
!s = tensor<f32>
!image = tensor<1x4x1xf32>
!token = !stablehlo.token
func.func private @callee(%x: !v {t.note = 1 : i32}) -> (!v {t.note = 2.5 : f32}) {
  return %x : !v
}
func.func @main(%v: !v, %m: !m, %s: !s, %image: !image, %kernel: tensor<1x1x1xf32>, %token: !token, %i: tensor<1x1xi32>,
                %size: tensor<1xi32>, %padding: tensor<1x2xi32>, %one: tensor<1xf32>, %state: tensor<2xui64>,
                %types: tuple<tensor<?xi4, #stablehlo.bounds<8>>, tensor<complex<f64>>, tensor<f8E5M2>,
                              tensor<!quant.uniform<u8:f32, 0.5:7>>>) -> !v {
  %0 = func.call @callee(%v) : (!v) -> !v loc("jit(f)/call"(callsite("f"("model.py":3:4) at "main.py":9:1)))
  %1 = stablehlo.constant dense<[true, false, true]> : tensor<3xi1>
  %2 = stablehlo.exponential %v : !v
  %3 = stablehlo.compare LT, %v, %v : (!v, !v) -> tensor<4xi1>
  %4 = stablehlo.compare GE, %v, %v, TOTALORDER : (!v, !v) -> tensor<4xi1>
  %5 = stablehlo.slice %m [0:2, 0:2] : (!m) -> tensor<2x2xf32>
  %6 = stablehlo.pad %v, %s, low = [1], high = [-1], interior = [0] : (!v, !s) -> !v
  %7 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0] : (!m, !m) -> !m
  %8 = stablehlo.dot_general %m, %m, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGH, DEFAULT] : (!m, !m) -> !v
  %9 = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!image, tensor<1x1x1xf32>) -> !image
  %10 = stablehlo.convolution(%image, %kernel) dim_numbers = [f, 0, b]x[o, i, 0]->[0, b, f],
      window = {stride = [2], pad = [[1, 0]], lhs_dilate = [2], rhs_dilate = [3], reverse = [true]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!image, tensor<1x1x1xf32>) -> tensor<4x1x1xf32>
  %11 = "stablehlo.dynamic_conv"(%image, %kernel, %padding) {batch_group_count = 1 : i64, feature_group_count = 1 : i64,
      dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>} : (!image, tensor<1x1x1xf32>, tensor<1x2xi32>) -> !image
  %12 = "stablehlo.gather"(%v, %i) {slice_sizes = array<i64: 1>, indices_are_sorted = true,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (!v, tensor<1x1xi32>) -> tensor<1xf32>
  %13 = "stablehlo.dynamic_gather"(%v, %i, %size) {
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
      : (!v, tensor<1x1xi32>, tensor<1xi32>) -> tensor<1xf32>
  %14 = "stablehlo.scatter"(%v, %i, %one) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %b : !s
  }) {unique_indices = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (!v, tensor<1x1xi32>, tensor<1xf32>) -> !v
  %15 = stablehlo.reduce(%v init: %s) applies stablehlo.add across dimensions = [0] : (!v, !s) -> !s
  %16 = "stablehlo.reduce_window"(%v, %s) ({
  ^bb0(%a: !s, %b: !s):
    stablehlo.return %a : !s
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>} : (!v, !s) -> tensor<2xf32>
  %17 = "stablehlo.sort"(%v) ({
  ^bb0(%a: !s, %b: !s):
    %less = stablehlo.compare LT, %a, %b : (!s, !s) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {is_stable = true} : (!v) -> !v
  %18 = stablehlo.dynamic_broadcast_in_dim %one, %size, dims = [0] {known_expanding_dimensions = array<i64: 0>}
      : (tensor<1xf32>, tensor<1xi32>) -> tensor<?xf32>
  %19 = stablehlo.custom_call @plain(%v) : (!v) -> !v
  %20 = stablehlo.custom_call @full(%v) {api_version = 2 : i32, backend_config = "x", has_side_effect = true,
      called_computations = [@callee], operand_layouts = [dense<0> : tensor<1xindex>], result_layouts = [dense<0> : tensor<1xindex>],
      output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>]} : (!v) -> !v
  %21 = "stablehlo.all_gather"(%one) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 3, type = 0>, use_global_device_ids} : (tensor<1xf32>) -> !v
  %22 = "stablehlo.collective_permute"(%v) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> !v
  %23 = "stablehlo.send"(%v, %token) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>, is_host_transfer = true} : (!v, !token) -> !token
  %24:2 = "stablehlo.recv"(%token) {channel_handle = #stablehlo.channel_handle<handle = 0, type = 3>, is_host_transfer = true} : (!token) -> (!v, !token)
  %25:2 = "stablehlo.infeed"(%token) : (!token) -> (!v, !token)
  %26 = "stablehlo.outfeed"(%v, %token) : (!v, !token) -> !token
  %27 = stablehlo.fft %v, type = RFFT, length = [4] : (!v) -> tensor<3xcomplex<f32>>
  %28 = stablehlo.rng %s, %s, %size, distribution = NORMAL : (!s, !s, tensor<1xi32>) -> tensor<?xf32>
  %29:2 = stablehlo.rng_bit_generator %state, algorithm = PHILOX : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  %30 = stablehlo.cholesky %m : !m
  %31 = "stablehlo.triangular_solve"(%m, %m) {left_side = true, lower = false, unit_diagonal = false,
      transpose_a = #stablehlo<transpose ADJOINT>} : (!m, !m) -> !m
  %32 = stablehlo.reduce_precision %v, format = e5m10 : !v
  return %0 : !v
}
