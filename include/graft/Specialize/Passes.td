//===- Passes.td - From graphs as written to typed primitives -------------===//

#ifndef GRAFT_SPECIALIZE_PASSES_TD
#define GRAFT_SPECIALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

class GraftPass<string name, string anchor = "::mlir::ModuleOp"> : Pass<name, anchor> {
  let dependentDialects = ["::graft::GraftDialect"];
}

def ResolveOverloads : GraftPass<"resolve-overloads"> {
  let summary = "Point each typed call of an overload set at the overload that matches";
}

def ExpandHyperMap : GraftPass<"expand-hyper-map"> {
  let summary = "Replace each typed HyperMap and Map by one call for each part";
}

def SpecializeFunctions : GraftPass<"specialize-functions"> {
  let summary = "Make a typed copy of each function for the arguments that reach it";
}

def RemoveTuplesAndClosures : GraftPass<"remove-tuples-and-closures"> {
  let summary = "Replace each value by its tensors";
}

def CollectConditions : GraftPass<"collect-conditions"> {
  let summary = "List on each entry what its named dimensions must satisfy";
}

def OrderMutations : GraftPass<"order-mutations"> {
  let summary = "Turn reads and assignments of parameters into a flow of values";
}

def InlineFunctions : GraftPass<"inline-functions"> {
  let summary = "Inline all but one function of each cycle";
}

def TailCallsToLoops : GraftPass<"tail-calls-to-loops"> {
  let summary = "Turn recursion in tail position into loops";
}

def ExpandOperators : GraftPass<"expand-operators", "::mlir::func::FuncOp"> {
  let summary = "Infer types and replace operators with primitives";
}

def RejectUnresolved : GraftPass<"reject-unresolved", "::mlir::func::FuncOp"> {
  let summary = "Explain what expansion had to leave";
}

#endif // GRAFT_SPECIALIZE_PASSES_TD
