//===- KernelSet.cpp - Turning groups of ops into kernels -----------------===//

#include "graft/Transforms/KernelSet.h"

#include "Prim/Ops.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;

func::FuncOp KernelSet::intern(OwningOpRef<func::FuncOp> kernel) {
  llvm::hash_code hash = hash_value(kernel->getFunctionType());
  for (Operation &op : kernel->front())
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     &op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  for (auto [key, known] : llvm::make_range(byHash.equal_range(hash)))
    if (OperationEquivalence::isRegionEquivalentTo(
            &known.getBody(), &kernel->getBody(),
            OperationEquivalence::IgnoreLocations))
      return known;

  kernel->setName((prefix + Twine(byHash.size())).str());
  symbols.insert(*kernel);
  return byHash.emplace(hash, kernel.release())->second;
}

func::CallOp KernelSet::outline(ArrayRef<Operation *> ops, ValueRange results,
                                Location loc) {
  Operation *root = ops.back();
  OpBuilder builder(root->getContext());
  OwningOpRef<func::FuncOp> kernel = func::FuncOp::create(
      root->getLoc(), prefix, builder.getFunctionType({}, {}));
  Block *body = kernel->addEntryBlock();
  builder.setInsertionPointToEnd(body);

  IRMapping mapping;
  SmallVector<Value> inputs;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (!mapping.contains(operand)) {
        mapping.map(operand,
                    body->addArgument(operand.getType(), root->getLoc()));
        inputs.push_back(operand);
      }
    builder.clone(*op, mapping);
  }
  func::ReturnOp::create(builder, root->getLoc(),
                         llvm::map_to_vector(results, [&](Value result) {
                           return mapping.lookup(result);
                         }));
  kernel->setType(
      builder.getFunctionType(body->getArgumentTypes(), results.getTypes()));
  kernel->setPrivate();
  (*kernel)->setAttr(prim::PrimDialect::kernelAttr, builder.getUnitAttr());

  builder.setInsertionPoint(root);
  return func::CallOp::create(builder, loc, intern(std::move(kernel)), inputs);
}
