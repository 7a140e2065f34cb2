// RUN: graft-opt %s --split-input-file --form-kernels --bufferize | FileCheck %s

!t = tensor<4x4xf32>

// CHECK-LABEL: @main
// CHECK: %[[P:.*]] = host.state
// CHECK-NEXT: @kernel0(%[[P]]) into %[[P]]
// CHECK-NOT: host.copy
// CHECK: @kernel0(%{{.*}} {host.in_place})
func.func @main(%p: !t {graft.state = "p"}) -> (!t {graft.state = "p"}) {
  %next = prim.unary exp %p : !t
  return %next : !t
}

// -----

!t = tensor<4x4xf32>

// A kernel that reads other elements than it writes needs a buffer of its own.
// CHECK-LABEL: @main
// CHECK: host.copy
func.func @main(%p: !t {graft.state = "p"}) -> (!t {graft.state = "p"}) {
  %flipped = prim.transpose %p [1, 0] : (!t) -> !t
  %next = prim.binary add %p, %flipped : !t
  return %next : !t
}

// -----

!t = tensor<4x4xf32>

// So does one after which the old value is still read.
// CHECK-LABEL: @main
// CHECK: host.alloc
func.func @main(%p: !t {graft.state = "p"}) -> (!t, !t {graft.state = "p"}) {
  %next = prim.unary exp %p : !t
  return %p, %next : !t, !t
}

// -----

!t = tensor<4x4xf32>
func.func private @may_fail(!t) -> !t

// And one after which the call may fail.
// CHECK-LABEL: @main
// CHECK: host.invoke
// CHECK-NEXT: host.copy
func.func @main(%x: !t, %p: !t {graft.state = "p"}) -> (!t, !t {graft.state = "p"}) {
  %next = prim.unary exp %p : !t
  %y = call @may_fail(%x) : (!t) -> !t
  return %y, %next : !t, !t
}

// -----

!t = tensor<4x4xf32>

// An intermediate result is replaced by the last kernel that reads it.
// CHECK-LABEL: @main
// CHECK: into %[[A:[0-9]+]]
// CHECK: into %[[B:[0-9]+]]
// CHECK: (%[[B]], %{{.*}}, %[[A]]) into %[[A]]
func.func @main(%x: !t) -> !t {
  %a = prim.matmul %x, %x : (!t, !t) -> !t
  %b = prim.matmul %a, %a : (!t, !t) -> !t
  %c = prim.matmul %b, %x : (!t, !t) -> !t
  %d = prim.binary add %c, %a : !t
  %e = prim.matmul %d, %x : (!t, !t) -> !t
  return %e : !t
}
