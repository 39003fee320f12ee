// RUN: tf-opt %s -tf-shape-inference -verify-diagnostics -o %t && FileCheck %s < %t
// RUN: tf-opt %t -tf-shape-inference | diff %t -

!any = tensor<*xf32>
!ints = tensor<1xi32>

// CHECK-LABEL: @window({{.*}}) -> tensor<4xf32>
func.func @window(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<?xf32> {
  %one = "tf.Const"() {value = dense<1> : !ints} : () -> !ints
  %two = "tf.Const"() {value = dense<2> : !ints} : () -> !ints
  %padding = "tf.Const"() {value = dense<0> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %0 = "tf.XlaReduceWindow"(%x, %start, %two, %two, %one, %one, %padding) {computation = @larger} : (tensor<8xf32>, tensor<f32>, !ints, !ints, !ints, !ints, tensor<1x2xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func private @larger(%arg0: tensor<f32>, %arg1: tensor<f32>) -> tensor<f32>
func.func private @larger(%a: !any, %b: !any) -> !any {
  %0 = "tf.Maximum"(%a, %b) : (!any, !any) -> !any
  return %0 : !any
}

// CHECK-LABEL: @embedded({{.*}}) -> tensor<5xf32>
func.func @embedded(%x: tensor<5xf32>) -> !any {
  %0 = "tf._XlaHostComputeMlir"(%x) {recv_key = "r", send_key = "s", host_mlir_module = "module { func.func @host_func(%a: tensor<*xf32>) -> tensor<*xf32> { return %a : tensor<*xf32> } }"} : (tensor<5xf32>) -> !any
  return %0 : !any
}

func.func @host_compute(%x: tensor<6xf32>) {
  %sizes = "tf.Const"() {value = dense<[2, -1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.XlaHostCompute"(%x, %sizes) {ancestors = [], key = "", recv_key = "r", send_key = "s", shape_inference_graph = @host, shapes = [#tf_type.shape<2x3>]} : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: func.func private @host(%arg0: tensor<6xf32>, %arg1: tensor<2xi32>) -> tensor<2x3xf32>
// CHECK-NEXT: %cst = "tf.Const"
// CHECK: "tf.Reshape"(%1#0, %cst)
func.func private @host(%x: !any, %sizes: tensor<2xi32>) -> !any {
  %key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> tensor<3x!tf_type.string>
  %0:2 = "tf._XlaRecvAtHost"(%key) {device_ordinal = 0, key = "s"} : (tensor<3x!tf_type.string>) -> (tensor<6xf32>, tensor<2xi32>)
  %1 = "tf.Reshape"(%0#0, %0#1) : (tensor<6xf32>, tensor<2xi32>) -> !any
  return %1 : !any
}
