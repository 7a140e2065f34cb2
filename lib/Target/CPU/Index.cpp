//===- Index.cpp - Integer expressions that address elements --------------===//

#include "Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

Value cpu::integerConstant(ImplicitLocOpBuilder &builder, Type type,
                           int64_t value) {
  TypedAttr scalar = builder.getIntegerAttr(getElementTypeOrSelf(type), value);
  auto vector = dyn_cast<VectorType>(type);
  return arith::ConstantOp::create(
      builder,
      vector ? DenseElementsAttr::get(vector, Attribute(scalar)) : scalar);
}

bool Index::Term::isVector() const {
  return value && isa<VectorType>(value.getType());
}

Index Index::variable(Value value, int64_t low, int64_t high) {
  if (low >= high)
    return low;
  Index result;
  result.terms.push_back({value, 1, low, high});
  return result;
}

Index Index::flatten(ArrayRef<Index> indices, ArrayRef<int64_t> shape) {
  Index offset;
  for (auto [index, size] : llvm::zip_equal(indices, shape))
    offset = offset * size + index;
  return offset;
}

int64_t Index::low() const {
  int64_t bound = constant;
  for (const Term &term : terms)
    bound += term.scale * (term.scale > 0 ? term.low : term.high);
  return bound;
}

int64_t Index::high() const { return -(*this * -1).low(); }

std::optional<int64_t> Index::laneStride() const {
  if (llvm::any_of(terms, [](const Term &term) { return term.isVector(); }))
    return std::nullopt;
  const auto *lane =
      llvm::find_if(terms, [](const Term &term) { return !term.value; });
  return lane == terms.end() ? 0 : lane->scale;
}

Index Index::operator+(const Index &other) const {
  Index sum = *this;
  sum.constant += other.constant;
  for (const Term &term : other.terms) {
    auto *same = llvm::find_if(sum.terms, [&](const Term &known) {
      return known.value == term.value;
    });
    if (same == sum.terms.end())
      sum.terms.push_back(term);
    else if (same->scale == -term.scale)
      sum.terms.erase(same);
    else
      same->scale += term.scale;
  }
  return sum;
}

Index Index::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  Index product = *this;
  product.constant *= factor;
  for (Term &term : product.terms)
    term.scale *= factor;
  return product;
}

std::pair<Index, Index> Index::split(int64_t divisor) const {
  Index whole, rest = constant;
  for (Term term : terms) {
    bool divides = term.scale % divisor == 0;
    term.scale /= divides ? divisor : 1;
    (divides ? whole : rest).terms.push_back(term);
  }
  // Leaves the least value of `rest` in [0, divisor).
  whole.constant = llvm::divideFloorSigned(rest.low(), divisor);
  rest.constant -= whole.constant * divisor;
  return {whole, rest};
}

std::pair<Index, Index> Index::divide(ImplicitLocOpBuilder &builder,
                                      int64_t divisor, int64_t lanes) const {
  auto [whole, rest] = split(divisor);
  if (rest.isWithin(divisor))
    return {whole, rest};

  // Small terms that never carry stay out of the division: (8 * i + lane) / 64
  // is i / 8.
  for (const Term &term : rest.terms) {
    int64_t unit = std::gcd(term.scale, divisor);
    if (auto [coarse, fine] = rest.split(unit);
        unit > 1 && fine.isWithin(unit)) {
      auto [quotient, remainder] =
          coarse.divide(builder, divisor / unit, lanes);
      return {whole + quotient, remainder * unit + fine};
    }
  }

  Value dividend = rest.emit(builder, lanes);
  Value by = integerConstant(builder, dividend.getType(), divisor);
  Value quotient = arith::DivUIOp::create(builder, dividend, by);
  Value remainder = arith::RemUIOp::create(builder, dividend, by);
  return {whole + variable(quotient, 0, rest.high() / divisor),
          variable(remainder, 0, divisor - 1)};
}

SmallVector<Index, 4> Index::unflatten(ImplicitLocOpBuilder &builder,
                                       ArrayRef<int64_t> shape,
                                       int64_t lanes) const {
  SmallVector<Index, 4> indices(shape.size());
  Index rest = *this;
  // The first axis that is larger than 1 takes what is left, which needs no
  // division.
  size_t first = llvm::find_if(shape, [](int64_t size) { return size != 1; }) -
                 shape.begin();
  for (size_t axis = shape.size(); axis-- > first;) {
    if (axis == first)
      indices[axis] = rest;
    else
      std::tie(rest, indices[axis]) = rest.divide(builder, shape[axis], lanes);
  }
  return indices;
}

static Value addScaled(ImplicitLocOpBuilder &builder, Value sum, Value value,
                       int64_t scale) {
  constexpr auto noWrap = arith::IntegerOverflowFlags::nsw;
  if (scale != 1)
    value = arith::MulIOp::create(
        builder, value, integerConstant(builder, value.getType(), scale),
        noWrap);
  return sum ? arith::AddIOp::create(builder, sum, value, noWrap) : value;
}

/// How deeply nested the definition of `value` is.
static unsigned nesting(Value value) {
  unsigned depth = 0;
  for (Region *region = value.getParentRegion(); region;
       region = region->getParentRegion())
    ++depth;
  return depth;
}

Value Index::emitLane(ImplicitLocOpBuilder &builder, int64_t lane) const {
  int64_t offset = constant;
  std::multimap<unsigned, Term> variables;
  for (const Term &term : terms) {
    if (term.value)
      variables.emplace(nesting(term.value), term);
    else
      offset += term.scale * lane;
  }
  // Outer loops' terms first and the constant last: partial sums are then
  // shared and hoisted, and the constant becomes a displacement in the address.
  Value sum;
  for (const Term &term : llvm::make_second_range(variables))
    sum = addScaled(builder, sum,
                    term.isVector()
                        ? vector::ExtractOp::create(builder, term.value, lane)
                        : term.value,
                    term.scale);
  return sum && offset == 0
             ? sum
             : addScaled(builder, sum,
                         arith::ConstantIndexOp::create(builder, offset), 1);
}

Value Index::emit(ImplicitLocOpBuilder &builder, int64_t lanes) const {
  if (isUniform())
    return emitLane(builder);
  auto type = VectorType::get(lanes, builder.getIndexType());
  Index uniform = constant;
  Value sum;
  for (const Term &term : terms) {
    if (!term.value)
      sum = addScaled(builder, sum,
                      arith::ConstantOp::create(
                          builder, DenseIntElementsAttr::get(
                                       type, ArrayRef(axisRange(0, lanes)))),
                      term.scale);
    else if (term.isVector())
      sum = addScaled(builder, sum, term.value, term.scale);
    else
      uniform.terms.push_back(term);
  }
  return addScaled(
      builder, sum,
      vector::BroadcastOp::create(builder, type, uniform.emitLane(builder)), 1);
}
