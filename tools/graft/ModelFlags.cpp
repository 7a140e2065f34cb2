//===- ModelFlags.cpp - The flags that say how to compile a graph ---------===//

#include "ModelFlags.h"

#include "FlagKinds.h"
#include "GraphFlags.h"
#include "graft/Support/Messages.h"
#include "graft/Target/CUDA/Passes.h"

using namespace graft;

/// Adds a flag that may be repeated, each time as `NAME=VALUE`, to say one part
/// of an input's type.
template <typename Part, typename Parse>
static void addInputFlag(CLI::App &command, const std::string &flag,
                         const std::string &example, const std::string &help,
                         InputSpecs &specs, Part PartialSpec::*part,
                         Parse parse) {
  auto read = [=, &specs](StringRef text) {
    // The user's name may itself hold an equals sign.
    auto [name, written] = text.rsplit('=');
    Part value = parse(written);
    if (name == text || !value)
      throw CLI::ValidationError(formatv("{0} must be like {1}, but got {2}",
                                         flag, example, quote(text)));
    if (std::exchange(specs[name.str()].*part, value))
      throw CLI::ValidationError(flag + " is given twice for " + quote(name));
  };
  addRepeatedFlag(command, flag, "NAME=VALUE", help + ", as in " + example,
                  read);
}

static void addDimFlag(CLI::App &command, Settings &settings) {
  auto read = [&settings](StringRef text) {
    auto [name, written] = text.split('=');
    bool isRange = written.contains("..");
    int64_t least = 0, most = 0;
    if (written.split("..").first.getAsInteger(10, least) ||
        (isRange ? written.split("..").second : written)
            .getAsInteger(10, most) ||
        least < 0 || least > most || most > TensorSpec::maxBytes ||
        settings.dims.contains(name) || settings.ranges.contains(name.str()))
      throw CLI::ValidationError("--dim must be like batch=8 or batch=1..64, "
                                 "once for each name, but got " +
                                 quote(text));
    if (isRange)
      settings.ranges[name.str()] = {least, most};
    else
      settings.dims[name] = least;
  };
  addRepeatedFlag(command, "--dim", "NAME=SIZE",
                  "Fix a named dimension, as in batch=8, or bound it, as in "
                  "batch=1..64",
                  read);
}

static void addPlaceFlag(CLI::App &command, Settings &settings) {
  auto read = [&settings](StringRef text) {
    auto [group, written] = text.rsplit('=');
    std::optional<std::string> device = parseDevice(written);
    if (group.empty() || !device)
      throw CLI::ValidationError("--place must be like GROUP=cpu, "
                                 "GROUP=cuda:1 or GROUP=ascend:0, but got " +
                                 quote(text));
    if (!settings.places.try_emplace(group.str(), *device).second)
      throw CLI::ValidationError("--place is given twice for " + quote(group));
  };
  addRepeatedFlag(command, "--place", "GROUP=DEVICE",
                  "The device of a group of nodes, as in encoder=cuda:1", read);
}

static void addDeviceFlags(CLI::App &command, Settings &settings) {
  addPlaceFlag(command, settings);
  addChoiceFlag(command, "--target",
                {targetNames().begin(), targetNames().end()},
                "The kind of device (default: cpu)",
                [&settings](const std::string &name) {
                  settings.target = static_cast<Target>(
                      llvm::find(targetNames(), name) - targetNames().begin());
                });
  std::vector<std::string> architectures;
  architectures.reserve(cuda::architectures.size());
  for (int64_t architecture : cuda::architectures)
    architectures.push_back("sm_" + std::to_string(architecture));
  addChoiceFlag(command, "--gpu-arch", architectures,
                "The oldest GPU that is to run the model (default: sm_80)",
                [&settings](const std::string &name) {
                  settings.gpuArchitecture = std::stoi(name.substr(3));
                });
  command
      .add_option("--libdevice", settings.libdevice,
                  "NVIDIA's libdevice.10.bc (default: a CUDA toolkit's)")
      ->type_name("FILE");
  command.add_flag_callback(
      "--no-host-fallback", [&settings] { settings.fallsBackOnHost = false; },
      "Refuse a node whose work the device cannot do");
}

CLI::App &graft::addModelCommand(CLI::App &app, const std::string &name,
                                 const std::string &summary, Request &request) {
  CLI::App &command = *app.add_subcommand(name, summary);
  Settings &settings = request.settings;
  command
      .add_option("graph", request.graph,
                  "A Graft graph, an MXNet symbol file, or a .mlir file that "
                  "--emit wrote")
      ->required()
      ->type_name("FILE");
  command
      .add_option(
          "--params", request.params,
          "The weights: .params, .ckpt, .safetensors, .npz or .json. A later "
          "file overrides an earlier one (default: a .params file beside a "
          "symbol file)")
      ->allow_extra_args(false)
      ->type_name("FILE");
  addGraphFlags(command, settings);
  addImageAndTrainingFlags(command, settings.graph);
  command
      .add_option("--ranks", settings.ranks,
                  "How many processes take part in collectives (default: 1)")
      ->check(CLI::Range(1, 1 << 24));
  command.add_flag("--separate-weights", settings.separatesWeights,
                   "Put the weights in a file beside the object, as those past "
                   "1 GB always are");
  command.add_flag(
      "--recompute", settings.recompute,
      "Save memory in gradients by computing forward values again");
  command
      .add_option(
          "--max-depth", settings.maxDepth,
          "How deep recursion that is not a loop may go (default: up to 10000)")
      ->check(CLI::Range(1, 100'000'000));
  addInputFlag(command, "--shape", "data=1,3,224,224",
               "An input's shape, where a size may be a name",
               request.inputSpecs, &PartialSpec::shape, [](StringRef text) {
                 std::optional<Shape> shape = Shape::parse(text);
                 return shape
                            ? PartialSpec::of({ElementType::F32, *shape}).shape
                            : std::nullopt;
               });
  addDimFlag(command, settings);
  addDeviceFlags(command, settings);
  command.add_option("--cpu", settings.cpu,
                     "The processor, as LLVM names it: x86-64-v3, neoverse-n1; "
                     "or portable for any (default: this one)");
  command.add_option("--triple", settings.triple,
                     "The system: aarch64-linux-gnu (default: this one)");
  addChoiceFlag(
      command, "-O", {"0", "1", "2", "3", "s"},
      "0 for plain loops, with no fusion and no reuse of memory; s to keep "
      "weights at their own size; 1 to 3 are all the default",
      [&settings](const std::string &level) {
        settings.optimize = level != "0";
        settings.isSmall = level == "s";
      });
  addChoiceFlag(
      command, "--math", {"fast", "strict", "tf32"},
      "With strict, results differ from -O0's only in how sums round; "
      "with tf32, a GPU multiplies f32 on its tensor cores (default: fast)",
      [&settings](const std::string &mode) {
        settings.isStrict = mode == "strict";
        settings.usesTF32 = mode == "tf32";
      });
  addChoiceFlag(command, "--weights", {"f32", "f16"},
                "With f16, the CPU's large f32 weights are stored in half the "
                "room (default: f32)",
                [&settings](const std::string &type) {
                  settings.halvesWeights = type == "f16";
                });
  return command;
}

void graft::addTypeFlag(CLI::App &command, Request &request) {
  addInputFlag(command, "--type", "ids=i32",
               "An input's element type, if it is not the inferred one",
               request.inputSpecs, &PartialSpec::element, [](StringRef text) {
                 return findElementType(&ElementTraits::name, text);
               });
}
