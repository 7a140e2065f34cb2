//===- PartialSpec.h - What is known of a tensor's type -------------------===//

#ifndef GRAFT_SUPPORT_PARTIALSPEC_H
#define GRAFT_SUPPORT_PARTIALSPEC_H

#include "graft/Support/TensorSpec.h"

namespace graft {

/// A shape of known rank, some of whose sizes may be unknown.
using PartialShape = SmallVector<std::optional<Dim>, 4>;

/// A tensor's type during inference, written `f32[?,3]`, `?[2,3]`, `f32` or
/// `?`.
struct PartialSpec {
  std::optional<ElementType> element;
  std::optional<PartialShape> shape;

  static PartialSpec of(const TensorSpec &spec) {
    return {spec.element, PartialShape(spec.shape.begin(), spec.shape.end())};
  }
  static std::optional<PartialSpec> parse(StringRef text);

  /// The shape, if every size is known.
  std::optional<Shape> completeShape() const;
  std::optional<TensorSpec> complete() const;

  /// What `this` and `other` say together, or nothing if they contradict each
  /// other. Of two sizes that may be equal, depending on named dimensions, it
  /// keeps its own.
  std::optional<PartialSpec> meet(const PartialSpec &other) const;

  bool operator==(const PartialSpec &) const = default;
};

raw_ostream &operator<<(raw_ostream &os, const PartialSpec &spec);

} // namespace graft

#endif // GRAFT_SUPPORT_PARTIALSPEC_H
