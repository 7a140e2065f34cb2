//===- Peak.cpp - The most that this processor can do ---------------------===//

#include "graft/Target/Host/Profile.h"

#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Target/TargetMachine.h"

#include <cstring>

using namespace graft;
using namespace graft::host;

/// The shortest of several runs of `action`, in seconds.
static double leastSeconds(int runs, function_ref<void()> action) {
  std::chrono::duration<double> least = std::chrono::hours(1);
  for ([[maybe_unused]] int run : llvm::seq(runs)) {
    auto start = Timeline::Clock::now();
    action();
    least = std::min<decltype(least)>(least, Timeline::Clock::now() - start);
  }
  return least.count();
}

/// Adds `void loop(float *data)`, which takes `steps` steps along each of
/// `chains` independent chains of multiply-adds.
static void buildLoop(llvm::Module &module, int64_t lanes, int64_t chains,
                      int64_t steps) {
  llvm::IRBuilder<> builder(module.getContext());
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(), false),
      llvm::Function::ExternalLinkage, "loop", module);
  auto addBlock = [&] {
    return llvm::BasicBlock::Create(module.getContext(), "", function);
  };
  llvm::BasicBlock *entry = addBlock(), *body = addBlock(), *exit = addBlock();
  llvm::Type *vector = llvm::FixedVectorType::get(builder.getFloatTy(), lanes);
  llvm::Align alignment(alignof(float));
  auto load = [&] {
    return builder.CreateAlignedLoad(vector, function->getArg(0), alignment,
                                     /*isVolatile=*/true);
  };
  auto carry = [&](llvm::Value *initial) {
    llvm::PHINode *phi = builder.CreatePHI(initial->getType(), 2);
    phi->addIncoming(initial, entry);
    return phi;
  };

  builder.SetInsertPoint(entry);
  llvm::Value *factor = load();
  auto initial = llvm::map_to_vector(
      llvm::seq(chains), [&](int64_t) -> llvm::Value * { return load(); });
  builder.CreateBr(body);

  builder.SetInsertPoint(body);
  llvm::PHINode *step = carry(builder.getInt64(0));
  auto sums = llvm::map_to_vector(initial, carry);
  for (llvm::PHINode *sum : sums)
    sum->addIncoming(builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, vector,
                                             {factor, factor, sum}),
                     body);
  llvm::Value *next = builder.CreateAdd(step, builder.getInt64(1));
  step->addIncoming(next, body);
  builder.CreateCondBr(builder.CreateICmpEQ(next, builder.getInt64(steps)),
                       exit, body);

  builder.SetInsertPoint(exit);
  for (llvm::PHINode *sum : sums)
    builder.CreateAlignedStore(sum->getIncomingValueForBlock(body),
                               function->getArg(0), alignment,
                               /*isVolatile=*/true);
  builder.CreateRetVoid();
}

Expected<double> host::measurePeak(const Machine &machine) {
  constexpr int64_t steps = 200'000;
  int64_t lanes = machine.vectorBytes() / int64_t(sizeof(float)),
          chains = machine.vectorRegisters() * 3 / 4;
  llvm::LLVMContext context;
  llvm::Module module("peak", context);
  module.setTargetTriple(machine.target().getTargetTriple());
  module.setDataLayout(machine.target().createDataLayout());
  buildLoop(module, lanes, chains, steps);

  auto object = llvm::orc::SimpleCompiler(machine.target())(module);
  if (!object)
    return object.takeError();
  auto jit = llvm::orc::LLJITBuilder().create();
  if (!jit)
    return jit.takeError();
  if (Error error = (*jit)->addObjectFile(std::move(*object)))
    return error;
  auto loop = (*jit)->lookup("loop");
  if (!loop)
    return loop.takeError();
  std::vector<float> zeros(lanes);
  return double(2 * lanes * chains * steps) /
         leastSeconds(50, [&] { loop->toPtr<void(float *)>()(zeros.data()); });
}

double host::measureBandwidth() {
  // More than any cache holds.
  std::vector<char> bytes(size_t(256) << 20, 1);
  [[maybe_unused]] const void *volatile found = nullptr;
  return double(bytes.size()) / leastSeconds(3, [&] {
           found = std::memchr(bytes.data(), 0, bytes.size());
         });
}
