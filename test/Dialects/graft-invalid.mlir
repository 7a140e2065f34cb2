// RUN: graft-opt %s --split-input-file --verify-diagnostics

func.func @pack_c2(%x: tensor<f32>) {
  // expected-error @below {{must have the type 'tuple<tensor<f32>>'}}
  %0 = graft.pack tuple(%x) : (tensor<f32>) -> tuple<>
  return
}

// -----

func.func @unpack_c1(%x: tuple<tensor<f32>>) {
  // expected-error @below {{must give the parts of 'tuple<tensor<f32>>'}}
  %0 = graft.unpack %x : (tuple<tensor<f32>>) -> tensor<i8>
  return
}

// -----

func.func @assemble_c1(%x: tensor<f32>) {
  // expected-error @below {{needs the leaves 'tensor<f64>', but got 'tensor<f32>'}}
  %0 = graft.assemble %x : (tensor<f32>) -> !graft.number<f64>
  return
}

// -----

graft.overload_set @overload_c1 {
  // expected-error @below {{has the unknown pattern Matrix}}
  graft.overload ["Matrix"] -> !graft.builtin<"Neg">
}

// -----

graft.overload_set @overload_c2 {
  // expected-error @below {{cannot call '!graft.const<true>'}}
  graft.overload [] -> !graft.const<true>
}

// -----

func.func @hyper_map_c1(%f: !graft.any) {
  // expected-error @below {{needs an argument}}
  %0 = graft.hyper_map %f() : (!graft.any) -> !graft.any
  return
}

// -----

func.func @grad_c1(%f: !graft.any) {
  // expected-error @below {{must have parameters exactly with get_by_list}}
  %0 = graft.grad %f {get_by_list} : (!graft.any) -> !graft.any
  return
}

// -----

// expected-error @below {{a Number must be i64, f64 or i1, but got 'f32'}}
func.func private @number(!graft.number<f32>)

// -----

func.func @case_c2(%i: tensor<i64>) {
  // expected-error @below {{branches must take nothing and yield 'tensor<f32>'}}
  %0 = prim.case %i : (tensor<i64>) -> tensor<f32> {
    prim.yield %i : tensor<i64>
  }
  return
}

// -----

func.func @loop_c2(%x: tensor<f32>) {
  // expected-error @below {{body must yield 'tensor<f32>', 'tensor<i1>'}}
  %0 = prim.loop(%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%v: tensor<f32>):
    prim.yield %v : tensor<f32>
  }
  return
}
