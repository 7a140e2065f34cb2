//===- Strings.cpp - Constant tensors of strings --------------------------===//

#include "Strings.h"

#include "Prim/Ops.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace graft;

/// In the form that the runtime's `unpack_strings` takes.
static std::string packStrings(ArrayRef<StringRef> texts) {
  std::string packed;
  llvm::raw_string_ostream os(packed);
  llvm::support::endian::Writer writer(os, llvm::endianness::little);
  uint64_t offset = (texts.size() + 1) * sizeof offset;
  writer.write(offset);
  for (StringRef text : texts)
    writer.write(offset += text.size());
  for (StringRef text : texts)
    os << text;
  return packed;
}

Value graft::embedStrings(const TensorData &strings, WeightStore &weights,
                          ImplicitLocOpBuilder &builder) {
  Type type = prim::getTensorType(builder.getContext(), strings.spec());
  auto packed = std::make_shared<std::string>(packStrings(strings.strings()));
  TensorSpec spec{ElementType::U8, {std::ssize(*packed)}};
  // Named by content, so that all readers of a parameter share one.
  std::string key = formatv("strings.{0:x-}", llvm::xxh3_64bits(*packed));
  weights.insert_or_assign(key, TensorData(spec, *packed, packed));
  Value text = prim::WeightOp::create(
      builder, prim::getTensorType(builder.getContext(), spec), key);
  return prim::AlgorithmOp::create(builder, type, "unpack_strings", text)
      .getResult(0);
}
