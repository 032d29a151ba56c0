// Prints the tables of diagnostics and options: as pages of docs/, and as the
// list in the drivers' --help.

#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Options.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace sluice;

static constexpr StringLiteral Notice =
    "<!-- Generated: edit the table in the source, then run "
    "`ninja -C build sluice-update-docs`. -->\n";

/// Text as a table cell, with an ellipsis for each argument.
static std::string cell(StringRef Text) {
  std::string Result;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (I + 2 < Text.size() && Text[I] == '{' && isDigit(Text[I + 1]) &&
        Text[I + 2] == '}') {
      Result += "…";
      I += 2;
      continue;
    }
    if (StringRef("|*<_\\[").contains(Text[I]))
      Result += '\\';
    Result += Text[I];
  }
  return Result;
}

static void printDiagnostics(raw_ostream &OS) {
  static constexpr struct {
    StringLiteral File, Name, Message, Fix;
  } Rows[] = {
#undef SLUICE_REASON
#define SLUICE_REASON(Name, Message, Fix) {__FILE__, #Name, Message, Fix},
#include "sluice/Support/Reasons.def"
  };
  OS << Notice << R"(# Diagnostics

Every message has the form `file:line: subject: message [Name]; fix`. The name is stable. Below, … stands for a name or number from your code.
Where a part of a fix could not be followed, such as to define `free`, the message leaves it out or gives another.

| Kind | Is a | Flag |
|---|---|---|
| An unmet pragma | warning | `-Werror=pass-failed` makes it an error, `-Wno-pass-failed` hides it |
| A missed split, or the end of a cascade | remark | `-Rpass-missed=sluice` |
| What was split, fused and cascaded | remark | `-Rpass=sluice` |

What the passes say also goes into the file that `-fsave-optimization-record` writes.
)";
  StringRef Section;
  for (const auto &Row : Rows) {
    if (Row.File != Section)
      OS << "\n## " << sys::path::stem(Row.File)
         << "\n\n| Name | Message | Fix |\n|---|---|---|\n";
    Section = Row.File;
    OS << "| `" << Row.Name << "` | " << cell(Row.Message) << " | "
       << cell(Row.Fix) << " |\n";
  }
}

static void printOptions(raw_ostream &OS) {
  OS << Notice << R"(# Options

| With | Write |
|---|---|
| `sluice-cc`, `sluice-c++`, `sluice-flang` | `--sluice-NAME=VALUE` |
| `clang` with the plugin | `-mllvm -sluice-NAME=VALUE` |
| `opt` with the plugin | `-sluice-NAME=VALUE` |

No option is needed. By default structs are split, the target is `cpu`, no files are emitted, and sizes are chosen automatically.
Under `-flto`, the options of the compile travel to the link in the bitcode.

| Option | Meaning | Value |
|---|---|---|
)";
  for (const OptionInfo &Info : allOptions())
    OS << "| `-sluice-" << Info.Name << "` | " << cell(Info.Help) << " | "
       << cell(Info.Valid) << " |\n";
}

/// As a C++ string literal.
static void printHelp(raw_ostream &OS) {
  OS << "R\"help(";
  for (const OptionInfo &Info : allOptions())
    OS << "  " << left_justify(("--sluice-" + Info.Name + "=").str(), 26)
       << Info.Help << ":\n"
       << indent(28) << Info.Valid << '\n';
  OS << ")help\"\n";
}

int main(int Argc, char **Argv) {
  StringRef Page = Argc == 2 ? Argv[1] : "";
  if (Page == "diagnostics") {
    printDiagnostics(outs());
  } else if (Page == "options") {
    printOptions(outs());
  } else if (Page == "help") {
    printHelp(outs());
  } else {
    errs() << "usage: sluice-reference diagnostics|options|help\n";
    return 2;
  }
}
