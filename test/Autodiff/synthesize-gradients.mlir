// RUN: graft-opt %s --split-input-file --verify-diagnostics --synthesize-gradients --strip-custom-gradients --cse --canonicalize | FileCheck %s

!t = tensor<4xf32>

// The gradients of a value's readers are summed, and an unused input gets zeros.
// CHECK-LABEL: @fan_out
// CHECK-SAME: (%[[X:.*]]: tensor<4xf32>, %{{.*}}: tensor<4xf32>, %[[DY:.*]]: tensor<4xf32>)
// CHECK: %[[E:.*]] = prim.unary exp %[[X]]
// CHECK-NEXT: %[[SHARE:.*]] = prim.binary mul %[[DY]], %[[E]]
// CHECK-NEXT: %[[SUM:.*]] = prim.binary add %[[DY]], %[[SHARE]]
// CHECK-NEXT: %[[ZEROS:.*]] = prim.broadcast
// CHECK-NEXT: return %[[SUM]], %[[ZEROS]]
func.func @fan_out(%x: !t, %unused: !t, %dy: !t) -> (!t, !t) {
  %dx, %du, %y = prim.grad(%x, %unused) seeds(%dy) : (!t, !t, !t) -> (!t, !t, !t) {
  ^bb0(%a: !t, %b: !t):
    %e = prim.unary exp %a : !t
    %s = prim.binary add %e, %a : !t
    prim.yield %s : !t
  }
  return %dx, %du : !t, !t
}

// Nothing is computed behind a barrier, unless a loss head lies there.
// CHECK-LABEL: @blocked
// CHECK-NOT: prim.unary
// CHECK: %[[HEAD:.*]] = prim.unary tanh
// CHECK-NEXT: return %[[HEAD]]
func.func @blocked(%x: !t, %dy: !t) -> !t {
  %dx, %y = prim.grad(%x) seeds(%dy) : (!t, !t) -> (!t, !t) {
  ^bb0(%a: !t):
    %head = prim.custom_gradient %a to(%a : !t) : !t {
    ^bb0(%ignored: !t, %same: !t):
      %own = prim.unary tanh %a : !t
      prim.yield %own : !t
    }
    %s = prim.unary sin %head : !t
    %stopped = prim.custom_gradient %s : !t
    prim.yield %stopped : !t
  }
  return %dx : !t
}

func.func private @head(%x: !t) -> !t {
  %y = prim.custom_gradient %x to(%x : !t) : !t {
  ^bb0(%ignored: !t, %same: !t):
    %own = prim.unary tanh %x : !t
    prim.yield %own : !t
  }
  return %y : !t
}

// A head in a callee counts too, but only if an output with a gradient is computed from it.
// CHECK-LABEL: @heads_in_calls
// CHECK-COUNT-1: call @head.backward
// CHECK-NOT: call @head.backward
// CHECK: return
func.func @heads_in_calls(%x: !t, %dy: !t) -> !t {
  %dx, %y, %z = prim.grad(%x) seeds(%dy) : (!t, !t) -> (!t, !t, !t) {
  ^bb0(%a: !t):
    %counted = func.call @head(%a) : (!t) -> !t
    %stopped = prim.custom_gradient %counted : !t
    %aside = func.call @head(%a) : (!t) -> !t
    prim.yield %stopped, %aside : !t, !t
  }
  return %dx : !t
}

// A loss and its gradient share the forward scan.
// CHECK-LABEL: @shared
// CHECK: prim.scan state
// CHECK-NOT: prim.scan
// CHECK: prim.scan reverse
// CHECK-NOT: prim.scan
func.func @shared(%x: !t, %xs: tensor<3x4xf32>, %dy: !t) -> (!t, !t) {
  %loss = prim.scan state(%x) over(%xs) : (!t, tensor<3x4xf32>) -> !t {
  ^bb0(%h: !t, %step: !t):
    %next = prim.binary pow %h, %step : !t
    prim.yield %next : !t
  }
  %dx, %y = prim.grad(%x) seeds(%dy) : (!t, !t) -> (!t, !t) {
  ^bb0(%a: !t):
    %same = prim.scan state(%a) over(%xs) : (!t, tensor<3x4xf32>) -> !t {
    ^bb0(%h: !t, %step: !t):
      %next = prim.binary pow %h, %step : !t
      prim.yield %next : !t
    }
    prim.yield %same : !t
  }
  return %loss, %dx : !t, !t
}

// -----

!t = tensor<4xf32>

func.func @no_rule(%x: !t) -> !t {
  %dx, %y = prim.grad(%x) seeds(%x) : (!t, !t) -> (!t, !t) {
  ^bb0(%a: !t):
    // expected-error @below {{has no gradient, but one is needed through it}}
    %needed = prim.custom_gradient %a to(%a : !t) : !t
    %harmless = prim.custom_gradient %x to(%x : !t) : !t
    %sum = prim.binary add %needed, %harmless : !t
    prim.yield %sum : !t
  }
  return %dx : !t
}

// -----

!t = tensor<4xf32>

func.func @parameters(%x: !t) -> !t {
  // expected-error @below {{mutations must be ordered before gradients are built}}
  %dw, %y = prim.grad() seeds(%x) parameters ["w"] : (!t) -> (!t, !t) {
    %w = graft.read "w" : !t
    prim.yield %w : !t
  }
  return %dw : !t
}
