//===- Settings.cpp - From the user's settings to a pipeline's options ----===//

#include "graft/Driver/Compilation.h"

#include "Graft/Diagnostics.h"
#include "Graft/Ops.h"
#include "Prim/Marks.h"
#include "Recorded.h"
#include "graft/Support/Messages.h"
#include "graft/abi.h"
#include "graft/devices.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace graft;

/// An empty `triple` is this machine's.
static llvm::Triple::ArchType architectureOf(StringRef triple) {
  return llvm::Triple(triple.empty() ? llvm::sys::getProcessTriple()
                                     : llvm::Triple::normalize(triple))
      .getArch();
}

Error graft::unknownDimension(StringRef file, StringRef name,
                              ArrayRef<StringRef> known) {
  return inputError(file, "--dim names " + quote(name) +
                              ", but no input has that dimension" +
                              suggest(name, known));
}

Error Compilation::applyRanges(const Settings &settings) {
  if (settings.ranges.empty())
    return Error::success();
  if (phase >= Phase::Plan)
    return inputError(sources.front(),
                      "--dim comes too late for IR whose memory is planned");
  llvm::SetVector<StringRef> names;
  for (mlir::func::FuncOp entry : module->getOps<mlir::func::FuncOp>())
    if (entry.isPublic())
      entry.getFunctionType().walk([&](mlir::Type type) {
        for (std::optional<Dim> size :
             knowledgeOf(type).shape.value_or(PartialShape()))
          names.insert_range(size.value_or(0).names());
      });

  mlir::Builder builder(*module);
  mlir::NamedAttrList ranges((*module)->getAttrOfType<mlir::DictionaryAttr>(
      prim::PrimDialect::rangesAttr));
  for (const auto &[dimension, range] : settings.ranges) {
    if (!names.contains(dimension))
      return unknownDimension(sources.front(), dimension, names.getArrayRef());
    ranges.set(dimension,
               builder.getDenseI64ArrayAttr({range.first, range.second}));
  }
  (*module)->setAttr(prim::PrimDialect::rangesAttr,
                     ranges.getDictionary(context.get()));
  return Error::success();
}

Error Compilation::applyRanks(const Settings &settings) {
  int64_t earlier = prim::ranksOf(*module),
          ranks = settings.ranks.value_or(earlier);
  if (ranks == earlier)
    return Error::success();
  if (ranks < 1 || phase >= Phase::Specialize)
    return inputError(
        sources.front(),
        "--ranks must be positive, and come before operators are expanded");
  (*module)->setAttr(prim::PrimDialect::ranksAttr,
                     mlir::Builder(*module).getI64IntegerAttr(ranks));
  return Error::success();
}

/// Each group must have a device, and each device's group a node.
static mlir::LogicalResult
checkGroups(mlir::ModuleOp module,
            const std::map<std::string, std::string> &places) {
  llvm::MapVector<StringRef, mlir::LocationAttr> groups;
  module.walk([&](mlir::Operation *op) {
    groups.try_emplace(prim::groupOf(op->getLoc()), op->getLoc());
    for (mlir::Value input : op->getOperands())
      groups.try_emplace(prim::groupOf(input.getLoc()), input.getLoc());
  });
  groups.erase("");
  for (StringRef group : llvm::make_first_range(places))
    if (!groups.contains(group))
      return mlir::emitError(module.getLoc())
             << "--place names the group " << quote(group)
             << ", which no node is in that computes an output"
             << suggest(group, llvm::to_vector(groups.keys()));
  for (auto [group, loc] : groups)
    if (!places.contains(group.str()))
      return mlir::emitError(loc) << "its group " << quote(group)
                                  << " has no device; give one with --place "
                                  << printable(group) << "=DEVICE";
  return mlir::success();
}

Error Compilation::applyPlaces(const Settings &settings) {
  mlir::NamedAttrList places(
      (*module)->getAttrOfType<mlir::DictionaryAttr>(placesAttr));
  if (!settings.places.empty()) {
    if (phase >= Phase::Select)
      return inputError(
          sources.front(),
          "--place comes too late for IR whose kernels are chosen");
    if (Error error = collectDiagnostics(context.get(), [&] {
          return checkGroups(*module, settings.places);
        }))
      return error;
    places.clear();
    for (const auto &[group, device] : settings.places)
      places.set(group, mlir::StringAttr::get(context.get(), device));
    (*module)->setAttr(placesAttr, places.getDictionary(context.get()));
  }

  llvm::StringSet<> devices;
  for (mlir::NamedAttribute place : places) {
    auto written = mlir::dyn_cast<mlir::StringAttr>(place.getValue());
    std::optional<std::string> device =
        parseDevice(written ? written.getValue() : "");
    if (!device)
      return inputError(sources.front(),
                        "the group " + quote(place.getName()) +
                            " has an unknown device, " +
                            quote(written ? written.getValue() : ""));
    devices.insert(options.places[place.getName().str()] = *device);
  }
  // One more may come from --target.
  if (devices.size() >= GRAFT_ABI1_MAX_DEVICES)
    return inputError("graft", formatv("--place may name at most {0} devices",
                                       GRAFT_ABI1_MAX_DEVICES - 1));
  return Error::success();
}

Error Compilation::applyTarget(const Settings &settings) {
  StringRef recorded = textAttr(*module, targetAttr);
  const auto *found =
      llvm::find(targetNames(), recorded.empty() ? "cpu" : recorded);
  if (found == targetNames().end())
    return inputError(sources.front(),
                      "the IR is for an unknown target, " + quote(recorded));
  auto earlier = static_cast<Target>(found - targetNames().begin());
  options.target = settings.target.value_or(earlier);
  // The CPU can run all that was chosen for a device before its kernels were
  // formed.
  if (options.target != earlier &&
      phase >= (earlier == Target::CPU ? Phase::Select : Phase::Fuse))
    return inputError(
        sources.front(),
        "--target comes too late for IR whose kernels are chosen for " +
            quote(*found));
  if (options.target != earlier)
    setTextAttr(*module, targetAttr,
                targetNames()[llvm::to_underlying(options.target)]);
  if (options.usesDevice() && options.halvesWeights)
    return inputError("graft", "--weights=f16 applies only to --target cpu");
  return Error::success();
}

Error Compilation::applySettings(const Settings &settings) {
  for (auto apply : {&Compilation::applyRanges, &Compilation::applyRanks,
                     &Compilation::applyPlaces})
    if (Error error = (this->*apply)(settings))
      return error;
  auto choose = [&](StringRef attribute,
                    const std::optional<std::string> &given) {
    if (given)
      setTextAttr(*module, attribute, *given);
    return textAttr(*module, attribute);
  };
  name = choose(nameAttr, settings.name);
  if (name.empty())
    name = settings.defaultName;
  if (!host::isUsableName(name))
    return inputError("graft",
                      "the model's name must be a free C identifier, but got " +
                          quote(name));

  auto chooseFlag = [&](StringRef attribute, std::optional<bool> given,
                        bool &flag) {
    if (given)
      (*module)->setAttr(attribute, mlir::BoolAttr::get(context.get(), *given));
    if (auto recorded = (*module)->getAttrOfType<mlir::BoolAttr>(attribute))
      flag = recorded.getValue();
  };
  chooseFlag(optimizeAttr, settings.optimize, options.optimize);
  chooseFlag(strictAttr, settings.isStrict, options.isStrict);
  chooseFlag(smallAttr, settings.isSmall, options.isSmall);
  chooseFlag(halvesAttr, settings.halvesWeights, options.halvesWeights);
  chooseFlag(tf32Attr, settings.usesTF32, options.usesTF32);
  chooseFlag(fallbackAttr, settings.fallsBackOnHost, options.fallsBackOnHost);
  auto chooseNumber = [&](StringRef attribute, std::optional<int64_t> given,
                          int64_t &number) {
    if (given)
      (*module)->setAttr(attribute,
                         mlir::Builder(*module).getI64IntegerAttr(*given));
    if (auto recorded = (*module)->getAttrOfType<mlir::IntegerAttr>(attribute))
      number = recorded.getInt();
  };
  chooseNumber(depthAttr, settings.maxDepth, options.maxDepth);
  chooseNumber(gpuAttr, std::nullopt, options.gpuArchitecture);
  if (phase >= Phase::Kernels &&
      settings.gpuArchitecture.value_or(options.gpuArchitecture) !=
          options.gpuArchitecture)
    return inputError(
        sources.front(),
        "--gpu-arch comes too late for IR whose kernels are generated");
  chooseNumber(gpuAttr, settings.gpuArchitecture, options.gpuArchitecture);
  options.libdevice = settings.libdevice;
  options.aggregate = settings.aggregate;
  options.onlyInfers = settings.graph.probesNodes;
  libraries = settings.libraries;
  report = settings.report;
  progress = settings.progress;
  runtime = settings.runtime;
  depfile = settings.depfile;
  profiles = settings.profile;
  separatesWeights = settings.separatesWeights;
  guard = settings.guard;
  if (settings.recompute)
    (*module)->setAttr(recomputeAttr, mlir::UnitAttr::get(context.get()));
  options.recompute = (*module)->hasAttr(recomputeAttr);
  options.isGeneric = (*module)->hasAttr(genericAttr);

  // Only the phase `kernels` makes a version for each processor.
  bool wasPortable = textAttr(*module, cpuAttr) == "portable";
  if (phase >= Phase::Kernels && settings.cpu &&
      (*settings.cpu == "portable") != wasPortable)
    return inputError(sources.front(), "--cpu comes too late to change whether "
                                       "generated kernels are portable");
  if (phase >= Phase::Kernels && wasPortable && settings.triple &&
      architectureOf(*settings.triple) !=
          architectureOf(textAttr(*module, tripleAttr)))
    return inputError(sources.front(), "--triple comes too late to change the "
                                       "architecture of portable kernels");
  Expected<host::Machine> chosen = host::Machine::create(
      choose(tripleAttr, settings.triple), choose(cpuAttr, settings.cpu));
  if (!chosen)
    return chosen.takeError();
  machine = std::make_shared<host::Machine>(std::move(*chosen));
  return applyTarget(settings);
}
