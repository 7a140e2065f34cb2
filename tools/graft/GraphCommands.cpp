//===- GraphCommands.cpp - The commands for NNVM's passes -----------------===//

#include "Commands.h"

#include "Inspection.h"
#include "Terminal.h"
#include "graft/Graphs/Graph.h"
#include "graft/Support/Files.h"
#include "graft/Support/Messages.h"
#include "graft/Support/Programs.h"
#include "graft/Weights/TensorFiles.h"
#include "llvm/Support/Path.h"

using namespace graft;

static Expected<Graph> loadGraph(const Request &request) {
  return Graph::loadJSON(
      request.graph, {request.params, request.inputSpecs, request.settings});
}

/// Writes `contents` to the request's output, and any `weights` beside it.
static Error save(const Request &request, Expected<std::string> contents,
                  const NamedTensors &weights = {}) {
  terminal::endProgress();
  if (!contents)
    return contents.takeError();
  std::vector<std::string> sources = request.params;
  sources.push_back(request.graph);
  llvm::append_range(sources, request.settings.declarations);
  OutputFiles files(sources);
  if (!weights.empty()) {
    if (OutputFiles::isStream(request.output))
      return inputError("graft", "this graph has large tensors of its own, "
                                 "which go beside the file that -o names");
    std::string beside = request.output + ".safetensors";
    request.settings.report("graft: note: compile the result with --params " +
                            printable(beside) + "\n");
    if (Error error = files.write(
            beside, [&](raw_ostream &os) { writeSafetensors(weights, os); }))
      return error;
  }
  if (Error error = files.write(request.output,
                                [&](raw_ostream &os) { os << *contents; }))
    return error;
  return files.commit();
}

/// JSON may be a graph or weights, and only tensors are objects with a type.
static bool holdsWeights(StringRef path) {
  auto text = llvm::expectedToOptional(readFile(path));
  std::optional<JsonDocument> document =
      text ? llvm::expectedToOptional(
                 JsonDocument::parse((*text)->getBuffer(), path))
           : std::nullopt;
  if (!document)
    return !path.ends_with_insensitive(".json");
  const auto *members = document->root().as<Json::Object>();
  return members && !members->empty() && members->front().second.find("type");
}

Error graft::convert(const Request &request) {
  StringRef target = request.output;
  if (holdsWeights(request.graph)) {
    if (!hasWeightsExtension(target) &&
        !target.ends_with_insensitive(".json") &&
        !OutputFiles::isStream(target))
      return inputError(target, "weights can be saved as .params, .ckpt, "
                                ".safetensors, .npz or .json");
    return save(request, convertTensors(request.graph, target));
  }
  Expected<Graph> graph = loadGraph(request);
  if (!graph)
    return graph.takeError();
  if (hasWeightsExtension(target))
    return inputError(target, "this name is for weights, but " +
                                  quote(request.graph) + " is a graph");
  return save(request, graph->saveJSON(llvm::sys::path::parent_path(target)));
}

Error graft::print(const Request &request) {
  Expected<Graph> graph = loadGraph(request);
  return graph ? save(request, graph->printGraphIR()) : graph.takeError();
}

/// Has Graphviz make `picture`, in the format of its extension.
static Expected<std::string> render(StringRef text, StringRef picture) {
  std::string format =
      "-T" + llvm::sys::path::extension(picture).drop_front().lower();
  auto drawn = convertThroughFiles(text, [&](ArrayRef<StringRef> inputs,
                                             StringRef output) {
    return runProgram(
        {"dot", format, "-o", output, inputs[0]}, picture,
        "Graphviz could not draw this picture; -o FILE.dot writes its source");
  });
  if (!drawn)
    return drawn.takeError();
  return (*drawn)->getBuffer().str();
}

Error graft::view(const Request &request) {
  Expected<Graph> graph = loadGraph(request);
  Expected<std::string> text =
      graph ? graph->draw(request.showsKernels) : graph.takeError();
  StringRef extension = llvm::sys::path::extension(request.output);
  if (!text || extension.empty() || extension.equals_insensitive(".dot"))
    return save(request, std::move(text));
  return save(request, render(*text, request.output));
}

Error graft::writeGradient(const Request &request) {
  Expected<Graph> graph = loadGraph(request);
  Expected<GradientGraph> gradient =
      graph ? graph->gradient({.xs = request.settings.graph.training.gradients})
            : graph.takeError();
  return gradient ? save(request, gradient->json, gradient->weights)
                  : gradient.takeError();
}

Error graft::inspect(const Request &request) {
  Expected<Graph> graph = loadGraph(request);
  Expected<Inspection> found = graph ? graph->inspect() : graph.takeError();
  if (!found)
    return found.takeError();
  if (!found->obstacle.empty())
    request.settings.report("graft: note: costs and devices are left out, "
                            "since to compile the graph would say:\n" +
                            found->obstacle + "\n");
  std::string text;
  llvm::raw_string_ostream os(text);
  (request.json ? printInspectionAsJson : printInspection)(*found, os);
  return save(request, text);
}
