// Takes from a name in the IR what clang and LLVM have added to it.

#include "sluice/Support/SourceNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueSymbolTable.h"

using namespace llvm;

static constexpr StringLiteral ListName = "sluice.journal.numbered";

void sluice::listNumberedNames(Module &M, unsigned Scope,
                               ArrayRef<StringRef> Names) {
  SmallVector<Metadata *> Strings = {
      MDString::get(M.getContext(), utostr(Scope))};
  for (StringRef Name : Names)
    Strings.push_back(MDString::get(M.getContext(), Name));
  M.getOrInsertNamedMetadata(ListName)->addOperand(
      MDNode::get(M.getContext(), Strings));
}

static bool isDeclared(StringRef Name, const Instruction &I,
                       const NamedMDNode &Lists) {
  // The copy of a nest has variables of many functions.
  std::optional<unsigned> Scope;
  if (isa<GetElementPtrInst>(I))
    Scope = sluice::AllMembers;
  else if (const DISubprogram *Function = I.getFunction()->getSubprogram())
    Scope = Function->getLine();
  const Metadata *Wanted = MDString::get(I.getContext(), Name);
  const Metadata *Key =
      Scope ? MDString::get(I.getContext(), utostr(*Scope)) : nullptr;
  return any_of(Lists.operands(), [&](const MDNode *List) {
    return List->getNumOperands() && (!Key || List->getOperand(0) == Key) &&
           is_contained(List->operands(), Wanted);
  });
}

static StringRef withoutNumber(StringRef Name, const Instruction &I) {
  const NamedMDNode *Lists = I.getModule()->getNamedMetadata(ListName);
  if (!Lists || Name.empty() || !isDigit(Name.back()) ||
      isDeclared(Name, I, *Lists))
    return Name;
  // A number is appended only to a name that the function has already.
  for (StringRef Part = Name; Part.size() > 1 && isDigit(Part.back());) {
    Part = Part.drop_back();
    if (I.getFunction()->getValueSymbolTable()->lookup(Part) &&
        (!isDigit(Part.back()) || isDeclared(Part, I, *Lists)))
      return Part;
  }
  return Name;
}

bool sluice::isFlangName(StringRef Name) { return Name.starts_with("_Q"); }

std::string sluice::unmangled(StringRef Name) {
  if (!isFlangName(Name))
    return demangle(Name);
  // Flang puts a capital before each scope and before the name: _QMfieldEu. The
  // kinds of a type come last: _QMfieldTcellK8.
  Name = Name.split('K').first;
  return Name.substr(find_if(reverse(Name), isUpper).base() - Name.begin())
      .str();
}

std::string sluice::declaredName(const Value &V) {
  StringRef Name = V.getName();
  if (isa<GlobalValue>(V) && isFlangName(Name))
    return unmangled(Name);
  if (isa<GlobalValue>(V)) {
    // C's static local is "function.name", and a second one "function.name.1".
    auto [First, Rest] = Name.split('.');
    std::string Plain = demangle(
        Rest.empty() || isDigit(Rest[0]) ? First : Rest.split('.').first);
    StringRef Untagged = StringRef(Plain).split("[abi:").first;
    return Untagged.substr(Untagged.rfind(':') + 1).str();
  }
  // A parameter's slot is "name.addr".
  Name = Name.split('.').first;
  auto *I = dyn_cast<Instruction>(&V);
  return (I && I->getParent() ? withoutNumber(Name, *I) : Name).str();
}
