//===- TensorFiles.cpp - Tell the formats of tensor files apart -----------===//

#include "graft/Weights/TensorFiles.h"

#include "Formats.h"
#include "graft/Support/Files.h"
#include "graft/Support/Messages.h"

using namespace graft;

static Expected<formats::Entries> readByContent(const formats::File &file,
                                                bool allowStructure) {
  StringRef bytes = file->getBuffer();
  StringRef path = file->getBufferIdentifier();
  if (bytes.empty())
    return inputError(path, "the file is empty");
  // Safetensors begins with its header's length, which can look like any other
  // format's magic number.
  if (bytes.substr(4).starts_with(StringRef("\0\0\0\0{", 5)))
    return formats::readSafetensors(file);
  if (bytes.starts_with("\x12\x01"))
    return formats::readParams(file);
  if (bytes.starts_with("PK"))
    return formats::readNpz(file);
  if (formats::isCheckpoint(bytes))
    return formats::readCheckpoint(file);
  if (path.ends_with_insensitive(".json") || bytes.ltrim().starts_with("{"))
    return formats::readJson(file, allowStructure);
  if (bytes.starts_with("\xb7\x9c\x04\x05\x4f\x8d\xe5\xf7"))
    return inputError(
        path, "these weights belong to a graph that TVM has compiled; use the "
              ".params file that MXNet wrote");
  if (bytes.starts_with("version https://git-lfs"))
    return inputError(
        path,
        "this is a Git LFS pointer, not the file itself; run 'git lfs pull'");
  return inputError(path, "this is not a .params, .ckpt, .safetensors, .npz or "
                          ".json file of tensors");
}

static Expected<NamedTensors> read(StringRef path, bool allowStructure) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  Expected<formats::Entries> entries =
      readByContent(std::move(*file), allowStructure);
  if (!entries)
    return entries.takeError();

  NamedTensors tensors;
  for (auto &[written, tensor] : *entries) {
    StringRef name = written;
    if (!name.consume_front("arg:"))
      name.consume_front("aux:");
    if (tensor.spec().element == ElementType::Bool &&
        tensor.bytes().find_first_not_of(StringRef("\0\1", 2)) !=
            StringRef::npos)
      return inputError(
          path, "tensor " + quote(name) +
                    " has type bool, but holds a byte other than 0 or 1");
    if (!tensors.try_emplace(name.str(), std::move(tensor)).second)
      return inputError(path, "two tensors are named " + quote(name));
  }
  return tensors;
}

Expected<NamedTensors> graft::readTensors(StringRef path) {
  return read(path, /*allowStructure=*/false);
}
Expected<NamedTensors> graft::readInputs(StringRef path) {
  return read(path, /*allowStructure=*/true);
}
