//===- TensorSpec.cpp - Shapes and the types of tensors -------------------===//

#include "graft/Support/TensorSpec.h"

using namespace graft;

std::optional<Shape> Shape::parse(StringRef text) {
  SmallVector<StringRef> parts;
  if (!text.trim().empty())
    text.split(parts, ',');
  Shape shape;
  for (StringRef part : parts) {
    std::optional<Dim> dim = Dim::parse(part);
    if (!dim || provablyLess(*dim, 0) ||
        llvm::any_of(dim->names(), isMeasuredName))
      return std::nullopt;
    shape.push_back(*dim);
  }
  return shape;
}

Dim Shape::numElements() const {
  Dim product = 1;
  for (Dim dim : *this)
    product = product * dim;
  return product;
}

Shape Shape::strides() const {
  Shape result(size(), 1);
  for (int64_t axis = rank() - 1; axis > 0; --axis)
    result[axis - 1] = result[axis] * (*this)[axis];
  return result;
}

bool Shape::isFixed() const {
  return llvm::all_of(*this, [](Dim dim) { return dim.isFixed(); });
}

Ints Shape::values() const {
  Ints result;
  for (Dim dim : *this)
    result.push_back(dim.value());
  return result;
}

Shape Shape::pick(ArrayRef<int64_t> axes) const {
  Shape result;
  for (int64_t axis : axes)
    result.push_back((*this)[axis]);
  return result;
}

Shape graft::operator|(Shape lhs, const Shape &rhs) {
  lhs.append(rhs);
  return lhs;
}

std::optional<TensorSpec> TensorSpec::parse(StringRef text) {
  auto [name, sizes] = text.trim().split('[');
  std::optional<ElementType> element =
      findElementType(&ElementTraits::name, name.rtrim());
  if (!element || !sizes.consume_back("]"))
    return std::nullopt;
  std::optional<Shape> shape = Shape::parse(sizes);
  if (!shape)
    return std::nullopt;
  return TensorSpec{*element, *shape};
}

bool TensorSpec::isRepresentable() const {
  // Empty axes are left out, because the strides of the others must not
  // overflow either.
  Dim size = traits(element).bytes;
  for (Dim dim : shape) {
    if (provablyLess(dim, 0))
      return false;
    if (dim.isFixed() && dim != 0)
      size = size * dim;
  }
  return size.value() <= maxBytes;
}

raw_ostream &graft::operator<<(raw_ostream &os, const Shape &shape) {
  os << '[';
  llvm::interleave(shape, os, ",");
  return os << ']';
}

raw_ostream &graft::operator<<(raw_ostream &os, const TensorSpec &spec) {
  return os << spec.element << spec.shape;
}
