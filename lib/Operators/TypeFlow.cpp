//===- TypeFlow.cpp - What an operator knows of its own types -------------===//

#include "graft/Operators/TypeFlow.h"

#include "graft/Operators/Refusal.h"

using namespace graft;

std::optional<int64_t> Port::rank() const {
  std::optional<PartialShape> sizes = spec().shape;
  return sizes ? std::optional<int64_t>(sizes->size()) : std::nullopt;
}

std::optional<Dim> Port::dim(int64_t axis) const {
  std::optional<PartialShape> sizes = spec().shape;
  if (!sizes)
    return std::nullopt;
  auto count = static_cast<int64_t>(sizes->size());
  require(axis >= -count && axis < count,
          "{0} must have an axis {1}, but has type {2}", name, axis, spec());
  return (*sizes)[axis < 0 ? axis + count : axis];
}

void Port::expect(const PartialSpec &spec) const {
  if (!known)
    return;
  std::optional<PartialSpec> both = known->meet(spec);
  if (!both) {
    PartialSpec wanted{spec.element ? spec.element : known->element,
                       spec.shape ? spec.shape : known->shape};
    refuse("{0} must have type {1}, but got {2}", name, wanted, *known);
  }
  if (std::optional<TensorSpec> complete = both->complete())
    require(complete->isRepresentable(),
            "{0} would have the impossible type {1}", name, *complete);
  if (spec.shape && both->shape)
    for (auto [kept, wanted] : llvm::zip_equal(*both->shape, *spec.shape))
      if (kept && wanted && kept != wanted)
        assumptions->emplace_back(*kept, *wanted);
  *known = *both;
}

void Port::expectDim(int64_t axis, std::optional<Dim> size) const {
  std::optional<int64_t> count = rank();
  if (!count || dim(axis) == size)
    return;
  PartialShape shape(*count);
  shape[axis < 0 ? axis + *count : axis] = size;
  expectShape(shape);
}

void graft::relateAxes(const Port &lhs, const Port &rhs,
                       ArrayRef<int64_t> axes) {
  for (auto [position, axis] : llvm::enumerate(axes)) {
    lhs.expectDim(position, rhs.dim(axis));
    rhs.expectDim(axis, lhs.dim(position));
  }
}

Port TypeFlow::input(StringRef name) const {
  auto found = llvm::find(inputNames, name);
  return found == inputNames.end() ? Port("", nullptr, nullptr)
                                   : inputPorts[found - inputNames.begin()];
}

void TypeFlow::sameType(ArrayRef<Port> ports) {
  sameShape(ports);
  sameElement(ports);
}

/// Makes the ports agree in one part of their types. A message blames the later
/// of two that differ.
template <typename Part>
static void share(ArrayRef<Port> ports, Part PartialSpec::*part) {
  PartialSpec common;
  for (int round = 0; round < 2; ++round)
    for (const Port &port : ports) {
      port.expect(common);
      if (port.spec().*part)
        common.*part = port.spec().*part;
    }
}

void TypeFlow::sameShape(ArrayRef<Port> ports) {
  share(ports, &PartialSpec::shape);
}
void TypeFlow::sameElement(ArrayRef<Port> ports) {
  share(ports, &PartialSpec::element);
}

void TypeFlow::sameShapeExcept(ArrayRef<Port> ports, int64_t axis) {
  PartialSpec common;
  for (int round = 0; round < 2; ++round)
    for (const Port &port : ports) {
      port.expect(common);
      // Also refuses an axis that is out of range.
      port.dim(axis);
      common.shape = port.spec().shape;
      if (common.shape)
        (*common.shape)[axis < 0 ? axis + std::ssize(*common.shape) : axis]
            .reset();
    }
}

void TypeFlow::oneElementType() const {
  std::vector<Port> ports = inputPorts;
  llvm::append_range(ports, outputPorts);
  sameElement(ports);
}
