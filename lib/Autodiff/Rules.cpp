//===- Rules.cpp - Each primitive's gradient ------------------------------===//
//
// Where a function has a corner: `abs` has slope 0, a binary `max` or `min`
// gives a tie to its left operand, a reduction divides among its winners, and a
// window gives all to its first. An operator that needs something else
// overrides it.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "graft/Operators/Functions.h"
#include "graft/Operators/Refusal.h"
#include "graft/Operators/TensorScope.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace graft;
using namespace graft::prim;
using mlir::OpOperand;

bool autodiff::carriesGradient(OpOperand &operand) {
  unsigned position = operand.getOperandNumber();
  return llvm::TypeSwitch<mlir::Operation *, bool>(operand.getOwner())
      .Case([](UnaryOp op) { return op.getKind() != UnaryKind::Floor; })
      .Case([](CastOp op) {
        return isFloat(specOf(op.getType()).element) ||
               !isFloat(specOf(op.getInput()).element);
      })
      .Case<GatherOp, ScatterOp>([&](auto) { return position != 1; })
      .Case([&](CustomGradientOp) { return position != 0; })
      .Default(true);
}

/// Unlike `broadcastAlong`, this keeps axes of size 1, so that no reshape hides
/// the layout of `x`.
static Tensor repeat(Tensor x, const Shape &shape, ArrayRef<int64_t> axes) {
  TensorScope &scope = TensorScope::current();
  return TensorScope::wrap(scope.builder.createOrFold<BroadcastOp>(
      scope.loc,
      getTensorType(scope.builder.getContext(), {x.element(), shape}),
      TensorScope::unwrap(x), axes));
}

/// The sum of `x` where `isInside` is false.
static Tensor sumOverPadding(Tensor x, Tensor isInside) {
  return reduceAway(Reduction::Sum, where(isInside, 0, x),
                    axisRange(0, x.rank()));
}

/// For each element, the product of the others along `axes`. Dividing the whole
/// product would fail at zeros.
static Tensor productOfOthers(Tensor x, ArrayRef<int64_t> axes) {
  Ints kept = otherAxes(axes, x.rank()), order(axes);
  order.append(kept);
  Shape rest = x.shape().pick(kept);
  Tensor factors = reshape(transpose(x, order),
                           Shape{x.shape().pick(axes).numElements()} | rest);
  auto productsSoFar = [&](bool reverse) {
    return scan(full({x.element(), rest}, 1), factors, reverse,
                [](ArrayRef<Tensor> product, ArrayRef<Tensor> factor) {
                  return ScanResult{{product[0] * factor[0]}, {product[0]}};
                })
        .outputs[0];
  };
  Tensor before = productsSoFar(/*reverse=*/false);
  return transpose(
      reshape(before * productsSoFar(/*reverse=*/true), x.shape().pick(order)),
      inverse(order));
}

template <typename Op>
static Window slidingWindow(Op op) {
  return {Ints(op.getWindow()), Ints(op.getStrides()), Shape(op.getLow()),
          Shape(op.getHigh())};
}

template <typename Op>
static Window filterWindow(Op op, Tensor filter) {
  return {llvm::map_to_vector<4>(filter.shape().dropBack(2), fixedSize),
          Ints(op.getStrides()), Shape(op.getLow()), Shape(op.getHigh())};
}

/// The gradient of a convolution's input.
template <typename Op>
static Tensor inputGradient(Op op, Tensor cotangent, Tensor filter) {
  Shape input = shapeOf(op.getInput());
  return convolveTransposed(cotangent, filter, input.slice(1, input.rank() - 1),
                            filterWindow(op, filter), op.getDilations(),
                            op.getGroups());
}

namespace {
struct Rule {
  Tensor operator()(UnaryOp op) const;
  Tensor operator()(BinaryOp op) const;
  Tensor operator()(SliceOp op) const;
  Tensor operator()(PadOp op) const;
  Tensor operator()(ConcatOp op) const;
  Tensor operator()(ScatterOp op) const;
  Tensor operator()(ReduceOp op) const;
  Tensor operator()(ReduceWindowOp op) const;
  Tensor operator()(MatMulOp op) const;

  Tensor operator()(SelectOp) const {
    return position == 1 ? where(operands[0], dy, 0)
                         : where(operands[0], 0, dy);
  }
  Tensor operator()(CastOp) const { return cast(dy, x.element()); }
  Tensor operator()(ReshapeOp) const { return reshape(dy, x.shape()); }
  Tensor operator()(ReinterpretOp) const {
    return isPair(x.element()) ? ofComponents(dy, x.element()) : components(dy);
  }
  Tensor operator()(TransposeOp op) const {
    return transpose(dy, inverse(op.getPermutation()));
  }
  Tensor operator()(BroadcastOp op) const {
    return reduceAway(Reduction::Sum, dy, otherAxes(op.getAxes(), y.rank()));
  }

  Tensor operator()(GatherOp op) const {
    return cast(scatter(Reduction::Sum,
                        full({computeType(x.element()), x.shape()}, 0),
                        operands[1], widen(dy), op.getAxis()),
                x.element());
  }

  Tensor operator()(UnfoldOp op) const {
    return position == 0 ? overlapAdd(dy, x.shape(), slidingWindow(op))
                         : sumOverPadding(dy, unfold(everywhere(operands[0]),
                                                     slidingWindow(op), 0));
  }
  Tensor operator()(OverlapAddOp op) const {
    return unfold(dy, slidingWindow(op), 0);
  }

  // A convolution and its two gradients are one trilinear form, solved for each
  // of its three tensors.
  Tensor operator()(ConvOp op) const {
    return position == 0 ? inputGradient(op, dy, operands[1])
                         : filterGradient(operands[0], dy, filterWindow(op, x),
                                          op.getDilations(), op.getGroups());
  }
  Tensor operator()(ConvFilterGradOp op) const {
    return position == 0
               ? inputGradient(op, operands[1], dy)
               : convolveChannelsLast(operands[0], dy, filterWindow(op, dy),
                                      op.getDilations(), op.getGroups());
  }

  static Tensor everywhere(Tensor like) {
    return full({ElementType::Bool, like.shape()}, 1);
  }

  Tensors operands;
  /// The operand whose gradient is wanted, and its position.
  Tensor x;
  unsigned position;
  /// The result and its gradient.
  Tensor y;
  Tensor dy;
};
} // namespace

Tensor Rule::operator()(UnaryOp op) const {
  switch (op.getKind()) {
  case UnaryKind::Neg:
    return -dy;
  case UnaryKind::Abs:
    return dy * sign(x);
  case UnaryKind::Floor:
    return full(x.spec(), 0);
  case UnaryKind::Sqrt:
    return dy / (y + y);
  case UnaryKind::Exp:
    return dy * y;
  case UnaryKind::Expm1:
    return dy * exp(x);
  case UnaryKind::Log:
    return dy / x;
  case UnaryKind::Log1p:
    return dy / (x + 1);
  case UnaryKind::Sin:
    return dy * cos(x);
  case UnaryKind::Cos:
    return -(dy * sin(x));
  case UnaryKind::Tanh:
    return dy * (1 - y * y);
  case UnaryKind::Erf:
    return dy * (exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi));
  case UnaryKind::Erfc:
    return dy * (exp(-(x * x)) * (-2 * std::numbers::inv_sqrtpi));
  }
  llvm_unreachable("unhandled function");
}

Tensor Rule::operator()(BinaryOp op) const {
  Tensor lhs = operands[0], rhs = operands[1];
  bool isLeft = position == 0;
  switch (op.getKind()) {
  case BinaryKind::Add:
    return dy;
  case BinaryKind::Sub:
    return isLeft ? dy : -dy;
  case BinaryKind::Mul:
    return dy * (isLeft ? rhs : lhs);
  case BinaryKind::Div:
    return isLeft ? dy / rhs : -(dy * (y / rhs));
  case BinaryKind::Rem:
    return isLeft ? dy : dy * ((y - lhs) / rhs);
  case BinaryKind::Max:
  case BinaryKind::Min: {
    Tensor leftWins = op.getKind() == BinaryKind::Max ? lhs >= rhs : lhs <= rhs;
    return isLeft ? where(leftWins, dy, 0) : where(leftWins, 0, dy);
  }
  case BinaryKind::Pow: {
    // A base of 0 is replaced where it would turn a slope of 0 into NaN.
    Tensor isZero = equal(lhs, 0);
    if (!isLeft)
      return dy * (y * log(where(isZero, 1, lhs)));
    Tensor base = where(isZero * equal(rhs, 0), 1, lhs);
    return dy * (rhs * pow(base, rhs - 1));
  }
  case BinaryKind::Atan2: {
    Tensor radius = hypot(lhs, rhs);
    return dy * ((isLeft ? rhs : -lhs) / radius / radius);
  }
  case BinaryKind::Replace:
    return isLeft ? full(x.spec(), 0) : dy;
  case BinaryKind::And:
  case BinaryKind::Xor:
    break;
  }
  refuse("has no gradient, but one is needed through it");
}

Tensor Rule::operator()(SliceOp op) const {
  if (y.shape().numElements() == 0)
    return full(x.spec(), 0);
  Tensor spread = dy;
  Shape low(op.getStarts()), high;
  for (auto [axis, stride] : llvm::enumerate(op.getStrides())) {
    if (Dim count = y.dim(axis); stride < 0) {
      spread = slice(spread, axis, count - 1, count, -1);
      low[axis] = low[axis] + (count - 1) * stride;
    }
    spread = dilate(spread, axis, std::abs(stride));
    high.push_back(x.dim(axis) - low[axis] - spread.dim(axis));
  }
  return pad(spread, low, high);
}

Tensor Rule::operator()(PadOp op) const {
  if (position == 1)
    return sumOverPadding(dy, pad(everywhere(operands[0]), Shape(op.getLow()),
                                  Shape(op.getHigh())));
  Tensor inside = dy;
  for (auto [axis, low] : llvm::enumerate(op.getLow()))
    inside = cropOrPad(inside, axis, 0 - low, 0 - op.getHigh()[axis]);
  return inside;
}

Tensor Rule::operator()(ConcatOp op) const {
  Dim start = 0;
  for (Tensor earlier : ArrayRef(operands).take_front(position))
    start = start + earlier.dim(op.getAxis());
  return slice(dy, op.getAxis(), start, x.dim(op.getAxis()));
}

Tensor Rule::operator()(ScatterOp op) const {
  auto atUpdates = [&](Tensor whole) {
    return gather(whole, operands[1], op.getAxis());
  };
  if (op.getKind() == BinaryKind::Add)
    return position == 0 ? dy : atUpdates(dy);
  if (op.getKind() == BinaryKind::Replace) {
    Tensor indices = operands[1];
    if (position == 0)
      return overwrite(dy, indices, full(operands[2].spec(), 0), op.getAxis());
    // Of the updates with one index, only the last has any effect.
    Tensor order =
        reshape(iota(indices.shape().numElements()), indices.shape());
    Tensor last = overwrite(full({ElementType::I64, {y.dim(op.getAxis())}}, 0),
                            indices, order, 0);
    return where(
        broadcastAlong(equal(gather(last, indices, 0), order), x.shape(),
                       axisRange(op.getAxis(), op.getAxis() + indices.rank())),
        atUpdates(dy), 0);
  }
  // Winners share, as in a reduction.
  Tensor inputWins = equal(operands[0], y),
         updateWins = equal(operands[2], atUpdates(y));
  Tensor share =
      dy / scatter(Reduction::Sum, cast(inputWins, y.element()), operands[1],
                   cast(updateWins, y.element()), op.getAxis());
  return position == 0 ? where(inputWins, share, 0)
                       : where(updateWins, atUpdates(share), 0);
}

Tensor Rule::operator()(ReduceOp op) const {
  auto spread = [&](Tensor reduced) {
    return repeat(reduced, x.shape(), otherAxes(op.getAxes(), x.rank()));
  };
  if (op.getKind() == BinaryKind::Add)
    return spread(dy);
  if (op.getKind() == BinaryKind::Mul)
    return spread(dy) * productOfOthers(x, op.getAxes());
  Tensor wins = equal(x, spread(y));
  Tensor winners = reduceAway(
      Reduction::Sum, cast(wins, computeType(x.element())), op.getAxes());
  return where(wins, spread(cast(widen(dy) / winners, x.element())), 0);
}

Tensor Rule::operator()(ReduceWindowOp op) const {
  Window window = slidingWindow(op);
  Shape unfolded = Shape{Shape::of(window.sizes).numElements()} | y.shape();
  auto spread = [&](Tensor reduced) {
    return repeat(reduced, unfolded, axisRange(1, unfolded.rank()));
  };
  Tensor shares = spread(dy);
  if (op.getKind() == BinaryKind::Mul) {
    shares = shares * productOfOthers(unfold(x, window, 1), 0);
  } else if (op.getKind() != BinaryKind::Add) {
    // Padding must not win. For integers this becomes the value that loses to
    // all others.
    double loser = op.getKind() == BinaryKind::Max ? -HUGE_VAL : HUGE_VAL;
    Tensor seen = unfold(x, window, isFloat(x.element()) ? NAN : loser);
    Tensor taps =
        repeat(cast(iota(unfolded[0]), ElementType::I32), unfolded, 0);
    Tensor first = reduceAway(
        Reduction::Min, where(equal(seen, spread(y)), taps, INT32_MAX), 0);
    shares = where(equal(taps, spread(first)), shares, 0);
  }
  return overlapAdd(shares, x.shape(), window);
}

Tensor Rule::operator()(MatMulOp) const {
  Tensor lhs = operands[0], rhs = operands[1];
  // A transposed operand, as weights usually are, gets its gradient in the
  // order in which it is stored.
  auto stored = TensorScope::unwrap(x).getDefiningOp<TransposeOp>();
  if (stored && stored.getPermutation().back() == x.rank() - 2)
    return swapLastAxes(position == 0 ? matmul(rhs, swapLastAxes(dy))
                                      : matmul(swapLastAxes(dy), lhs));
  return position == 0 ? matmul(dy, swapLastAxes(rhs))
                       : matmul(swapLastAxes(lhs), dy);
}

Tensor autodiff::applyRule(OpOperand &operand, Tensor cotangent) {
  mlir::Operation *op = operand.getOwner();
  Rule rule{TensorScope::wrap(op->getOperands()),
            TensorScope::wrap(operand.get()), operand.getOperandNumber(),
            TensorScope::wrap(op->getResult(0)), cotangent};
  return llvm::TypeSwitch<mlir::Operation *, Tensor>(op)
      .Case<UnaryOp, BinaryOp, SelectOp, CastOp, BroadcastOp, ReshapeOp,
            ReinterpretOp, TransposeOp, SliceOp, PadOp, ConcatOp, GatherOp,
            ScatterOp, UnfoldOp, ReduceOp, ReduceWindowOp, OverlapAddOp,
            MatMulOp, ConvOp, ConvFilterGradOp>(rule)
      .Default([](mlir::Operation *other) -> Tensor {
        refuse("{0} has no gradient", other->getName().getStringRef());
      });
}
