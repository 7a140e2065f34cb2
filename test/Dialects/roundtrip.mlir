// RUN: graft-opt %s | graft-opt | FileCheck %s

// CHECK-LABEL: @graft
// CHECK: graft.unbound "b" weight : !graft.partial<"f32[?,3]">
// CHECK: graft.operator "mxnet.Activation"(%{{.*}}) {act_type = "relu"} : (!graft.partial<"?">) -> !graft.partial<"?">
func.func @graft(%x: !graft.partial<"?">) {
  %b = graft.unbound "b" weight : !graft.partial<"f32[?,3]">
  %y = graft.operator "mxnet.Activation"(%x) {act_type = "relu"} : (!graft.partial<"?">) -> !graft.partial<"?">
  return
}

// CHECK-LABEL: @subgraph
// CHECK: graft.operator "mxnet._foreach"
// CHECK: graft.heads
func.func @subgraph(%x: tensor<2xf32>) {
  %y = graft.operator "mxnet._foreach"(%x) {} : (tensor<2xf32>) -> !graft.partial<"?"> {
  ^bb0(%step: !graft.partial<"?">):
    graft.heads %step : !graft.partial<"?">
  }
  return
}

// CHECK-LABEL: @named_dimensions
// CHECK: low [0, 1] high ["n", 0] : {{.*}} -> tensor<?x4xf32, #prim<dims["2*n", 4]>>
func.func @named_dimensions(%x: tensor<?x3xf32, #prim<dims["n", 3]>>, %zero: tensor<f32>) {
  %y = prim.pad %x with %zero low [0, 1] high ["n", 0]
      : (tensor<?x3xf32, #prim<dims["n", 3]>>, tensor<f32>) -> tensor<?x4xf32, #prim<dims["n + n", 4]>>
  return
}

// CHECK-LABEL: @scan
// CHECK: prim.scan reverse state(%{{.*}}) over(%{{.*}})
// CHECK: prim.yield
func.func @scan(%zero: tensor<f32>, %xs: tensor<5xf32>) {
  %total, %sums = prim.scan reverse state(%zero) over(%xs) : (tensor<f32>, tensor<5xf32>) -> (tensor<f32>, tensor<5xf32>) {
  ^bb0(%sum: tensor<f32>, %x: tensor<f32>):
    %next = prim.binary add %sum, %x : tensor<f32>
    prim.yield %next, %next : tensor<f32>, tensor<f32>
  }
  return
}

// CHECK-LABEL: @sizes_at_run_time
// CHECK: prim.require "n" equals 4
// CHECK: prim.size "3*n" : tensor<i64>
// CHECK: prim.algorithm "true_positions"(
// CHECK: prim.measure %{{.*}} as "found$0" most "relu(n-1)"
func.func @sizes_at_run_time(%mask: tensor<8xi1>) {
  prim.require "n" equals 4
  %n = prim.size "n * 3" : tensor<i64>
  %positions, %count = prim.algorithm "true_positions"(%mask, %n) : (tensor<8xi1>, tensor<i64>) -> (tensor<8xi64>, tensor<i64>)
  prim.measure %count as "found$0" most "relu(n - 1)" : tensor<i64>
  return
}

// CHECK-LABEL: @pairs_and_effects
// CHECK: prim.reinterpret %{{.*}} : (tensor<3x!prim.string>) -> tensor<3x2xui64>
// CHECK: prim.effect once "summary" "loss"(%{{.*}}) : (tensor<3x2xui64>) -> ()
// CHECK: graft.override_gradient %{{.*}} by %{{.*}}(%{{.*}}) : (
func.func @pairs_and_effects(%s: tensor<3x!prim.string>, %x: !graft.any) {
  %parts = prim.reinterpret %s : (tensor<3x!prim.string>) -> tensor<3x2xui64>
  prim.effect once "summary" "loss"(%parts) : (tensor<3x2xui64>) -> ()
  %y = graft.override_gradient %x by %x(%x) : (!graft.any, !graft.any, !graft.any) -> !graft.any
  return
}
