// Loads and stores as taps, or else as gathers and scatters.

#include "Body.h"
#include "Names.h"
#include "Operations.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Support/Reasons/Nest.def"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::NoNode;
using stream::Op;

static constexpr unsigned MaxPointerChoices = 6;

NodeId BodyBuilder::addAccess(Instruction &I, stream::Node N) {
  NodeId Id = Nodes.add(std::move(N));
  if (isa<LoadInst>(I) && dimensionBelow(I.getParent()) < stream::NumDims &&
      Position.lookup(I.getParent()) <
          Position.lookup(
              Model.Dims[dimensionBelow(I.getParent())].L->getHeader()) &&
      outlivesFirstIteration(I))
    Out.Repeated.push_back(Id);
  // Only the stub's own reads are watched from one round to the next.
  if (I.hasMetadata(ReadOnceMetadata))
    fail(Reason::TooDeep, I);
  if (I.hasMetadata(EarlyReadMetadata))
    Out.Early.push_back(Id);
  return Id;
}

NodeId BodyBuilder::indirectAccess(Instruction &I, Value *Address,
                                   stream::Node N) {
  Value *Whole = Address;
  constexpr stream::Type Word = stream::Type::I64;
  const DataLayout &DL = Nest.Body->getDataLayout();
  std::optional<NodeId> Offset;
  auto Add = [&](NodeId Bytes) {
    Offset = Offset ? Nodes.make(Op::Add, Word, {*Offset, Bytes}) : Bytes;
  };
  Form Base;
  while ((Base = Model.formOf(Address)).size() != 1) {
    auto *Step = dyn_cast<GEPOperator>(Address);
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Fixed(64, 0);
    if (!Step || Step->getPointerAddressSpace() ||
        !Step->collectOffset(DL, 64, Indices, Fixed))
      return fail(Reason::IndirectBase, I);
    for (auto &[Index, Scale] : Indices) {
      if (!streamTypeOf(Index->getType()))
        return fail(Reason::UnsupportedType, I,
                    {describeType(*Index->getType())});
      NodeId Count = valueOf(Index);
      if (Nodes[Count].Ty != Word)
        Count = Nodes.make(Op::SExt, Word, {Count});
      Add(Nodes.make(Op::Mul, Word,
                     {Count, Nodes.constant(Word, Scale.getZExtValue())}));
    }
    if (!Fixed.isZero())
      Add(Nodes.constant(Word, Fixed.getZExtValue()));
    Address = Step->getPointerOperand();
  }
  Model.rely(Base[0]);
  Polynomial Origin = Base[0].Value.origin();
  if (Base[0].Value != Origin)
    Add(ofPolynomial(Base[0].Value - Origin));

  N.Index = find(Out.TableBases, Origin) - Out.TableBases.begin();
  if (N.Index == Out.TableBases.size()) {
    Out.TableBases.push_back(Origin);
    stream::Table &T = Out.Kernel.Tables.emplace_back();
    T.Name = streamName(nameOfAccess(Nest, I, Whole), "table");
    auto *Global = dyn_cast<GlobalVariable>(Address);
    if (Global && Global->hasDefinitiveInitializer())
      T.End = DL.getTypeAllocSize(Global->getValueType());
  }
  N.Opcode = N.writes() ? Op::Scatter : Op::Gather;
  N.Operands.insert(N.Operands.begin(), *Offset);
  return addAccess(I, std::move(N));
}

NodeId BodyBuilder::access(Instruction &I, Value *Address, NodeId Mask,
                           NodeId Stored) {
  stream::Node N{Stored == NoNode ? Op::Load : Op::Store,
                 *streamTypeOf(getLoadStoreType(&I))};
  if (Stored != NoNode)
    N.Operands = {Stored};
  auto Merge = [&](NodeId Where, NodeId Here, NodeId Elsewhere) {
    return Stored != NoNode || Elsewhere == NoNode
               ? Here
               : Nodes.select(Where, Here, Elsewhere);
  };

  SmallVector<Case, 1> Cases = Model.casesOf(Address);
  NodeId Result = NoNode;
  for (const Case &C : Cases)
    for (const Piece &P : C.Address) {
      NodeId Where = Nodes.both(ofPremises(C.Given), ofSubdomain(P.Where));
      N.Mask = Nodes.both(Mask, Where);
      if (Nodes.is(N.Mask, false)) {
        Result = Merge(Where, Nodes.constant(N.Ty, 0), Result);
        continue;
      }
      NodeId Id = addAccess(I, N);
      stream::Window Within = Out.Kernel.windowOf(Nodes[Id]);
      Model.rely(P, {Within.CutsPassed, Within.CutsAhead});
      Out.Accesses.push_back(
          {Id, P.Value, streamName(nameOfAccess(Nest, I, Address), "array")});
      Result = Merge(Where, Id, Result);
    }
  if (!Cases.empty())
    return Result;

  // `std::max(a[i], b[i])` chooses a pointer, and then loads.
  if (std::optional<Choice> C = matchChoice(Address);
      C && Depth < MaxPointerChoices) {
    SaveAndRestore Deeper(Depth, Depth + 1);
    NodeId Condition = valueOf(C->Condition);
    NodeId IfFalse = access(I, C->IfFalse,
                            Nodes.both(Mask, Nodes.negate(Condition)), Stored);
    return Merge(Condition,
                 access(I, C->IfTrue, Nodes.both(Mask, Condition), Stored),
                 IfFalse);
  }
  N.Mask = Mask;
  return indirectAccess(I, Address, std::move(N));
}
