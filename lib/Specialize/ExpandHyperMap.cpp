//===- ExpandHyperMap.cpp - One call for each part of some sequences ------===//
//
//                                        %x0, %x1 = graft.unpack %xs
//   %ys = graft.hyper_map %f(%xs)   =>   %y0 = graft.call %f(%x0)
//                                        %y1 = graft.call %f(%x1)
//                                        %ys = graft.pack tuple(%y0, %y1)
//
// Alone, this pass leaves maps whose arguments are untyped;
// `specialize-functions` applies it as types become known.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Rewrites.h"

namespace graft {
#define GEN_PASS_DEF_EXPANDHYPERMAP
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
class Mapper {
public:
  explicit Mapper(HyperMapOp op) : op(op), builder(op.getLoc(), op) {}

  /// Null after an error.
  Value map(ValueRange arguments);

private:
  InFlightDiagnostic mismatch(StringRef what) {
    return builder.emitError()
           << "the sequences" << (path.empty() ? "" : " at " + spell(path))
           << " must have one " << what << ", but got ";
  }

  HyperMapOp op;
  ImplicitLocOpBuilder builder;
  /// The positions that lead to the present arguments.
  Ints path;
};
} // namespace

Value Mapper::map(ValueRange arguments) {
  bool areSequences = llvm::all_of(arguments.getTypes(), isSequence);
  if (op.getShallow() ? !path.empty() : !areSequences)
    return CallOp::create(builder, builder.getType<AnyType>(), op.getCallee(),
                          arguments);
  if (!areSequences) {
    builder.emitError() << "takes only tuples and lists, but got "
                        << spellTypes(arguments.getTypes());
    return nullptr;
  }

  Type first = arguments.front().getType();
  SmallVector<ValueRange> columns;
  for (Value argument : arguments) {
    columns.push_back(unpack(builder, argument));
    if (packKindOf(argument.getType()) != packKindOf(first)) {
      mismatch("kind") << "a tuple and a list";
      return nullptr;
    }
    if (columns.back().size() != columns.front().size()) {
      mismatch("length") << columns.front().size() << " and "
                         << columns.back().size();
      return nullptr;
    }
  }

  SmallVector<Value> results(columns.front().size());
  for (size_t step : llvm::seq(results.size())) {
    size_t position = op.getReverse() ? results.size() - 1 - step : step;
    path.push_back(static_cast<int64_t>(position));
    results[position] = map(llvm::map_to_vector(
        columns, [&](ValueRange column) { return column[position]; }));
    path.pop_back();
    if (!results[position])
      return nullptr;
  }
  return PackOp::create(builder, builder.getType<AnyType>(), *packKindOf(first),
                        results);
}

LogicalResult graft::expandHyperMap(HyperMapOp op) {
  Value result = Mapper(op).map(op.getArguments());
  if (!result)
    return failure();
  op.replaceAllUsesWith(result);
  op.erase();
  return success();
}

namespace {
struct ExpandHyperMap : graft::impl::ExpandHyperMapBase<ExpandHyperMap> {
  void runOnOperation() override {
    getOperation().walk([&](HyperMapOp op) {
      if (isTyped(op.getArguments()) && failed(expandHyperMap(op)))
        signalPassFailure();
    });
  }
};
} // namespace
