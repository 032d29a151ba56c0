// sluice-flang: flang with Sluice. Flang gets a marked copy of each source that
// has directives, and every other file as it is.

#include "Driver.h"
#include "Marking.h"
#include "sluice/Support/FortranMarks.h"
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>

using namespace sluice;
using namespace sluice::fortran;
namespace fs = std::filesystem;

static constexpr char DriverName[] = "sluice-flang";

namespace {
/// What flang's options say, beyond an Invocation.
struct Settings {
  Dialect Form;
  bool HasForm = false;
  std::string DebugInfo = "none";
  bool IsSilent = false, WarningsAreErrors = false;
};

/// A folder for the copies, which goes with its owner.
class Scratch {
public:
  ~Scratch() {
    std::error_code Ignored;
    if (!Root.empty())
      fs::remove_all(Root, Ignored);
  }
  /// Returns the copy's path, which is empty if it cannot be written.
  std::string write(const std::string &Original, const std::string &Text);
  /// Lets flang find from a copy what it would from the original. Nothing may
  /// be written after this, as it could go through a link.
  void linkNeighbours(const fs::path &Copy) const;

  std::string Root;
};
} // namespace

std::string Scratch::write(const std::string &Original,
                           const std::string &Text) {
  std::error_code Failure;
  if (Root.empty()) {
    std::string Pattern = fs::temp_directory_path(Failure) / "sluice-XXXXXX";
    if (Failure || !mkdtemp(Pattern.data()))
      return "";
    Root = fs::absolute(Pattern).lexically_normal();
  }
  fs::path Copy = Root + fs::absolute(Original).lexically_normal().string();
  fs::create_directories(Copy.parent_path(), Failure);
  return std::ofstream(Copy) << Text << std::flush ? Copy : "";
}

void Scratch::linkNeighbours(const fs::path &Copy) const {
  std::error_code Ignored;
  for (fs::path Folder = Copy.parent_path(); Folder != Root;
       Folder = Folder.parent_path())
    for (const fs::path &Entry :
         fs::directory_iterator(Folder.string().substr(Root.size()), Ignored))
      fs::create_symlink(Entry, Folder / Entry.filename(), Ignored);
}

static Settings readSettings(const Words &Arguments) {
  Settings Found;
  for (size_t I = 0; I < Arguments.size(); ++I) {
    const std::string &Flag = Arguments[I];
    if (Flag == "-I" && I + 1 < Arguments.size()) {
      Found.Form.IncludeFolders.push_back(Arguments[++I]);
    } else if (startsWith(Flag, "-I")) {
      Found.Form.IncludeFolders.push_back(Flag.substr(2));
    } else if (Flag == "-ffixed-form" || Flag == "-ffree-form") {
      Found.HasForm = true;
      Found.Form.IsFixedForm = Flag == "-ffixed-form";
    } else if (startsWith(Flag, "-ffixed-line-length")) {
      int Length = std::atoi(Flag.c_str() + Flag.find_last_of("-=") + 1);
      Found.Form.LineLength = Length ? Length : INT32_MAX;
    } else if (startsWith(Flag, "-fd-lines-as-")) {
      Found.Form.ReadsDebugLines = Flag == "-fd-lines-as-code";
    } else if (Flag == "-fopenmp" || startsWith(Flag, "-fopenmp=") ||
               Flag == "-fno-openmp") {
      // Flang makes no code for libgomp.
      Found.Form.HasOpenMP =
          Flag != "-fno-openmp" && Flag != "-fopenmp=libgomp";
    } else if (Flag == "-g0") {
      Found.DebugInfo = "none";
    } else if (Flag == "-g1" || startsWith(Flag, "-gline-")) {
      Found.DebugInfo = "lines";
    } else if (Flag == "-g" || Flag == "-g2" || Flag == "-g3" ||
               startsWith(Flag, "-gdwarf")) {
      Found.DebugInfo = "full";
    }
    Found.IsSilent |= Flag == "-w";
    Found.WarningsAreErrors |= Flag == "-Werror";
  }
  return Found;
}

static bool hasExtension(const std::string &Path, const char *List) {
  std::string Extension = fs::path(Path).extension();
  return !Extension.empty() && isAmong(Extension, List);
}

static bool isFixedForm(const std::string &Path) {
  return hasExtension(Path, " .f .F .f77 .F77 .ff .for .FOR .fpp .FPP ");
}

static bool isFortran(const std::string &Path, const std::string &Language) {
  if (Language != "none")
    return startsWith(Language, "f95");
  return isFixedForm(Path) ||
         hasExtension(Path, " .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 .f18"
                            " .F18 .ff90 .ff95 .i .cuf .CUF ");
}

/// Puts marked copies in the place of sources in Call.Expanded. HasMarks also
/// counts those that `sluice-flang -E` has left in a source.
static bool markSources(Invocation &Call, Settings Given, Scratch &Copies,
                        bool &HasMarks) {
  bool Succeeds = true;
  Words NeedNeighbours;
  for (const auto &[Index, Language] : Call.Inputs) {
    std::string &Path = Call.Expanded[Index];
    if (!isFortran(Path, Language))
      continue;
    if (!Given.HasForm)
      Given.Form.IsFixedForm = isFixedForm(Path);
    // As flang names it, in `__FILE__` too.
    std::vector<Line> Lines = readLines(fs::path(".") / Path, Given.Form);
    HasMarks |= std::any_of(Lines.begin(), Lines.end(), [](const Line &Each) {
      return contains(Each.Text, MarkFunction);
    });
    bool HidesIncludes = includesByMacro(Lines, Given.Form);
    MarkedSource Marked = markSource(std::move(Lines), Given.Form);
    if (Given.IsSilent)
      Marked.Problems.clear();
    for (const auto &[Place, Problem] : Marked.Problems) {
      std::fprintf(stderr, "%s: %s: %s\n", Place.c_str(),
                   Given.WarningsAreErrors ? "error" : "warning",
                   Problem.c_str());
      Succeeds &= !Given.WarningsAreErrors;
    }
    if (Marked.Text.empty())
      continue;
    std::string Copy = Copies.write(Path, Marked.Text);
    if (Copy.empty()) {
      std::fprintf(stderr,
                   "%s: error: cannot write a marked copy of %s; set TMPDIR to "
                   "a folder that has room\n",
                   DriverName, Path.c_str());
      return false;
    }
    Path = Copy;
    HasMarks = true;
    if (HidesIncludes)
      NeedNeighbours.push_back(Copy);
  }
  for (const std::string &Copy : NeedNeighbours)
    Copies.linkNeighbours(Copy);
  return Succeeds;
}

static int runFlang(const std::string &Name, Words Command, Invocation Call,
                    const std::string &Plugin) {
  Settings Given = readSettings(Call.Expanded);
  for (const std::string &Option : Call.Options)
    if (startsWith(Option, "-sluice-directives"))
      Given.Form.TakesDirectives =
          !isAmong(Option.substr(Option.find('=') + 1), " 0 false ");
  bool Compiles =
      std::any_of(Call.Inputs.begin(), Call.Inputs.end(), [&](const auto &In) {
        const std::string &Path = Call.Expanded[In.Index];
        return isFortran(Path, In.Language) || hasExtension(Path, " .ll .bc ");
      });
  Scratch Copies;
  bool HasMarks = false;
  if (!markSources(Call, Given, Copies, HasMarks))
    return 1;

  // Flang's default lets each device fuse as it likes. A later flag wins.
  if (Compiles)
    append(Command, {"-ffp-contract=off", "-fpass-plugin=" + Plugin,
                     "-D__SLUICE__=" SLUICE_VERSION_NUMBER});
  append(Command, Copies.Root.empty() ? Call.Arguments : Call.Expanded);
  Words Options = Call.Options;
  // Only debug information has places and names. The plugin takes it out again.
  if (HasMarks) {
    append(Command, {"-Xflang", "-debug-info-kind=standalone"});
    Options.push_back("-" + std::string(CopiesOption) + "=" + Given.DebugInfo +
                      "," + Copies.Root);
  }
  for (const std::string &Option : Compiles ? Options : Words())
    append(Command, {"-Xflang", "-mllvm", "-Xflang", Option});
  if (Call.links())
    append(Command, linkFlags(Name, Call, Plugin));
  if (Call.WantsHelp || Call.WantsVersion)
    return describe(Name, Call, Command);
  return Copies.Root.empty() ? replaceProcess(Name, Command)
                             : runAndWait(Name, Command);
}

int main(int Argc, char **Argv) {
  return runCompiler(DriverName, "flang", Words(Argv + 1, Argv + Argc),
                     runFlang);
}
