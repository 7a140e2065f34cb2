// RUN: graft-opt %s --inline-functions --split-input-file | FileCheck %s --check-prefix=INLINE
// RUN: graft-opt %s --tail-calls-to-loops --inline-functions --canonicalize --split-input-file | FileCheck %s

!i = tensor<i64>

// INLINE: func private @even
// INLINE: call @even
// INLINE-NOT: func private @odd

// Two functions become one loop.
// CHECK-NOT: call
// CHECK: prim.loop
// CHECK-NOT: call
// CHECK: return
func.func private @even(%n: !i) -> !i {
  %0 = prim.case %n : (!i) -> !i {
    prim.yield %n : !i
  }, {
    %1 = func.call @odd(%n) : (!i) -> !i
    prim.yield %1 : !i
  }
  return %0 : !i
}
func.func private @odd(%n: !i) -> !i {
  %0 = prim.unary neg %n : !i
  %1 = call @even(%0) : (!i) -> !i
  return %1 : !i
}
func.func @mutual(%n: !i) -> !i {
  %0 = call @even(%n) : (!i) -> !i
  return %0 : !i
}

// -----

!i = tensor<i64>

// What no step changes is not carried, and the call that is not last stays a call.
// CHECK-LABEL: func private @f
// CHECK: prim.loop(%{{[^,]*}}, %{{[^,]*}}) :
// CHECK: func.call @f
// CHECK-NOT: call
// CHECK: return
func.func private @f(%n: !i, %fixed: tensor<9xf32>) -> !i {
  %0 = prim.case %n : (!i) -> !i {
    prim.yield %n : !i
  }, {
    %inner = func.call @f(%n, %fixed) : (!i, tensor<9xf32>) -> !i
    %outer = func.call @f(%inner, %fixed) : (!i, tensor<9xf32>) -> !i
    prim.yield %outer : !i
  }
  return %0 : !i
}
func.func @nested(%n: !i, %fixed: tensor<9xf32>) -> !i {
  %0 = call @f(%n, %fixed) : (!i, tensor<9xf32>) -> !i
  return %0 : !i
}
