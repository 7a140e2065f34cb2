//===- Passes.td - Choose and generate CPU kernels ------------------------===//

#ifndef GRAFT_TARGET_CPU_PASSES_TD
#define GRAFT_TARGET_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

// The vector unit, from which tile sizes follow. See `VectorUnit`.
defvar vectorUnitOptions = [
  Option<"vectorBytes", "vector-bytes", "int64_t", "32", "The size of a vector register">,
  Option<"vectorRegisters", "vector-registers", "int64_t", "16", "The number of vector registers">
];

def SelectKernels : Pass<"select-cpu-kernels", "::mlir::func::FuncOp"> {
  let summary = "Rewrite products into the forms that have tuned kernels";
  let options = vectorUnitOptions;
  let dependentDialects = ["::graft::cpu::CPUDialect"];
}

def EmitKernels : Pass<"emit-cpu-kernels", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel's primitives into loops over vectors";
  let options = !listconcat(vectorUnitOptions, [
    Option<"tune", "tune", "bool", "true",
           "Whether to use vectors, unrolling and approximations, or plain loops and libm">
  ]);
  let dependentDialects = [
    "::graft::host::HostDialect", "::mlir::arith::ArithDialect", "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

#endif // GRAFT_TARGET_CPU_PASSES_TD
