//===- Dialect.cpp - The prim dialect and its generated code --------------===//

#include "Prim/Ops.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

#include "Prim/Dialect.cpp.inc"
#include "Prim/Enums.cpp.inc"
#include "Prim/Fusible.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Prim/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "Prim/Ops.cpp.inc"

void PrimDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Prim/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Prim/Ops.cpp.inc"
      >();
}

Operation *PrimDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  return elements ? ConstantOp::create(builder, loc, elements) : nullptr;
}

Attribute DimsAttr::parse(AsmParser &parser, Type) {
  Shape dims;
  auto parseDim = [&]() -> ParseResult {
    std::string text;
    if (failed(parser.parseOptionalString(&text))) {
      int64_t size = 0;
      ParseResult result = parser.parseInteger(size);
      dims.push_back(size);
      return result;
    }
    std::optional<Dim> dim = Dim::parse(text);
    if (!dim)
      return parser.emitError(
                 parser.getCurrentLocation(),
                 "expected an expression over named dimensions, but got '")
             << text << "'";
    dims.push_back(*dim);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseDim))
    return {};
  return get(parser.getContext(), dims);
}

void DimsAttr::print(AsmPrinter &printer) const {
  raw_ostream &os = printer.getStream();
  os << '[';
  llvm::interleaveComma(getDims(), os, [&](Dim dim) {
    dim.isFixed() ? os << dim : os << '"' << dim << '"';
  });
  os << ']';
}
