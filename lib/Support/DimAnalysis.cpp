//===- DimAnalysis.cpp - Walks over a size's expression -------------------===//

#include "graft/Support/Dim.h"

#include "llvm/ADT/SetVector.h"

using namespace graft;
using Kind = Dim::Operation::Kind;

int64_t Dim::estimate() const {
  constexpr int64_t middlingSize = 64;
  return isFixed() ? value()
                   : std::max<int64_t>(substitute([](StringRef) {
                                         return middlingSize;
                                       }).value(),
                                       1);
}

SmallVector<StringRef> Dim::names() const {
  llvm::SetVector<StringRef> found;
  substitute([&](StringRef name) {
    found.insert(name);
    return 1;
  });
  return found.takeVector();
}

Dim Dim::substitute(function_ref<Dim(StringRef)> valueOf) const {
  auto [kind, lhs, rhs, name] = decompose();
  if (kind == Kind::Constant || kind == Kind::Name)
    return kind == Kind::Name ? valueOf(name) : *this;
  Dim left = lhs.substitute(valueOf), right = rhs.substitute(valueOf);
  if (kind == Kind::Sum || kind == Kind::Product)
    return kind == Kind::Sum ? left + right : left * right;
  return kind == Kind::Quotient ? floorDiv(left, right) : positivePart(left);
}

Dim Dim::bound(bool isUpper, function_ref<Dim(StringRef, bool)> boundOf) const {
  auto [kind, lhs, rhs, name] = decompose();
  switch (kind) {
  case Kind::Constant:
    return *this;
  case Kind::Name:
    return boundOf(name, isUpper);
  case Kind::Sum:
    return lhs.bound(isUpper, boundOf) + rhs.bound(isUpper, boundOf);
  case Kind::Product:
    return lhs.bound(isUpper, boundOf) *
           rhs.bound(isUpper != provablyLess(lhs, 0), boundOf);
  case Kind::Quotient: {
    Dim divisor = rhs.bound(!isUpper, boundOf);
    return floorDiv(lhs.bound(isUpper, boundOf), largerOf(divisor, 1));
  }
  case Kind::PositivePart:
    return positivePart(lhs.bound(isUpper, boundOf));
  }
  llvm_unreachable("unhandled operation");
}
