//===- Passes.td - From named operators to typed primitives ---------------===//

#ifndef GRAFT_SPECIALIZE_PASSES_TD
#define GRAFT_SPECIALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandOperators : Pass<"expand-operators", "::mlir::func::FuncOp"> {
  let summary = "Infer types and replace operators with primitives";
  let dependentDialects = ["::graft::GraftDialect"];
}

def RejectUnresolved : Pass<"reject-unresolved", "::mlir::func::FuncOp"> {
  let summary = "Explain what expansion had to leave";
}

#endif // GRAFT_SPECIALIZE_PASSES_TD
