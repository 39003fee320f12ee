// Each dynamic op and custom call, as a polymorphic export of JAX has them.
!rows = tensor<?x4xf32>
!pair = tensor<2xi32>
!image = tensor<1x?x4xf32>
func.func public @main(%x: !rows) -> (!rows, !rows, !rows, !rows, !rows, !image, tensor<?x4xui32>, tensor<?x2xi32>) {
  %b = stablehlo.get_dimension_size %x, dim = 0 : (!rows) -> tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %fits = stablehlo.compare GE, %b, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%fits, %b) {error_message = "b must be at least 2, but is {0}", has_side_effect = true} : (tensor<i1>, tensor<i32>) -> ()
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %zeros = stablehlo.constant dense<0> : !pair
  %ones = stablehlo.constant dense<1> : !pair
  %shape = call @shape(%b) : (tensor<i32>) -> !pair
  %iota = stablehlo.dynamic_iota %shape, dim = 0 : (!pair) -> !rows
  %chosen = "stablehlo.case"(%b) ({ stablehlo.return %x : !rows }, {
    %sum = stablehlo.add %x, %iota : !rows
    stablehlo.return %sum : !rows
  }) : (tensor<i32>) -> !rows
  %padded = stablehlo.dynamic_pad %chosen, %zero, %ones, %ones, %zeros : (!rows, tensor<f32>, !pair, !pair, !pair) -> tensor<?x6xf32>
  %fixed = stablehlo.real_dynamic_slice %padded, %zeros, %shape, %ones : (tensor<?x6xf32>, !pair, !pair, !pair) -> !rows
  %corner = stablehlo.slice %x [0:1, 0:2] : (!rows) -> tensor<1x2xf32>
  %floats = stablehlo.reshape %corner : (tensor<1x2xf32>) -> tensor<2xf32>
  %asked = stablehlo.convert %floats : (tensor<2xf32>) -> !pair
  %start = stablehlo.clamp %zeros, %asked, %ones : !pair
  %limit = stablehlo.add %start, %shape : !pair
  %moving = stablehlo.real_dynamic_slice %padded, %start, %limit, %ones : (tensor<?x6xf32>, !pair, !pair, !pair) -> !rows
  %gathered = "stablehlo.dynamic_gather"(%padded, %asked, %shape) {dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], start_index_map = [0, 1]>} : (tensor<?x6xf32>, !pair, !pair) -> !rows
  %edges = stablehlo.constant dense<[[1, 0], [2, 1]]> : tensor<2x2xi32>
  %window = stablehlo.constant dense<[2, 4]> : !pair
  %sums = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %zero, %window, %ones, %ones, %ones, %edges) {called_computations = [@add]} : (!rows, tensor<f32>, !pair, !pair, !pair, !pair, tensor<2x2xi32>) -> !rows
  %tan = stablehlo.custom_call @mhlo.tan(%x, %shape) {indices_of_shape_operands = dense<1> : tensor<1xi64>} : (!rows, !pair) -> !rows
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %batched = stablehlo.concatenate %one, %shape, dim = 0 : (tensor<1xi32>, !pair) -> tensor<3xi32>
  %image = stablehlo.dynamic_reshape %x, %batched : (!rows, tensor<3xi32>) -> !image
  %kernel = stablehlo.constant dense<0.5> : tensor<2x4x4xf32>
  %margin = stablehlo.constant dense<[[1, 0]]> : tensor<1x2xi32>
  %filtered = "stablehlo.dynamic_conv"(%image, %kernel, %margin) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, batch_group_count = 1, feature_group_count = 1} : (!image, tensor<2x4x4xf32>, tensor<1x2xi32>) -> !image
  %state = stablehlo.constant dense<[1, 2]> : tensor<2xui64>
  %bits:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state, %shape) {rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>} : (tensor<2xui64>, !pair) -> (tensor<2xui64>, tensor<?x4xui32>)
  %top:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %two) : (!rows, tensor<i32>) -> (tensor<?x2xf32>, tensor<?x2xi32>)
  %places = stablehlo.dynamic_iota %shape, dim = 1 : (!pair) -> tensor<?x4xi32>
  %near:2 = stablehlo.custom_call @stablehlo.dynamic_approx_top_k(%tan, %places, %zero, %two, %two) {called_computations = [@greater], mhlo.backend_config = {aggregate_to_topk = true, reduction_dim = 1}} : (!rows, tensor<?x4xi32>, tensor<f32>, tensor<i32>, tensor<i32>) -> (tensor<?x2xf32>, tensor<?x2xi32>)
  %both = stablehlo.add %top#1, %near#1 : tensor<?x2xi32>
  return %fixed, %moving, %gathered, %sums, %tan, %filtered, %bits#1, %both : !rows, !rows, !rows, !rows, !rows, !image, tensor<?x4xui32>, tensor<?x2xi32>
}
func.func private @shape(%b: tensor<i32>) -> !pair {
  %rows = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>
  %four = stablehlo.constant dense<4> : tensor<1xi32>
  %shape = stablehlo.concatenate %rows, %four, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> !pair
  return %shape : !pair
}
func.func @add(%a: tensor<f32>, %b: tensor<f32>) -> tensor<f32> {
  %sum = stablehlo.add %a, %b : tensor<f32>
  return %sum : tensor<f32>
}
func.func private @greater(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<i1> {
  %verdict = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %verdict : tensor<i1>
}
