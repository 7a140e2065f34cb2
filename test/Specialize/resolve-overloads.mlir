// RUN: graft-opt %s --resolve-overloads | FileCheck %s

graft.overload_set @inner {
  graft.overload ["Tensor"] -> !graft.builtin<"Neg">
}
graft.overload_set @f {
  graft.overload ["Tensor[f32]"] -> !graft.builtin<"Exp">
  graft.overload ["Tensor"] -> !graft.const<@inner>
  graft.overload ["Number"] -> !graft.builtin<"ScalarUsub">
  graft.overload ["Bool"] -> !graft.builtin<"Cast">
}

// The first match wins, a set may lead to another, and an untyped call waits.
// CHECK-LABEL: @calls
// CHECK: graft.call {{.*}} (!graft.builtin<"Exp">, tensor<2xf32>)
// CHECK: graft.call {{.*}} (!graft.builtin<"Neg">, !graft.ref<"p" : tensor<i8>>)
// CHECK: graft.call {{.*}} (!graft.builtin<"ScalarUsub">, !graft.const<true>)
// CHECK: graft.call {{.*}} (!graft.const<@f>, !graft.any)
func.func @calls(%x: tensor<2xf32>, %p: !graft.ref<"p" : tensor<i8>>, %b: !graft.const<true>, %unknown: !graft.any) {
  %f = graft.value : !graft.const<@f>
  %0 = graft.call %f(%x) : (!graft.const<@f>, tensor<2xf32>) -> !graft.any
  %1 = graft.call %f(%p) : (!graft.const<@f>, !graft.ref<"p" : tensor<i8>>) -> !graft.any
  %2 = graft.call %f(%b) : (!graft.const<@f>, !graft.const<true>) -> !graft.any
  %3 = graft.call %f(%unknown) : (!graft.const<@f>, !graft.any) -> !graft.any
  return
}
