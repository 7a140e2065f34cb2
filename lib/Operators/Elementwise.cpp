//===- Elementwise.cpp - The facade's constants and arithmetic ------------===//

#include "Build.h"

#include "llvm/ADT/APSInt.h"

using namespace graft;
using namespace graft::facade;
using prim::BinaryKind;
using prim::Comparison;
using prim::UnaryKind;

static mlir::Attribute elementAttr(double value, mlir::Type type) {
  if (mlir::isa<mlir::FloatType>(type))
    return mlir::FloatAttr::get(type, value);
  if (type.isInteger(1))
    return mlir::IntegerAttr::get(type, value != 0);
  llvm::APSInt integer(type.getIntOrFloatBitWidth(), type.isUnsignedInteger());
  bool exact = false;
  llvm::APFloat(value).convertToInteger(integer, llvm::APFloat::rmTowardZero,
                                        &exact);
  return mlir::IntegerAttr::get(type, integer);
}

Tensor graft::table(const TensorSpec &spec, ArrayRef<double> values) {
  if (isComplex(spec.element))
    return cast(table({componentType(spec.element), spec.shape}, values),
                spec.element);
  // The only string that needs no text is the empty one.
  if (spec.element == ElementType::Str)
    return ofComponents(full({ElementType::U64, spec.shape | Shape{2}}, 0),
                        spec.element);
  auto type = mlir::cast<mlir::ShapedType>(typeFor(spec));
  auto elements = llvm::map_to_vector(values, [&](double value) {
    return elementAttr(value, type.getElementType());
  });
  return build<prim::ConstantOp>(spec,
                                 mlir::DenseElementsAttr::get(type, elements));
}

Tensor graft::scalar(double value, ElementType element) {
  return table({element, {}}, value);
}
Tensor graft::full(const TensorSpec &spec, double value) {
  return broadcastTo(scalar(value, spec.element), spec.shape);
}

Tensor graft::integer(int64_t value) {
  TensorSpec spec{ElementType::I64, {}};
  return build<prim::ConstantOp>(
      spec, mlir::DenseElementsAttr::get(
                mlir::cast<mlir::ShapedType>(typeFor(spec)), value));
}

SmallVector<double> graft::constantElements(Tensor x) {
  auto constant = TensorScope::unwrap(x).getDefiningOp<prim::ConstantOp>();
  if (!constant)
    return {};
  return llvm::map_to_vector(
      constant.getValue().getValues<mlir::Attribute>(),
      [&](mlir::Attribute element) {
        if (auto real = mlir::dyn_cast<mlir::FloatAttr>(element))
          return real.getValueAsDouble();
        return mlir::cast<mlir::IntegerAttr>(element).getValue().roundToDouble(
            traits(x.element()).kind == ElementKind::Signed);
      });
}

Tensor graft::iota(Dim count) {
  return build<prim::IotaOp>({ElementType::I64, {count}});
}

Shape graft::commonShape(const Shape &lhs, const Shape &rhs) {
  Shape result = lhs.rank() >= rhs.rank() ? lhs : rhs;
  for (auto [size, left, right] : llvm::zip(
           llvm::reverse(result), llvm::reverse(lhs), llvm::reverse(rhs))) {
    // A named dimension never stretches, even where it turns out to be 1.
    require(left == 1 || right == 1 || !provablyDiffer(left, right),
            "shapes must broadcast together, but got {0} and {1}", lhs, rhs);
    size = left == 1 || (right != 1 && right.isFixed()) ? right : left;
  }
  return result;
}

static Tensor asTensor(Operand operand, Operand beside) {
  if (const auto *tensor = std::get_if<Tensor>(&operand))
    return *tensor;
  ElementType element = std::get<Tensor>(beside).element();
  if (const auto *size = std::get_if<Dim>(&operand))
    return sizeAs(*size, element);
  const auto *whole = std::get_if<int>(&operand);
  return scalar(whole ? *whole : std::get<double>(operand), element);
}

std::pair<Tensor, Tensor> facade::align(Operand lhs, Operand rhs,
                                        const Shape &least) {
  Tensor left = asTensor(lhs, rhs), right = asTensor(rhs, lhs);
  require(left.element() == right.element(),
          "operands must have one element type, but got {0} and {1}",
          left.spec(), right.spec());
  Shape shape = commonShape(least, commonShape(left.shape(), right.shape()));
  return {broadcastTo(left, shape), broadcastTo(right, shape)};
}

static Tensor unary(UnaryKind kind, Tensor x) {
  if (isComplex(x.element()))
    return onComplex(kind, x);
  return build<prim::UnaryOp>(x.spec(), kind, x);
}

static Tensor binary(BinaryKind kind, Operand lhs, Operand rhs) {
  auto [left, right] = align(lhs, rhs);
  if (isComplex(left.element()))
    return onComplex(kind, left, right);
  return build<prim::BinaryOp>(left.spec(), kind, left, right);
}

static Tensor compare(Comparison relation, Operand lhs, Operand rhs) {
  auto [left, right] = align(lhs, rhs);
  if (isComplex(left.element()) &&
      (relation == Comparison::Eq || relation == Comparison::Ne)) {
    Tensor real = compare(relation, realPart(left), realPart(right)),
           imaginary =
               compare(relation, imaginaryPart(left), imaginaryPart(right));
    return relation == Comparison::Eq ? real & imaginary : real | imaginary;
  }
  return build<prim::CompareOp>({ElementType::Bool, left.shape()}, relation,
                                left, right);
}

Tensor graft::operator-(Tensor x) { return unary(UnaryKind::Neg, x); }
Tensor graft::abs(Tensor x) { return unary(UnaryKind::Abs, x); }
Tensor graft::floor(Tensor x) { return unary(UnaryKind::Floor, x); }
Tensor graft::log(Tensor x) { return unary(UnaryKind::Log, x); }
Tensor graft::sin(Tensor x) { return unary(UnaryKind::Sin, x); }
Tensor graft::cos(Tensor x) { return unary(UnaryKind::Cos, x); }
Tensor graft::sqrt(Tensor x) { return unary(UnaryKind::Sqrt, x); }
Tensor graft::exp(Tensor x) { return unary(UnaryKind::Exp, x); }
Tensor graft::expm1(Tensor x) { return unary(UnaryKind::Expm1, x); }
Tensor graft::log1p(Tensor x) { return unary(UnaryKind::Log1p, x); }
Tensor graft::tanh(Tensor x) { return unary(UnaryKind::Tanh, x); }
Tensor graft::erf(Tensor x) { return unary(UnaryKind::Erf, x); }

Tensor graft::erfc(Tensor x) { return unary(UnaryKind::Erfc, x); }

Tensor graft::operator+(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Add, lhs, rhs);
}
Tensor graft::operator-(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Sub, lhs, rhs);
}
Tensor graft::operator*(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Mul, lhs, rhs);
}
Tensor graft::operator/(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Div, lhs, rhs);
}
Tensor graft::truncatedRemainder(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Rem, lhs, rhs);
}
Tensor graft::maximum(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Max, lhs, rhs);
}
Tensor graft::minimum(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Min, lhs, rhs);
}
Tensor graft::pow(Operand base, Operand exponent) {
  return binary(BinaryKind::Pow, base, exponent);
}

Tensor graft::atan2(Operand y, Operand x) {
  return binary(BinaryKind::Atan2, y, x);
}
Tensor graft::bitwiseAnd(Operand lhs, Operand rhs) {
  return binary(BinaryKind::And, lhs, rhs);
}
Tensor graft::exclusiveOr(Operand lhs, Operand rhs) {
  return binary(BinaryKind::Xor, lhs, rhs);
}
Tensor graft::equal(Operand lhs, Operand rhs) {
  return compare(Comparison::Eq, lhs, rhs);
}
Tensor graft::notEqual(Operand lhs, Operand rhs) {
  return compare(Comparison::Ne, lhs, rhs);
}
Tensor graft::operator<(Operand lhs, Operand rhs) {
  return compare(Comparison::Lt, lhs, rhs);
}
Tensor graft::operator<=(Operand lhs, Operand rhs) {
  return compare(Comparison::Le, lhs, rhs);
}
Tensor graft::operator>(Operand lhs, Operand rhs) {
  return compare(Comparison::Gt, lhs, rhs);
}
Tensor graft::operator>=(Operand lhs, Operand rhs) {
  return compare(Comparison::Ge, lhs, rhs);
}

Tensor graft::operator!(Tensor x) { return equal(x, 0); }
Tensor graft::operator&(Tensor lhs, Tensor rhs) {
  return cast(lhs, ElementType::Bool) * cast(rhs, ElementType::Bool);
}
Tensor graft::operator|(Tensor lhs, Tensor rhs) {
  return cast(lhs, ElementType::Bool) + cast(rhs, ElementType::Bool);
}

Tensor graft::where(Tensor condition, Operand onTrue, Operand onFalse) {
  auto [first, second] = align(onTrue, onFalse, condition.shape());
  if (isPair(first.element()))
    return ofComponents(where(reshape(condition, condition.shape() | Shape{1}),
                              components(first), components(second)),
                        first.element());
  return build<prim::SelectOp>(
      first.spec(),
      broadcastTo(cast(condition, ElementType::Bool), first.shape()), first,
      second);
}

Tensor graft::cast(Tensor x, ElementType element) {
  if (x.element() == element)
    return x;
  if (isComplex(element)) {
    ElementType part = componentType(element);
    return isComplex(x.element())
               ? ofComponents(cast(components(x), part), element)
               : makeComplex(cast(x, part), 0);
  }
  if (isComplex(x.element()))
    return element == ElementType::Bool ? notEqual(x, 0)
                                        : cast(realPart(x), element);
  return build<prim::CastOp>({element, x.shape()}, x);
}
