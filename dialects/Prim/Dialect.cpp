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

#define GET_TYPEDEF_CLASSES
#include "Prim/Types.cpp.inc"

#define GET_OP_CLASSES
#include "Prim/Ops.cpp.inc"

void PrimDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Prim/Attributes.cpp.inc"
      >();
  addTypes<StringType>();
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

static ParseResult parseDim(AsmParser &parser, Dim &dim) {
  std::string text;
  if (failed(parser.parseOptionalString(&text))) {
    int64_t size = 0;
    ParseResult result = parser.parseInteger(size);
    dim = size;
    return result;
  }
  std::optional<Dim> parsed = Dim::parse(text);
  if (!parsed)
    return parser.emitError(
               parser.getCurrentLocation(),
               "expected an expression over named dimensions, but got '")
           << text << "'";
  dim = *parsed;
  return success();
}

static void printDim(raw_ostream &os, Dim dim) {
  dim.isFixed() ? os << dim : os << '"' << dim << '"';
}

Attribute DimAttr::parse(AsmParser &parser, Type) {
  Dim dim;
  return parser.parseLess() || parseDim(parser, dim) || parser.parseGreater()
             ? Attribute()
             : get(parser.getContext(), dim);
}

void DimAttr::print(AsmPrinter &printer) const {
  printDim(printer.getStream() << '<', getDim());
  printer << '>';
}

Attribute DimsAttr::parse(AsmParser &parser, Type) {
  Shape dims;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseDim(parser, dims.emplace_back());
      }))
    return {};
  return get(parser.getContext(), dims);
}

void DimsAttr::print(AsmPrinter &printer) const {
  raw_ostream &os = printer.getStream() << '[';
  llvm::interleaveComma(getDims(), os, [&](Dim dim) { printDim(os, dim); });
  os << ']';
}

ParseResult prim::parseSize(AsmParser &parser, DimAttr &size) {
  Dim dim;
  ParseResult result = parseDim(parser, dim);
  size = DimAttr::get(parser.getContext(), dim);
  return result;
}

void prim::printSize(AsmPrinter &printer, Operation *, DimAttr size) {
  printDim(printer.getStream(), size.getDim());
}
