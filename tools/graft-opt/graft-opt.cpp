//===- graft-opt.cpp - Run any of graft's passes on MLIR text -------------===//

#include "graft/Driver/Phases.h"
#include "graft/Support/Files.h"
#include "graft/Weights/TensorFiles.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

using namespace graft;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  cl::opt<std::string> weightsIn("weights",
                                 cl::desc("The weights that the IR refers to"),
                                 cl::value_desc("file"));
  cl::opt<std::string> weightsOut(
      "weights-out",
      cl::desc("Where to write the weights afterwards, as safetensors"),
      cl::value_desc("file"));
  WeightStore weights;
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses(weights);
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Runs graft's passes\n", registry);

  llvm::ExitOnError check;
  if (!weightsIn.empty())
    weights = check(readTensors(weightsIn));
  if (failed(mlir::MlirOptMain(argc, argv, input, output, registry)))
    return 1;
  if (!weightsOut.empty()) {
    OutputFiles files;
    check(files.write(weightsOut,
                      [&](raw_ostream &os) { writeSafetensors(weights, os); }));
    check(files.commit());
  }
  return 0;
}
