// RUN: tf-opt %s -split-input-file -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -split-input-file -refine-shapes | diff %t -

// An early pass over a loop can know less than the last one. What it loses must not stay lost.

!any = tensor<*xf32>

// On the first trip the list is empty, and says nothing of the rank of what is read from it.
// CHECK-LABEL: @rank_known_only_from_later_trips
func.func @rank_known_only_from_later_trips(%go: i1, %n: tensor<i32>, %x: tensor<?x?xf32>) -> !any {
  %first = "tf.Identity"(%x) : (tensor<?x?xf32>) -> !any
  cf.br ^outer(%first : !any)
^outer(%carried: !any):
  cf.cond_br %go, ^start, ^done
^start:
  %array, %flow = "tf.TensorArrayV3"(%n) {element_shape = #tf_type.shape<*>, dtype = f32} : (tensor<i32>) -> (tensor<*x!tf_type.resource>, !any)
  cf.br ^inner(%flow : !any)
^inner(%state: !any):
  cf.cond_br %go, ^write, ^read
^write:
  %next = "tf.TensorArrayWriteV3"(%array, %n, %x, %state) : (tensor<*x!tf_type.resource>, tensor<i32>, tensor<?x?xf32>, !any) -> !any
  cf.br ^inner(%next : !any)
^read:
  // CHECK: "tf.TensorArrayConcatV3"{{.*}} -> (tensor<?x?xf32>,
  %joined, %lengths = "tf.TensorArrayConcatV3"(%array, %state) : (tensor<*x!tf_type.resource>, !any) -> (!any, tensor<*xi64>)
  cf.br ^outer(%joined : !any)
^done:
  return %carried : !any
}

// -----

!any = tensor<*xf32>

// The second list is filled from the first, which says less while it is still empty.
// CHECK-LABEL: @list_filled_from_a_list({{.*}}) -> tensor<3x3xf32>
func.func @list_filled_from_a_list(%go: i1, %n: tensor<i32>, %x: tensor<3x3xf32>) -> !any {
  %array, %flow = "tf.TensorArrayV3"(%n) {element_shape = #tf_type.shape<?x3>, dtype = f32} : (tensor<i32>) -> (tensor<*x!tf_type.resource>, !any)
  cf.br ^first(%flow : !any)
^first(%state: !any):
  cf.cond_br %go, ^write, ^between
^write:
  %next = "tf.TensorArrayWriteV3"(%array, %n, %x, %state) : (tensor<*x!tf_type.resource>, tensor<i32>, tensor<3x3xf32>, !any) -> !any
  cf.br ^first(%next : !any)
^between:
  %item = "tf.TensorArrayReadV3"(%array, %n, %state) : (tensor<*x!tf_type.resource>, tensor<i32>, !any) -> !any
  %copy, %start = "tf.TensorArrayV3"(%n) {element_shape = #tf_type.shape<*>, dtype = f32} : (tensor<i32>) -> (tensor<*x!tf_type.resource>, !any)
  cf.br ^second(%start : !any)
^second(%copied: !any):
  cf.cond_br %go, ^copy, ^done
^copy:
  %more = "tf.TensorArrayWriteV3"(%copy, %n, %item, %copied) : (tensor<*x!tf_type.resource>, tensor<i32>, !any, !any) -> !any
  cf.br ^second(%more : !any)
^done:
  %r = "tf.TensorArrayReadV3"(%copy, %n, %copied) : (tensor<*x!tf_type.resource>, tensor<i32>, !any) -> !any
  return %r : !any
}

// -----

!any = tensor<*xf32>

// The Reshape has a size only once the first loop's counter is no longer taken for 0.
// CHECK-LABEL: @size_known_only_from_later_trips({{.*}}) -> tensor<6xf32>
func.func @size_known_only_from_later_trips(%go: i1, %n: tensor<1xi32>, %x: tensor<6xf32>) -> !any {
  %zero = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %first = "tf.Identity"(%x) : (tensor<6xf32>) -> !any
  cf.br ^count(%zero : tensor<1xi32>)
^count(%counter: tensor<1xi32>):
  cf.cond_br %go, ^count(%n : tensor<1xi32>), ^renew(%first : !any)
^renew(%state: !any):
  %flat = "tf.Reshape"(%x, %counter) : (tensor<6xf32>, tensor<1xi32>) -> !any
  cf.cond_br %go, ^renew(%flat : !any), ^done
^done:
  return %state : !any
}
