// RUN: graft-opt %s --split-input-file --collect-conditions | FileCheck %s

// CHECK-LABEL: func.func @entry
// CHECK-SAME: #prim.condition<<"n-4">, "the sizes n and 4 must be equal", "">
// CHECK-SAME: #prim.condition<<"-n+4">, "the sizes n and 4 must be equal", "">
// CHECK-NOT: prim.require
func.func @entry() {
  call @callee() : () -> ()
  return
}
func.func private @callee() {
  prim.require "n" equals 4
  return
}

// -----

// A condition waits for the last size in it that data decides.
// CHECK: prim.measured = {found$0 = #prim.dim<"n">, found$1 = #prim.dim<8>}
// CHECK-LABEL: func.func @measured
// CHECK-SAME: must be equal", "found$1">
func.func @measured(%count: tensor<i64>) {
  prim.measure %count as "found$0" most "n" : tensor<i64>
  prim.measure %count as "found$1" most 8 : tensor<i64>
  prim.require "found$1" equals "found$0"
  return
}

// -----

// CHECK-LABEL: func.func @proved() {
func.func @proved() {
  prim.require "2*n" equals "n+n"
  return
}
