//===- Tensor.h - The primitives, as operators see them -------------------===//
//
// Each function adds primitives to the program that is being built (see
// TensorScope.h), or throws a `Refusal`. Unlike the primitives, they broadcast
// as NumPy does and accept negative axes. This header includes nothing of MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_TENSOR_H
#define GRAFT_OPERATORS_TENSOR_H

#include "graft/Operators/Refusal.h"
#include "graft/Support/TensorSpec.h"

#include <variant>

namespace graft {

/// A value in the program that is being built. Cheap to copy.
class Tensor {
public:
  TensorSpec spec() const;
  ElementType element() const { return spec().element; }
  Shape shape() const { return spec().shape; }
  int64_t rank() const { return shape().rank(); }

  /// Resolves an axis that may count from the end, and refuses one that is out
  /// of range.
  int64_t axis(int64_t index) const;
  Dim dim(int64_t index) const { return shape()[axis(index)]; }

private:
  friend class TensorScope;
  explicit Tensor(void *value) : value(value) {}

  void *value;
};

using Tensors = SmallVector<Tensor, 4>;

/// A tensor, or a number that takes the element type of the tensor beside it.
using Operand = std::variant<Tensor, double, int, Dim>;

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

/// `value` is converted as by `cast`.
Tensor scalar(double value, ElementType element);
Tensor full(const TensorSpec &spec, double value);

/// A small constant, in row-major order.
Tensor table(const TensorSpec &spec, ArrayRef<double> values);

Tensor integer(int64_t value);

/// The elements of a scalar or a table; empty for any other tensor.
SmallVector<double> constantElements(Tensor x);

/// 0, 1, ..., `count - 1` as i64.
Tensor iota(Dim count);

//===----------------------------------------------------------------------===//
// Elementwise
//===----------------------------------------------------------------------===//

Tensor operator-(Tensor x);
Tensor abs(Tensor x);
Tensor floor(Tensor x);
Tensor log(Tensor x);
Tensor sin(Tensor x);
Tensor cos(Tensor x);
Tensor sqrt(Tensor x);
Tensor exp(Tensor x);
Tensor expm1(Tensor x);
Tensor log1p(Tensor x);
Tensor tanh(Tensor x);
Tensor erf(Tensor x);
Tensor erfc(Tensor x);

Tensor operator+(Operand lhs, Operand rhs);
Tensor operator-(Operand lhs, Operand rhs);
Tensor operator*(Operand lhs, Operand rhs);
Tensor operator/(Operand lhs, Operand rhs);
/// What truncating division leaves, so with the sign of `lhs`.
Tensor truncatedRemainder(Operand lhs, Operand rhs);
Tensor maximum(Operand lhs, Operand rhs);
Tensor minimum(Operand lhs, Operand rhs);
Tensor pow(Operand base, Operand exponent);
Tensor atan2(Operand y, Operand x);
Tensor bitwiseAnd(Operand lhs, Operand rhs);
Tensor exclusiveOr(Operand lhs, Operand rhs);

Tensor equal(Operand lhs, Operand rhs);
Tensor notEqual(Operand lhs, Operand rhs);
Tensor operator<(Operand lhs, Operand rhs);
Tensor operator<=(Operand lhs, Operand rhs);
Tensor operator>(Operand lhs, Operand rhs);
Tensor operator>=(Operand lhs, Operand rhs);

/// These three take whatever is not zero as true, and give bool.
Tensor operator!(Tensor x);
Tensor operator&(Tensor lhs, Tensor rhs);
Tensor operator|(Tensor lhs, Tensor rhs);

Tensor where(Tensor condition, Operand onTrue, Operand onFalse);
/// From complex numbers to others, it takes the real part.
Tensor cast(Tensor x, ElementType element);

//===----------------------------------------------------------------------===//
// Complex numbers and strings
//
// Both can be moved and chosen. Complex numbers also have arithmetic, sums,
// products of matrices and the elementary functions.
//===----------------------------------------------------------------------===//

/// The two components of each element, along a new last axis; and the reverse.
Tensor components(Tensor pairs);
Tensor ofComponents(Tensor parts, ElementType element);

/// The parts hold f32 or f64, and broadcast.
Tensor makeComplex(Operand real, Operand imaginary);
/// These three take real numbers too.
Tensor realPart(Tensor z);
Tensor imaginaryPart(Tensor z);
Tensor conjugate(Tensor z);

//===----------------------------------------------------------------------===//
// Moving elements
//===----------------------------------------------------------------------===//

Shape commonShape(const Shape &lhs, const Shape &rhs);
Tensor broadcastTo(Tensor x, const Shape &shape);

/// Repeats `x` to fill `shape`, where the axes of `x` become `axes`. Those of
/// size 1 are stretched.
Tensor broadcastAlong(Tensor x, const Shape &shape, ArrayRef<int64_t> axes);

Tensor reshape(Tensor x, const Shape &shape);
Tensor transpose(Tensor x, ArrayRef<int64_t> permutation);

/// `count` elements along `axis`, from `start` in steps of `stride`.
Tensor slice(Tensor x, int64_t axis, Dim start, Dim count, int64_t stride = 1);

Tensor pad(Tensor x, const Shape &low, const Shape &high, double value = 0);
/// Along `axis`, adds `low` and `high` zeros, or drops elements where those are
/// negative.
Tensor cropOrPad(Tensor x, int64_t axis, Dim low, Dim high);
/// Puts `spacing - 1` zeros between neighbours along `axis`.
Tensor dilate(Tensor x, int64_t axis, int64_t spacing);
Tensor concat(ArrayRef<Tensor> inputs, int64_t axis);

/// Indices of any type are truncated, and clipped to the axis.
Tensor gather(Tensor x, Tensor indices, int64_t axis);
//===----------------------------------------------------------------------===//
// Reductions and products
//===----------------------------------------------------------------------===//

enum class Reduction : uint8_t { Sum, Product, Max, Min };

/// The reduced axes remain, with size 1.
Tensor reduce(Reduction reduction, Tensor x, ArrayRef<int64_t> axes);

/// `x`, combined with `updates` at the places from which `gather` would take
/// them. The reduction cannot be a product.
Tensor scatter(Reduction reduction, Tensor x, Tensor indices, Tensor updates,
               int64_t axis);

/// `x`, with `updates` in the place of what `gather` would take. Of those with
/// one index, the last stays.
Tensor overwrite(Tensor x, Tensor indices, Tensor updates, int64_t axis);

/// A window that slides over some axes, with an entry for each.
struct Window {
  Ints sizes;
  Ints strides;
  Shape low;
  Shape high;
};

/// Slides `window` over the axes that begin at `firstAxis`. Padding is left out
/// of the reduction.
Tensor reduceWindow(Reduction reduction, Tensor x, const Window &window,
                    int64_t firstAxis);

/// `[taps, positions...]`: what lies under each tap of a window over all axes,
/// with `padding` beyond the edges.
Tensor unfold(Tensor x, const Window &window, double padding);

/// The reverse of `unfold`, into `shape`. Elements that meet are added.
Tensor overlapAdd(Tensor unfolded, const Shape &shape, const Window &window);

/// `[batch..., m, k]` times `[batch..., k, n]`.
Tensor matmul(Tensor lhs, Tensor rhs);

/// `[batch, space..., channels]` by `[window..., channels / groups, features]`.
Tensor convolveChannelsLast(Tensor input, Tensor filter, const Window &window,
                            ArrayRef<int64_t> dilations, int64_t groups);

/// The gradient of the filter of `convolveChannelsLast`, given that of its
/// result.
Tensor filterGradient(Tensor input, Tensor cotangent, const Window &window,
                      ArrayRef<int64_t> dilations, int64_t groups);

} // namespace graft

#endif // GRAFT_OPERATORS_TENSOR_H
