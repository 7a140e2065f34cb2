// RUN: graft-opt %s --form-kernels --split-input-file | FileCheck %s
// RUN: graft-opt %s --form-kernels=fuse=false --split-input-file | FileCheck %s --check-prefix=PLAIN

// Elementwise work joins its producer, and equal kernels are one function.
// CHECK-LABEL: @epilogue
// CHECK-NEXT: call @kernel0
// CHECK-NEXT: call @kernel0
// CHECK-NEXT: return
// CHECK: func private @kernel0
// CHECK-NEXT: prim.matmul
// CHECK-NEXT: prim.unary tanh
// CHECK-NOT: func private
// PLAIN-LABEL: @epilogue
// PLAIN-COUNT-4: call
func.func @epilogue(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = prim.matmul %x, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = prim.unary tanh %0 : tensor<2x2xf32>
  %2 = prim.matmul %1, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = prim.unary tanh %2 : tensor<2x2xf32>
  return %3 : tensor<2x2xf32>
}

// -----

// Nothing is computed twice: not under a broadcast, and not for two readers in different orders.
// CHECK-LABEL: @no_recomputation
// CHECK: func private @kernel0
// CHECK-NEXT: prim.unary exp
// CHECK-NEXT: return
// CHECK: func private @kernel1
// CHECK-NEXT: prim.broadcast
// CHECK-NEXT: prim.unary tanh
// CHECK-NEXT: return
// CHECK: func private @kernel2
// CHECK-NEXT: prim.transpose
// CHECK-NEXT: prim.binary add
func.func @no_recomputation(%x: tensor<3xf32>) -> tensor<3x3xf32> {
  %0 = prim.unary exp %x : tensor<3xf32>
  %1 = prim.broadcast %0 axes [0] : (tensor<3xf32>) -> tensor<3x3xf32>
  %2 = prim.unary tanh %1 : tensor<3x3xf32>
  %3 = prim.transpose %2 [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %4 = prim.binary add %2, %3 : tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// -----

// CHECK-LABEL: @prologue
// CHECK-NEXT: call
// CHECK-NEXT: prim.reshape
// CHECK-NEXT: return
func.func @prologue(%x: tensor<2x3xf32>) -> tensor<2x1xf32> {
  %0 = prim.binary mul %x, %x : tensor<2x3xf32>
  %1 = prim.reduce add %0 axes [1] : (tensor<2x3xf32>) -> tensor<2xf32>
  %2 = prim.unary sqrt %1 : tensor<2xf32>
  %3 = prim.reshape %2 : (tensor<2xf32>) -> tensor<2x1xf32>
  return %3 : tensor<2x1xf32>
}
