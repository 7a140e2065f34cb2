//===- Datum.h - Any value that an operator takes or gives ----------------===//

#ifndef GRAFT_OPERATORS_DATUM_H
#define GRAFT_OPERATORS_DATUM_H

#include "graft/Operators/Tensor.h"

#include <functional>
#include <vector>

namespace graft {

/// An Int, a Float or a Bool that is known at compile time.
using Literal = std::variant<int64_t, double, bool>;

/// An Int, a Float or a Bool, of 64 bits.
class Number {
public:
  Number(Literal literal) : value(literal) {}
  /// `scalar` has rank 0, and holds i64, f64 or bool.
  explicit Number(Tensor scalar) : value(scalar) {}

  static Number ofSize(Dim size);

  /// For an Int that is a literal, or that depends only on named dimensions.
  std::optional<Dim> size() const;

  /// Null for a Number that is known only at run time.
  const Literal *literal() const { return std::get_if<Literal>(&value); }
  ElementType element() const;
  Tensor toTensor() const;
  Tensor toTensor(ElementType element) const;

private:
  std::variant<Literal, Dim, Tensor> value;
};

/// A parameter that an operator may assign.
struct Variable {
  /// Its value when the operator begins.
  Tensor value;
  std::function<void(Tensor)> store;

  /// Refuses a value of another shape, and gives the new value. No gradient
  /// flows through an assignment.
  Tensor assign(Tensor next) const;
};

/// The instance's seed and how many random numbers it has drawn, as `u64[2]`.
Variable generator();
/// A number that the present node adds to that seed.
uint64_t &nodeSeed();

/// Converting one to what an operator's `build` takes refuses a value of
/// another kind.
class Datum {
public:
  struct None {};
  /// Something that no operator computes with, such as a function.
  struct Opaque {};
  using Tuple = std::vector<Datum>;
  using Data = std::variant<None, Opaque, Tensor, Variable, Number, ElementType,
                            std::string, Tuple>;

  /// `spelling` is its type, for messages.
  Datum(Data data, std::string spelling = "")
      : data(std::move(data)), spelling(std::move(spelling)) {}

  /// What it holds, or null if that is something else.
  template <typename T>
  const T *getIf() const {
    return std::get_if<T>(&data);
  }

  /// A `Tensor` (which a parameter also is), `Tensors`, `Variable`, `Number`,
  /// `int64_t`, `Ints`, `Dim`, `Shape`, `ElementType`, `std::string` or
  /// `Datum`. A tensor serves for sizes if they are known.
  template <typename T>
  T to() const;

  /// A tensor, or a number as one of rank 0.
  Tensor tensorOrNumber() const;

  StringRef getSpelling() const { return spelling; }

private:
  template <typename T>
  const T &expect(StringRef kind) const {
    require(getIf<T>(), "expected {0}, but got {1}", kind, spelling);
    return *getIf<T>();
  }

  Data data;
  std::string spelling;
};

template <>
Datum Datum::to() const;
template <>
Tensor Datum::to() const;
template <>
Tensors Datum::to() const;
template <>
Variable Datum::to() const;
template <>
Number Datum::to() const;
template <>
int64_t Datum::to() const;
template <>
Ints Datum::to() const;
template <>
Dim Datum::to() const;
template <>
Shape Datum::to() const;
template <>
ElementType Datum::to() const;
template <>
std::string Datum::to() const;

} // namespace graft

#endif // GRAFT_OPERATORS_DATUM_H
