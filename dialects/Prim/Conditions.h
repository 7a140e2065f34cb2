//===- Conditions.h - What named dimensions must satisfy ------------------===//
//
// A shape rule refuses only what is wrong whatever the names stand for. The
// rest of each rule becomes a condition, which the call checks.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_DIALECTS_PRIM_CONDITIONS_H
#define GRAFT_DIALECTS_PRIM_CONDITIONS_H

#include "Prim/Ops.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft::prim {

struct Condition {
  /// Must not be negative.
  Dim margin;
  std::string rule;
};

/// Whether a named dimension appears in the types or attributes of `op`, or of
/// anything that it holds.
bool hasNamedSizes(mlir::Operation *op);

/// What `op` needs and its types do not prove.
SmallVector<Condition> conditionsOf(mlir::Operation *op);

/// That a tensor of this type can exist.
SmallVector<Condition> conditionsOf(const TensorSpec &spec);

/// What a module says of the ranges of its dimensions.
class Ranges {
public:
  explicit Ranges(mlir::ModuleOp module);

  /// The user's range for `name`, if there is one.
  std::optional<std::pair<int64_t, int64_t>> stated(StringRef name) const;

  /// A bound on `size` that is known when a call begins.
  Dim capacity(Dim size) const {
    return bound(size, /*isUpper=*/true, /*usesStated=*/false);
  }

  /// Likewise, but an integer if the user's ranges give one.
  Dim greatest(Dim size) const;

private:
  Dim bound(Dim size, bool isUpper, bool usesStated) const;

  mlir::DictionaryAttr ranges;
  mlir::DictionaryAttr measured;
};

} // namespace graft::prim

#endif // GRAFT_DIALECTS_PRIM_CONDITIONS_H
