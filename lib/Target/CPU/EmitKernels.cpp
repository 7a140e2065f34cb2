//===- EmitKernels.cpp - Turn each kernel into loops over vectors ---------===//
//
//   func private @kernel0(%x: tensor<64xf32>) -> tensor<64xf32>
//     =>  func private @kernel0(%x: memref<64xf32>, %out: memref<64xf32>,
//     %task: index)
//
// Requires: the entries are bufferized, so that only launches refer to kernels.
// Ensures:  kernels hold only ops that `lower-to-llvm` converts directly.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/CPU/Passes.h"

#include "CPU/Ops.h"
#include "Host/Ops.h"
#include "Prim/Conditions.h"
#include "Schedules.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace graft::cpu {
#define GEN_PASS_DEF_EMITKERNELS
#include "graft/Target/CPU/Passes.h.inc"
} // namespace graft::cpu

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

static func::FuncOp declareKernel(func::FuncOp source) {
  OpBuilder builder(source);
  // Sizes are found through the call.
  SmallVector<Type> parameters;
  if (prim::hasNamedSizes(source))
    parameters.push_back(builder.getType<host::CallType>());
  size_t firstBuffer = parameters.size();
  for (Type tensor : llvm::concat<const Type>(source.getArgumentTypes(),
                                              source.getResultTypes())) {
    // A buffer is a bare pointer, so a named size needs only a bound.
    TensorSpec spec = prim::specOf(tensor);
    parameters.push_back(
        MemRefType::get(spec.shape.isFixed() ? spec.shape.numElements().value()
                                             : TensorSpec::maxBytes,
                        storageType(builder.getContext(), spec.element)));
  }
  parameters.push_back(builder.getIndexType());
  auto kernel = func::FuncOp::create(builder, source.getLoc(), source.getName(),
                                     builder.getFunctionType(parameters, {}));
  kernel.setPrivate();
  // Inputs may be one buffer, but `noalias` speaks only of memory that is
  // written.
  auto isInPlace = [&](unsigned position) {
    return source.getArgAttr(position, host::HostDialect::inPlaceAttr) !=
           nullptr;
  };
  bool overwrites =
      llvm::any_of(llvm::seq(source.getNumArguments()), isInPlace);
  for (unsigned position :
       llvm::seq(source.getNumArguments() + source.getNumResults()))
    if (position < source.getNumArguments() ? !isInPlace(position)
                                            : !overwrites)
      kernel.setArgAttr(firstBuffer + position, "llvm.noalias",
                        builder.getUnitAttr());
  return kernel;
}

/// MLIR's sine and cosine lose all accuracy on large arguments, and its
/// `atan2` has no answer at the origin.
static bool isAccurate(StringRef op) {
  return op != math::SinOp::getOperationName() &&
         op != math::CosOp::getOperationName() &&
         op != math::Atan2Op::getOperationName();
}

static Operation *findAnchor(func::FuncOp source) {
  for (auto op : source.getOps<prim::FusibleOpInterface>())
    if (op.getFusionRole() == prim::FusionRole::Anchor)
      return op;
  return nullptr;
}

/// Whether each result of `anchor` combines neighbouring elements, so that the
/// lanes should lie along those.
static bool reducesNeighbours(Operation *anchor) {
  auto reduce = dyn_cast_if_present<prim::ReduceOp>(anchor);
  return reduce && !reduce.getAxes().empty() &&
         prim::shapeOf(reduce.getInput())
                 .from(reduce.getAxes().back() + 1)
                 .numElements() == 1;
}

namespace {
struct EmitKernels : cpu::impl::EmitKernelsBase<EmitKernels> {
  using Base::Base;

  void emitKernel(func::FuncOp source) {
    func::FuncOp kernel = declareKernel(source);
    Block *body = kernel.addEntryBlock();
    KernelBuilder builder(source.getLoc(), body, body->getArguments().back());

    VectorUnit unit{vectorBytes, vectorRegisters};
    int64_t lanes =
        tune ? unit.lanes(std::max<int64_t>(
                   4,
                   traits(prim::specOf(source.getResultTypes().front()).element)
                       .bytes))
             : 1;
    // A sum waits for the one before it, so loops keep several vectors of sums
    // in flight.
    int64_t loopLanes = tune ? 4 * lanes : 1;
    ElementEmitter elements(
        builder, source,
        body->getArguments().drop_back().take_back(source.getNumArguments() +
                                                   source.getNumResults()),
        {.reductionLanes = loopLanes, .unrollLimit = tune ? 9 : 1});

    Operation *anchor = findAnchor(source);
    if (auto scatter = elements.getResult().getDefiningOp<prim::ScatterOp>())
      elements.emitScatter(scatter, loopLanes);
    else if (isa_and_present<PackedMatMulOp, PackedConvOp, StridedMatMulOp>(
                 anchor))
      emitPackedProduct(elements, anchor, unit);
    else if (reducesNeighbours(anchor))
      emitLoopNest(elements, 1);
    else
      emitLoopNest(elements, anchor ? loopLanes : lanes);

    func::ReturnOp::create(builder);
    kernel->setAttr(host::HostDialect::tasksAttr,
                    builder.getAttr<prim::DimAttr>(builder.taskCount()));
    source.erase();
  }

  /// Replaces what LLVM has no instruction for: by polynomials where MLIR has
  /// them, which is for f32, else by libm.
  LogicalResult expandFunctions() {
    RewritePatternSet patterns(&getContext());
    populateMathToLibmConversionPatterns(patterns);
    if (tune)
      populateMathPolynomialApproximationPatterns(patterns, isAccurate,
                                                  /*benefit=*/2);
    // The C library's own conversion to bf16 is too recent to count on.
    arith::populateExpandBFloat16Patterns(patterns);

    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    target.addIllegalDialect<math::MathDialect>();
    target.addLegalOp<math::AbsFOp, math::AbsIOp, math::CopySignOp,
                      math::FloorOp, math::FmaOp, math::SqrtOp>();
    target.addDynamicallyLegalOp<arith::ExtFOp>([](arith::ExtFOp op) {
      return !getElementTypeOrSelf(op.getIn()).isBF16();
    });
    target.addDynamicallyLegalOp<arith::TruncFOp>([](arith::TruncFOp op) {
      return !getElementTypeOrSelf(op.getOut()).isBF16();
    });
    return applyPartialConversion(getOperation(), target, std::move(patterns));
  }

  void runOnOperation() override {
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function->hasAttr(prim::PrimDialect::kernelAttr) &&
          !function.isExternal())
        emitKernel(function);
    if (failed(expandFunctions()))
      signalPassFailure();
  }
};
} // namespace
