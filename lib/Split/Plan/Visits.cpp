// An access belongs to the innermost loop in which its element changes. If that
// loop is in a caller, as for an accessor that is not inlined yet, the access
// is counted at each call.

#include "Plan/Visits.h"
#include "Analysis/Evolution.h"
#include "Plan/Frequencies.h"
#include "Plan/Packs.h"
#include "Plan/Threads.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace PatternMatch;

namespace sluice::splitting {

static constexpr unsigned MaxCallDepth = 3, MaxCallers = 16,
                          MinVectorTrips = 16;

namespace {
/// An index or a pointer that selects the element.
struct Mover {
  Value *V;
  int64_t ScaleInBytes;
};
using Movers = SmallVector<Mover, 2>;

class VisitFinder {
public:
  VisitFinder(const Plan &P, PlanContext &Context) : P(P), Context(Context) {
    for (const auto &[Address, A] : P.Accesses)
      if (BasicBlock *Block = A.Source->instruction().getParent(); A.IsGuarded)
        Vectorisable[Context.FAM.getResult<LoopAnalysis>(*Block->getParent())
                         .getLoopFor(Block)] = false;
  }
  void add(const RoutedAccess &A, const Section &Array);
  MapVector<const Section *, std::vector<Visit>> take();

private:
  Movers moversOf(Value *Pointer) const;
  std::optional<Order> orderIn(Loop &L, const Mover &M) const;
  Loop &loopOfPass(Loop &L, Value *Index) const;
  bool canVectorise(Loop &L);
  void weigh(Loop &L, Visit &V);
  void place(const Movers &By, BasicBlock &Block, double Share, unsigned Depth);
  void placeInCallers(const Movers &By, Function &F, double Share,
                      unsigned Depth);
  void count(PointerUnion<Loop *, Function *> Where, Order Kind,
             const Movers &By, double Reached, double Share);

  const Plan &P;
  PlanContext &Context;
  const RoutedAccess *Current = nullptr;
  const Section *Array = nullptr;
  MapVector<std::tuple<const Section *, const void *, Value *>, Visit> Visits;
  DenseMap<Loop *, bool> Vectorisable;
  Packs Packed;
};
} // namespace

/// The element of which V chooses a member, as `less ? &node->left :
/// &node->right` does. Otherwise V.
static Value *beforeChoice(Value *V) {
  if (!isa<SelectInst, PHINode>(V))
    return V;
  auto Elements = map_to_vector(Flow::sources(V), [](Value *Member) {
    return Member->stripInBoundsConstantOffsets();
  });
  return !Elements.empty() && all_equal(Elements) ? Elements.front() : V;
}

Movers VisitFinder::moversOf(Value *Pointer) const {
  Movers Result;
  for (;;) {
    Pointer = beforeChoice(Pointer->stripPointerCasts());
    auto *GEP = dyn_cast<GEPOperator>(Pointer);
    if (!GEP || !P.Subject->Pointers.contains(GEP))
      break;
    Displacement Move = *Context.Pointers.numbers().displacement(*GEP);
    for (const Subscript &S : Move.Subscripts)
      if (S.stride() % Array->Stride == 0 ||
          S.ScaleInBytes % Array->Stride == 0)
        Result.push_back({S.Index, S.ScaleInBytes});
    Pointer = GEP->getPointerOperand();
  }
  auto *Base = P.Subject->Pointers.find(Pointer);
  if (Base != P.Subject->Pointers.end() &&
      any_of(Base->second.Terms,
             [&](const Term &T) { return T.Stride % Array->Stride == 0; }))
    Result.push_back({Pointer, 1});
  return Result;
}

/// Whether V is read from a cursor in memory, which is then moved on, as in
/// pool[used++].
static bool isBumped(Value *V) {
  auto *Load = dyn_cast<LoadInst>(
      isa<SExtInst, ZExtInst>(V) ? cast<User>(V)->getOperand(0) : V);
  return Load && any_of(Load->users(), [&](User *Next) {
           return match(Next,
                        m_CombineOr(m_Add(m_Value(), m_ConstantInt()),
                                    m_PtrAdd(m_Value(), m_ConstantInt()))) &&
                  any_of(Next->users(), [&](User *Store) {
                    return match(
                        Store, m_Store(m_Specific(Next),
                                       m_Specific(Load->getPointerOperand())));
                  });
         });
}

/// Whether each trip of L moves M by one element or not at all, as it does the
/// cursor of a filter or of a queue.
static bool stepsByElement(const Loop &L, const Mover &M, int64_t Stride) {
  constexpr unsigned MaxCycleSize = 16;
  SmallSetVector<Value *, 8> Web;
  Web.insert(M.V);
  for (unsigned I = 0; I < Web.size(); ++I) {
    Value *V = Web[I], *A, *B;
    const APInt *Step;
    auto *Phi = dyn_cast<PHINode>(V);
    if (L.isLoopInvariant(V) || Web.size() > MaxCycleSize)
      return false;
    if (Phi) {
      for (auto [In, From] : zip(Phi->incoming_values(), Phi->blocks()))
        if (L.contains(From))
          Web.insert(In);
    } else if (match(V, m_Select(m_Value(), m_Value(A), m_Value(B)))) {
      Web.insert_range(ArrayRef{A, B});
    } else if (match(V, m_ZExtOrSExt(m_Value(A))) ||
               match(V, m_Trunc(m_Value(A))) ||
               (match(V, m_c_Add(m_Value(A), m_ZExtOrSExt(m_Value(B)))) &&
                B->getType()->isIntegerTy(1)) ||
               (match(V, m_CombineOr(m_Add(m_Value(A), m_APInt(Step)),
                                     m_PtrAdd(m_Value(A), m_APInt(Step)))) &&
                Step->abs().ule(Stride / std::abs(M.ScaleInBytes)))) {
      Web.insert(A);
    } else {
      return false;
    }
  }
  return true;
}

/// The index that V follows until it wraps around or is clamped, as x + 1 is
/// for row + (x + 1) % n. Null if V does neither.
static Value *beforeEdge(Value *V, const Loop &L) {
  for (bool HasEdge = false;;) {
    Value *A, *B;
    if (match(V, m_ZExtOrSExt(m_Value(A)))) {
      V = A;
      continue;
    }
    bool IsSum = match(V, m_Add(m_Value(A), m_Value(B)));
    if (!(IsSum || match(V, m_IRem(m_Value(A), m_Value(B))) ||
          match(V, m_MaxOrMin(m_Value(A), m_Value(B))) ||
          match(V, m_Select(m_Value(), m_Value(A), m_Value(B)))) ||
        L.isLoopInvariant(A) == L.isLoopInvariant(B))
      return HasEdge ? V : nullptr;
    HasEdge |= !IsSum;
    V = L.isLoopInvariant(A) ? B : A;
  }
}

/// Nothing if M stays on one element throughout L.
std::optional<Order> VisitFinder::orderIn(Loop &L, const Mover &M) const {
  ScalarEvolution *Evolution =
      evolutionOf(*L.getHeader()->getParent(), Context.FAM);
  if (!Evolution)
    return L.isLoopInvariant(M.V) ? std::nullopt : std::optional(Order::Random);
  ScalarEvolution &SE = *Evolution;
  if (Value *Index = beforeEdge(M.V, L);
      Index && isa<SCEVAddRecExpr>(SE.getSCEV(Index)))
    return std::min(orderIn(L, {Index, M.ScaleInBytes}),
                    std::optional(Order::Sequential));
  const SCEV *S = SE.getSCEV(M.V);
  while (!SE.isLoopInvariant(S, &L)) {
    if (isa<SCEVSignExtendExpr, SCEVZeroExtendExpr>(S)) {
      S = cast<SCEVCastExpr>(S)->getOperand();
      continue;
    }
    auto *Walk = dyn_cast<SCEVAddRecExpr>(S);
    auto *Step =
        Walk ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE)) : nullptr;
    if (!Step || !Step->getAPInt().isSignedIntN(24))
      return isBumped(M.V) || stepsByElement(L, M, Array->Stride)
                 ? Order::Sequential
                 : Order::Random;
    int64_t Bytes = std::abs(Step->getAPInt().getSExtValue() * M.ScaleInBytes);
    if (Bytes >= Array->Stride)
      return Bytes == Array->Stride       ? Order::Vector
             : Bytes <= 8 * Array->Stride ? Order::Sequential
                                          : Order::Random;
    S = Walk->getStart();
  }
  return std::nullopt;
}

/// The loops around L that take a cursor on from where L left it make one pass
/// over the array together, however deep they are. Returns the outermost.
Loop &VisitFinder::loopOfPass(Loop &L, Value *Index) const {
  auto CursorOf = [](Loop *In, Value *V) {
    auto *Phi = dyn_cast<PHINode>(
        isa<SExtInst, ZExtInst>(V) ? cast<User>(V)->getOperand(0) : V);
    return In && Phi && Phi->getParent() == In->getHeader() ? Phi : nullptr;
  };
  PHINode *Own = CursorOf(&L, Index);
  BasicBlock *Before = L.getLoopPredecessor();
  PHINode *Start =
      Own && Before
          ? CursorOf(L.getParentLoop(), Own->getIncomingValueForBlock(Before))
          : nullptr;
  ScalarEvolution *SE = evolutionOf(*L.getHeader()->getParent(), Context.FAM);
  // A start that merely counts makes a triangle.
  return Start && SE && !isa<SCEVAddRecExpr>(SE->getSCEV(Start))
             ? loopOfPass(*L.getParentLoop(), Start)
             : L;
}

static bool isStreamed(Value *V, ScalarEvolution &SE) {
  auto *Load = dyn_cast<LoadInst>(V);
  return Load && isa<SCEVAddRecExpr>(SE.getSCEV(Load->getPointerOperand()));
}

static bool isScatter(Instruction &I, const Loop &L, ScalarEvolution &SE) {
  auto *Store = dyn_cast<StoreInst>(&I);
  const SCEV *Address =
      Store ? SE.getSCEV(Store->getPointerOperand()) : nullptr;
  // An index that is loaded may repeat, so the stores must stay in order.
  return Address && SCEVExprContains(Address, [&](const SCEV *S) {
           auto *Unknown = dyn_cast<SCEVUnknown>(S);
           return Unknown && !SE.isLoopInvariant(S, &L) &&
                  isa<LoadInst>(Unknown->getValue()) &&
                  !L.isLoopInvariant(
                      getLoadStorePointerOperand(Unknown->getValue()));
         });
}

/// Whether L has more than a few loads and stores under a condition, for which
/// the target has no masks. A vector loop would run them lane by lane.
static bool lacksMasks(Loop &L, FunctionAnalysisManager &FAM) {
  constexpr unsigned MaxUnmasked = 4, Lanes = 4;
  Function &F = *L.getHeader()->getParent();
  auto &Target = FAM.getResult<TargetIRAnalysis>(F);
  auto &Tree = FAM.getResult<DominatorTreeAnalysis>(F);
  unsigned Unmasked = 0;
  for (BasicBlock *Block : L.blocks())
    if (L.getLoopLatch() && !Tree.dominates(Block, L.getLoopLatch()))
      Unmasked += count_if(*Block, [&](Instruction &I) {
        Type *Ty = isa<LoadInst, StoreInst>(I) ? getLoadStoreType(&I) : nullptr;
        return Ty && VectorType::isValidElementType(Ty) &&
               !Target.isLegalMaskedStore(FixedVectorType::get(Ty, Lanes),
                                          getLoadStoreAlignment(&I),
                                          getLoadStoreAddressSpace(&I));
      });
  return Unmasked > MaxUnmasked;
}

bool VisitFinder::canVectorise(Loop &L) {
  auto [Entry, IsNew] = Vectorisable.try_emplace(&L, false);
  if (!IsNew || !L.isInnermost() || !L.getExitingBlock())
    return Entry->second;
  auto &SE = Context.FAM.getResult<ScalarEvolutionAnalysis>(
      *L.getHeader()->getParent());
  unsigned MostTrips = SE.getSmallConstantMaxTripCount(&L);
  if (!SE.hasLoopInvariantBackedgeTakenCount(&L) ||
      (MostTrips && MostTrips < MinVectorTrips) || lacksMasks(L, Context.FAM))
    return false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (isa<CallBase>(I)
              ? I.mayReadOrWriteMemory() && !isAssumeLikeIntrinsic(&I)
              : I.isAtomic() || isScatter(I, L, SE))
        return false;
  // What is carried around the loop must be a counter, a sum in any order, or a
  // load that is kept for the next trip.
  return Entry->second = all_of(L.getHeader()->phis(), [&](PHINode &Phi) {
           if (SE.isSCEVable(Phi.getType()) &&
               isa<SCEVAddRecExpr>(SE.getSCEV(&Phi)))
             return true;
           if (BasicBlock *Latch = L.getLoopLatch();
               Latch && isStreamed(Phi.getIncomingValueForBlock(Latch), SE))
             return true;
           return all_of(Phi.users(), [&](User *U) {
             auto *I = cast<Instruction>(U);
             return isa<FPMathOperator>(I)
                        ? I->hasAllowReassoc()
                        : isa<MinMaxIntrinsic, SelectInst, PHINode>(I) ||
                              I->getOpcode() == Instruction::Add ||
                              I->isBitwiseLogicOp();
           });
         });
}

static double arithmeticCycles(const Instruction &I) {
  constexpr double Simple = 0.4, Division = 4;
  if (!I.getType()->isFPOrFPVectorTy() || isa<LoadInst, PHINode>(I))
    return 0;
  bool IsSlow = I.getOpcode() == Instruction::FDiv ||
                (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) ||
                match(&I, m_Sqrt(m_Value()));
  return IsSlow ? Division : Simple;
}

static bool needsGather(Value *Address, const Loop &L, ScalarEvolution &SE) {
  return SCEVExprContains(SE.getSCEV(Address), [&](const SCEV *S) {
    if (!isa<SCEVUnknown, SCEVUDivExpr, SCEVMinMaxExpr>(S) ||
        SE.isLoopInvariant(S, &L))
      return false;
    // A pointer that is read anew in each trip is hoisted later.
    auto *Unknown = dyn_cast<SCEVUnknown>(S);
    auto *Load = Unknown ? dyn_cast<LoadInst>(Unknown->getValue()) : nullptr;
    return !Load || !L.isLoopInvariant(Load->getPointerOperand());
  });
}

/// Notes in V what else its loop does.
void VisitFinder::weigh(Loop &L, Visit &V) {
  Function &F = *L.getHeader()->getParent();
  double Trips = Context.Weights.of(*L.getHeader()), Accesses = 0;
  if (Trips <= 0)
    return;
  bool IsIrregular = false;
  for (BasicBlock *Block : L.blocks()) {
    double Share = Context.Weights.of(*Block) / Trips;
    for (Instruction &I : *Block) {
      if (double Cycles = arithmeticCycles(I))
        V.Arithmetic += Share * Cycles / Packed.lanesOf(I);
      Value *Address = getLoadStorePointerOperand(&I);
      if (!Address || V.Kind != Order::Vector || L.isLoopInvariant(Address))
        continue;
      Accesses += Share;
      IsIrregular =
          IsIrregular ||
          !Context.FAM.getResult<DominatorTreeAnalysis>(F).dominates(
              Block, L.getExitingBlock()) ||
          needsGather(Address, L,
                      Context.FAM.getResult<ScalarEvolutionAnalysis>(F));
    }
  }
  if (IsIrregular && Accesses > 0)
    V.SavedPerAccess = V.Arithmetic / Accesses;
}

/// Share is the part of the access's executions that this visit accounts for.
void VisitFinder::count(PointerUnion<Loop *, Function *> Where, Order Kind,
                        const Movers &By, double Reached, double Share) {
  Value *Element =
      Kind == Order::Random && !By.empty() ? By.front().V : nullptr;
  auto [Entry, IsNew] =
      Visits.try_emplace({Array, Where.getOpaqueValue(), Element}, Kind);
  Visit &V = Entry->second;
  if (IsNew && Kind != Order::Random && isa<Loop *>(Where))
    weigh(*cast<Loop *>(Where), V);
  double Runs =
      Share * Context.Weights.beside(
                  P.MostRows, *Current->Source->instruction().getParent());
  Reached = std::min(Reached, Runs);
  V.Weight = std::max(V.Weight, Reached);
  // Two members in one word are how the calling convention passes a small
  // struct.
  constexpr int64_t WordBytes = 8;
  bool IsCopy =
      Current->Leaves.size() > 1 &&
      (Current->Source->Size > WordBytes || Current->Source->isCopy());
  // A vector loop does better than a pack of two or three.
  bool IsPacked = !IsCopy && Packed.lanesOf(Current->Source->instruction()) >=
                                 (Kind == Order::Vector ? 4 : 2);
  auto *In = dyn_cast<Loop *>(Where);
  bool IsRewritten = Current->Source->writes() &&
                     (Kind == Order::Random || Runs > Reached) &&
                     runsInThreads(In ? *In->getHeader()->getParent()
                                      : *cast<Function *>(Where),
                                   Context.Pointers);
  for (const Section *Leaf : Current->Leaves) {
    if (Leaf->Parent != Array)
      continue;
    Touch &T = V.Leaves[Leaf];
    T.IsRewrittenByThread |= IsRewritten;
    T.IsWrittenAsOwn |= IsRewritten && Kind == Order::Random && !In;
    T.Reached = std::max(T.Reached, Reached);
    bool IsJoint = IsCopy || (IsPacked && Kind != Order::Vector);
    (IsJoint ? T.Copies : T.LoadsAndStores) += Reached;
    T.Packed += IsPacked && !IsJoint ? Reached : 0;
  }
}

void VisitFinder::placeInCallers(const Movers &By, Function &F, double Share,
                                 unsigned Depth) {
  double Entries = Context.Weights.ofEntry(F);
  double Reached =
      Share * Context.Weights.beside(P.MostRows, F.getEntryBlock());
  if (By.size() == 1 && isBumped(By[0].V))
    return count(&F, Order::Sequential, By, Reached, Share);
  bool Placed = false;
  if (Depth < MaxCallDepth && Entries > 0 && !F.hasNUsesOrMore(MaxCallers))
    for (User *U : F.users()) {
      auto *Call = dyn_cast<CallBase>(U);
      if (!Call || Call->getCalledFunction() != &F || Call->getFunction() == &F)
        continue;
      Movers Outer;
      for (const Mover &M : By) {
        Value *V =
            isa<SExtInst, ZExtInst>(M.V) ? cast<User>(M.V)->getOperand(0) : M.V;
        auto *Parameter = dyn_cast<Argument>(V);
        if (!Parameter)
          return count(&F, Order::Random, By, Reached, Share);
        V = Call->getArgOperand(Parameter->getArgNo());
        append_range(Outer, V->getType()->isPointerTy()
                                ? moversOf(V)
                                : Movers{{V, M.ScaleInBytes}});
      }
      double Calls = Context.Weights.of(*Call->getParent());
      place(Outer, *Call->getParent(), Share * std::min(Calls / Entries, 1.0),
            Depth + 1);
      Placed = true;
    }
  if (!Placed || is_contained(map_range(F.users(),
                                        [](User *U) {
                                          auto *I = dyn_cast<Instruction>(U);
                                          return I ? I->getFunction() : nullptr;
                                        }),
                              &F))
    count(&F, Order::Random, By, Reached, Share);
}

void VisitFinder::place(const Movers &By, BasicBlock &Block, double Share,
                        unsigned Depth) {
  Function &F = *Block.getParent();
  for (Loop *L = Context.FAM.getResult<LoopAnalysis>(F).getLoopFor(&Block); L;
       L = L->getParentLoop()) {
    std::optional<Order> Worst;
    for (const Mover &M : By)
      if (std::optional<Order> Own = orderIn(*L, M))
        Worst = std::min(*Own, Worst.value_or(*Own));
    if (Worst == Order::Vector &&
        (Depth || Array->count() < MinVectorTrips || !canVectorise(*L)))
      Worst = Order::Sequential;
    if (!Worst)
      continue;
    Loop &Pass = Worst == Order::Random ? *L : loopOfPass(*L, By.front().V);
    return count(L, *Worst, By,
                 Context.Weights.beside(P.MostRows, *Pass.getHeader()), Share);
  }
  placeInCallers(By, F, Share, Depth);
}

void VisitFinder::add(const RoutedAccess &A, const Section &Within) {
  Current = &A;
  Array = &Within;
  Instruction &I = A.Source->instruction();
  if (A.size() && A.size() <= 2 * Within.Stride) {
    Movers By = moversOf(A.Source->Address->get());
    // A fixed element stays in the cache.
    if (!By.empty())
      place(By, *I.getParent(), 1, 0);
  } else if (A.Way.Scope->isLeaf()) {
    place(moversOf(A.Source->Address->get()), *I.getParent(), 1, 0);
  }
}

MapVector<const Section *, std::vector<Visit>> VisitFinder::take() {
  MapVector<const Section *, std::vector<Visit>> Result;
  for (auto &[Key, V] : Visits)
    Result[std::get<0>(Key)].push_back(std::move(V));
  for (auto &[Key, List] : Result)
    stable_sort(List, [](const Visit &A, const Visit &B) {
      return A.Weight > B.Weight;
    });
  return Result;
}

MapVector<const Section *, std::vector<Visit>>
findVisits(const Plan &P, PlanContext &Context) {
  VisitFinder Finder(P, Context);
  for (const auto &[Address, A] : P.Accesses) {
    SmallSetVector<const Section *, 2> Arrays;
    for (const Section *Leaf : A.Leaves)
      if (Leaf->Parent != &P.Parts->whole())
        Arrays.insert(Leaf->Parent);
    for (const Section *Array : Arrays)
      Finder.add(A, *Array);
  }
  return Finder.take();
}

} // namespace sluice::splitting
