//===- Precompiled.h - The headers that are worth precompiling ------------===//
//
// Only other projects' headers belong here, so that no edit to graft rebuilds
// everything.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_TOOLS_DEV_CMAKE_PRECOMPILED_H
#define GRAFT_TOOLS_DEV_CMAKE_PRECOMPILED_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#endif // GRAFT_TOOLS_DEV_CMAKE_PRECOMPILED_H
