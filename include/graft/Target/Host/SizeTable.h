//===- SizeTable.h - How the runtime computes sizes -----------------------===//
//
// Generated code computes no size itself. The runtime runs a list of steps when
// the dimensions change, and kernels and the host program load the results.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_TARGET_HOST_SIZETABLE_H
#define GRAFT_TARGET_HOST_SIZETABLE_H

#include "graft/Support/Dim.h"
#include "graft/abi.h"
#include "mlir/IR/BuiltinOps.h"

#include <unordered_map>

namespace graft::host {

class SizeTable {
public:
  SizeTable() = default;

  /// Has every size that the planned `module` reads, in an order that depends
  /// only on the module.
  explicit SizeTable(mlir::ModuleOp module);

  /// Adds `size` if it is new.
  graft_size add(Dim size) {
    return size.isFixed() && size.value() >= 0 ? size.value() : ~stepFor(size);
  }

  /// Requires that `size` was added.
  graft_size find(Dim size) const {
    return size.isFixed() && size.value() >= 0 ? size.value()
                                               : ~positions.at(size);
  }

  ArrayRef<graft_size_step> getSteps() const { return steps; }

  /// What the table takes in an instance.
  uint64_t bytes() const {
    return llvm::alignTo(steps.size() * sizeof(int64_t), GRAFT_ABI1_ALIGNMENT);
  }

private:
  struct Hash {
    size_t operator()(Dim size) const { return hash_value(size); }
  };

  int64_t stepFor(Dim size);

  std::vector<graft_size_step> steps;
  std::unordered_map<Dim, int64_t, Hash> positions;
};

} // namespace graft::host

#endif // GRAFT_TARGET_HOST_SIZETABLE_H
