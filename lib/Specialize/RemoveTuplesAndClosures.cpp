//===- RemoveTuplesAndClosures.cpp - Replace values by their tensors ------===//
//
// A value's type already says everything but its leaves, so the value can be
// just those. Packing and unpacking vanish, and so do constants and callees.
//
//   func @f(%p: tuple<tensor<2xf32>, !graft.number<i64>, !graft.const<@g>>)
//     =>  func @f(%p.0: tensor<2xf32>, %p.1: tensor<i64>)
//
// Requires: functions are specialized.
// Ensures:  all values are tensors. An entry records its former type.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Values.h"
#include "graft/Operators/TensorScope.h"
#include "graft/Weights/TensorFiles.h"

namespace graft {
#define GEN_PASS_DEF_REMOVETUPLESANDCLOSURES
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

static SmallVector<Type> leafTypes(TypeRange types) {
  SmallVector<Type> leaves;
  for (Type type : types)
    appendLeaves(type, leaves);
  return leaves;
}

namespace {
class Flattener {
public:
  explicit Flattener(MLIRContext *context) : builder(context) {}

  void flatten(func::FuncOp function);

private:
  SmallVector<Value> leavesOf(ValueRange values) const;
  /// Deals `flat` out among `values`.
  void bind(ValueRange values, ValueRange flat);
  void flatten(Block &from, Block &to);
  /// Gives the leaves of the op's results.
  SmallVector<Value> flatten(Operation *op);

  OpBuilder builder;
  DenseMap<Value, SmallVector<Value, 1>> leaves;
  /// The same, for the values that are tensors.
  IRMapping tensors;
};
} // namespace

SmallVector<Value> Flattener::leavesOf(ValueRange values) const {
  SmallVector<Value> flat;
  for (Value value : values)
    flat.append(leaves.at(value));
  return flat;
}

void Flattener::bind(ValueRange values, ValueRange flat) {
  for (Value value : values) {
    size_t count = leafTypes(value.getType()).size();
    if (isa<RankedTensorType>(value.getType()))
      tensors.map(value, flat.front());
    leaves[value] = flat.take_front(count);
    flat = flat.drop_front(count);
  }
}

SmallVector<Value> Flattener::flatten(Operation *op) {
  return TypeSwitch<Operation *, SmallVector<Value>>(op)
      .Case<PackOp, UnpackOp, AssembleOp>(
          [&](auto) { return leavesOf(op->getOperands()); })
      .Case([&](ValueOfOp) {
        TensorScope scope(builder, op->getLoc());
        return llvm::map_to_vector(
            leafTypes(op->getResultTypes()), [](Type leaf) {
              return TensorScope::unwrap(full(prim::specOf(leaf), 0));
            });
      })
      .Case<func::CallOp, func::ReturnOp, prim::YieldOp, prim::CaseOp,
            prim::GradOp, prim::CustomGradientOp>([&](auto) {
        OperationState state(op->getLoc(), op->getName(),
                             leavesOf(op->getOperands()),
                             leafTypes(op->getResultTypes()), op->getAttrs());
        for (unsigned index = 0; index < op->getNumRegions(); ++index)
          state.addRegion();
        Operation *flat = builder.create(state);
        for (auto [from, to] :
             llvm::zip_equal(op->getRegions(), flat->getRegions()))
          if (!from.empty())
            flatten(from.front(), to.emplaceBlock());
        return flat->getResults();
      })
      .Default([&](Operation *) {
        return builder.clone(*op, tensors)->getResults();
      });
}

void Flattener::flatten(Block &from, Block &to) {
  for (BlockArgument argument : from.getArguments())
    for (Type leaf : leafTypes(argument.getType()))
      to.addArgument(leaf, argument.getLoc());
  bind(from.getArguments(), to.getArguments());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&to);
  for (Operation &op : from)
    bind(op.getResults(), flatten(&op));
}

/// Names each leaf of a value called `name`.
static void nameLeaves(Type type, const std::string &name,
                       SmallVectorImpl<DictionaryAttr> &attributes) {
  mlir::Builder builder(type.getContext());
  if (isa<RankedTensorType, NumberType>(type))
    attributes.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        GraftDialect::nameAttr, builder.getStringAttr(name))));
  for (auto [position, part] : llvm::enumerate(partsOf(type)))
    nameLeaves(part, leafName(name, position), attributes);
}

static SmallVector<DictionaryAttr>
leafNames(TypeRange types, ArrayAttr attributes, StringRef otherwise) {
  SmallVector<DictionaryAttr> names;
  for (auto [position, type] : llvm::enumerate(types)) {
    auto name = attributes ? mlir::cast<DictionaryAttr>(attributes[position])
                                 .getAs<StringAttr>(GraftDialect::nameAttr)
                           : nullptr;
    nameLeaves(type,
               name ? name.str() : formatv("{0}{1}", otherwise, position).str(),
               names);
  }
  return names;
}

void Flattener::flatten(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  Block &from = function.front(), &to = function.getBody().emplaceBlock();
  flatten(from, to);
  from.dropAllReferences();
  from.erase();

  SmallVector<DictionaryAttr> inputs =
      leafNames(type.getInputs(), function.getArgAttrsAttr(), "input");
  SmallVector<DictionaryAttr> outputs =
      leafNames(type.getResults(), function.getResAttrsAttr(), "output");
  function.setFunctionType(builder.getFunctionType(
      to.getArgumentTypes(), leafTypes(type.getResults())));
  if (!function.isPublic())
    return;
  function->setAttr(GraftDialect::signatureAttr, TypeAttr::get(type));
  function.setAllArgAttrs(inputs);
  function.setAllResultAttrs(outputs);
}

namespace {
struct RemoveTuplesAndClosures
    : graft::impl::RemoveTuplesAndClosuresBase<RemoveTuplesAndClosures> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal())
        Flattener(&getContext()).flatten(function);
  }
};
} // namespace
