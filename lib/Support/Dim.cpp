//===- Dim.cpp - The size of one axis -------------------------------------===//

#include "graft/Support/Dim.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

using namespace graft;

static constexpr int64_t saturated = std::numeric_limits<int64_t>::max();

/// A value that has saturated stays so, since its true size is lost.
static int64_t saturatingAdd(int64_t lhs, int64_t rhs) {
  if (lhs == saturated || rhs == saturated)
    return saturated;
  int64_t sum = 0;
  if (llvm::AddOverflow(lhs, rhs, sum))
    return lhs < 0 ? -saturated : saturated;
  return std::max(sum, -saturated);
}

static int64_t saturatingMultiply(int64_t lhs, int64_t rhs) {
  int64_t product = 0;
  if (llvm::MulOverflow(lhs, rhs, product))
    return (lhs < 0) != (rhs < 0) ? -saturated : saturated;
  return std::max(product, -saturated);
}

namespace {
/// A sorted product of factors, each the text of a name or of a parenthesised
/// quotient. Empty for the constant term.
using Monomial = std::vector<std::string>;
} // namespace

struct Dim::Polynomial : std::map<Monomial, int64_t> {
  static Polynomial ofFactor(std::string text) {
    Polynomial result;
    result[{std::move(text)}] = 1;
    return result;
  }

  void add(const Monomial &monomial, int64_t coefficient) {
    int64_t &slot = (*this)[monomial];
    slot = saturatingAdd(slot, coefficient);
  }
};

Dim::Dim(Polynomial polynomial) : constant(polynomial[{}]) {
  std::erase_if(polynomial, [](const auto &term) {
    return term.first.empty() || term.second == 0;
  });
  if (polynomial.empty())
    return;
  static std::mutex mutex;
  static std::set<Polynomial> interned;
  std::scoped_lock lock(mutex);
  terms = &*interned.insert(std::move(polynomial)).first;
}

Dim::Polynomial Dim::expand() const {
  Polynomial result = terms ? *terms : Polynomial();
  if (constant != 0)
    result[{}] = constant;
  return result;
}

Dim graft::operator+(Dim lhs, Dim rhs) {
  if (lhs.isFixed() && rhs.isFixed())
    return saturatingAdd(lhs.value(), rhs.value());
  Dim::Polynomial sum = lhs.expand();
  for (const auto &[monomial, coefficient] : rhs.expand())
    sum.add(monomial, coefficient);
  return sum;
}

Dim graft::operator*(Dim lhs, Dim rhs) {
  if (lhs.isFixed() && rhs.isFixed())
    return saturatingMultiply(lhs.value(), rhs.value());
  Dim::Polynomial product;
  for (const auto &[left, leftCoefficient] : lhs.expand())
    for (const auto &[right, rightCoefficient] : rhs.expand()) {
      Monomial both;
      std::ranges::merge(left, right, std::back_inserter(both));
      product.add(both, saturatingMultiply(leftCoefficient, rightCoefficient));
    }
  return product;
}

Dim graft::floorDiv(Dim dividend, Dim divisor) {
  if (dividend.isFixed() && divisor.isFixed())
    return dividend == saturated
               ? saturated
               : llvm::divideFloorSigned(dividend.value(), divisor.value());
  if (dividend == divisor)
    return 1;

  // Terms that the divisor divides exactly leave the quotient: (4n + 3) / 2 is
  // 2n + 3 / 2.
  Dim::Polynomial exact;
  if (Dim::Polynomial by = divisor.expand(); by.size() == 1) {
    const auto &[factors, scale] = *by.begin();
    for (const auto &[monomial, coefficient] : dividend.expand()) {
      if (!std::ranges::includes(monomial, factors) ||
          (coefficient % scale != 0 && !monomial.empty()))
        continue;
      Monomial rest;
      std::ranges::set_difference(monomial, factors, std::back_inserter(rest));
      exact.add(rest, llvm::divideFloorSigned(coefficient, scale));
    }
  }
  Dim quotient(std::move(exact));
  Dim rest = dividend - quotient * divisor;
  if (rest == 0 || (rest.isFixed() && divisor.isFixed()))
    return quotient;

  auto operand = [](Dim dim) {
    std::string text = formatv("{0}", dim);
    return StringRef(text).find_first_of("+-*") == StringRef::npos
               ? text
               : "(" + text + ")";
  };
  return quotient + Dim::Polynomial::ofFactor("(" + operand(rest) + "/" +
                                              operand(divisor) + ")");
}

raw_ostream &graft::operator<<(raw_ostream &os, Dim dim) {
  if (dim.isFixed())
    return os << dim.value();
  StringRef plus;
  for (const auto &[monomial, coefficient] : *dim.terms) {
    os << (coefficient < 0 ? "-" : plus);
    if (std::abs(coefficient) != 1)
      os << std::abs(coefficient) << '*';
    os << llvm::join(monomial, "*");
    plus = "+";
  }
  if (dim.constant != 0)
    os << (dim.constant > 0 ? "+" : "") << dim.constant;
  return os;
}

/// Recursive descent that sets `failed` and carries on with a harmless value.
class Dim::Parser {
public:
  explicit Parser(StringRef text) : rest(text) {}

  std::optional<Dim> parse() {
    Dim result = sum(/*depth=*/0);
    return failed || !rest.trim().empty() ? std::nullopt
                                          : std::optional(result);
  }

private:
  static constexpr int maxDepth = 200;

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  Dim fail() {
    failed = true;
    rest = "";
    return 1;
  }

  Dim sum(int depth) {
    Dim result = accept("-") ? 0 - product(depth) : product(depth);
    while (true) {
      if (accept("+"))
        result = result + product(depth);
      else if (accept("-"))
        result = result - product(depth);
      else
        return result;
    }
  }

  Dim product(int depth) {
    Dim result = factor(depth);
    while (true) {
      if (accept("*")) {
        result = result * factor(depth);
      } else if (accept("/")) {
        Dim divisor = factor(depth);
        result = divisor == 0 ? fail() : floorDiv(result, divisor);
      } else {
        return result;
      }
    }
  }

  Dim factor(int depth) {
    if (accept("(")) {
      Dim inner = depth < maxDepth ? sum(depth + 1) : fail();
      return accept(")") ? inner : fail();
    }
    StringRef word =
        rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(word.size());
    if (!word.empty() && !llvm::isDigit(word.front()))
      return Polynomial::ofFactor(word.str());
    int64_t number = 0;
    return word.getAsInteger(10, number) ? fail() : number;
  }

  StringRef rest;
  bool failed = false;
};

std::optional<Dim> Dim::parse(StringRef text) { return Parser(text).parse(); }
