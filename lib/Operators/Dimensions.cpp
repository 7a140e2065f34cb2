//===- Dimensions.cpp - Sizes that are known only at run time -------------===//

#include "graft/Operators/Dimensions.h"

#include "Build.h"
#include "graft/Support/Messages.h"

using namespace graft;
using namespace graft::facade;

int64_t graft::fixedSize(Dim dim) {
  if (!dim.isFixed())
    refuse("needs a fixed size, but got {0}; give {1} a value with --dim", dim,
           quote(dim.names().front()));
  return dim.value();
}

Tensor graft::sizeAs(Dim dim, ElementType element) {
  if (dim.isFixed() && isFloat(element))
    return scalar(static_cast<double>(dim.value()), element);
  return cast(dim.isFixed() ? integer(dim.value())
                            : build<prim::SizeOp>({ElementType::I64, {}}, dim),
              element);
}

Tensor graft::sizesAsVector(const Shape &sizes) {
  if (sizes.isFixed()) {
    Ints values = sizes.values();
    return table({ElementType::I64, {sizes.rank()}},
                 SmallVector<double>(values.begin(), values.end()));
  }
  return concat(llvm::map_to_vector(sizes,
                                    [](Dim size) {
                                      return reshape(
                                          sizeAs(size, ElementType::I64), {1});
                                    }),
                0);
}

bool graft::assumeEqual(Dim lhs, Dim rhs) {
  if (provablyDiffer(lhs, rhs))
    return false;
  if (TensorScope &scope = TensorScope::current(); lhs != rhs)
    prim::RequireOp::create(scope.builder, scope.loc, lhs, rhs);
  return true;
}

Tensor graft::conform(Tensor x, const Shape &shape) {
  Shape from = x.shape();
  if (from == shape || from.rank() != shape.rank() ||
      !llvm::equal(from, shape, std::not_fn(provablyDiffer)))
    return x;
  for (auto [size, wanted] : llvm::zip_equal(from, shape))
    assumeEqual(size, wanted);
  return reshape(x, shape);
}

Tensor graft::conform(Tensor x, int64_t axis, Dim size) {
  Shape shape = x.shape();
  shape[x.axis(axis)] = size;
  return conform(x, shape);
}

Dim graft::measure(Tensor count, Dim most) {
  TensorScope &scope = TensorScope::current();
  std::string name = formatv("found${0}", (*scope.measuredSizes)++);
  prim::MeasureOp::create(scope.builder, scope.loc, TensorScope::unwrap(count),
                          name, most);
  return Dim::named(name);
}

Tensors graft::runAlgorithm(StringRef name, ArrayRef<Tensor> inputs,
                            ArrayRef<TensorSpec> results) {
  TensorScope &scope = TensorScope::current();
  return TensorScope::wrap(
      prim::AlgorithmOp::create(scope.builder, scope.loc,
                                llvm::map_to_vector(results, typeFor), name,
                                TensorScope::unwrap(inputs))
          .getResults());
}
