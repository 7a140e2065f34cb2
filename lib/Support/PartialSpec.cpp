//===- PartialSpec.cpp - What is known of a tensor's type -----------------===//

#include "graft/Support/PartialSpec.h"

#include "llvm/ADT/StringExtras.h"

using namespace graft;

std::optional<PartialSpec> PartialSpec::parse(StringRef text) {
  auto [name, sizes] = text.split('[');
  PartialSpec spec{findElementType(&ElementTraits::name, name), std::nullopt};
  if (!spec.element && name != "?")
    return std::nullopt;
  if (name == text)
    return spec;
  if (!sizes.consume_back("]"))
    return std::nullopt;
  spec.shape.emplace();
  if (sizes.empty())
    return spec;
  for (StringRef size : llvm::split(sizes, ',')) {
    spec.shape->push_back(Dim::parse(size));
    if (!spec.shape->back() && size != "?")
      return std::nullopt;
  }
  return spec;
}

std::optional<Shape> PartialSpec::completeShape() const {
  if (!shape || llvm::is_contained(*shape, std::nullopt))
    return std::nullopt;
  Shape sizes;
  for (const std::optional<Dim> &size : *shape)
    sizes.push_back(size.value_or(0));
  return sizes;
}

std::optional<TensorSpec> PartialSpec::complete() const {
  std::optional<Shape> sizes = completeShape();
  if (!element || !sizes)
    return std::nullopt;
  return TensorSpec{*element, *sizes};
}

/// Fills `known` from `other`, and says whether they agree.
template <typename T>
static bool merge(std::optional<T> &known, const std::optional<T> &other) {
  if (!known)
    known = other;
  return !other || known == other;
}

std::optional<PartialSpec> PartialSpec::meet(const PartialSpec &other) const {
  PartialSpec result = *this;
  bool agree = merge(result.element, other.element);
  if (result.shape && other.shape &&
      result.shape->size() == other.shape->size()) {
    for (auto [size, otherSize] : llvm::zip_equal(*result.shape, *other.shape))
      agree &= merge(size, otherSize) ||
               !provablyDiffer(size.value_or(0), otherSize.value_or(0));
  } else {
    agree &= merge(result.shape, other.shape);
  }
  return agree ? std::optional(result) : std::nullopt;
}

raw_ostream &graft::operator<<(raw_ostream &os, const PartialSpec &spec) {
  auto print = [&](const auto &part) { part ? os << *part : os << '?'; };
  print(spec.element);
  if (!spec.shape)
    return os;
  os << '[';
  llvm::interleave(*spec.shape, os, print, ",");
  return os << ']';
}
