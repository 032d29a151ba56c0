// The steps from a chain of loops to a kernel, in order.

#include "sluice/Support/Reasons/Nest.def"
#include "Body.h"
#include "BoundText.h"
#include "Dependences.h"
#include "Fortran/Flang.h"
#include "Interchange.h"
#include "MathCalls.h"
#include "Normalize.h"
#include "Operations.h"
#include "Part.h"
#include "Roles.h"
#include "sluice/Extract/Members.h"
#include "sluice/Extract/Translate.h"
#include "sluice/Extract/Traps.h"
#include "sluice/Stream/Lowering.h"
#include "sluice/Stream/Verifier.h"
#include "sluice/Support/Domains.h"
#include "sluice/Support/RuntimeFunctions.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace sluice;
using stream::NodeId;
using stream::NumDims;
using stream::Op;

static constexpr unsigned MaxAccesses = 2048;

namespace {
class Extractor {
public:
  Extractor(const PreparedNest &Prepared, CopyAnalyses &Analyses,
            ExtractOptions Options)
      : Prepared(Prepared), Analyses(Analyses), Options(Options),
        Host(Prepared, Analyses), Model(Prepared, Host, Analyses),
        K(Body.Kernel) {}

  Expected<Part> run();

private:
  int64_t elementSizeOf(const AffineAccess &A) const;
  void assumeUnitStrides();
  void classify();
  Error guardFusing();
  /// Returns whether the original may run after a launch that has written.
  bool foldReductions();
  void orderCarriedAccesses();
  void keepOrder(ReasonId Why, NodeId Culprit, unsigned Width);
  void orderLoops(ArrayRef<Polynomial> OfStreams);
  void stateLiveCells(const stream::Renumbering &Old);
  Error checkRepeatedReads() const;
  bool allowsReassociation(unsigned Accumulator) const;
  SmallVector<Value *> collectWords(const stream::Renumbering &Old);
  DebugLoc placeOf(NodeId Id) const;
  std::string nameOf(NodeId Access) const;

  const PreparedNest &Prepared;
  CopyAnalyses &Analyses;
  ExtractOptions Options;
  Stub Host;
  AffineModel Model;
  Draft Body;
  stream::Kernel &K;
  std::vector<Polynomial> Addresses;
  /// The first reason that the kernel is ordered.
  struct Blame {
    ReasonId Why;
    DebugLoc Where;
    std::string Array;
  };
  std::optional<Blame> Blamed;
  std::set<unsigned> Overwritten;
  LoopOrder Order = SourceOrder;
  Part Result;
};
} // namespace

DebugLoc Extractor::placeOf(NodeId Id) const {
  DebugLoc Where = Prepared.Code->Where;
  if (!Where || Id == stream::NoNode || !K.Nodes[Id].Line)
    return Where;
  return DILocation::get(Where->getContext(), K.Nodes[Id].Line,
                         K.Nodes[Id].Column, Where->getScope());
}

std::string Extractor::nameOf(NodeId Access) const {
  if (Access == stream::NoNode)
    return "";
  const stream::Node &N = K.Nodes[Access];
  return stream::sourceName(N.isTap() ? K.Streams[N.Index].Name
                                      : K.Tables[N.Index].Name);
}

/// That of a complex number, if the nest also uses the part that follows A.
int64_t Extractor::elementSizeOf(const AffineAccess &A) const {
  int64_t Size = bytesOf(K.Nodes[A.Node].Ty);
  bool IsPair = any_of(Body.Accesses, [&](const AffineAccess &Other) {
    return Other.Address - A.Address == Size;
  });
  return IsPair && isFloat(K.Nodes[A.Node].Ty) ? 2 * Size : Size;
}

void Extractor::assumeUnitStrides() {
  // A Fortran array says which stride is the least, whatever the loops' order.
  SmallSetVector<Atom, 4> Strides;
  for (const AffineAccess &A : Body.Accesses)
    for (const Monomial &M : make_first_range(A.Address.terms()))
      for (Atom Factor : M)
        if (Factor >= NumDims && Host.sourceOf(Factor) &&
            fortran::isFirstStride(Prepared, Host.sourceOf(Factor)))
          Strides.insert(Factor);
  bool IsOfDescriptor = !Strides.empty();
  if (!IsOfDescriptor)
    Strides.insert_range(findUnitStrides(Body.Accesses, Options.UnitDim,
                                         Model.Dims[Options.UnitDim].Lo));
  else if (Options.UnitDim != stream::InnerDim)
    return;
  for (Atom Stride : Strides) {
    // A stride may count bytes, as in those arrays and in NumPy's.
    int64_t Unit = 1;
    for (const AffineAccess &A : Body.Accesses)
      if (IsOfDescriptor
              ? A.Address.has(Stride)
              : A.Address.factorOf(Options.UnitDim) == Polynomial::of(Stride))
        Unit = std::max<int64_t>(Unit, elementSizeOf(A));
    // The pitch behind row pointers has no source, and is never one byte.
    if (!Host.sourceOf(Stride))
      continue;
    Result.GuessesLayout = true;
    Host.leaveUnless(Host.B.CreateICmpEQ(Host.evaluate(Polynomial::of(Stride)),
                                         Host.B.getInt64(Unit)),
                     false);
    for (AffineAccess &A : Body.Accesses)
      A.Address = A.Address.substitute(Stride, Unit);
  }
}

void Extractor::keepOrder(ReasonId Why, NodeId Culprit, unsigned Width) {
  K.Ordered = true;
  K.Interleaved = false;
  K.Distances.clear();
  K.SafeWidth = std::min(K.SafeWidth, Width);
  if (!Blamed)
    Blamed = {Why, placeOf(Culprit), nameOf(Culprit)};
}

void Extractor::classify() {
  // A gather from the array that the nest writes would fail the guard each
  // time.
  auto SharesPointer = [&](const Polynomial &Table, const Polynomial &Written) {
    return any_of(Table.terms(), [&](const auto &Term) {
      Value *Source =
          Term.first.size() == 1 ? Host.sourceOf(Term.first[0]) : nullptr;
      return Source && Source->getType()->isPointerTy() &&
             Written.has(Term.first[0]);
    });
  };

  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id) {
    const stream::Node &N = K.Nodes[Id];
    if (N.Opcode == Op::Scatter ||
        (N.Opcode == Op::Store &&
         any_of(Body.TableBases, [&](const Polynomial &Table) {
           return SharesPointer(Table, Addresses[N.Index]);
         })))
      keepOrder(Reason::NonConstantOffset, Id, 1);
  }

  auto NameOf = [&](Atom A) { return Host.nameOf(A); };
  Dependences Found = analyseDependences(
      Body, Model, Host,
      Options.DescribeSets ? function_ref<std::string(Atom)>(NameOf) : nullptr);
  Result.Sets = std::move(Found.Sets);
  Overwritten = std::move(Found.Overwritten);
  bool HasOnlyTaps = !K.Ordered;
  if (Found.Why)
    keepOrder(*Found.Why, Found.Culprit, Found.SafeWidth);
  if (HasOnlyTaps) {
    K.Distances = std::move(Found.Distances);
    K.Interleaved = Found.Interleaved;
  }
}

void Extractor::orderLoops(ArrayRef<Polynomial> OfStreams) {
  Order = chooseLoopOrder(K, Model, OfStreams);
  interchange(K, Order, OfStreams, Host);
  if (Blamed)
    Result.WhyGeneral.emplace(
        Blamed->Why, Blamed->Where,
        ArrayRef<std::string>{Blamed->Array,
                              K.SafeWidth == stream::UnboundedWidth
                                  ? "unbounded"
                                  : std::to_string(K.SafeWidth)});
  Result.IsInterchanged = Order != SourceOrder;
  if (Options.DescribeSets)
    Result.Transformation = describeTransformation(K, Order);
}

/// A stream kernel has no loads of what it has stored, so its taps are exact.
void Extractor::stateLiveCells(const stream::Renumbering &Old) {
  std::vector<stream::Stream> Stated = K.Streams;
  for (auto [Index, S] : enumerate(Stated)) {
    if (!K.Ordered || !Overwritten.count(Old.Streams[Index]))
      S.LiveIn = K.liveIn(Index);
    S.LiveOut = K.liveOut(Index);
  }
  K.Streams = std::move(Stated);
}

/// After merging, as `if (a[i] > most) most = a[i]` then has no masked read.
void Extractor::orderCarriedAccesses() {
  for (auto [Id, Carried] : enumerate(K.dependsOn(Op::Current)))
    if (Carried && classOf(K.Nodes[Id].Opcode) == stream::OpClass::Memory)
      keepOrder(Reason::CarriedValue, Id, 1);
}

/// The kernel fuses as the function with the pragma does. The original nest may
/// end up in another.
Error Extractor::guardFusing() {
  const MarkedCode &Code = *Prepared.Code;
  if (none_of(instructions(*Prepared.Body), isMultiplyAdd))
    return Error::success();
  if (Code.Outlined &&
      fusesMultiplyAdd(*Code.Outlined, Host.B.getDoubleTy()) !=
          fusesMultiplyAdd(Code.parent(), Host.B.getDoubleTy()))
    return refuse(Reason::OtherTarget, Code.Where, {"the OpenMP loop"});
  Host.require(emitFusesAs(Host.B, Code.parent()),
               "the nest is inlined into a function whose target rounds a "
               "multiply-add differently; give its own function that target");
  return Error::success();
}

Error Extractor::checkRepeatedReads() const {
  for (NodeId Id : concat<const NodeId>(Body.Repeated, Body.Early)) {
    const stream::Node &Read = K.Nodes[Id];
    if (any_of(K.Nodes, [&](const stream::Node &N) {
          return N.writes() &&
                 (N.isTap() && Read.isTap() ? N.Index == Read.Index
                                            : K.Ordered);
        }))
      return refuse(Reason::ChangingOperand, placeOf(Id), {nameOf(Id)});
  }
  return Error::success();
}

bool Extractor::allowsReassociation(unsigned Accumulator) const {
  // A clause starts its variables afresh in the nest. A sum that goes on from
  // the host's value is not among them.
  const MarkedCode &Code = *Prepared.Code;
  bool HasOpenMPForm =
      Code.Outlined ||
      Code.Before->getTerminator()->getSuccessor(0) != Code.Entry;
  return (Code.Reassociate &&
          (!HasOpenMPForm || isa<Constant>(Body.FirstValues[Accumulator]))) ||
         all_of(instructions(*Prepared.Body), [](const Instruction &I) {
           return !isa<FPMathOperator>(I) ||
                  !isa<BinaryOperator, CallInst>(I) || I.hasAllowReassoc();
         });
}

bool Extractor::foldReductions() {
  auto MayReassociate = [&](unsigned Which) {
    return allowsReassociation(Which);
  };
  // A nest that reads nothing of what it writes would do the same again.
  auto Spoils = [&](const stream::Node &N) {
    return N.writes() &&
           (K.Ordered || any_of(K.Nodes, [&](const stream::Node &Read) {
              return Read.Opcode == Op::Load && Read.Index == N.Index;
            }));
  };
  Rerun Again = !Options.MayRunAgain || any_of(K.Nodes, Spoils) ? Rerun::Never
                : any_of(K.Nodes, std::mem_fn(&stream::Node::writes))
                    ? Rerun::Rarely
                    : Rerun::Freely;
  bool MayRunAgain = false;
  for (const FoldGuard &Guard : findFolds(K, MayReassociate, Again)) {
    if (Guard.WrongStarts)
      Host.require(Host.B.CreateNot(Host.B.createIsFPClass(
                       Body.FirstValues[Guard.Accumulator], Guard.WrongStarts)),
                   "a minimum or maximum starts as NaN or -0");
    for (Stub::Output &Out : Body.Outputs)
      if (!Out.Value && Out.Accumulator == Guard.Accumulator) {
        Out.IsWrongIfZero = Guard.IsWrongIfZero;
        Out.IsWrongIfInfinite = Guard.IsWrongIfInfinite;
        MayRunAgain |= Guard.IsWrongIfInfinite;
      }
  }
  return MayRunAgain;
}

SmallVector<Value *> Extractor::collectWords(const stream::Renumbering &Old) {
  SmallVector<Value *> Words;
  for (unsigned Dim : Order)
    Words.push_back(Host.evaluate(Model.Dims[Dim].Lo));
  for (unsigned Dim : Order)
    Words.push_back(Host.evaluate(*Model.Dims[Dim].Hi));
  for (unsigned Stream : Old.Streams) {
    Words.push_back(Host.evaluate(Addresses[Stream].origin()));
    for (unsigned Dim : Order)
      Words.push_back(Host.evaluate(Addresses[Stream].factorOf(Dim)));
  }
  for (unsigned Table : Old.Tables)
    Words.push_back(Host.evaluate(Body.TableBases[Table]));
  for (unsigned Cut : Old.Cuts)
    Words.push_back(Host.evaluate(Model.Cuts[Cut].Value));
  // The host may pass on a value that it never set, and the nest never uses.
  for (unsigned Scalar : Old.Scalars)
    Words.push_back(toWord(Host.B, Host.B.CreateFreeze(Body.Scalars[Scalar])));
  for (Value *First : Body.FirstValues)
    Words.push_back(toWord(Host.B, Host.B.CreateFreeze(First)));
  return Words;
}

/// As sluice_part::EarlyStreams has them.
static uint64_t streamBitsOf(ArrayRef<stream::Node> Reads,
                             const stream::Renumbering &Old) {
  uint64_t Bits = 0;
  for (const stream::Node &N : Reads)
    if (size_t Index = find(Old.Streams, N.Index) - Old.Streams.begin();
        !N.isTap() || Index < Old.Streams.size())
      Bits |= uint64_t(1) << (N.isTap() ? std::min<size_t>(Index, 63) : 63);
  return Bits;
}

static Error checkTemporaries(const PreparedNest &Nest) {
  for (unsigned Index : Nest.Temporaries) {
    Argument *Array = Nest.Body->getArg(Index);
    if (Array->use_empty())
      continue;
    // Addresses and fills that were made for the whole array have no place.
    SmallPtrSet<const Value *, 8> Derived = {Array};
    DebugLoc Where = Nest.Code->Where;
    for (Instruction &I : instructions(*Nest.Body)) {
      if (none_of(I.operand_values(),
                  [&](Value *V) { return Derived.contains(V); }))
        continue;
      if (I.getDebugLoc() && I.getDebugLoc().getLine()) {
        Where = Nest.placeOf(I);
        break;
      }
      Derived.insert(&I);
    }
    return refuse(Reason::LocalArray, Where, {Nest.nameOf(Array)});
  }
  return Error::success();
}

Expected<Part> Extractor::run() {
  const MarkedCode &Code = *Prepared.Code;
  if (Error E = checkTemporaries(Prepared))
    return std::move(E);
  if (Error E = Model.analyseLoops())
    return std::move(E);
  K.Rank = NumDims - Model.FirstDim;
  K.Location = Code.Location;
  inheritTarget(K, Code.parent());

  if (Options.MayGuessLayout && Options.UnitDim == stream::InnerDim)
    Result.GuessesLayout = Model.assumeNeighbourTables();
  if (Error E = BodyBuilder(Prepared, Host, Model, Analyses, Body).run())
    return std::move(E);
  if (Body.Accesses.size() > MaxAccesses)
    return refuse(Reason::TooLarge, Code.Where,
                  {std::to_string(MaxAccesses) + " accesses"});
  for (const Threshold &T : Model.Cuts)
    K.Cuts.push_back(T.Cut);
  if (Options.MayGuessLayout)
    assumeUnitStrides();
  Addresses = assignStreams(K, Body.Accesses);

  // Only a kernel with no dependences may have its accesses merged.
  classify();
  if (Error E = checkRepeatedReads())
    return std::move(E);
  SmallVector<stream::Node, 0> EarlyReads =
      map_to_vector<0>(Body.Early, [&](NodeId Id) { return K.Nodes[Id]; });
  std::vector<unsigned> Positions = findPositions(K);
  mergeAccesses(K);
  cutOffNullStreams(K, Body.Scalars, Addresses, Host, Model);
  if (Error E = guardFusing())
    return std::move(E);
  if (Error E =
          guardMathCalls(Prepared, Host, Model, Analyses, Options.HostLibrary))
    return std::move(E);
  bool MayRunAgain = foldReductions();
  stream::Renumbering Old = removeUnused(K);
  for (unsigned Stream : Old.Streams)
    Result.Positions.push_back(Positions[Stream]);
  // An input must then not be an output too.
  if (MayRunAgain)
    Result.Positions.clear();
  orderCarriedAccesses();
  boundTables(K);
  auto OfStreams = map_to_vector(
      Old.Streams, [&](unsigned Stream) { return Addresses[Stream]; });
  numberLayouts(K, OfStreams);
  orderLoops(OfStreams);
  stateLiveCells(Old);

  for (auto [Depth, Dim] : enumerate(Result.Dims))
    Dim = find(Order, (Model.FirstDim + Depth) % NumDims) - Order.begin();
  Result.EarlyStreams = streamBitsOf(EarlyReads, Old);

  DomainText Bounds;
  for (unsigned Dim : ArrayRef(Order).take_back(K.Rank))
    Bounds.emplace_back(describeBound(Model.Dims[Dim].Lo, Host, Prepared),
                        describeBound(*Model.Dims[Dim].Hi, Host, Prepared));
  Result.Stub = Host.finish(K, collectWords(Old), Body.Outputs);
  Result.LastBlock = Host.B.GetInsertBlock();
  for (Instruction &I : instructions(*Result.Stub))
    if (runtimeCallee(I) == RuntimeFunction::Launch)
      Result.Launch = cast<CallInst>(&I);
  noteDomain(*Result.Launch, Bounds);
  Result.Launch->setMetadata(
      MembersMetadata, describeMembers(Host.B.getContext(), K, OfStreams));
  if (Error E = verifyKernel(K))
    return refuse(Reason::UnsupportedOperation, Code.Where,
                  {toString(std::move(E))});
  Result.Kernel = std::move(K);
  return std::move(Result);
}

Expected<Part> sluice::extractPart(const PreparedNest &Prepared,
                                   CopyAnalyses &Analyses,
                                   ExtractOptions Options) {
  Expected<Part> Result = Extractor(Prepared, Analyses, Options).run();
  Analyses.forget();
  return Result;
}
