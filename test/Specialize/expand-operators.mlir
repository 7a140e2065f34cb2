// RUN: graft-opt %s --expand-operators --split-input-file | FileCheck %s

!any = !graft.partial<"?">

// Weights get their shapes from the data, and the data its element type from nothing but the default.
// CHECK-LABEL: @weights
// CHECK-SAME: (%{{.*}}: tensor<2x5x3xf32>) -> tensor<2x4xf32>
// CHECK: graft.unbound "w" weight : tensor<4x15xf32>
// CHECK: prim.matmul
// CHECK-NOT: graft.operator
func.func @weights(%x: !graft.partial<"?[2,5,3]">) -> !any {
  %w = graft.unbound "w" weight : !any
  %y = graft.operator "mxnet.FullyConnected"(%x, %w) {num_hidden = "4", no_bias = "1"} : (!graft.partial<"?[2,5,3]">, !any) -> !any
  return %y : !any
}

// -----

!any = !graft.partial<"?">

// The first state of an unrolled RNN learns its batch size from two operators later.
// CHECK-LABEL: @backwards
// CHECK: prim.broadcast %{{.*}} axes [] : (tensor<f64>) -> tensor<7x3xf64>
// CHECK-NOT: graft.operator
func.func @backwards(%x: tensor<7x4xf64>, %w: tensor<4x3xf64>) -> !any {
  %state = graft.operator "mxnet._zeros"() {shape = "(0, 3)", dtype = "float64"} : () -> !any
  %h = graft.operator "mxnet.FullyConnected"(%state, %w) {num_hidden = "4", no_bias = "1"} : (!any, tensor<4x3xf64>) -> !any
  %y = graft.operator "mxnet.elemwise_add"(%h, %x) {} : (!any, tensor<7x4xf64>) -> !any
  return %y : !any
}

// -----

!any = !graft.partial<"?">

// CHECK-LABEL: @backwards_through_shapes
// CHECK: (tensor<f32>) -> tensor<2x5xf32>
// CHECK: (tensor<f32>) -> tensor<3x4xf32>
// CHECK-NOT: graft.operator
func.func @backwards_through_shapes(%x: tensor<5x3xf32>) -> (!any, !any) {
  %a = graft.operator "mxnet._zeros"() {shape = "(2, 0)"} : () -> !any
  %t = graft.operator "mxnet.transpose"(%a) {} : (!any) -> !any
  %c = graft.operator "mxnet.Concat"(%t, %x) {} : (!any, tensor<5x3xf32>) -> !any
  %b = graft.operator "mxnet._zeros"() {shape = "(0, 4)"} : () -> !any
  %r = graft.operator "mxnet.Reshape"(%b) {shape = "(2, 6)"} : (!any) -> !any
  return %c, %r : !any, !any
}

// -----

!any = !graft.partial<"?">
!image = tensor<?x3x?x8xf32, #prim<dims["n", 3, "h", 8]>>

// CHECK-LABEL: @named_dimensions
// CHECK-SAME: -> tensor<?x?xf32, #prim<dims["n", "16*((h+1)/2)"]>>
func.func @named_dimensions(%x: !image, %w: tensor<4x3x3x3xf32>) -> !any {
  %y = graft.operator "mxnet.Convolution"(%x, %w) {kernel = "(3,3)", stride = "(2,2)", pad = "(1,1)", num_filter = "4", no_bias = "1"}
      : (!image, tensor<4x3x3x3xf32>) -> !any
  %z = graft.operator "mxnet.Reshape"(%y) {shape = "(0,-1)"} : (!any) -> !any
  return %z : !any
}
