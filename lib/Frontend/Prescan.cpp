// Clang decides whether to track locations before it reads the first token, so
// the files that will need them have to be found by a search of their text.

#include "Prescan.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/FileManager.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace clang;

/// Whether "spd" is a word with another word after it, in a text that has a
/// pragma or names one of ours. That covers pragmas that macros put together.
static bool mentionsPragma(StringRef Text) {
  for (size_t At = 0; (At = Text.find("spd", At)) != StringRef::npos; At += 3) {
    if (At && isAsciiIdentifierContinue(Text[At - 1]))
      continue;
    StringRef After = Text.substr(At + 3), Next = After.ltrim(" \t\\\r\n");
    if (Next.size() == After.size() || Next.empty() ||
        !isAsciiIdentifierStart(Next.front()))
      continue;
    if (Next.starts_with("region") || Next.starts_with("offload") ||
        Text.substr(0, At).take_back(64).contains("ragma"))
      return true;
  }
  return false;
}

namespace {
class Search {
public:
  explicit Search(Preprocessor &PP) : PP(PP) {}

  bool run() {
    SourceManager &SM = PP.getSourceManager();
    FileID Main = SM.getMainFileID();
    if (Main.isInvalid())
      return false;
    OptionalDirectoryEntryRef Working =
        PP.getFileManager().getOptionalDirectoryRef(".");
    for (const std::string &Name : PP.getPreprocessorOpts().Includes)
      addHeader(Name, /*IsAngled=*/false, Working);
    // The driver turns `-include X` into `-include-pch X.pch` if it can.
    if (StringRef PCH = PP.getPreprocessorOpts().ImplicitPCHInclude;
        !PCH.empty())
      addFile(PCH.rsplit('.').first);
    for (const auto &Macro : PP.getPreprocessorOpts().Macros)
      if (mentionsPragma(Macro.first))
        return true;

    OptionalFileEntryRef File = SM.getFileEntryRefForID(Main);
    if (scan(SM.getBufferDataOrNone(Main).value_or(""),
             File ? File->getDir() : Working))
      return true;
    for (size_t I = 0; I < Headers.size(); ++I) {
      FileEntryRef Header = Headers[I];
      auto Buffer = PP.getFileManager().getBufferForFile(Header);
      if (Buffer && scan((*Buffer)->getBuffer(), Header.getDir()))
        return true;
    }
    return false;
  }

private:
  bool scan(StringRef Text, OptionalDirectoryEntryRef Folder) {
    if (mentionsPragma(Text))
      return true;
    while (!(Text = Text.split('#').second.ltrim(" \t")).empty()) {
      if (!Text.consume_front("include"))
        continue;
      Text = Text.ltrim(" \t");
      bool IsAngled = Text.consume_front("<");
      if (IsAngled || Text.consume_front("\""))
        addHeader(Text.substr(0, Text.find_first_of("\">\n")), IsAngled,
                  Folder);
    }
    return false;
  }

  /// Looks only at the file manager, whose cache the real #include then hits.
  void addHeader(StringRef Name, bool IsAngled,
                 OptionalDirectoryEntryRef Folder) {
    if (llvm::sys::path::is_absolute(Name)) {
      addFile(Name);
      return;
    }
    if (!IsAngled && Folder && addFile(Folder->getName() + "/" + Name))
      return;
    if (!Searched.insert(((IsAngled ? "<" : "") + Name).str()).second)
      return;
    HeaderSearch &Paths = PP.getHeaderSearchInfo();
    for (auto Path = IsAngled ? Paths.angled_dir_begin()
                              : Paths.quoted_dir_begin();
         Path != Paths.system_dir_begin(); ++Path)
      if (Path->isNormalDir() && addFile(Path->getName() + "/" + Name))
        return;
  }

  bool addFile(const Twine &Path) {
    OptionalFileEntryRef File =
        PP.getFileManager().getOptionalFileRef(Path.str());
    // A pipe or a device can be read only once.
    if (File && File->getSize() > 0 && !File->isNamedPipe())
      Headers.insert(*File);
    return File.has_value();
  }

  Preprocessor &PP;
  llvm::SetVector<FileEntryRef> Headers;
  llvm::StringSet<> Searched;
};
} // namespace

bool sluice::mayHavePragmas(Preprocessor &PP) { return Search(PP).run(); }
