// Writes a kernel's loops as a scratch function, with a store for each window.

#include "CanonicalNest.h"
#include <set>

using namespace llvm;
using namespace sluice;
using stream::NumDims;

WindowKey sluice::windowOf(const stream::Kernel &K, const stream::Node &N) {
  stream::Window W = K.windowOf(N);
  return {W.CutsPassed, W.CutsAhead};
}

CanonicalNest sluice::buildNest(const stream::Kernel &K,
                                const AffineModel &Model, Module &M,
                                bool AllStreams) {
  CanonicalNest Nest;
  std::set<uint64_t> Written;
  for (const stream::Node &N : K.Nodes)
    if (N.Opcode == stream::Op::Store)
      Written.insert(N.Index);
  Nest.Marks[{0, 0}];
  uint64_t Cuts = 0;
  for (const stream::Node &N : K.Nodes)
    if (N.isTap() && (AllStreams || Written.count(N.Index))) {
      WindowKey Key = windowOf(K, N);
      Nest.Marks[Key];
      Cuts |= Key.first | Key.second;
    }
  auto AddParameters = [&](const Polynomial &P) {
    for (const auto &Term : P.terms())
      if (!Term.first.empty() && !is_contained(Nest.Parameters, Term.first))
        Nest.Parameters.push_back(Term.first);
  };
  for (const Dimension &D : Model.Dims) {
    AddParameters(D.Lo);
    AddParameters(*D.Hi);
  }
  for (auto [Index, T] : enumerate(Model.Cuts))
    if (Cuts >> Index & 1)
      AddParameters(T.Value);

  LLVMContext &C = M.getContext();
  IRBuilder<> B(C);
  SmallVector<Type *> Types(Nest.Parameters.size(), B.getInt64Ty());
  Types.push_back(B.getPtrTy());
  Nest.Code.reset(
      Function::Create(FunctionType::get(B.getVoidTy(), Types, false),
                       GlobalValue::InternalLinkage, "sluice.model", M));
  Function *F = Nest.Code.get();
  auto Block = [&] { return BasicBlock::Create(C, "", F); };
  auto Continue = [&](BasicBlock *Next) {
    B.CreateBr(Next);
    B.SetInsertPoint(Next);
  };
  auto Emit = [&](const Polynomial &P) {
    Value *Sum = B.getInt64(P.coefficient({}));
    for (auto [Index, Parameter] : enumerate(Nest.Parameters))
      if (int64_t Factor = P.coefficient(Parameter))
        Sum = B.CreateNSWAdd(
            B.CreateNSWMul(F->getArg(Index), B.getInt64(Factor)), Sum);
    return Sum;
  };
  // Polly wants the entry block outside of its region.
  B.SetInsertPoint(Block());
  Continue(Block());

  std::array<PHINode *, NumDims> Counters = {};
  std::array<BasicBlock *, NumDims> Exits = {};
  for (unsigned Dim = K.firstDim(); Dim < NumDims; ++Dim) {
    Value *Lo = Emit(Model.Dims[Dim].Lo), *Hi = Emit(*Model.Dims[Dim].Hi);
    BasicBlock *Before = B.GetInsertBlock(), *Body = Block();
    Continue(Block());
    Counters[Dim] = B.CreatePHI(B.getInt64Ty(), 2);
    Counters[Dim]->addIncoming(Lo, Before);
    B.CreateCondBr(B.CreateICmpSLT(Counters[Dim], Hi), Body,
                   Exits[Dim] = Block());
    B.SetInsertPoint(Body);
  }
  for (auto &[Key, Stores] : Nest.Marks) {
    BasicBlock *Skip = Block();
    for (auto [Index, T] : enumerate(Model.Cuts))
      for (bool Passed : {true, false})
        if ((Passed ? Key.first : Key.second) >> Index & 1) {
          BasicBlock *Inside = Block();
          B.CreateCondBr(
              B.CreateICmp(Passed ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLT,
                           Counters[T.Cut.Dim], Emit(T.Value)),
              Inside, Skip);
          B.SetInsertPoint(Inside);
        }
    for (PHINode *Counter : drop_begin(Counters, K.firstDim()))
      Stores.push_back(B.CreateStore(
          B.getInt8(0),
          B.CreateInBoundsPtrAdd(F->getArg(Types.size() - 1), Counter)));
    Continue(Skip);
  }
  for (unsigned Dim = NumDims; Dim-- > K.firstDim();) {
    Counters[Dim]->addIncoming(B.CreateNSWAdd(Counters[Dim], B.getInt64(1)),
                               B.GetInsertBlock());
    B.CreateBr(Counters[Dim]->getParent());
    B.SetInsertPoint(Exits[Dim]);
  }
  Continue(Block());
  B.CreateRetVoid();
  return Nest;
}
