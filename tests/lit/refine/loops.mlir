// RUN: tf-opt %s -refine-shapes -o %t && FileCheck %s < %t
// RUN: tf-opt %t -refine-shapes | diff %t -

!any = tensor<*xf32>
!flag = tensor<i1>

// CHECK-LABEL: @grows({{.*}}) -> (tensor<?x3xf32>, tensor<2x3xf32>)
func.func @grows(%go: !flag, %x: tensor<2x3xf32>) -> (!any, !any) {
  %r:3 = "tf.While"(%go, %x, %x) {cond = @test, body = @double, is_stateless = true} : (!flag, tensor<2x3xf32>, tensor<2x3xf32>) -> (!flag, !any, !any)
  return %r#1, %r#2 : !any, !any
}

// CHECK-LABEL: @test(%arg0: tensor<i1>, %arg1: tensor<?x3xf32>, %arg2: tensor<2x3xf32>)
func.func private @test(%go: !flag, %a: !any, %b: !any) -> !flag {
  return %go : !flag
}

func.func private @double(%go: !flag, %a: !any, %b: !any) -> (!flag, !any, !any) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %c = "tf.ConcatV2"(%a, %b, %axis) : (!any, !any, tensor<i32>) -> !any
  return %go, %c, %b : !flag, !any, !any
}

// The body always gives 7 rows, but it may never run.
// CHECK-LABEL: @zero_trips({{.*}}) -> tensor<?x3xf32>
func.func @zero_trips(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> !any {
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    "tf.Yield"(%y) : (tensor<7x3xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2x3xf32>) -> !any
  return %r : !any
}

// A change needs three trips to get from the last value to the first.
// CHECK-LABEL: @rotates({{.*}}) -> tensor<?x3xf32>
func.func @rotates(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> !any {
  %r:3 = "tf.WhileRegion"(%x, %x, %x) ({
  ^test(%a: !any, %b: !any, %c: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any, %c: !any):
    "tf.Yield"(%b, %c, %y) : (!any, !any, tensor<7x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> (!any, !any, !any)
  return %r#0 : !any
}

// CHECK-LABEL: @values_in_loops({{.*}}) -> (tensor<5xf32>, tensor<?xf32>)
func.func @values_in_loops(%go: !flag, %v: tensor<f32>) -> (!any, !any) {
  %five = "tf.Const"() {value = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
  %r:2 = "tf.WhileRegion"(%five, %five) ({
  ^test(%kept: tensor<*xi32>, %count: tensor<*xi32>):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%kept: tensor<*xi32>, %count: tensor<*xi32>):
    %next = "tf.AddV2"(%count, %kept) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
    "tf.Yield"(%kept, %next) : (tensor<*xi32>, tensor<*xi32>) -> ()
  }) {is_stateless = true} : (tensor<1xi32>, tensor<1xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %a = "tf.Fill"(%r#0, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  %b = "tf.Fill"(%r#1, %v) : (tensor<*xi32>, tensor<f32>) -> !any
  return %a, %b : !any, !any
}

// CHECK-LABEL: @facts_stay_in_the_body({{.*}}) -> tensor<?x?xf32>
func.func @facts_stay_in_the_body(%go: !flag, %x: tensor<?x?xf32>, %w: tensor<8x8xf32>) -> !any {
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    %m = "tf.MatMul"(%a, %w) : (!any, tensor<8x8xf32>) -> !any
    "tf.Yield"(%m) : (!any) -> ()
  }) {is_stateless = true} : (tensor<?x?xf32>) -> !any
  return %r : !any
}

// CHECK-LABEL: @back_edge({{.*}}) -> tensor<?x3xf32>
func.func @back_edge(%go: i1, %x: tensor<2x3xf32>) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %first = "tf.Tanh"(%x) : (tensor<2x3xf32>) -> !any
  cf.br ^head(%first : !any)
^head(%a: !any):
  %more = "tf.ConcatV2"(%a, %x, %axis) : (!any, tensor<2x3xf32>, tensor<i32>) -> !any
  cf.cond_br %go, ^head(%more : !any), ^done
^done:
  return %more : !any
}

// Only the inner loop grows its value, and only from the outer loop's second trip on.
// CHECK-LABEL: @nested({{.*}}) -> (tensor<?x3xf32>, tensor<?x3xf32>)
func.func @nested(%go: !flag, %x: tensor<2x3xf32>, %y: tensor<7x3xf32>) -> (!any, !any) {
  %outer:2 = "tf.WhileRegion"(%x, %x) ({
  ^test(%a: !any, %b: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any, %b: !any):
    %inner:2 = "tf.WhileRegion"(%a, %a) ({
    ^test(%c: !any, %d: !any):
      "tf.Yield"(%go) : (!flag) -> ()
    }, {
    ^body(%c: !any, %d: !any):
      "tf.Yield"(%d, %b) : (!any, !any) -> ()
    }) {is_stateless = true} : (!any, !any) -> (!any, !any)
    "tf.Yield"(%inner#0, %y) : (!any, tensor<7x3xf32>) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>, tensor<2x3xf32>) -> (!any, !any)
  return %outer#0, %outer#1 : !any, !any
}

// The product shows that the loop ends with 8 rows, but TensorFlow wants its result to fit its operand.
// CHECK-LABEL: @learned_after_the_loop({{.*}}) -> tensor<5x3xf32>
// CHECK: (tensor<2x3xf32>) -> tensor<?x3xf32>
func.func @learned_after_the_loop(%go: !flag, %x: tensor<2x3xf32>, %w: tensor<5x8xf32>) -> !any {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %r = "tf.WhileRegion"(%x) ({
  ^test(%a: !any):
    "tf.Yield"(%go) : (!flag) -> ()
  }, {
  ^body(%a: !any):
    %twice = "tf.ConcatV2"(%a, %a, %axis) : (!any, !any, tensor<i32>) -> !any
    "tf.Yield"(%twice) : (!any) -> ()
  }) {is_stateless = true} : (tensor<2x3xf32>) -> !any
  %m = "tf.MatMul"(%w, %r) : (tensor<5x8xf32>, !any) -> !any
  return %m : !any
}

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

// Zero divided by the first loop's counter is known only once the counter is no longer taken for 0.
// CHECK-LABEL: @size_known_only_from_later_trips({{.*}}) -> tensor<0xf32>
func.func @size_known_only_from_later_trips(%go: i1, %n: tensor<1xi32>, %x: tensor<f32>) -> !any {
  %zero = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  cf.br ^count(%zero : tensor<1xi32>)
^count(%counter: tensor<1xi32>):
  cf.cond_br %go, ^count(%n : tensor<1xi32>), ^between
^between:
  %size = "tf.Div"(%zero, %counter) : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %empty = "tf.Fill"(%size, %x) : (tensor<1xi32>, tensor<f32>) -> !any
  cf.br ^grow(%empty : !any)
^grow(%grown: !any):
  %more = "tf.ConcatV2"(%grown, %empty, %axis) : (!any, !any, tensor<i32>) -> !any
  cf.cond_br %go, ^grow(%more : !any), ^done
^done:
  return %grown : !any
}
