// Two source files may emit different files of one name. The one with the
// shorter path then keeps the top of the folder, and all files of the other go
// to a subfolder, even if they were there first. So the folder's contents do
// not depend on the order of a parallel build.
//
// The file .sources says what each source has emitted, and is the lock. Its
// paths are relative to the folder, so they do not depend on where a build is.

#include "sluice/Support/EmitFolder.h"
#include "sluice/Support/Diagnostics.h"
#include "sluice/Support/Reasons/Target.def"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <filesystem>
#include <map>
#include <set>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace sluice;
namespace fs = std::filesystem;

std::string sluice::absolutePath(StringRef File) {
  SmallString<128> Path(File);
  sys::fs::make_absolute(Path);
  sys::path::remove_dots(Path);
  return Path.str().str();
}

std::string sluice::unitOf(const Module &M) {
  return absolutePath(M.getSourceFileName());
}

/// A nest that waited for the link has its host's places, and no subprogram.
static const DISubprogram *subprogramOf(const Function &F) {
  if (const DISubprogram *Own = F.getSubprogram())
    return Own;
  for (const Instruction &I : instructions(F))
    if (const DILocation *Place = I.getDebugLoc())
      return Place->getInlinedAtScope()->getSubprogram();
  return nullptr;
}

std::string sluice::unitOf(const Function &F) {
  const Module &M = *F.getParent();
  const DISubprogram *Source =
      M.getSourceFileName() == "ld-temp.o" ? subprogramOf(F) : nullptr;
  if (!Source)
    return unitOf(M);
  const DICompileUnit &Unit = *Source->getUnit();
  SmallString<128> Path(Unit.getFilename());
  sys::path::make_absolute(Unit.getDirectory(), Path);
  return absolutePath(Path);
}

static std::string safeName(StringRef Name) {
  std::string Safe = Name.take_front(200).str();
  for (auto [Position, C] : enumerate(Safe))
    if (!isAlnum(C) && (!Position || (C != '-' && C != '.')))
      C = '_';
  return Safe;
}

static std::string digest(StringRef Text) {
  return utohexstr(xxh3_64bits(Text), /*LowerCase=*/true, 16);
}

namespace {
struct ShorterFirst {
  bool operator()(StringRef A, StringRef B) const {
    return std::pair(A.size(), A) < std::pair(B.size(), B);
  }
};

/// From a file's name to a digest of its contents.
using Files = std::map<std::string, std::string>;
using Index = std::map<std::string, Files, ShorterFirst>;

/// Who is at the top of the folder.
struct Top {
  explicit Top(const Index &Emitted);

  Files Contents;
  std::set<std::string> Sources;
};
} // namespace

Top::Top(const Index &Emitted) {
  for (const auto &[Source, Own] : Emitted) {
    if (any_of(Own, [&](const auto &File) {
          auto Other = Contents.find(File.first);
          return Other != Contents.end() && Other->second != File.second;
        }))
      continue;
    Sources.insert(Source);
    Contents.insert(Own.begin(), Own.end());
  }
}

static Index parseIndex(StringRef Text) {
  Index Emitted;
  for (StringRef Line : split(Text, '\n')) {
    auto [Digest, Rest] = Line.split(' ');
    auto [Name, Source] = Rest.split(' ');
    if (!Source.empty() && !Name.empty() && !Name.contains('/'))
      Emitted[Source.str()][Name.str()] = Digest.str();
  }
  return Emitted;
}

static std::string printIndex(const Index &Emitted) {
  std::string Text;
  for (const auto &[Source, Own] : Emitted)
    for (const auto &[Name, Digest] : Own)
      Text += Digest + ' ' + Name + ' ' + Source + '\n';
  return Text;
}

static fs::path subfolder(const fs::path &Folder, StringRef Source) {
  return Folder /
         (safeName(sys::path::stem(Source)) + "-" + digest(Source).substr(8));
}

static std::error_code writeWhole(const fs::path &File, StringRef Contents) {
  if (std::error_code Status =
          sys::fs::create_directories(File.parent_path().string()))
    return Status;
  return errorToErrorCode(writeToOutput(File.string(), [&](raw_ostream &OS) {
    OS << Contents;
    return Error::success();
  }));
}

/// Moves the files of each source that has lost or gained the top. Files that
/// the user has deleted are skipped.
static void relocate(const fs::path &Folder, const Index &Emitted,
                     const Top &Before, const Top &After) {
  std::error_code Ignored;
  // Leavers go first, as the others may take their names.
  for (bool Leaves : {true, false})
    for (const auto &[Source, Own] : Emitted) {
      if (Before.Sources.count(Source) != size_t(Leaves) ||
          After.Sources.count(Source) == size_t(Leaves))
        continue;
      fs::path Sub = subfolder(Folder, Source);
      for (const auto &[Name, Digest] : Own) {
        if (!Leaves)
          fs::rename(Sub / Name, Folder / Name, Ignored);
        else if (auto Old = MemoryBuffer::getFile((Folder / Name).string()))
          writeWhole(Sub / Name, (*Old)->getBuffer());
      }
      if (!Leaves)
        fs::remove(Sub, Ignored);
    }
  for (const auto &[Name, Digest] : Before.Contents)
    if (!After.Contents.count(Name))
      fs::remove(Folder / Name, Ignored);
}

static std::error_code place(const fs::path &Folder, StringRef Unit,
                             const std::string &Name, StringRef Contents) {
  std::error_code Status = sys::fs::create_directories(Folder.string());
  int Descriptor = -1;
  if (!Status)
    Status = sys::fs::openFileForReadWrite((Folder / ".sources").string(),
                                           Descriptor, sys::fs::CD_OpenAlways,
                                           sys::fs::OF_None);
  if (Status)
    return Status;
  scope_exit Unlock([&] { close(Descriptor); });
  // LLVM's file locks do not keep the threads of one process apart.
  sys::RetryAfterSignal(-1, flock, Descriptor, LOCK_EX);
  SmallString<0> Text;
  if (Error E = sys::fs::readNativeFileToEOF(Descriptor, Text))
    return errorToErrorCode(std::move(E));

  std::string Source = fs::proximate(Unit.str(), Folder, Status).string();
  if (Status)
    Source = Unit.str();
  replace(Source, '\n', ' ');
  Index Emitted = parseIndex(Text), Updated = Emitted;
  Updated[Source][Name] = digest(Contents);
  Top After(Updated);
  relocate(Folder, Emitted, Top(Emitted), After);

  std::string NewText = printIndex(Updated);
  if (pwrite(Descriptor, NewText.data(), NewText.size(), 0) < 0 ||
      ftruncate(Descriptor, NewText.size()))
    return errnoAsErrorCode();
  return writeWhole(
      (After.Sources.count(Source) ? Folder : subfolder(Folder, Source)) / Name,
      Contents);
}

Error sluice::writeEmitted(StringRef Folder, StringRef Unit, StringRef Name,
                           StringRef Extension, StringRef Contents) {
  std::string File = safeName(Name) + Extension.str();
  if (std::error_code Status = place(Folder.str(), Unit, File, Contents))
    return refuse(Reason::CannotWrite, {},
                  {(Folder + "/" + File).str(), Status.message()});
  return Error::success();
}
