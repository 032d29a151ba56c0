// The machine, the sanitizers, and what inlining could do to rounding.

#include "HostCheck.h"
#include "Effects.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Support/Reasons/Nest.def"
#include "sluice/Support/Reasons/Offload.def"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace sluice;

/// What the host lacks, if anything.
static std::string missingFromHost(const Function &F,
                                   const Function *JumpingHandler) {
  const Triple &Machine = F.getParent()->getTargetTriple();
  if (F.getDataLayout().getPointerSize() != 8 ||
      F.getDataLayout().isBigEndian() ||
      (!Machine.empty() && !Machine.isX86() && !Machine.isAArch64()) ||
      Machine.isOSWindows())
    return "a 64-bit x86 or Arm host";
  // It would take what the kernels write for uninitialised.
  if (F.hasFnAttribute(Attribute::SanitizeMemory))
    return "a build without MemorySanitizer";
  if (JumpingHandler)
    return "a program whose signal handlers set a flag, but '" +
           demangle(JumpingHandler->getName()) + "' may call longjmp";
  return F.isPresplitCoroutine() ? "a function that is not a coroutine" : "";
}

/// A caller that would fuse F's multiply-adds where F does not, if the inliner
/// chose to take F there. Launches make F larger, which sways that choice.
static const Function *findFusingCaller(const Function &F) {
  const Module &M = *F.getParent();
  auto Fuses = [&](const Function &G) {
    return fusesMultiplyAdd(G, Type::getDoubleTy(M.getContext()));
  };
  if (Fuses(F) || none_of(M, [](const Function &G) {
        return G.getIntrinsicID() == Intrinsic::fmuladd;
      }))
    return nullptr;
  // Each function that F may end up in, and whether that takes a choice.
  SetVector<std::pair<const Function *, unsigned>> Homes;
  Homes.insert({&F, false});
  for (unsigned I = 0; I < Homes.size(); ++I) {
    auto [Home, IsChosen] = Homes[I];
    if (IsChosen && Fuses(*Home))
      return Home;
    if (Home->hasFnAttribute(Attribute::NoInline))
      continue;
    for (const User *By : Home->users())
      if (auto *Call = dyn_cast<CallBase>(By))
        Homes.insert({Call->getFunction(),
                      IsChosen || !Call->hasFnAttr(Attribute::AlwaysInline)});
  }
  return nullptr;
}

/// The program's replacements for the C library's allocator, and the functions
/// that they name. The runtime would call the allocator from within itself.
static SetVector<const Function *> findAllocatorCode(const Module &M) {
  SetVector<const Function *> Found;
  if (!findOwnAllocator(M))
    return Found;
  auto Add = [&](const Value *Named) {
    if (auto *Global = dyn_cast_or_null<GlobalValue>(Named))
      if (auto *F = dyn_cast_or_null<Function>(Global->getAliaseeObject()))
        Found.insert(F);
  };
  for (StringRef Name :
       {"malloc", "calloc", "realloc", "reallocarray", "free", "aligned_alloc",
        "posix_memalign", "memalign", "valloc", "pvalloc"})
    Add(M.getNamedValue(Name));
  for (unsigned I = 0; I < Found.size(); ++I)
    for (const Instruction &Each : instructions(Found[I]))
      for_each(Each.operand_values(), Add);
  return Found;
}

HostCheck::HostCheck(const Module &M)
    : JumpingHandler(findJumpingHandler(M)), InAllocator(findAllocatorCode(M)) {
}

Error HostCheck::check(const Function &F, const DebugLoc &Where) const {
  if (std::string Missing = missingFromHost(F, JumpingHandler);
      !Missing.empty())
    return refuse(Reason::UnsupportedHost, Where, {Missing});
  if (InAllocator.contains(&F))
    return refuse(Reason::UnsupportedHost, Where,
                  {"a function that the program's malloc and free do not use"});
  if (const Function *Caller = findFusingCaller(F))
    return refuse(Reason::OtherTarget, Where,
                  {"the caller '" + demangle(Caller->getName()) + "'"});
  return Error::success();
}
