// RUN: graft-opt %s --select-cpu-kernels --canonicalize --form-kernels --chain-cpu-kernels | FileCheck %s

// The scores of a few queries at a time are all that is ever stored.
// CHECK-LABEL: func.func @attention
// CHECK-NOT: tensor<8x512x512xf32>
// CHECK: call @chain{{.*}} -> (tensor<8x512x64xf32>, tensor<{{.*}}>)
// CHECK-NEXT: return
func.func @attention(%q: tensor<8x512x64xf32>, %k: tensor<8x64x512xf32>, %v: tensor<8x512x64xf32>) -> tensor<8x512x64xf32> {
  %scores = prim.matmul %q, %k : (tensor<8x512x64xf32>, tensor<8x64x512xf32>) -> tensor<8x512x512xf32>
  %weights = prim.unary exp %scores : tensor<8x512x512xf32>
  %y = prim.matmul %weights, %v : (tensor<8x512x512xf32>, tensor<8x512x64xf32>) -> tensor<8x512x64xf32>
  return %y : tensor<8x512x64xf32>
}

// CHECK-LABEL: func.func @read_elsewhere
// CHECK-NOT: call @chain
// CHECK: return
func.func @read_elsewhere(%q: tensor<8x512x64xf32>, %k: tensor<8x64x512xf32>, %v: tensor<8x512x64xf32>)
    -> (tensor<8x512x512xf32>, tensor<8x512x64xf32>) {
  %scores = prim.matmul %q, %k : (tensor<8x512x64xf32>, tensor<8x64x512xf32>) -> tensor<8x512x512xf32>
  %y = prim.matmul %scores, %v : (tensor<8x512x512xf32>, tensor<8x512x64xf32>) -> tensor<8x512x64xf32>
  return %scores, %y : tensor<8x512x512xf32>, tensor<8x512x64xf32>
}

// CHECK-LABEL: func.func @projections
// CHECK: call @chain{{.*}} -> (tensor<1x16x32xf32>, tensor<1x16x48xf32>)
func.func @projections(%x: tensor<1x16x8xf32>, %a: tensor<1x8x32xf32>, %b: tensor<1x8x48xf32>)
    -> (tensor<1x16x32xf32>, tensor<1x16x48xf32>) {
  %first = prim.matmul %x, %a : (tensor<1x16x8xf32>, tensor<1x8x32xf32>) -> tensor<1x16x32xf32>
  %second = prim.matmul %x, %b : (tensor<1x16x8xf32>, tensor<1x8x48xf32>) -> tensor<1x16x48xf32>
  return %first, %second : tensor<1x16x32xf32>, tensor<1x16x48xf32>
}
