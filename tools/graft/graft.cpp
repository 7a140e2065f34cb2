//===- graft.cpp - The command line ---------------------------------------===//

#include "Commands.h"
#include "Failures.h"
#include "FlagKinds.h"
#include "GraphFlags.h"
#include "ModelFlags.h"
#include "Reference.h"
#include "Terminal.h"

#include "graft/Support/InternalError.h"
#include "graft/Support/Messages.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"

#include <CLI/CLI.hpp>

using namespace graft;

namespace {
enum ExitStatus : uint8_t {
  Success = 0,
  BadInput = 1,
  BadCommandLine = 2,
  Bug = 70
};
} // namespace

static void addExample(CLI::App &command, StringRef example) {
  command.footer("Example:\n  " + example.str());
}

/// Accepts a path with one of `extensions`, or with none.
static CLI::Validator endsIn(std::vector<std::string> extensions) {
  return {[=](const std::string &path) {
            std::string extension = llvm::sys::path::extension(path).lower();
            return extension.empty() ||
                           llvm::is_contained(extensions, extension)
                       ? ""
                       : "must end in " + listOf(extensions, "or") +
                             ", but got " + quote(path);
          },
          ""};
}

static CLI::App &addCompile(CLI::App &app, Request &request) {
  CLI::App &command = addModelCommand(
      app, "compile",
      "Compile a graph into an object or a library, and a C header", request);
  addExample(command, "graft compile face-symbol.json --params "
                      "face-0000.params --shape data=1,3,112,112 -o face.o");
  addTypeFlag(command, request);
  command
      .add_flag_callback(
          "--operator",
          [&request] {
            request.settings.graph.training.isOperator =
                request.settings.graph.takesUnbound = true;
          },
          "Export forward and backward apart, as MXNet's operators have them")
      ->needs("--grad")
      ->excludes("--sens");
  command
      .add_option("--name", request.settings.name,
                  "The prefix of the C functions (default: the output's name)")
      ->check([](const std::string &name) {
        return host::isUsableName(name)
                   ? ""
                   : "must be a free C identifier, such as " +
                         host::makeIdentifier(name) + ", but got " +
                         quote(name);
      });
  std::vector<std::string> stops(phaseNames().begin(), phaseNames().end());
  stops.insert(stops.end(), {"ptx", "pto", "hivm"});
  addChoiceFlag(
      command, "--emit", stops,
      "Stop after this phase, and write the program as it then stands; or "
      "write a device's kernels as ptx, pto or hivm",
      [&request](const std::string &name) {
        request.kernelLanguage = parsePhase(name) ? "" : name;
        request.lastPhase = parsePhase(name).value_or(Phase::LLVM);
      });
  command
      .add_option("-o", request.output,
                  "The object, or with .a or .so a library that has the "
                  "runtime in it; the header goes beside it. With --emit, "
                  "standard output by default")
      ->type_name("FILE");
  command
      .add_option(
          "--runtime", request.settings.runtime,
          "The libgraft_rt.a for a library, if it is for another system")
      ->type_name("FILE");
  command
      .add_option("--depfile", request.settings.depfile,
                  "Write a rule for Make that names each file that was read")
      ->needs("-o")
      ->type_name("FILE");
  command.final_callback([&request] {
    if (request.lastPhase == Phase::Object && request.output.empty())
      throw CLI::RequiredError("-o");
    if (StringRef(request.output).ends_with(".h"))
      throw CLI::ValidationError(
          "-o names the object, as in model.o; the header goes beside it");
  });
  return command;
}

static CLI::App &addRunningCommand(CLI::App &app, const std::string &name,
                                   const std::string &summary,
                                   Request &request) {
  CLI::App &command = addModelCommand(app, name, summary, request);
  command.add_option("--entry", request.entry,
                     "The entry to call (default: main, or the only one)");
  command
      .add_option("--inputs", request.inputs,
                  "The inputs by name, in any format that --params takes; or "
                  "one of them, as in data=x.npy")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command
      .add_option("--threads", request.instance.threads,
                  "The most threads to use (default: one for each processor)")
      ->check(CLI::Range(0, 4096));
  command
      .add_option("--link", request.settings.libraries,
                  "A shared library with the functions of custom operators")
      ->allow_extra_args(false)
      ->type_name("FILE");
  addChoiceFlag(
      command, "--guard", {"end", "start", "unaligned"},
      "Catch stray accesses: put each tensor at the end or the start of "
      "its pages, or unaligned",
      [&request](const std::string &name) {
        using enum host::Guard;
        request.settings.guard = name == "end"     ? End
                                 : name == "start" ? Start
                                                   : Unaligned;
      });
  command.add_option("--device", request.instance.device,
                     "The number of the GPU or Ascend device (default: 0)");
  command.add_option("--seed", request.instance.seed,
                     "The seed of random operators");
  return command;
}

/// A command that describes or rewrites a graph, to standard output by default.
static CLI::App &addPassCommand(CLI::App &app, const std::string &name,
                                const std::string &summary, Request &request) {
  CLI::App &command = addModelCommand(app, name, summary, request);
  command.get_option("graph")->description(
      "A Graft graph or an MXNet symbol file");
  addTypeFlag(command, request);
  command
      .add_option("-o", request.output, "The result (default: standard output)")
      ->type_name("FILE");
  return command;
}

static CLI::App &addConvert(CLI::App &app, Request &request) {
  CLI::App &command = *app.add_subcommand(
      "convert", "Save a graph in today's form, or weights in another format");
  command
      .add_option("file", request.graph,
                  "A graph of either kind, or a file of weights")
      ->required()
      ->type_name("FILE");
  command
      .add_option("-o", request.output,
                  "The result, whose extension is the format of weights "
                  "(default: JSON on standard output)")
      ->type_name("FILE");
  addGraphFlags(command, request.settings);
  addExample(command, "graft convert face-0000.params -o face.safetensors");
  return command;
}

static CLI::App &addRun(CLI::App &app, Request &request) {
  CLI::App &command = addRunningCommand(
      app, "run", "Compile a graph and call it once", request);
  command
      .add_option("-o", request.output,
                  "The results: .json, .npz or .safetensors (default: JSON on "
                  "standard output)")
      ->type_name("FILE")
      ->check(endsIn({".json", ".npz", ".safetensors"}));
  addExample(command, "graft run face-symbol.json --inputs data=image.npy");
  return command;
}

static CLI::App &addBench(CLI::App &app, Request &request) {
  CLI::App &command = addRunningCommand(
      app, "bench", "Compile a graph and time its calls", request);
  command.add_option("--repeat", request.repeat, "The number of calls to time")
      ->capture_default_str()
      ->check(CLI::Range(1, 100'000'000));
  command.add_flag("--json", request.json, "Print the times as JSON");
  command.add_flag("--profile", request.settings.profile,
                   "Time each kernel too");
  command
      .add_option("--trace", request.trace,
                  "Profile, and write one call as a trace that Perfetto opens")
      ->type_name("FILE");
  addExample(command, "graft bench face-symbol.json --inputs data=image.npy "
                      "--threads 1 --profile");
  return command;
}

static CLI::App &addPrint(CLI::App &app, Request &request) {
  CLI::App &command = addPassCommand(
      app, "print", "Print a line for each node, with its types", request);
  addExample(command, "graft print face-symbol.json --shape data=1,3,112,112");
  return command;
}

static CLI::App &addInspect(CLI::App &app, Request &request) {
  CLI::App &command = addPassCommand(
      app, "inspect", "Show a graph's types, parameters, costs and devices",
      request);
  command.add_flag("--json", request.json, "Print it as JSON");
  addExample(command,
             "graft inspect face-symbol.json --shape data=batch,3,112,112");
  return command;
}

static CLI::App &addView(CLI::App &app, Request &request) {
  CLI::App &command = addPassCommand(
      app, "view", "Draw a graph with its shapes, through Graphviz", request);
  command.get_option("-o")
      ->description("The picture: .svg, .png, .pdf, or .dot for its source "
                    "(default: that, on standard output)")
      ->check(endsIn({".svg", ".png", ".pdf", ".dot"}));
  command.add_flag("--kernels", request.showsKernels,
                   "Show what is fused, and where it runs");
  addExample(command, "graft view face-symbol.json --shape data=1,3,112,112 "
                      "--kernels -o face.svg");
  return command;
}

static CLI::App &addGrad(CLI::App &app, Request &request) {
  CLI::App &command = addPassCommand(
      app, "grad", "Write a graph's gradient as a Graft graph", request);
  command.get_option("--grad")->required();
  addExample(command, "graft grad face-symbol.json --shape data=1,3,112,112 "
                      "--grad data -o gradient.json");
  return command;
}

static CLI::App &addOps(CLI::App &app, Request &request) {
  CLI::App &command =
      *app.add_subcommand("ops", "List the operators, or describe one");
  command.add_option(
      "name", request.subject,
      "mxnet or mindspore for one framework's, or an operator's name");
  command.add_flag("--reference", request.inFull,
                   "Print the whole reference, in Markdown");
  addExample(command, "graft ops Convolution");
  return command;
}

static CLI::App &addGenerate(CLI::App &app, Request &request) {
  CLI::App &command = *app.add_subcommand(
      "generate", "Write graft's own manual page, or its completion for Bash");
  command.add_option("what", request.subject, "man or bash")
      ->required()
      ->check(CLI::IsMember({"man", "bash"}));
  command
      .add_option("-o", request.output, "The result (default: standard output)")
      ->type_name("FILE");
  addExample(command, "graft generate bash -o graft.bash");
  return command;
}

static Error generate(const CLI::App &app, const Request &request) {
  OutputFiles files;
  if (Error error = files.write(request.output, [&](raw_ostream &os) {
        (request.subject == "man" ? writeManualPage : writeCompletion)(app, os);
      }))
    return error;
  return files.commit();
}

static ExitStatus report(Error error, ExitStatus status) {
  bool isInternal = error.isA<InternalError>();
  terminal::say(llvm::toString(std::move(error)) + '\n');
  if (isInternal)
    leaveReproducer();
  return isInternal ? Bug : status;
}

static ExitStatus execute(int argc, char **argv) {
  CLI::App app("graft compiles tensor graphs ahead of time.", "graft");
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App *, const CLI::Error &error) {
    return "graft: error: " + printable(error.what()) +
           "\nRun with --help for more information.\n";
  });

  Request request;
  app.set_version_flag("--version", "graft " GRAFT_VERSION,
                       "Print the version and exit");
  addExample(
      app,
      "graft compile face-symbol.json --shape data=1,3,112,112 -o libface.a");
  const std::pair<const CLI::App &, std::function<Error(const Request &)>>
      commands[] = {{addCompile(app, request), compile},
                    {addRun(app, request), run},
                    {addBench(app, request), bench},
                    {addView(app, request), view},
                    {addPrint(app, request), print},
                    {addInspect(app, request), inspect},
                    {addConvert(app, request), convert},
                    {addGrad(app, request), writeGradient},
                    {addOps(app, request), listOperators},
                    {addGenerate(app, request),
                     std::bind_front(generate, std::cref(app))}};

  try {
    app.parse(argc, argv);
    // After parsing, so that a misspelt command is named.
    if (app.get_subcommands().empty())
      throw CLI::RequiredError("A command");
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? Success : BadCommandLine;
  }
  if (request.output.empty())
    request.output = "-";
  request.settings.graph.note = [&](const Twine &message) {
    terminal::say(
        (printable(request.graph) + ": note: " + message + "\n").str());
  };
  request.settings.report = terminal::say;
  // Progress would get into a program that is printed on the same terminal.
  if (request.lastPhase == Phase::Object || request.output != "-")
    request.settings.progress = terminal::showProgress;
  if (const Settings &settings = request.settings;
      settings.triple || settings.cpu)
    if (Error error = host::Machine::create(settings.triple.value_or(""),
                                            settings.cpu.value_or(""))
                          .takeError())
      return report(std::move(error), BadCommandLine);

  Error error = llvm::find_if(commands, [](const auto &command) {
                  return command.first.parsed();
                })->second(request);
  terminal::endProgress();
  return error ? report(std::move(error), BadInput) : Success;
}

int main(int argc, char **argv) {
  llvm::InitLLVM process(argc, argv);
  handleFailures(argc, argv);
  return execute(argc, argv);
}
