//===- Random.cpp - MindSpore's random numbers ----------------------------===//
//
// All draw from the instance's generator, so each call gives new numbers. A
// node's own seeds choose another stream.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
struct Seeded {
  std::array<double, 2> seeds{};

  void describeSeeds(Schema &schema, ArrayRef<StringRef> names) {
    for (auto [name, seed] : llvm::zip(names, seeds))
      schema.attr(
          name, seed,
          "Unless 0, changes the numbers that the instance's seed gives");
  }

  void useSeeds() const {
    nodeSeed() = llvm::bit_cast<uint64_t>(seeds[0]) ^
                 llvm::rotr(llvm::bit_cast<uint64_t>(seeds[1]), 32);
  }
};

template <Tensor (*Draw)(const Shape &, ElementType), Text Summary>
struct Standard : Seeded {
  void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    describeSeeds(schema, {"seed", "seed2"});
    schema.gradient(Gradient::Zero);
    schema.input("shape");
  }

  Tensor build(const Shape &shape) const {
    useSeeds();
    return Draw(shape, ElementType::F32);
  }
};

struct NormalLike : Seeded {
  double mean = 0;
  double deviation = 1;

  void describe(Schema &schema) {
    schema.summary("Normally distributed numbers, in the type of `x`.");
    describeSeeds(schema, {"seed"});
    schema.attr("mean", mean, "Their mean");
    schema.attr("scale", deviation, "Their standard deviation").atLeast(0);
    schema.gradient(Gradient::Zero);
    schema.floats("x");
  }

  Tensor build(Tensor x) const {
    useSeeds();
    return drawNormal(x.shape(), x.element()) * deviation + mean;
  }
};

struct Dropout : Seeded {
  double keptShare = 0.5;

  void describe(Schema &schema) {
    schema.summary("Zeros elements at random, and divides the rest by "
                   "`keep_prob`. Gives that and the mask.");
    schema.attr("keep_prob", keptShare,
                "The probability that an element stays");
    require(keptShare > 0 && keptShare <= 1,
            "'keep_prob' must be in (0, 1], but got {0}",
            AttributeSyntax<double>::print(keptShare));
    describeSeeds(schema, {"Seed0", "Seed1"});
    schema.floats("x");
  }

  Datum build(Tensor x) const {
    useSeeds();
    Tensor mask = drawMask(x.shape(), keptShare);
    return tupleOf({dropOut(x, mask, keptShare), mask});
  }
};

struct DrawMask : Seeded {
  void describe(Schema &schema) {
    schema.summary(
        "For `DropoutDoMask`: a bit for each element of `shape`, set with the "
        "probability `keep_prob`, in a multiple of 16 bytes.");
    describeSeeds(schema, {"Seed0", "Seed1"});
    schema.gradient(Gradient::Zero);
    schema.input("shape");
    schema.scalars({"keep_prob"});
  }

  Tensor build(const Shape &shape, Tensor keptShare) const {
    require(TensorSpec{ElementType::Bool, shape}.isRepresentable(),
            "a size is negative or too large in {0}", shape);
    useSeeds();
    return packBits(drawUniform({ceilDiv(shape.numElements(), 128) * 16, 8},
                                keptShare.element()) < keptShare);
  }
};

struct ApplyMask {
  static void describe(Schema &schema) {
    schema.summary("`x / keep_prob` where an element's bit of `mask` is set, "
                   "and 0 elsewhere. Bits count from the lowest.");
    schema.floats("x");
    schema.input("mask");
    schema.scalars({"keep_prob"});
  }

  static Tensor build(Tensor x, Tensor mask, Tensor keptShare) {
    Dim count = x.shape().numElements();
    require(
        mask.element() == ElementType::U8 &&
            !provablyLess(mask.shape().numElements() * 8, count),
        "'mask' must hold u8, with a bit for each element of {0}, but got {1}",
        x.spec(), mask.spec());
    return where(
        reshape(slice(flatten(unpackBits(mask)), 0, 0, count), x.shape()),
        x / stopGradient(keptShare), 0);
  }
};
} // namespace

void mindspore::populateRandomOps(OperatorTable &table) {
  table.add<Standard<drawNormal,
                     "Normally distributed f32, with mean 0 and deviation 1.">>(
      "RandomStandardNormal", {"StandardNormal"});
  table.add<Standard<drawUniform, "Uniformly distributed f32 in [0, 1).">>(
      "UniformReal");
  table.add<NormalLike>("RandomNormal");
  table.add<Dropout>("Dropout");
  table.add<DrawMask>("DropoutGenMask");
  table.add<ApplyMask>("DropoutDoMask");
}
