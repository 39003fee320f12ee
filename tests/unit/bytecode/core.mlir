// MLIR's own attributes, types, locations and regions.
!any = tensor<?xf32>
module @core attributes {
  t.numbers = [true, -3 : i4, 200 : ui8, -2 : si16, 70000 : i32, -9223372036854775808, 18446744073709551615 : ui64,
               -5 : i100, 7 : index, 1.5 : f16, -2.5 : bf16, 0.1 : f32, 0x7FF8000000000001 : f64, 2.0 : f80, 3.0 : f128,
               0.5 : f8E4M3FN],
  t.names = ["", "caf\C3\A9 \FF", "typed" : i32, @f, @outer::@inner::@"in most", unit, {a, "b c" = 1}],
  t.arrays = [array<i1: true, false>, array<i64: 1, -2>, array<f32>],
  t.constants = [dense<[1, -2]> : tensor<2xi4>, dense<1.0> : tensor<2x3xf32>, dense<> : tensor<0xi32>,
                 dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>, dense<true> : tensor<30xi1>,
                 dense<[true, false, true, true, false, false, false, false, true]> : tensor<9xi1>,
                 dense<["a", "b"]> : tensor<2x!t.string>, dense<"c"> : tensor<3x!t.string>,
                 sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>, dense_resource<weights> : tensor<2xi32>],
  t.types = [none, () -> (), (i1) -> (f32, index), tuple<i8, tuple<>>, tensor<*xf64>, tensor<?x0x3xi8, "encoding">,
             vector<2x[4]xf32>, vector<3xi1>, memref<?x2xf32>, memref<2xf32, strided<[2]>, 3>, memref<*xi8>,
             memref<*xi8, 1>, !t.opaque<"x">],
  t.quantized = [!quant.uniform<u8:f32, 0.5:7>, !quant.uniform<i8<-127:127>:f32:1, {0.5,0.25:-9}>, !quant.any<i8:f32>,
                 !quant.any<u8<0:3>>, !quant.calibrated<f32<-0.5:1.5>>,
                 !quant.uniform<i8:f32:{0:1, 1:2}, {{0.5:1, 0.25}, {2.0, 4.0:3}}>],
  t.others = [affine_map<(d0) -> (d0 + 1)>, distinct[0]<1 : i32>, loc("name"), loc(callsite("a"("f.py":1:2) at "g.py":3:4))]
} {
  func.func private @declared(i32 {t.note = 1}) -> (i32 {t.note = 2})
  func.func @branches(%flag: i1 loc(unknown), %x: i32 loc("x")) -> i32 {
    cf.br ^second loc("model.py":3:4 to :9)
  ^first:
    %sum = arith.addi %late, %late overflow<nsw> : i32 loc(fused["AddV2:", "dense/add"("model.py":7:1)])
    cf.cond_br %flag, ^last(%sum : i32), ^last(%x : i32) loc(fused<"why">["a.py":1:1 to 2:5, "b"])
  ^second:
    %late = func.call @declared(%x) : (i32) -> i32 loc(callsite("inner"("model.py":11:2) at "main.py":20:1))
    cf.switch %late : i32, [default: ^first, 1: ^last(%x : i32)]
  ^last(%result: i32):
    return %result : i32
  }
  func.func @regions(%t: tensor<4xf32>, %zero: f32, %n: index) -> tensor<?xf32> {
    %padded = tensor.pad %t low[%n] high[1] {
    ^bb0(%i: index):
      tensor.yield %zero : f32
    } : tensor<4xf32> to tensor<?xf32>
    %slice = tensor.extract_slice %padded[0] [%n] [1] : tensor<?xf32> to tensor<?xf32>
    "t.uses"(%n) ({
      "t.inner"(%n) : (index) -> ()
    }, {}) : (index) -> ()
    "dotless"(%n, %n, %n, %n) : (index, index, index, index) -> ()
    "t.outer"(%slice) ({
      "t.first"(%slice) : (tensor<?xf32>) -> ()
      "t.second"(%slice) : (tensor<?xf32>) -> ()
    }) : (tensor<?xf32>) -> ()
    "t.many"(%slice, %slice, %slice, %slice, %slice, %slice, %slice, %slice) : (!any, !any, !any, !any, !any, !any, !any, !any) -> ()
    return %padded : tensor<?xf32>
  }
}
{-#
  dialect_resources: {builtin: {weights: "0x040000000100000002000000"}}
#-}
