//===- Pairs.cpp - Complex numbers and strings, by their components -------===//

#include "Build.h"
#include "graft/Operators/Functions.h"

using namespace graft;
using namespace graft::facade;
using prim::BinaryKind;
using prim::UnaryKind;

Tensor graft::components(Tensor pairs) {
  return build<prim::ReinterpretOp>(
      {componentType(pairs.element()), pairs.shape() | Shape{2}}, pairs);
}

Tensor graft::ofComponents(Tensor parts, ElementType element) {
  return build<prim::ReinterpretOp>({element, parts.shape().dropBack()}, parts);
}

Tensor graft::makeComplex(Operand real, Operand imaginary) {
  auto [left, right] = align(real, imaginary);
  require(left.element() == ElementType::F32 ||
              left.element() == ElementType::F64,
          "the parts of complex numbers must hold f32 or f64, but got {0}",
          left.spec());
  return ofComponents(stack({left, right}, -1),
                      left.element() == ElementType::F32 ? ElementType::C64
                                                         : ElementType::C128);
}

/// What was just joined is not taken apart again, so that a chain of steps
/// fuses.
static Tensor partOf(Tensor z, int64_t position) {
  Tensor parts = components(z);
  auto joined = TensorScope::unwrap(parts).getDefiningOp<prim::ConcatOp>();
  if (joined && std::cmp_equal(joined.getAxis(), z.rank()) &&
      joined.getInputs().size() == 2 &&
      prim::shapeOf(joined.getInputs().front()).back() == 1)
    return reshape(TensorScope::wrap(joined.getInputs()[position]), z.shape());
  return sliceAt(parts, -1, position);
}

Tensor graft::realPart(Tensor z) {
  return isComplex(z.element()) ? partOf(z, 0) : z;
}

Tensor graft::imaginaryPart(Tensor z) {
  return isComplex(z.element()) ? partOf(z, 1) : full(z.spec(), 0);
}

Tensor graft::conjugate(Tensor z) {
  if (!isComplex(z.element()))
    return z;
  Tensor real = realPart(z);
  return makeComplex(real, -imaginaryPart(z));
}

/// The principal root, by a formula in which nothing cancels.
static Tensor rootOf(Tensor a, Tensor b) {
  Tensor larger = sqrt((hypot(a, b) + where(a < 0, -a, a)) / 2);
  Tensor smaller = b / where(larger, 2 * larger, 1),
         side = where(b < 0, scalar(-1, b.element()), 1);
  return makeComplex(where(a < 0, smaller * side, larger),
                     where(a < 0, larger * side, smaller));
}

Tensor facade::onComplex(UnaryKind kind, Tensor z) {
  Tensor a = realPart(z), b = imaginaryPart(z);
  switch (kind) {
  case UnaryKind::Neg:
    return onComponents(z, [](Tensor parts) { return -parts; });
  case UnaryKind::Abs:
    return hypot(a, b);
  case UnaryKind::Sqrt:
    return rootOf(a, b);
  case UnaryKind::Exp:
    return makeComplex(exp(a) * cos(b), exp(a) * sin(b));
  case UnaryKind::Expm1:
    return makeComplex(expm1(a) * cos(b) - 2 * square(sin(b / 2)),
                       exp(a) * sin(b));
  case UnaryKind::Log:
    return makeComplex(log(hypot(a, b)), atan2(b, a));
  case UnaryKind::Log1p:
    return makeComplex(where(abs(a) + abs(b) < 0.5,
                             log1p(a * (2 + a) + b * b) / 2,
                             log(hypot(a + 1, b))),
                       atan2(b, a + 1));
  case UnaryKind::Sin:
    return makeComplex(sin(a) * cosh(b), cos(a) * sinh(b));
  case UnaryKind::Cos:
    return makeComplex(cos(a) * cosh(b), -(sin(a) * sinh(b)));
  case UnaryKind::Tanh:
    return makeComplex(tanh(a), tan(b)) / makeComplex(1, tanh(a) * tan(b));
  default:
    refuse("expected real numbers, but got {0}", z.spec());
  }
}

Tensor facade::onComplex(BinaryKind kind, Tensor lhs, Tensor rhs) {
  if (kind == BinaryKind::Add || kind == BinaryKind::Sub)
    return onComponents(lhs, [&](Tensor parts) {
      return kind == BinaryKind::Add ? parts + components(rhs)
                                     : parts - components(rhs);
    });
  if (kind == BinaryKind::Pow) {
    Tensor isZero = equal(lhs, 0);
    return where(isZero & notEqual(rhs, 0), 0,
                 exp(rhs * log(where(isZero, 1, lhs))));
  }
  require(kind == BinaryKind::Mul || kind == BinaryKind::Div,
          "expected real numbers, but got {0}", lhs.spec());
  Tensor a = realPart(lhs), b = imaginaryPart(lhs), c = realPart(rhs),
         d = imaginaryPart(rhs);
  if (kind == BinaryKind::Mul)
    return makeComplex(a * c - b * d, a * d + b * c);
  // Scaled, so that no square overflows.
  Tensor scale = stopGradient(maximum(abs(c), abs(d)));
  c = c / scale;
  d = d / scale;
  Tensor divisor = (c * c + d * d) * scale;
  return makeComplex((a * c + b * d) / divisor, (b * c - a * d) / divisor);
}

Tensor facade::multiplyComplex(Tensor z, ArrayRef<int64_t> axes) {
  Ints order(axes);
  order.append(otherAxes(axes, z.rank()));
  Tensor factors = mergeAxes(transpose(z, order), 0, std::ssize(axes));
  return scan(full({z.element(), factors.shape().from(1)}, 1), factors,
              /*reverse=*/false,
              [](ArrayRef<Tensor> product, ArrayRef<Tensor> factor) {
                return ScanResult{{product[0] * factor[0]}, {}};
              })
      .state[0];
}
