//===- Ops.td - Graphs as users wrote them --------------------------------===//

#ifndef GRAFT_DIALECTS_GRAFT_OPS_TD
#define GRAFT_DIALECTS_GRAFT_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graft_Dialect : Dialect {
  let name = "graft";
  let cppNamespace = "::graft";
  let summary = "Graphs as users wrote them";
  let description = [{
    What an importer produces: operators by name, on values whose types may
    still be unknown. Specialization replaces all of it with primitives.

    The frameworks' operators are not ops of their own. There are hundreds, a
    dialect of that size takes minutes to compile, and no pass needs to tell
    them apart: each asks the operator table instead.
  }];
  let dependentDialects = ["::graft::prim::PrimDialect"];
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// The attribute that holds the user's name for an entry's argument or result.
    static constexpr ::llvm::StringLiteral nameAttr = "graft.name";
  }];
}

def Graft_PartialType : TypeDef<Graft_Dialect, "Partial"> {
  let mnemonic = "partial";
  let summary = "a tensor whose type is not fully inferred";
  let description = [{
    `!graft.partial<"f32[?,3]">` has an unknown size, `!graft.partial<"?[2,3]">`
    an unknown element type, and of `!graft.partial<"?">` nothing is known.
  }];
  let parameters = (ins StringRefParameter<>:$text);
  let assemblyFormat = "`<` $text `>`";
  let genVerifyDecl = 1;
}

def Graft_Value : AnyTypeOf<[
    Type<CPred<"::graft::prim::isTensor($_self)">, "a tensor">, Graft_PartialType]>;

class Graft_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graft_Dialect, mnemonic, traits>;

def Graft_OperatorOp : Graft_Op<"operator", [Pure]> {
  let summary = "Applies a framework's operator";
  let description = [{
    `callee` names an entry of the operator table. `options` holds the node's
    attributes as text, which the operator's schema parses.

    Constraints:
    - (C1) Every option is a string.

    ```mlir
    %y = graft.operator "mxnet.Activation"(%x) {act_type = "relu"}
        : (tensor<2xf32>) -> !graft.partial<"?">
    ```
  }];
  let arguments = (ins StrAttr:$callee, Variadic<Graft_Value>:$inputs, DictionaryAttr:$options);
  let results = (outs Variadic<Graft_Value>:$results);
  let assemblyFormat = "$callee `(` $inputs `)` $options attr-dict-with-keyword `:` functional-type($inputs, $results)";
  let hasVerifier = 1;
}

def Graft_UnboundOp : Graft_Op<"unbound", [Pure]> {
  let summary = "A variable that is neither an input nor a weight with a value";
  let description = [{
    It takes part in inference, so that the error can say which type it should
    have. It is no error if nothing reads it after expansion.

    ```mlir
    %bias = graft.unbound "fc_bias" weight : !graft.partial<"?">
    ```
  }];
  let arguments = (ins StrAttr:$variable, UnitAttr:$weight);
  let results = (outs Graft_Value:$result);
  let assemblyFormat = "$variable (`weight` $weight^)? attr-dict `:` type($result)";
}

#endif // GRAFT_DIALECTS_GRAFT_OPS_TD
