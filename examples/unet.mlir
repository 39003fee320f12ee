// The skeleton of a U-Net: two poolings, and two upsamplings that each join a skip connection.
func.func @unet(%image: tensor<?x?x?x4xf32> {tf._user_specified_name = "image"}) -> tensor<*xf32> {
  %last = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %half = "tf.MaxPool"(%image) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "SAME"}
    : (tensor<?x?x?x4xf32>) -> tensor<*xf32> loc("down1/pool")
  %quarter = "tf.MaxPool"(%half) {ksize = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "SAME"}
    : (tensor<*xf32>) -> tensor<*xf32> loc("down2/pool")
  %up1 = "tf.DepthToSpace"(%quarter) {block_size = 2} : (tensor<*xf32>) -> tensor<*xf32> loc("up1/shuffle")
  %skip1 = "tf.ConcatV2"(%up1, %up1, %up1, %up1, %half, %last)
    : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<i32>) -> tensor<*xf32> loc("up1/concat")
  %up2 = "tf.DepthToSpace"(%skip1) {block_size = 2} : (tensor<*xf32>) -> tensor<*xf32> loc("up2/shuffle")
  %mask = "tf.ConcatV2"(%up2, %image, %last)
    : (tensor<*xf32>, tensor<?x?x?x4xf32>, tensor<i32>) -> tensor<*xf32> loc("up2/concat")
  return %mask : tensor<*xf32>
}
