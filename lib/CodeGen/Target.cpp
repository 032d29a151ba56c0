// What every target needs: embedded bytes, emitted files and source places.

#include "sluice/CodeGen/Target.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace sluice;

DebugLoc TargetContext::locate(const stream::Node &N) const {
  if (!Where || !N.Line)
    return Where;
  return DILocation::get(Host.getContext(), N.Line, N.Column,
                         Where->getScope());
}

Image sluice::embedBytes(Module &Host, StringRef Bytes) {
  Constant *Data = ConstantDataArray::getString(Host.getContext(), Bytes);
  auto *Global =
      new GlobalVariable(Host, Data->getType(), true,
                         GlobalValue::PrivateLinkage, Data, "sluice.image");
  Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Global->setAlignment(Align(16));
  return {Global, Bytes.size()};
}

/// Moves Folder to a subfolder if a source file elsewhere has already emitted
/// a file of this name. Creating a folder is the atomic step of a claim, so
/// this holds in parallel builds.
static void avoidCollision(const TargetContext &Context, StringRef Name,
                           SmallVectorImpl<char> &Folder) {
  SmallString<128> Source(Context.Where ? Context.Where->getFilename()
                                        : Context.Host.getSourceFileName());
  if (Context.Where)
    sys::path::make_absolute(Context.Where->getDirectory(), Source);
  sys::fs::make_absolute(Source);
  sys::path::remove_dots(Source, /*remove_dot_dot=*/true);
  std::string Owner = utohexstr(uint32_t(xxh3_64bits(Source)), true, 8);

  std::string Owners = (Folder + "/.owners/").str();
  if (sys::fs::create_directories(Owners))
    return;
  std::string Claim = Owners + Name.str() + "/" + Owner;
  if (!sys::fs::create_directory(Owners + Name, /*IgnoreExisting=*/false))
    sys::fs::create_directory(Claim);
  else if (!sys::fs::exists(Claim))
    sys::path::append(Folder, sys::path::stem(Source) + "-" + Owner);
}

Error sluice::emitFile(const TargetContext &Context, StringRef Name,
                       StringRef Extension, StringRef Contents) {
  SmallString<128> Path(Context.Opts.EmitDir);
  if (Path.empty())
    return Error::success();
  std::string Safe = Name.take_front(200).str();
  std::replace_if(
      Safe.begin(), Safe.end(),
      [](char C) { return !isAlnum(C) && C != '-' && C != '.'; }, '_');
  avoidCollision(Context, Safe, Path);
  std::error_code Status = sys::fs::create_directories(Path);
  sys::path::append(Path, Safe + Extension);
  if (!Status)
    Status = errorToErrorCode(writeToOutput(Path, [&](raw_ostream &OS) {
      OS << Contents;
      return Error::success();
    }));
  if (Status)
    return refuse(Reason::CannotWrite, Context.Where,
                  {Path.str().str(), Status.message()});
  return Error::success();
}
