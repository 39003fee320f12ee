// RUN: tf-opt %S/Inputs/constant_map.pbtxt -refine-shapes | FileCheck %s

// CHECK: "tf.MapDataset"({{.*}}f = @constants{{.*}}f._tf_data_function = true
// CHECK: "tf.LegacyCall"({{.*}} -> (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>)
// CHECK: func.func private @constants({{.*}}) -> (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>)
// CHECK: %[[IMAGE:[a-z_0-9]+]], %{{.*}} dense<[1.000000e+00, 2.000000e+00, 3.000000e+00]>
// CHECK: %[[LABEL:[a-z_0-9]+]], %{{.*}} dense<1>
// CHECK: tf_executor.fetch %[[IMAGE]], %[[LABEL]], %[[LABEL]] :
