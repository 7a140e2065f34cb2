//===- GraphFlags.cpp - The flags that say how to read a graph ------------===//

#include "GraphFlags.h"

#include "FlagKinds.h"
#include "graft/Operators/Schema.h"

#include <cmath>

using namespace graft;

static constexpr const char *group = "For MXNet's symbol files";

static void addTrainingFlags(CLI::App &command, TrainingOptions &training) {
  command
      .add_flag("--train", training.isTraining,
                "Give the operators their training behaviour")
      ->group(group);
  CLI::Option *gradients =
      command
          .add_option("--grad", training.gradients,
                      "Also give the gradients of these inputs and parameters")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->type_name("NAME,...");
  command
      .add_flag(
          "--sens", training.takesSeeds,
          "Take the heads' gradients as the input 'sens', instead of ones")
      ->needs(gradients);
}

/// Adds a flag that may be repeated, each time as `NAME=VALUE`. `read` says
/// whether it understood the value.
static void addImageFlag(
    CLI::App &command, const std::string &flag, const std::string &example,
    const std::string &help,
    std::function<bool(const std::string &name, StringRef value)> read) {
  addRepeatedFlag(command, flag, "NAME=VALUE", help + ", as in " + example,
                  [=](StringRef text) {
                    if (auto [name, value] = text.rsplit('=');
                        name == text || !read(name.str(), value))
                      throw CLI::ValidationError(
                          formatv("{0} must be like {1}, but got {2}", flag,
                                  example, quote(text)));
                  })
      ->group(group);
}

static void addImageFlags(CLI::App &command,
                          std::map<std::string, ImageInput> &images) {
  addImageFlag(command, "--image", "data=bgr or data=bgr:bgr",
               "Take an input as u8 frames with the channels last. Give their "
               "order, and the network's if that is not rgb",
               [&images](const std::string &name, StringRef value) {
                 auto [frames, network] = value.split(':');
                 network = value.contains(':') ? network
                           : frames == "gray"  ? frames
                                               : "rgb";
                 images[name].reversesChannels = frames != network;
                 auto isColour = [](StringRef order) {
                   return order == "rgb" || order == "bgr";
                 };
                 return (isColour(frames) && isColour(network)) ||
                        value == "gray";
               });
  auto readNumbers = [&images](std::vector<double> ImageInput::*field) {
    return [&images, field](const std::string &name, StringRef value) {
      if (!images.contains(name))
        throw CLI::ValidationError("--mean and --scale need --image for " +
                                   quote(name));
      Reals numbers = AttributeSyntax<Reals>::parse(value).value_or(Reals());
      (images[name].*field).assign(numbers.begin(), numbers.end());
      return !numbers.empty() && llvm::all_of(numbers, [](double number) {
        return std::isfinite(number);
      });
    };
  };
  addImageFlag(command, "--mean", "data=123.7,116.3,103.5",
               "Subtract this from an image's channels, in the network's order",
               readNumbers(&ImageInput::means));
  addImageFlag(command, "--scale", "data=0.0175", "Then multiply by this",
               readNumbers(&ImageInput::scales));
}

void graft::addGraphFlags(CLI::App &command, Settings &settings) {
  ImportOptions &options = settings.graph;
  command
      .add_option("--output", options.outputs,
                  "Give these nodes' outputs instead of the graph's own")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("NODE,...");
  command
      .add_option("--custom", settings.declarations,
                  "A file that declares custom operators")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command
      .add_flag(
          "--ignore-unknown-attrs", options.ignoresUnknownAttributes,
          "Ignore attributes that MXNet 1.9 does not have, as a fork may write")
      ->group(group);
  for (auto [flag, key, meaning] :
       {std::tuple("--shape-key", &options.shapeKey, "a variable's shape"),
        std::tuple("--type-key", &options.typeKey, "a variable's element type"),
        std::tuple("--group-key", &options.groupKey, "a node's group")})
    command
        .add_option(flag, *key,
                    std::string("The attribute that gives ") + meaning)
        ->capture_default_str()
        ->type_name("KEY")
        ->group(group);
}

void graft::addImageAndTrainingFlags(CLI::App &command,
                                     ImportOptions &options) {
  addImageFlags(command, options.images);
  addTrainingFlags(command, options.training);
}
