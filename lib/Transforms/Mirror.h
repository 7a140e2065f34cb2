//===- Mirror.h - Computing forward values again --------------------------===//

#ifndef GRAFT_LIB_TRANSFORMS_MIRROR_H
#define GRAFT_LIB_TRANSFORMS_MIRROR_H

#include "graft/Support/LLVM.h"
#include "mlir/IR/Block.h"

namespace graft {

/// Makes the backward ops of `block` read copies of the forward ops that
/// `isDropped` picks. Each copy is made once, just before its first reader. No
/// CSE may follow, since that would undo it.
void mirror(mlir::Block &block,
            function_ref<bool(mlir::Operation *)> isDropped);

} // namespace graft

#endif // GRAFT_LIB_TRANSFORMS_MIRROR_H
