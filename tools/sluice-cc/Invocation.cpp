// Reads a clang command line. Arguments that mean nothing to the driver pass
// through in order, and a response file stays one unless it must be edited.

#include "Invocation.h"
#include <algorithm>
#include <cctype>
#include <fstream>
#include <string_view>
#include <sys/stat.h>

using namespace sluice;

bool sluice::isAmong(const std::string &Word, std::string_view List) {
  return Word.find(' ') == std::string::npos &&
         List.find(' ' + Word + ' ') != std::string_view::npos;
}

static bool startsWith(std::string_view Word, std::string_view Prefix) {
  return Word.substr(0, Prefix.size()) == Prefix;
}

static bool takesValue(const std::string &Flag) {
  return startsWith(Flag, "-X") ||
         isAmong(Flag,
                 " -o -x -I -D -U -L -l -B -F -T -u -e -z -MF -MT -MQ -MJ"
                 " -include -include-pch -imacros -isystem -isystem-after"
                 " -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore"
                 " -isysroot -iwithsysroot -ivfsoverlay -cxx-isystem -mllvm"
                 " -target -arch -rpath -resource-dir -working-directory"
                 " -dumpdir -dependency-file -serialize-diagnostics --config"
                 " --serialize-diagnostics --sysroot --param --output"
                 " --language --include --include-directory --define-macro"
                 " -J -module-dir -fintrinsic-modules-path -mmlir ");
}

static bool stopsBeforeLink(const std::string &Flag) {
  return isAmong(Flag, " -c -S -E -M -MM -fsyntax-only -emit-ast --precompile"
                       " --analyze --compile --assemble --preprocess"
                       " --emit-static-lib --cuda-device-only"
                       " --offload-device-only ");
}

static bool isSluiceOption(std::string_view Word) {
  return startsWith(Word, "--sluice-") || startsWith(Word, "-sluice-");
}

/// Splits a response file by GNU's rules: quotes group, a backslash escapes.
static Words splitWords(std::istream &In) {
  Words Result;
  bool InWord = false;
  char Quote = 0;
  for (char C; In.get(C);) {
    if (!Quote && std::isspace(static_cast<unsigned char>(C))) {
      InWord = false;
      continue;
    }
    if (!InWord)
      Result.emplace_back();
    InWord = true;
    if (C == '\\') {
      if (In.get(C))
        Result.back() += C;
    } else if (Quote ? C == Quote : C == '"' || C == '\'') {
      Quote = Quote ? 0 : C;
    } else {
      Result.back() += C;
    }
  }
  return Result;
}

/// Appends Word, or the words of the response file that it names. A pipe can
/// be read only once, so it is left to clang, as is a file that names itself.
static void expand(const std::string &Word, Words &Open, Words &Into) {
  struct stat Status;
  if (!startsWith(Word, "@") || stat(Word.c_str() + 1, &Status) != 0 ||
      !S_ISREG(Status.st_mode) || std::count(Open.begin(), Open.end(), Word)) {
    Into.push_back(Word);
    return;
  }
  std::ifstream File(Word.substr(1));
  Open.push_back(Word);
  for (const std::string &Inner : splitWords(File))
    expand(Inner, Open, Into);
  Open.pop_back();
}

/// A header is precompiled, and not linked.
static bool isHeader(const std::string &Path, const std::string &Language) {
  if (Language != "none")
    return Language.find("header") != std::string::npos;
  return isAmong(Path.substr(std::min(Path.rfind('.'), Path.size())),
                 " .h .H .hh .hpp .hxx ");
}

static std::string archOf(const std::string &Triple) {
  std::string Name = Triple.substr(0, Triple.find('-'));
  return Name == "amd64" ? "x86_64" : Name == "arm64" ? "aarch64" : Name;
}

static void noteFlag(const std::string &Flag, Invocation &Call) {
  std::string Value = Flag.substr(Flag.find('=') + 1);
  if (stopsBeforeLink(Flag))
    Call.StopsBeforeLink = true;
  else if (Flag == "-flto" || startsWith(Flag, "-flto="))
    Call.LTO = Value == "thin" ? LTOMode::Thin : LTOMode::Full;
  else if (Flag == "-fno-lto")
    Call.LTO = LTOMode::None;
  else if (startsWith(Flag, "-fuse-ld=") || startsWith(Flag, "--ld-path="))
    Call.Linker = Value;
  else if (startsWith(Flag, "--target="))
    Call.Arch = archOf(Value);
  else if (isAmong(Flag, " -m16 -m32 -mx32 -m64 "))
    Call.IsNarrow = Flag != "-m64";
  else if (isAmong(Flag, " -static --static -static-pie "))
    Call.IsStatic = true;
  else if (Flag == "-r")
    Call.IsStatic = Call.IsBare = true;
  else if (isAmong(Flag, " -nostdlib -nodefaultlibs "))
    Call.IsBare = true;
  else if (startsWith(Flag, "-l") || startsWith(Flag, "-Wl,"))
    Call.HasLinkerInput = true;
  else if (Flag == "--help" || Flag == "-help")
    Call.WantsHelp = true;
  else if (Flag == "--version")
    Call.WantsVersion = true;
  else if (Flag.rfind("-Rpass", 0) == 0 ||
           Flag.rfind("-fsave-optimization-record", 0) == 0)
    Call.WantsRemarks = true;
}

Invocation sluice::parseInvocation(const Words &Arguments) {
  Words All, Open;
  for (const std::string &Word : Arguments)
    expand(Word, Open, All);

  Invocation Call;
  std::string Language = "none";
  bool OnlyInputs = false;
  for (size_t I = 0; I < All.size(); ++I) {
    std::string Word = All[I];
    // The linker's flags must follow the inputs, so "--" has to go.
    if (Word == "--" && !OnlyInputs) {
      OnlyInputs = true;
      continue;
    }
    if (OnlyInputs && Word.size() > 1 && Word[0] == '-')
      Word.insert(0, "./");
    bool HasNext = I + 1 < All.size();
    if (Word == "-mllvm" && HasNext && isSluiceOption(All[I + 1]))
      Word = All[++I];
    if (isSluiceOption(Word)) {
      Call.Options.push_back(Word.substr(Word.find("-sluice-")));
      continue;
    }

    Call.Arguments.push_back(Word);
    if (takesValue(Word) && HasNext) {
      const std::string &Value = Call.Arguments.emplace_back(All[++I]);
      if (Word == "-x" || Word == "--language")
        Language = Value;
      else if (Word == "-target")
        noteFlag("--target=" + Value, Call);
      else if (Word == "-l" || Word == "-Xlinker")
        Call.HasLinkerInput = true;
    } else if (takesValue(Word)) {
      // Clang reports the missing value; it must not take one of our flags.
      Call.StopsBeforeLink = true;
    } else if (startsWith(Word, "-x")) {
      Language = Word.substr(2);
    } else if (Word.size() > 1 && Word[0] == '-') {
      noteFlag(Word, Call);
    } else {
      Call.HasLinkerInput |= !isHeader(Word, Language);
      Call.Inputs.push_back({Call.Arguments.size() - 1, Language});
    }
  }

  Call.Expanded = Call.Arguments;
  if (Call.IsNarrow)
    Call.Arch = "i386";

  // Response files exist to keep a command short: keep them where we can.
  bool FilesAreClean =
      std::count_if(All.begin(), All.end(), isSluiceOption) ==
      std::count_if(Arguments.begin(), Arguments.end(), isSluiceOption);
  if (All != Arguments && FilesAreClean && !OnlyInputs) {
    Call.Arguments.clear();
    for (size_t I = 0; I < Arguments.size(); ++I) {
      size_t Option = I + (Arguments[I] == "-mllvm");
      if (Option == Arguments.size() || !isSluiceOption(Arguments[Option]))
        Call.Arguments.push_back(Arguments[I]);
    }
  }
  return Call;
}
