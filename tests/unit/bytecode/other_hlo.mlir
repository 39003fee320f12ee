// The encodings of mhlo and chlo.
func.func @main(%x: tensor<?xf32, #mhlo.type_extensions<bounds = [4]>>, %y: tensor<4xf32>, %token: !mhlo.token,
                %bundle: !mhlo.async_bundle<tensor<f32>, tensor<i32>>) attributes {
  t.all = [#mhlo<fusion_kind kOutput>, #mhlo<kind sharding>, #mhlo<precision HIGHEST>, #mhlo.dot<lhs_batching_dimensions = [1]>,
           #mhlo.result_alias<tuple_indices = [1], result_index = [2, 3], must_alias>, #mhlo.result_alias<result_index = [0]>,
           #mhlo.output_operand_alias<output_tuple_indices = [1], operand_index = 0, operand_tuple_indices = []>,
           #mhlo.result_accuracy<rtol = 1.0, mode = #mhlo.result_accuracy_mode<TOLERANCE>>, #chlo<precision HIGH>]
} {
  %0 = chlo.broadcast_compare %y, %y {comparison_direction = #chlo<comparison_direction GT>,
      compare_type = #chlo<comparison_type FLOAT>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = "mhlo.iota"() {iota_dimension = 0 : i64} : () -> tensor<4xf32>
  return
}
