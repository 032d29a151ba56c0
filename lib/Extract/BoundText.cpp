#include "BoundText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace sluice;

static std::string nameOfFactor(Value *Source, const PreparedNest &Nest) {
  while (isa_and_nonnull<SExtInst, ZExtInst>(Source))
    Source = cast<Instruction>(Source)->getOperand(0);
  std::string Name =
      isa_and_nonnull<LoadInst, Argument>(Source) ? Nest.nameOf(Source) : "";
  return Name.empty() ? "?" : Name;
}

std::string sluice::describeBound(const Polynomial &Bound, const Stub &Host,
                                  const PreparedNest &Nest) {
  std::string Text;
  // The constant comes last.
  for (const auto &[Atoms, Coefficient] : reverse(Bound.terms())) {
    SmallVector<std::string> Factors;
    if (uint64_t Size = AbsoluteValue(Coefficient); Size != 1 || Atoms.empty())
      Factors.push_back(utostr(Size));
    for (Atom A : Atoms)
      Factors.push_back(nameOfFactor(Host.sourceOf(A), Nest));
    if (!Text.empty())
      Text += Coefficient < 0 ? " - " : " + ";
    else if (Coefficient < 0)
      Text += '-';
    Text += join(Factors, " * ");
  }
  return Text.empty() ? "0" : Text;
}
