module {
  sdy.mesh @mesh = <["x"=2, "y"=2]>
  func.func @newest(%arg0: tensor<4x4xf32>, %arg1: tensor<1xi32>, %arg2: tensor<4x1xf32>, %arg3: tensor<4x1xi32>) -> tensor<4x4xf32> {
    %0 = stablehlo.fma %arg0, %arg0, %arg0 : tensor<4x4xf32>
    %1 = stablehlo.exp2 %0 : tensor<4x4xf32>
    %2 = stablehlo.log2 %1 : tensor<4x4xf32>
    %3 = "stablehlo.collective_broadcast"(%2, %arg1) <{has_dynamic_root, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4x4xf32>, tensor<1xi32>) -> tensor<4x4xf32>
    %4 = "stablehlo.collective_reduce"(%3, %arg1) <{has_dynamic_root, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      stablehlo.return %arg4 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<1xi32>) -> tensor<4x4xf32>
    %5 = stablehlo.dot_general %4, %4, [%arg0], contracting_dims = [1] x [0] {block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2, strides = [1, 1], steps = [1, 1]>>} : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %6 = stablehlo.dot_general %arg2, %5, [%arg3], contracting_dims = [1] x [0] {sparsity_config = #stablehlo.sparsity_config<lhs = <num_non_zero = 1, block_size = 4, dimension = 1, stride = 1, idx = 2>>} : (tensor<4x1xf32>, tensor<4x4xf32>, tensor<4x1xi32>) -> tensor<4x4xf32>
    %7 = stablehlo.custom_call @tiled(%6) {operand_layouts = [dense<[1, 0]> : tensor<2xindex>], result_layouts = [dense<[1, 0]> : tensor<2xindex>], result_tilings = [[dense<2> : tensor<1xindex>]]} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    return %7 : tensor<4x4xf32>
  }
  func.func @sharded(%arg0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) -> tensor<4x4xf32> {
    %0 = sdy.all_to_all [{"x"}: 0->1] %arg0 out_sharding=<@mesh, [{}, {"x"}]> : tensor<4x4xf32>
    %1 = sdy.collective_permute %0 out_sharding=<@mesh, [{}, {"y"}]> : tensor<4x4xf32>
    %2 = sdy.all_gather [{}, {"y"}] %1 out_sharding=<@mesh, [{}, {}]> : tensor<4x4xf32>
    %3 = sdy.all_reduce max {"x"} %2 out_sharding=<@mesh, [{}, {}]> : tensor<4x4xf32>
    %4 = sdy.all_slice [{"x"}, {}] %3 out_sharding=<@mesh, [{"x"}, {}]> : tensor<4x4xf32>
    %5 = sdy.sharded_to_unreduced [{"x"}, {}] %4 out_sharding=<@mesh, [{}, {}], unreduced={"x"}> : tensor<4x4xf32>
    %6 = sdy.reduce_scatter [{"x"}, {}] %5 out_sharding=<@mesh, [{"x"}, {}]> : tensor<4x4xf32>
    %7 = sdy.replicated_to_unreduced {"y"} %6 out_sharding=<@mesh, [{"x"}, {}], unreduced={"y"}> : tensor<4x4xf32>
    %8 = sdy.propagation_barrier %2 allowed_direction=BACKWARD : tensor<4x4xf32>
    %9 = sdy.sharding_constraint %8 <@mesh, [{}, {}], unreduced=max{"x"}> : tensor<4x4xf32>
    %10 = sdy.constant dense<1.000000e+00> : tensor<4x4xf32>
    %11 = sdy.named_computation<"inner">(%10) out_shardings=[<@mesh, [{}, {}]>] (%arg1: tensor<4x4xf32>) {
      sdy.return %arg1 : tensor<4x4xf32>
    } : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %12 = sdy.data_flow_edge %11 sharding=<@mesh, [{}, {}]> : tensor<4x4xf32>
    %13 = sdy.manual_computation(%12) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[<@mesh, [{"x"}, {}]>] manual_axes={"x"} (%arg1: tensor<2x4xf32>) {
      %14 = stablehlo.negate %arg1 : tensor<2x4xf32>
      sdy.return %14 : tensor<2x4xf32>
    } : (tensor<4x4xf32>) -> tensor<4x4xf32>
    return %13 : tensor<4x4xf32>
  }
}
