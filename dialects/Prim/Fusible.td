//===- Fusible.td - How an op shares a kernel with others -----------------===//

#ifndef GRAFT_DIALECTS_PRIM_FUSIBLE_TD
#define GRAFT_DIALECTS_PRIM_FUSIBLE_TD

include "mlir/IR/Interfaces.td"
include "mlir/IR/OpBase.td"

def FusibleOpInterface : OpInterface<"FusibleOpInterface"> {
  let cppNamespace = "::graft::prim";
  let description = [{
    An op with one result that a kernel can compute. Fusion asks only these
    questions, so it knows neither the primitives nor any target's ops by name.
    No kernel sees complex numbers or strings, but only their components.
  }];
  let verify = [{ return ::graft::prim::verifyNoPairs($_op); }];
  let methods = [
    InterfaceMethod<"What it costs to compute one element of the result.",
      "::graft::prim::FusionRole", "getFusionRole">,
    InterfaceMethod<"How the op reads the elements of its operands.",
      "::graft::prim::OperandAccess", "getOperandAccess">,
    InterfaceMethod<"How many terms an anchor combines for each element.",
                    "::graft::Dim", "getTermCount", (ins), [{}], [{ return ::graft::Dim(1); }]>
  ];
}

class FusibleMethods<string role, string access> : NativeOpTrait<"Fusible", [], [{
  ::graft::prim::FusionRole getFusionRole() {
    return ::graft::prim::FusionRole::}] # role # [{;
  }
  ::graft::prim::OperandAccess getOperandAccess() {
    return ::graft::prim::OperandAccess::}] # access # [{;
  }
}]> {
  let cppNamespace = "::graft::prim";
}

// Implements the interface with a `FusionRole` and an `OperandAccess`.
class Fusible<string role, string access>
    : TraitList<[FusibleOpInterface, FusibleMethods<role, access>]>;

#endif // GRAFT_DIALECTS_PRIM_FUSIBLE_TD
