// The values that travel beside a pointer: the address of each storage, the
// length, and one integer for each term of the pointer's offset. Each is made
// when an access first needs it, so a callee gets only those that it uses.

#ifndef SLUICE_SPLIT_REWRITE_SHADOWS_H
#define SLUICE_SPLIT_REWRITE_SHADOWS_H

#include "Rewrite/Blocks.h"

namespace sluice::splitting {

/// On a noalias parameter that leads to a part of a caller's local.
constexpr llvm::StringLiteral LocalPartAttribute = "sluice-local-part";

class Shadows {
public:
  Shadows(const Plan &P, const Blocks &Memory, Indices &Numbers,
          Edits &Pending);

  /// Each result is available wherever Pointer is.
  llvm::Value *storage(llvm::Value *Pointer, unsigned Index);
  llvm::Value *length(llvm::Value *Pointer);
  /// In units of the term's stride.
  llvm::Value *term(llvm::Value *Pointer, unsigned Index);

  /// Converts stored pointers if the plan says so, and fills in the operands of
  /// the phis, selects, calls and returns that were made. To be called last.
  void finish();

private:
  enum Kind { StorageOf, LengthOf, TermOf };
  struct Shadow {
    llvm::Value *Pointer;
    Kind What;
    unsigned Index;
  };
  struct Unfinished {
    Shadow Wanted;
    llvm::Value *Made;
    unsigned Result = 0;
  };

  llvm::Value *get(Shadow S);
  llvm::Value *make(Shadow S);
  llvm::Value *makeTerm(llvm::GetElementPtrInst &GEP, unsigned Index);
  llvm::Value *recoverTerm(llvm::Value &Pointer);
  llvm::Value *storedTerm(llvm::IRBuilderBase &B, llvm::LoadInst &Load);
  void encode(llvm::StoreInst &Store);
  void decode(llvm::LoadInst &Load);
  llvm::Value *commonSource(llvm::Value *Merge) const;
  bool goesByValue(Shadow S) const;
  llvm::Value *receiveByValue(Shadow S, const llvm::Twine &Name);
  llvm::AttributeSet attributesOf(const Storage &S, llvm::Function &F);
  llvm::Value *makeMerge(Shadow S);
  void finish(const Unfinished &U);
  llvm::Value *convert(llvm::IRBuilderBase &B, llvm::Value *Source, Shadow S);
  llvm::Value *gatherTerms(llvm::IRBuilderBase &B, llvm::Value *Source,
                           const Offset &Into, unsigned Index);
  llvm::Type *typeOf(Shadow S) const;

  const Plan &P;
  const Object &O;
  const Blocks &Memory;
  Indices &Numbers;
  Edits &Pending;
  bool IsAlwaysLive, CanPassFloats;
  llvm::DenseMap<std::tuple<llvm::Value *, unsigned, unsigned>, llvm::Value *>
      Known;
  llvm::DenseMap<std::tuple<llvm::Function *, unsigned, unsigned>, unsigned>
      Results;
  std::vector<Unfinished> Worklist;
  /// The loaded words that stand for pointers, as integers.
  llvm::DenseMap<llvm::LoadInst *, llvm::Value *> Words;
};

/// Emits Sum + V * Factor. A null Sum is zero.
llvm::Value *addScaled(llvm::IRBuilderBase &B, llvm::Value *Sum, llvm::Value *V,
                       int64_t Factor);

} // namespace sluice::splitting

#endif
