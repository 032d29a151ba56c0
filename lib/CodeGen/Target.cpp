// What every target needs: embedded bytes, emitted files and source places.

#include "sluice/CodeGen/Target.h"
#include "sluice/Support/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

Error sluice::emitFile(const TargetContext &Context, StringRef Name,
                       StringRef Extension, StringRef Contents) {
  SmallString<128> Path(Context.Opts.EmitDir);
  if (Path.empty())
    return Error::success();
  std::error_code Status = sys::fs::create_directories(Path);
  std::string Safe = Name.take_front(200).str();
  std::replace_if(
      Safe.begin(), Safe.end(),
      [](char C) { return !isAlnum(C) && C != '-' && C != '.'; }, '_');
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
