// What later versions of StableHLO added, and the Shardy ops and attributes that JAX leaves beside it.
!v = tensor<8xf32>
!m = tensor<8x8xf32>
#groups = #stablehlo.replica_group_mesh_axes<
    mesh = #stablehlo.mesh<axes=[<name = "x", size = 4>, <name = "y", size = 1>], device_ids=dense<[3, 2, 1, 0]> : tensor<4xi64>>,
    axes = [#stablehlo.axis_ref<name = "x", sub_axis_info = (2)2>, #stablehlo.axis_ref<name = "y">]>
sdy.mesh @mesh = <["a"=4, "b"=2], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>
func.func private @callee(%x: !v) -> !v attributes {
  t.groups = [#groups, #stablehlo.replica_group_mesh_axes<mesh = @mesh, axes = [#stablehlo.axis_ref<name = "a">]>],
  t.types = [tf32, f8E4M3FNUZ, f8E5M2FNUZ, f8E4M3B11FNUZ, f8E4M3, f8E3M4, f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU, i2, ui2,
             memref<2xf32>, tensor<2x!quant.uniform<i8<-4:5>:f32:0, {0.5:1,0.25}>>],
  t.sharding = #sdy.sharding<mesh<["a"=2]>, [{?}], unreduced={"a"}>,
  t.rule = #sdy.op_sharding_rule<([i, jk], [])->([i, j]) {i=2, j=3, k=4} reduction={k} need_replication={i}, custom>,
  t.lists = #sdy<list_of_axis_ref_lists[{"a"}, {}]>,
  t.moves = #sdy<all_to_all_param_list[{"a"}: 0->1]>
} {
  return %x : !v
}
func.func @main(%v: !v, %m: !m {sdy.sharding = #sdy.sharding<@mesh, [{"a":(1)2, ?}p1, {}], replicated={"b"}>},
                %token: !stablehlo.token, %i: tensor<8x1xi32>) -> !m {
  %0 = stablehlo.tan %v {result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-5, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : !v
  %1 = stablehlo.composite "t.one" %v {decomposition = @callee} : (!v) -> !v
  %2 = stablehlo.composite "t.two" %v {decomposition = @callee, version = 2 : i32, composite_attributes = {k = 1}} : (!v) -> !v
  %3 = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = tf32,
      rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
      num_primitive_operations = 3, allow_imprecise_accumulation = false> : (!m, !m) -> !m
  %4 = "stablehlo.gather"(%m, %i) {slice_sizes = array<i64: 1, 1>, dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1],
      operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 1>} : (!m, tensor<8x1xi32>) -> !v
  %5 = stablehlo.custom_call @ffi(%v) {api_version = 4 : i32, backend_config = {k = true}} : (!v) -> !v
  %6 = "stablehlo.send"(%v, %token) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>,
      source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v, !stablehlo.token) -> !stablehlo.token
  %7 = "stablehlo.async_start"(%v) ({
  ^bb0(%x: !v):
    %moved = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> !v
    stablehlo.return %moved : !v
  }) : (!v) -> !stablehlo.future<!v>
  %8 = "stablehlo.async_done"(%7) : (!stablehlo.future<!v>) -> !v
  %9 = stablehlo.abs %m {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a"}]>]>} : !m
  %10 = sdy.sharding_constraint %9 <@mesh, [{}, {}]> : !m
  %11 = sdy.manual_computation(%10) in_shardings=[<@mesh, [{"a"}, {}]>] out_shardings=[<@mesh, [{"a"}, {}]>] manual_axes={"a"} (%part: tensor<2x8xf32>) {
    %negated = stablehlo.negate %part : tensor<2x8xf32>
    sdy.return %negated : tensor<2x8xf32>
  } : (!m) -> !m
  return %11 : !m
}
