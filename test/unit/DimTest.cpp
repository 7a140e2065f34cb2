//===- DimTest.cpp - Tests of dimensions ----------------------------------===//

#include "graft/Support/Dim.h"
#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>

using namespace graft;

static Dim dim(StringRef text) { return Dim::parse(text).value_or(-12345); }
static std::string text(Dim value) { return formatv("{0}", value); }

TEST(Dim, IntegersRoundDown) {
  EXPECT_EQ(floorDiv(Dim(7), 2).value(), 3);
  EXPECT_EQ(floorDiv(Dim(-7), 2).value(), -4);
  EXPECT_EQ(ceilDiv(Dim(7), 2).value(), 4);
}

TEST(Dim, ArithmeticSaturates) {
  Dim huge = int64_t(1) << 62;
  EXPECT_EQ((huge * 4).value(), INT64_MAX);
  EXPECT_EQ((huge + huge).value(), INT64_MAX);
  EXPECT_EQ(floorDiv(huge * 4 - 1, huge).value(), INT64_MAX);
  EXPECT_EQ((huge * -4).value(), -INT64_MAX);
}

TEST(Dim, EqualExpressionsHaveOneForm) {
  EXPECT_EQ(text(dim("(b + 1) * (a - 1)")), text(dim("a*b - b + a - 1")));
  EXPECT_TRUE(dim("n + 3 - n").isFixed());
  EXPECT_FALSE(dim("n") == dim("m"));
}

TEST(Dim, ExactPartsLeaveAQuotient) {
  EXPECT_EQ(text(dim("(4*n + 3) / 2")), "2*n+1");
  EXPECT_EQ(text(dim("6*n*m / (2*n)")), "3*m");
  EXPECT_EQ(text(dim("(h + 2 - 3) / 2 + 1")), "((h+1)/2)");
}

TEST(Dim, PrintedFormReadsBack) {
  for (StringRef source : {"-n+2", "((h+1)/2)*w", "n/(2*m)", "((h/2+1)/3)"})
    EXPECT_TRUE(dim(text(dim(source))) == dim(source)) << source.str();
}

TEST(Dim, RejectsMalformedText) {
  for (StringRef source :
       {"", "1x3", "n/0", "(n", "n+", "99999999999999999999"})
    EXPECT_FALSE(Dim::parse(source)) << source.str();
  EXPECT_FALSE(Dim::parse(std::string(100000, '(')));
}

TEST(Dim, OrderIsClaimedOnlyWhenCertain) {
  EXPECT_TRUE(provablyLess(dim("n"), dim("n+1")));
  EXPECT_FALSE(provablyLess(dim("n"), dim("m")));
  EXPECT_FALSE(provablyLess(dim("m"), dim("n")));
}

TEST(Dim, FormKeepsTheValue) {
  auto check = [](auto expression) {
    Dim symbolic = expression(Dim::named("n"), Dim::named("m"));
    for (int64_t n : llvm::seq(14))
      for (int64_t m : llvm::seq(5))
        EXPECT_EQ(text(symbolic.substitute(
                      [&](StringRef name) { return name == "n" ? n : m; })),
                  text(expression(n, m)))
            << text(symbolic) << " at " << n << ", " << m;
  };
  check([](Dim n, Dim) { return floorDiv(floorDiv(n - 3, 2) - 1, 3); });
  check([](Dim n, Dim m) { return floorDiv(m - 2 * n, 4); });
  check([](Dim n, Dim m) { return ceilDiv(n * m + n, m + 1); });
  check([](Dim n, Dim m) { return smallerOf(n, 3) * largerOf(m, n - 5); });
  check([](Dim n, Dim m) { return positivePart(positivePart(n - 4) - m); });
}

TEST(Dim, ExactDivisionLeavesNothing) {
  EXPECT_EQ(divideExactly(dim("2*n*m+2*m"), dim("n+1")), dim("2*m"));
  EXPECT_FALSE(divideExactly(dim("2*n+1"), 2));
  EXPECT_FALSE(divideExactly(dim("n"), dim("m")));
}

TEST(Dim, BoundsTakeTheFarEndOfNegativeTerms) {
  auto range = [](StringRef, bool isUpper) { return isUpper ? 9 : 2; };
  EXPECT_EQ(dim("3*n - m/2").bound(/*isUpper=*/true, range).value(), 26);
  EXPECT_EQ(dim("3*n - m/2").bound(/*isUpper=*/false, range).value(), 2);
}
