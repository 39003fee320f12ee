// RUN: irtool explain %s head | FileCheck %s --check-prefix=INPUT
// RUN: irtool explain %s %%picked | FileCheck %s --check-prefix=DATA
// RUN: irtool explain %s %%after_custom | FileCheck %s --check-prefix=RULE
// RUN: irtool explain %s %%chosen | FileCheck %s --check-prefix=BRANCHES
// RUN: irtool explain %s %%grown | FileCheck %s --check-prefix=LOOP
// RUN: irtool explain %s %%weight | FileCheck %s --check-prefix=VARIABLE
// RUN: irtool explain %s %%weight --input arg3=5,6 | FileCheck %s --check-prefix=TYPED
// RUN: irtool explain %s %%shared --function activate | FileCheck %s --check-prefix=CALLERS
// RUN: not irtool explain %s 1 2>&1 | FileCheck %s --check-prefix=NO-LINE
// RUN: not irtool explain %s haed 2>&1 | FileCheck %s --check-prefix=NO-NODE
// RUN: irtool explain %s head --input x=2,3 | FileCheck %s --check-prefix=RESOLVED
// RUN: irtool explain %s %%wrapped | FileCheck %s --check-prefix=ISLAND
// RUN: irtool explain %s --top 2 | FileCheck %s --check-prefix=RANKING
// RUN: irtool explain %s head --dot | FileCheck %s --check-prefix=DOT

!any = tensor<*xf32>

func.func @main(%x: !any {tf._user_specified_name = "x"}, %p: tensor<i1>, %fixed: tensor<4x2xf32>, %v: tensor<*x!tf_type.resource>) {
  %first = "tf.Tanh"(%x) : (!any) -> !any loc("first")
  %called = "tf.PartitionedCall"(%first) {f = @negate} : (!any) -> !any loc("call")
  %head = "tf.Relu"(%called) : (!any) -> !any loc("head")

  %found = "tf.Where"(%fixed) : (tensor<4x2xf32>) -> tensor<*xi64> loc("where")
  %picked = "tf.GatherNd"(%fixed, %found) : (tensor<4x2xf32>, tensor<*xi64>) -> !any

  %custom = "tf.Blend"(%fixed) : (tensor<4x2xf32>) -> !any
  %after_custom = "tf.Tanh"(%custom) : (!any) -> !any

  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %twice = "tf.ConcatV2"(%fixed, %fixed, %axis) : (tensor<4x2xf32>, tensor<4x2xf32>, tensor<i32>) -> !any
  %chosen = "tf.IfRegion"(%p) ({
    "tf.Yield"(%fixed) : (tensor<4x2xf32>) -> ()
  }, {
    "tf.Yield"(%twice) : (!any) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !any

  %grown = "tf.WhileRegion"(%fixed) ({
  ^test(%a: !any):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^body(%a: !any):
    %more = "tf.ConcatV2"(%a, %fixed, %axis) : (!any, tensor<4x2xf32>, tensor<i32>) -> !any
    "tf.Yield"(%more) : (!any) -> ()
  }) {is_stateless = true} : (tensor<4x2xf32>) -> !any

  %weight = "tf.ReadVariableOp"(%v) : (tensor<*x!tf_type.resource>) -> !any

  %0 = "tf.PartitionedCall"(%fixed) {f = @activate} : (tensor<4x2xf32>) -> !any
  %1 = "tf.PartitionedCall"(%twice) {f = @activate} : (!any) -> !any
  return
}

func.func private @negate(%x: !any) -> !any {
  %negated = "tf.Neg"(%x) : (!any) -> !any loc("inner")
  return %negated : !any
}

func.func private @activate(%x: !any) -> !any {
  %shared = "tf.Relu"(%x) : (!any) -> !any
  return %shared : !any
}

func.func @islands(%x: tensor<2xf32>) {
  tf_executor.graph {
    %first, %c0 = tf_executor.island wraps "tf.Relu"(%x) : (tensor<2xf32>) -> !any
    %wrapped, %c1 = tf_executor.island(%c0) wraps "tf.Tanh"(%first) : (!any) -> !any
    tf_executor.fetch
  }
  return
}

// ISLAND: %wrapped (Tanh in @islands, line {{[0-9]+}}) is f32 [2], which is static

// INPUT: head (Relu in @main, line {{[0-9]+}}) is f32 *
// INPUT: Cause: x (argument in @main
// INPUT-NEXT: why: this input has no rank
// INPUT-NEXT: fix: --input x=SIZE,SIZE,...
// INPUT: first Tanh
// INPUT: inner Neg
// INPUT: head Relu

// DATA: %picked (GatherNd {{.*}}) is f32 [n1]
// DATA: Cause: where (Where
// DATA-NEXT: depends on its data

// RULE: Cause: %custom (Blend
// RULE-NEXT: why: 'tf.Blend' has no shape rule
// RULE-NEXT: fix: register one with @irtool.rule("Blend")

// BRANCHES: why: the branches give different sizes
// LOOP: why: the size changes from one iteration of this loop to the next
// VARIABLE: Cause: %v (argument
// VARIABLE-NEXT: why: this variable's type does not give its whole shape
// VARIABLE-NEXT: fix: --input arg3=SIZE,SIZE,...
// TYPED: is f32 [5, 6], which is static
// CALLERS: why: the size differs from one call to another
// NO-LINE: error: line 1 defines no tensor
// NO-NODE: error: no value is named 'haed'; did you mean 'head'?
// RESOLVED: is f32 [2, 3], which is static

// RANKING: 6 values: x (argument
// RANKING: 4 values: %grown (WhileRegion
// RANKING: 5 more causes

// DOT: digraph
// DOT: this input has no rank
// DOT: -> {{.*}}style=dashed
