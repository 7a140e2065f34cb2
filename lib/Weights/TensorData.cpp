//===- TensorData.cpp - Tensors' values -----------------------------------===//

#include "graft/Weights/TensorData.h"

#include "graft/Support/Messages.h"

#include <cstdlib>
#include <cstring>

using namespace graft;

Expected<TensorData> TensorData::allocate(const TensorSpec &spec) {
  constexpr size_t cacheLine = 64;
  size_t size = spec.bytes();
  size_t space = size + cacheLine;
  // calloc leaves large blocks untouched, so they cost no memory until they are
  // written.
  std::shared_ptr<void> block(std::calloc(space, 1), std::free);
  if (!block)
    return inputError(
        "graft", formatv("not enough memory for a tensor of type {0}", spec));
  void *start = block.get();
  std::align(cacheLine, size, start, space);
  return TensorData(spec, StringRef(static_cast<char *>(start), size), block);
}

Expected<TensorData> TensorData::aligned() const {
  if (llvm::isAddrAligned(llvm::Align(traits(tensorSpec.element).bytes),
                          elements.data()))
    return *this;
  Expected<TensorData> copy = allocate(tensorSpec);
  if (copy)
    std::memcpy(copy->mutableBytes(), elements.data(), elements.size());
  return copy;
}
