//===- CFunction.h - The functions of a model's header --------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_CFUNCTION_H
#define GRAFT_LIB_TARGET_HOST_CFUNCTION_H

#include "graft/Support/LLVM.h"
#include "llvm/ADT/StringExtras.h"

namespace graft::host {

/// `{"int64_t ", "shape", "[4]"}` is `int64_t shape[4]`.
struct CParameter {
  std::string type;
  std::string name;
  std::string extent = {};
};

inline std::string spellParameters(ArrayRef<CParameter> parameters,
                                   StringRef separator) {
  return llvm::join(llvm::map_range(parameters,
                                    [](const CParameter &parameter) {
                                      return parameter.type + parameter.name +
                                             parameter.extent;
                                    }),
                    separator);
}

/// A function of the header that returns a status.
struct CFunction {
  enum class Instance : uint8_t { None, Read, Changed };

  std::string symbol;
  /// What it does with the instance that it takes first.
  Instance instance;
  /// The others.
  std::vector<CParameter> parameters;
};

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_CFUNCTION_H
