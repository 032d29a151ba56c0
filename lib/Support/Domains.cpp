#include "sluice/Support/Domains.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

/// A list of the bounds. On a descriptor: the kernel's name, and that list.
static constexpr StringLiteral DomainMetadata = "sluice.domain";

void sluice::noteDomain(Instruction &Launch, const DomainText &Bounds) {
  LLVMContext &Context = Launch.getContext();
  SmallVector<Metadata *> Texts;
  for (const auto &[Lo, Hi] : Bounds)
    Texts.append({MDString::get(Context, Lo), MDString::get(Context, Hi)});
  Launch.setMetadata(DomainMetadata, MDNode::get(Context, Texts));
}

void sluice::moveDomain(Instruction &Launch, GlobalObject &Descriptor,
                        StringRef Kernel) {
  LLVMContext &Context = Launch.getContext();
  if (MDNode *Bounds = Launch.getMetadata(DomainMetadata))
    Descriptor.setMetadata(
        DomainMetadata,
        MDNode::get(Context, {MDString::get(Context, Kernel), Bounds}));
  Launch.setMetadata(DomainMetadata, nullptr);
}

StringMap<DomainText> sluice::domainsIn(const Module &M) {
  auto TextAt = [](const MDNode *List, unsigned Index) {
    return cast<MDString>(List->getOperand(Index))->getString().str();
  };
  StringMap<DomainText> All;
  for (const GlobalVariable &Descriptor : M.globals())
    if (const MDNode *Noted = Descriptor.getMetadata(DomainMetadata)) {
      const auto *Bounds = cast<MDNode>(Noted->getOperand(1));
      DomainText Text;
      for (unsigned I = 0; I < Bounds->getNumOperands(); I += 2)
        Text.emplace_back(TextAt(Bounds, I), TextAt(Bounds, I + 1));
      // Under -flto, files of one name may give two kernels the same.
      if (auto [Known, IsNew] = All.try_emplace(TextAt(Noted, 0), Text);
          !IsNew && Known->second != Text)
        Known->second.clear();
    }
  return All;
}
