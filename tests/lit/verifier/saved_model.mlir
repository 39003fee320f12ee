// RUN: tf-opt %s -split-input-file -verify-diagnostics

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "w", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()
  "tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()
  func.func @start() attributes {tf_saved_model.exported_names = ["start"], tf_saved_model.initializer_type = "init_op"} {
    return
  }
  func.func @serve(%x: tensor<f32> {tf_saved_model.index_path = ["x", 0]}, %w: tensor<!tf_type.resource<tensor<?xf32>>> {tf_saved_model.bound_input = @w})
      -> (tensor<f32> {tf_saved_model.index_path = []}) attributes {tf_saved_model.exported_names = ["serve"]} {
    return %x : tensor<f32>
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @below {{non-exported function @helper should be private}}
  func.func @helper() {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {filename = "words.txt", sym_name = "words"} : () -> ()
  // expected-error @below {{bound input with type 'tensor<i32>' expected to have type 'tensor<!tf_type.string>'}}
  func.func @serve(%path: tensor<i32> {tf_saved_model.bound_input = @words}) attributes {tf_saved_model.exported_names = ["serve"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @below {{all results should have 'tf_saved_model.index_path' attributes}}
  func.func @serve(%x: tensor<f32> {tf_saved_model.index_path = ["x"]}) -> tensor<f32> attributes {tf_saved_model.exported_names = ["serve"]} {
    return %x : tensor<f32>
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-note @below {{references this exported function}}
  func.func @serve() attributes {tf_saved_model.exported_names = ["serve"]} {
    // expected-error @below {{exported function cannot be internally referenced}}
    call @serve() : () -> ()
    return
  }
}

// -----

// expected-error @below {{'type' attribute for immutable 'tf_saved_model.global_tensor' should have a static shape}}
"tf_saved_model.global_tensor"() {sym_name = "w", type = tensor<?xf32>, value = dense<1.0> : tensor<2xf32>} : () -> ()

// -----

// expected-error @below {{unknown tf_saved_model dialect attribute 'tf_saved_model.semantic'}}
module attributes {tf_saved_model.semantic} {
}
