// RUN: grep -v '^//' %s > %t
// RUN: tf-opt %s -mlir-print-op-generic | tf-opt | grep . | diff - %t
// The forms of the `shape` and `tensor` dialects, as TensorFlow prints them.
module {
  func.func @shape(%arg0: tensor<?x3xf32>, %arg1: !shape.shape, %arg2: !shape.size, %arg3: index, %arg4: i1) {
    %0 = shape.shape_of %arg0 : tensor<?x3xf32> -> tensor<2xindex>
    %1 = shape.const_shape [1, 3] : tensor<2xindex>
    %2 = shape.const_shape  {note}[] : tensor<0xindex>
    %3 = shape.broadcast %0, %1 : tensor<2xindex>, tensor<2xindex> -> tensor<2xindex>
    %4 = shape.cstr_broadcastable %0, %1 : tensor<2xindex>, tensor<2xindex>
    %5 = shape.cstr_require %arg4, "must hold"
    %6 = shape.const_witness true
    %7 = shape.assuming_all %4, %5, %6
    %8 = shape.assuming %7 -> (tensor<?x3xf32>) {
      shape.assuming_yield %arg0 : tensor<?x3xf32>
    }
    shape.assuming %7 {
    } {note}
    %c5 = shape.const_size 5
    %9 = shape.add %c5, %arg2 : !shape.size, !shape.size -> !shape.size
    %10 = shape.from_extents %arg3, %arg2 : index, !shape.size
    %11 = shape.meet %arg1, %10, error = "differ" : !shape.shape, !shape.shape -> !shape.shape
    %12 = shape.size_to_index %arg2 : !shape.size
    %13 = shape.index_to_size %arg3
    %14 = shape.shape_eq %arg1, %0 : !shape.shape, tensor<2xindex>
    %head, %tail = "shape.split_at"(%arg1, %arg3) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
    %15 = shape.with_shape %arg0, %arg1 : tensor<?x3xf32>, !shape.shape
    %16 = shape.value_of %15 : tensor<?x3xf32>
    %17 = shape.reduce(%0, %arg3) : tensor<2xindex> -> index {
    ^bb0(%arg5: index, %arg6: index, %arg7: index):
      shape.yield %arg7 : index
    }
    %18 = shape.get_extent %0, %arg3 : tensor<2xindex>, index -> index
    return
  }
  func.func @tensor(%arg0: tensor<?x6xf32>, %arg1: index, %arg2: f32, %arg3: tensor<2x1xindex>) {
    %dim = tensor.dim {note} %arg0, %arg1 : tensor<?x6xf32>
    %from_elements = tensor.from_elements %arg1, %dim : tensor<2xindex>
    %extracted = tensor.extract %from_elements[%arg1] : tensor<2xindex>
    %inserted = tensor.insert %arg2 into %arg0[%arg1, %arg1] : tensor<?x6xf32>
    %rank = tensor.rank %arg0 : tensor<?x6xf32>
    %reshape = tensor.reshape %arg0(%from_elements) : (tensor<?x6xf32>, tensor<2xindex>) -> tensor<?x?xf32>
    %0 = tensor.empty(%arg1) : tensor<?x2xf32>
    %1 = tensor.empty() : tensor<2xf32>
    %splat = tensor.splat %arg2 : tensor<2xf32>
    %splat_0 = tensor.splat %arg2[%arg1] : tensor<?xf32>
    %extracted_slice = tensor.extract_slice %arg0[%arg1, 0] [2, %dim] [1, 1] : tensor<?x6xf32> to tensor<2x?xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg0[%arg1, 0] [2, %dim] [1, 1] : tensor<2x?xf32> into tensor<?x6xf32>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [%dim, 2, 3] : tensor<?x6xf32> into tensor<?x2x3xf32>
    %concat = tensor.concat dim(1) %arg0, %arg0 : (tensor<?x6xf32>, tensor<?x6xf32>) -> tensor<?x12xf32>
    %2 = tensor.bitcast %arg0 : tensor<?x6xf32> to tensor<?x6xi32>
    %generated = tensor.generate %arg1 {
    ^bb0(%arg4: index):
      tensor.yield %arg2 : f32
    } : tensor<?xf32>
    %padded = tensor.pad %arg0 nofold low[%arg1, 1] high[0, 1] {
    ^bb0(%arg4: index, %arg5: index):
      tensor.yield %arg2 : f32
    } : tensor<?x6xf32> to tensor<?x8xf32>
    %gather = tensor.gather %arg0[%arg3] gather_dims([1]) unique : (tensor<?x6xf32>, tensor<2x1xindex>) -> tensor<2x?x1xf32>
    %scatter = tensor.scatter %gather into %arg0[%arg3] scatter_dims([1]) unique : (tensor<2x?x1xf32>, tensor<?x6xf32>, tensor<2x1xindex>) -> tensor<?x6xf32>
    return
  }
}
