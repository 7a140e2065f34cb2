//===- Dialect.cpp - The graft dialect ------------------------------------===//

#include "Graft/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;

#include "Graft/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Graft/Types.cpp.inc"

#define GET_OP_CLASSES
#include "Graft/Ops.cpp.inc"

void GraftDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "Graft/Types.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Graft/Ops.cpp.inc"
      >();
}

LogicalResult PartialType::verify(function_ref<InFlightDiagnostic()> emitError,
                                  StringRef text) {
  std::optional<PartialSpec> spec = PartialSpec::parse(text);
  if (!spec || spec->complete())
    return emitError()
           << "expected a type with an unknown part, such as f32[?,3], but got "
           << text;
  return success();
}

Type graft::getTypeFor(MLIRContext *context, const PartialSpec &spec) {
  if (std::optional<TensorSpec> complete = spec.complete())
    return prim::getTensorType(context, *complete);
  return PartialType::get(context, formatv("{0}", spec).str());
}

PartialSpec graft::knowledgeOf(Type type) {
  if (auto partial = dyn_cast<PartialType>(type))
    return PartialSpec::parse(partial.getText()).value_or(PartialSpec());
  return PartialSpec::of(prim::specOf(type));
}

LogicalResult OperatorOp::verify() {
  for (NamedAttribute option : getOptions())
    if (!isa<StringAttr>(option.getValue())) // (C1)
      return emitOpError("option ")
             << option.getName() << " must be a string, but got "
             << option.getValue();
  return success();
}
