//===- SpecTest.cpp - Tests of complete and partial tensor types ----------===//

#include "graft/Support/PartialSpec.h"

#include <gtest/gtest.h>

using namespace graft;

template <typename T>
static std::string text(const std::optional<T> &value) {
  return value ? formatv("{0}", *value).str() : "none";
}

static std::string meet(StringRef lhs, StringRef rhs) {
  return text(PartialSpec::parse(lhs)
                  .value_or(PartialSpec())
                  .meet(PartialSpec::parse(rhs).value_or(PartialSpec())));
}

TEST(TensorSpec, ReadsWhatItPrints) {
  for (StringRef source : {"f32[2,3]", "bool[]", "bf16[batch,0]"})
    EXPECT_EQ(text(TensorSpec::parse(source)), source);
  for (StringRef source : {"f32", "f33[1]", "f32[1", "f32[-1]", "f32[1,]"})
    EXPECT_EQ(text(TensorSpec::parse(source)), "none");
}

TEST(TensorSpec, AnEmptyAxisDoesNotExcuseHugeOnes) {
  EXPECT_TRUE((TensorSpec{ElementType::F32, {0, 1 << 20}}.isRepresentable()));
  EXPECT_FALSE((TensorSpec{ElementType::F32, {0, 1 << 30, 1 << 30, 1 << 30}}
                    .isRepresentable()));
}

TEST(PartialSpec, MeetCombinesKnowledge) {
  EXPECT_EQ(meet("f32", "?[2,?]"), "f32[2,?]");
  EXPECT_EQ(meet("?[?,3]", "?[2,?]"), "?[2,3]");
  EXPECT_EQ(meet("?", "i8[]"), "i8[]");
}

TEST(PartialSpec, MeetFindsContradictions) {
  EXPECT_EQ(meet("f32", "f64"), "none");
  EXPECT_EQ(meet("?[2]", "?[3]"), "none");
  EXPECT_EQ(meet("?[?]", "?[?,?]"), "none");
}
