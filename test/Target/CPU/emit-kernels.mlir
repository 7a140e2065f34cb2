// RUN: graft-opt %s --emit-cpu-kernels --cse | FileCheck %s
// RUN: graft-opt %s --emit-cpu-kernels=tune=false | FileCheck %s --check-prefix=PLAIN

// A broadcast costs no division, and the row's last five elements are one short vector.
// CHECK-LABEL: func private @bias
// CHECK-SAME: memref<63xf32> {llvm.noalias}
// CHECK-NOT: arith.divui
// CHECK: vector.store {{.*}} vector<8xf32>
// CHECK-NOT: arith.divui
// CHECK: vector.store {{.*}} vector<5xf32>
// PLAIN-LABEL: func private @bias
// PLAIN: call @expf
func.func private @bias(%x: tensor<3x21xf32>, %b: tensor<21xf32>) -> tensor<3x21xf32> attributes {prim.kernel} {
  %0 = prim.broadcast %b axes [1] : (tensor<21xf32>) -> tensor<3x21xf32>
  %1 = prim.binary add %x, %0 : tensor<3x21xf32>
  %2 = prim.unary exp %1 : tensor<3x21xf32>
  return %2 : tensor<3x21xf32>
}

// Twelve sums stay in registers, and the epilogue follows before anything is stored.
// CHECK-LABEL: func private @product
// CHECK: %{{.*}}:12 = scf.for
// CHECK-COUNT-48: vector.fma {{.*}} : vector<8xf32>
// CHECK-NOT: vector.store
// CHECK: arith.negf
// CHECK: vector.store
func.func private @product(%x: tensor<1x6x64xf32>, %w: tensor<1x1x64x16xf32>) -> tensor<1x6x16xf32> attributes {prim.kernel} {
  %0 = cpu.packed_matmul %x, %w : (tensor<1x6x64xf32>, tensor<1x1x64x16xf32>) -> tensor<1x6x16xf32>
  %1 = prim.unary neg %0 : tensor<1x6x16xf32>
  return %1 : tensor<1x6x16xf32>
}
