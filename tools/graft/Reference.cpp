//===- Reference.cpp - The command line, described for other programs -----===//

#include "Reference.h"

#include "llvm/ADT/StringExtras.h"

#include <CLI/CLI.hpp>

using namespace graft;

static std::vector<const CLI::App *> commandsOf(const CLI::App &app) {
  return app.get_subcommands([](const CLI::App *) { return true; });
}

static std::vector<std::string> flagsOf(const CLI::Option &option) {
  std::vector<std::string> flags;
  for (const std::string &name : option.get_snames())
    flags.push_back("-" + name);
  for (const std::string &name : option.get_lnames())
    flags.push_back("--" + name);
  return flags;
}

/// CLI11 shows them only in the type's name, as in `TEXT:{a,b}`.
static std::vector<std::string> choicesOf(const CLI::Option &option) {
  std::string type = option.get_type_name();
  SmallVector<StringRef> choices;
  llvm::SplitString(StringRef(type).split(":{").second, choices, ",}");
  return {choices.begin(), choices.end()};
}

static bool takesValue(const CLI::Option &option) {
  return option.get_items_expected_max() != 0;
}

static std::string valueOf(const CLI::Option &option) {
  std::string type = option.get_type_name();
  return choicesOf(option).empty() ? StringRef(type).split(':').first.str()
                                   : llvm::join(choicesOf(option), "|");
}

/// One line of text, which may begin with a dot.
static std::string roff(StringRef text) {
  return "\\&" + llvm::join(llvm::split(text, '-'), "\\-");
}

static void writeOption(const CLI::Option &option, raw_ostream &os) {
  os << ".TP\n";
  if (option.nonpositional())
    os << "\\fB" << roff(llvm::join(flagsOf(option), ", ")) << "\\fR "
       << roff(takesValue(option) ? valueOf(option) : "");
  else
    os << "\\fI" << roff(option.get_name()) << "\\fR";
  os << '\n' << roff(option.get_description()) << ".\n";
}

/// Whether `other` has `option` too, with the same meaning.
static bool isIn(const CLI::App &other, const CLI::Option &option) {
  const CLI::Option *found = other.get_option_no_throw(option.get_name());
  return found && found->get_description() == option.get_description();
}

void graft::writeManualPage(const CLI::App &app, raw_ostream &os) {
  os << ".TH GRAFT 1 \"\" " << '"' << app.version() << "\"\n"
     << R"(.SH NAME
graft \- compile tensor graphs ahead of time
.SH SYNOPSIS
\fBgraft\fR \fIcommand\fR [\fIflag\fR]... [\fIfile\fR]
.SH DESCRIPTION
graft turns a JSON graph and its weights into an object file or a library, and a C header.
The graph is a Graft graph or one of MXNet's symbol files.
.SH COMMANDS
)";
  // Most flags are the same for all commands that compile.
  const CLI::App &compile = *app.get_subcommand("compile"),
                 &run = *app.get_subcommand("run");
  auto isCommon = [&](const CLI::Option *option) {
    return isIn(compile, *option) && isIn(run, *option);
  };
  for (const CLI::App *command : commandsOf(app)) {
    os << ".SS graft " << command->get_name() << '\n'
       << roff(command->get_description()) << ".\n";
    bool takesAll = command->get_options(isCommon).size() ==
                    run.get_options(isCommon).size();
    if (takesAll)
      os << "It also takes the flags for every model.\n";
    for (const CLI::Option *option : command->get_options())
      if (option != command->get_help_ptr() && !(takesAll && isCommon(option)))
        writeOption(*option, os);
    os << ".PP\n.EX\n";
    std::string example = command->get_footer();
    for (StringRef line : llvm::split(StringRef(example).trim(), '\n'))
      os << roff(line) << '\n';
    os << ".EE\n";
  }
  os << ".SH FLAGS FOR EVERY MODEL\n";
  for (const CLI::Option *option : run.get_options(isCommon))
    writeOption(*option, os);
  os << R"(.SH EXIT STATUS
0 for success, 1 for bad input, 2 for a wrong command line, and 70 for a fault of graft's own.
.SH ENVIRONMENT
.TP
.B CC
The C compiler that links a shared library.
.TP
.B NO_COLOR
Turns colours off.
.TP
.B TMPDIR
Where large temporary files go; by default /var/tmp.
.SH SEE ALSO
The manual, in share/doc/graft of the installation.
)";
}

static void writeCases(const CLI::App &command, raw_ostream &os) {
  std::vector<std::string> flags, words;
  for (const CLI::App *inner : commandsOf(command))
    words.push_back(inner->get_name());
  std::string name = command.get_parent() ? command.get_name() : "";
  for (const CLI::Option *option : command.get_options()) {
    llvm::append_range(flags, flagsOf(*option));
    if (!option->nonpositional())
      llvm::append_range(words, choicesOf(*option));
    else if (!choicesOf(*option).empty())
      os << formatv("    {0},{1},*) words='{2}' ;;\n", name, option->get_name(),
                    llvm::join(choicesOf(*option), " "));
  }
  os << formatv("    {0},*,-*) words='{1}' ;;\n", name, llvm::join(flags, " "));
  if (!words.empty())
    os << formatv("    {0},[!-]*) words='{1}' ;;\n", name,
                  llvm::join(words, " "));
}

void graft::writeCompletion(const CLI::App &app, raw_ostream &os) {
  os << R"(# Completes graft's commands, flags and choices, and otherwise file names.
_graft() {
  local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} command= words=
  ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
  # Bash splits --flag=value into three words.
  if [[ $word == = ]]; then word=; elif [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case "$command,$flag,$word" in
    *,--cpu,*) words='native portable' ;;
    ops,*,[!-]* | ops,*,) words="$(graft ops 2>/dev/null | sed '/^#/d; s/[(),]//g') mxnet mindspore" ;;
)";
  writeCases(app, os);
  for (const CLI::App *command : commandsOf(app))
    writeCases(*command, os);
  os << R"(  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _graft graft
)";
}
