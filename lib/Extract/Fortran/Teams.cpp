// Flang has already made a function of each `!$omp parallel`, with calls of
// libomp in it. The copy of a nest gets that function in line, and each call
// becomes what it does in a team of one thread. So every clause keeps its
// meaning, and a construct that is not known here stays as a call.

#include "Teams.h"
#include "Flang.h"
#include "sluice/Support/Callees.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace sluice;
using namespace sluice::fortran;

static StringRef openMPCallee(const Value &V) {
  StringRef Name = isa<CallInst>(V) ? calleeName(V) : "";
  return Name.consume_front("__kmpc_") ? Name : "";
}

Function *sluice::fortran::teamBodyOf(const Value &V) {
  // Without a device, `target` is a plain call.
  if (isa<CallInst>(V) && calleeName(V).starts_with("__omp_offloading_"))
    return cast<CallInst>(V).getCalledFunction();
  return is_contained({"fork_call", "fork_call_if", "fork_teams"},
                      openMPCallee(V))
             ? dyn_cast<Function>(cast<CallInst>(V).getArgOperand(2))
             : nullptr;
}

SmallVector<Function *, 2> sluice::fortran::teamsUnder(const Value &V) {
  SmallVector<Function *, 2> Found;
  if (Function *Body = teamBodyOf(V); Body && !Body->isDeclaration()) {
    Found.push_back(Body);
    for (Instruction &I : instructions(*Body))
      append_range(Found, teamsUnder(I));
  }
  return Found;
}

bool sluice::fortran::startsSharing(const Value &V) {
  return openMPCallee(V).contains("for_static_init_") ||
         openMPCallee(V).starts_with("dispatch_init_");
}

BasicBlock *sluice::fortran::sharedLoopAfter(Instruction &Start) {
  BasicBlock *Next = Start.getParent()->getSingleSuccessor();
  while (Next && Next->getSinglePredecessor())
    Next = Next->getSingleSuccessor();
  return Next;
}

/// A static schedule with a chunk size has a loop over the chunks. The first
/// becomes as long as any loop, and the only one.
static bool takeLongestChunk(CallInst &Init) {
  constexpr unsigned UpperBound = 5;
  BasicBlock *Header = sharedLoopAfter(Init);
  // Inlining joins the header with the block of its test.
  BasicBlock *Asks = Header && Header->getSingleSuccessor()
                         ? Header->getSingleSuccessor()
                         : Header;
  auto *Test = Asks ? dyn_cast<BranchInst>(Asks->getTerminator()) : nullptr;
  if (!Test || !Test->isConditional() || !hasSingleElement(Header->phis()) ||
      !Test->getSuccessor(1)->phis().empty())
    return false;
  PHINode &Chunk = *Header->phis().begin();
  if (Chunk.getNumIncomingValues() != 2 ||
      !match(Chunk.getIncomingValue(0), m_Zero()))
    return false;
  IRBuilder<> B(&Init);
  B.CreateStore(ConstantInt::getSigned(Chunk.getType(), -2),
                Init.getArgOperand(UpperBound));
  Test->setCondition(B.getTrue());
  BasicBlock *Latch = Chunk.getIncomingBlock(1);
  Header->removePredecessor(Latch);
  Latch->getTerminator()->replaceSuccessorWith(Header, Test->getSuccessor(1));
  return true;
}

/// Whether the bounds that Init is given now hold all the iterations.
static bool takeWholeLoop(CallInst &Init) {
  // As libomp numbers them, for threads and for teams.
  enum { InChunks = 33, AtOnce, TeamsAtOnce = 92 };
  Value *Schedule = Init.getArgOperand(2);
  return match(Schedule, m_CombineOr(m_SpecificInt(AtOnce),
                                     m_SpecificInt(TeamsAtOnce))) ||
         (match(Schedule, m_SpecificInt(InChunks)) &&
          openMPCallee(Init).starts_with("for_") && takeLongestChunk(Init));
}

/// The thread asks for chunks until there are none. It gets one, with all the
/// iterations.
static bool takeOneChunk(CallInst &Init, ArrayRef<CallBase *> Calls) {
  BasicBlock *Asks = Init.getParent()->getSingleSuccessor();
  const auto *Next = find_if(Calls, [&](CallBase *Call) {
    return Call->getParent() == Asks &&
           openMPCallee(*Call).starts_with("dispatch_next_");
  });
  auto *Test = Asks ? dyn_cast<BranchInst>(Asks->getTerminator()) : nullptr;
  if (Next == Calls.end() || !Test || !Test->isConditional() ||
      !Asks->phis().empty() || !Test->getSuccessor(1)->phis().empty())
    return false;
  IRBuilder<> B(*Next);
  B.CreateStore(B.getInt32(1), (*Next)->getArgOperand(2));
  for (unsigned Bound : {3, 4})
    B.CreateStore(Init.getArgOperand(Bound), (*Next)->getArgOperand(Bound));
  // A loop without iterations has no chunk, and runs none of this one.
  for (BasicBlock *From : to_vector(predecessors(Asks)))
    if (From != Init.getParent())
      From->getTerminator()->replaceSuccessorWith(Asks, Test->getSuccessor(1));
  return true;
}

void sluice::fortran::serialise(ArrayRef<CallBase *> Calls) {
  SmallVector<CallBase *> Done;
  SmallPtrSet<BasicBlock *, 2> HasOneChunk;
  for (CallBase *Call : Calls)
    if (openMPCallee(*Call).starts_with("dispatch_init_") &&
        takeOneChunk(*cast<CallInst>(Call), Calls))
      HasOneChunk.insert_range(
          ArrayRef{Call->getParent(), Call->getParent()->getSingleSuccessor()});
  for (CallBase *Call : Calls) {
    StringRef Name = openMPCallee(*Call);
    IRBuilder<> B(Call);
    if (Name.contains("for_static_init_") &&
        takeWholeLoop(*cast<CallInst>(Call)))
      B.CreateStore(B.getInt32(1), Call->getArgOperand(3));
    else if (!(Name.starts_with("dispatch_") &&
               HasOneChunk.contains(Call->getParent())) &&
             !is_contained({"for_static_fini", "barrier", "reduce",
                            "reduce_nowait", "end_reduce", "end_reduce_nowait"},
                           Name))
      continue;
    if (!Call->use_empty())
      Call->replaceAllUsesWith(B.getInt32(1));
    Done.push_back(Call);
  }
  for (CallBase *Call : Done)
    Call->eraseFromParent();
}

/// Also inlines the teams that this one starts.
static void inlineTeam(CallInst &Fork) {
  Function *Team = teamBodyOf(Fork);
  IRBuilder<> B(&Fork.getFunction()->getEntryBlock().front());
  SmallVector<Value *> Arguments(Fork.args());
  if (Fork.getCalledFunction() != Team) {
    Value *Thread = B.CreateAlloca(B.getInt32Ty());
    B.CreateStore(B.getInt32(0), Thread);
    Arguments = {Thread, Thread, Arguments.back()};
    Arguments.truncate(std::clamp<size_t>(Team->arg_size(), 2, 3));
  }
  if (Team->isDeclaration() || Team->arg_size() != Arguments.size())
    return;
  B.SetInsertPoint(&Fork);
  InlineFunctionInfo Info;
  if (!InlineFunction(*B.CreateCall(Team, Arguments), Info, false, nullptr,
                      /*InsertLifetime=*/false)
           .isSuccess())
    return;
  Fork.eraseFromParent();
  auto Inner = to_vector(make_filter_range(
      Info.InlinedCallSites, [](CallBase *Call) { return teamBodyOf(*Call); }));
  serialise(Info.InlinedCallSites);
  for (CallBase *Call : Inner)
    inlineTeam(*cast<CallInst>(Call));
}

void sluice::fortran::serialiseTeams(PreparedNest &Nest) {
  Function &Body = *Nest.Body;
  SmallVector<CallInst *> Forks;
  for (Instruction &I : instructions(Body))
    if (teamBodyOf(I))
      Forks.push_back(cast<CallInst>(&I));
  for (CallInst *Fork : Forks)
    inlineTeam(*Fork);
  // Only libomp's own calls use a thread's number.
  for (Instruction &I : make_early_inc_range(instructions(Body))) {
    I.dropDbgRecords();
    if (is_contained({"global_thread_num", "push_num_threads",
                      "push_num_teams_51", "push_proc_bind"},
                     openMPCallee(I))) {
      if (!I.use_empty())
        I.replaceAllUsesWith(Constant::getNullValue(I.getType()));
      I.eraseFromParent();
    }
  }
}

/// The counter of `for (k = 0; k < Count; k++)`, without a sign; or null.
static PHINode *matchTeamLoop(const Loop &L, Value *&Count) {
  auto *Test = dyn_cast<BranchInst>(L.getHeader()->getTerminator());
  Value *Tested = nullptr;
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getHeader() ||
      !Test || L.contains(Test->getSuccessor(1)) ||
      !match(Test->getCondition(),
             m_OneUse(m_SpecificICmp(ICmpInst::ICMP_ULT, m_Value(Tested),
                                     m_Value(Count)))))
    return nullptr;
  auto *Counter = dyn_cast<PHINode>(Tested);
  return Counter && Counter->getParent() == L.getHeader() &&
                 L.isLoopInvariant(Count) &&
                 match(Counter->getIncomingValueForBlock(L.getLoopPreheader()),
                       m_Zero()) &&
                 match(Counter->getIncomingValueForBlock(L.getLoopLatch()),
                       m_OneUse(m_Add(m_Specific(Counter), m_One())))
             ? Counter
             : nullptr;
}

/// for (k < rows * columns) f(k / columns, k % columns) becomes two loops.
static bool uncollapse(Loop &L) {
  Value *Count = nullptr, *Rows = nullptr, *Columns = nullptr;
  PHINode *Counter = matchTeamLoop(L, Count);
  if (!Counter || !match(Count, m_NUWMul(m_Value(Rows), m_Value(Columns))))
    return false;
  BasicBlock *Header = L.getHeader(), *Before = L.getLoopPreheader(),
             *After = L.getExitBlock();
  auto *Test = cast<BranchInst>(Header->getTerminator());
  SmallVector<Instruction *> Parts;
  for (User *U : Counter->users())
    if (match(U, m_CombineOr(m_UDiv(m_Value(), m_Specific(Columns)),
                             m_URem(m_Value(), m_Specific(Columns)))))
      Parts.push_back(cast<Instruction>(U));
  // Apart from the test and the increment.
  if (Counter->getNumUses() != Parts.size() + 2 ||
      any_of(After->phis(), [](PHINode &Phi) {
        return !isa<PHINode>(Phi.getIncomingValue(0));
      }))
    return false;

  LLVMContext &C = Header->getContext();
  auto *Outer = BasicBlock::Create(C, "", Header->getParent(), Header);
  auto *Latch = BasicBlock::Create(C, "", Header->getParent(), After);
  IRBuilder<> B(Outer), InLatch(Latch);
  B.SetCurrentDebugLocation(Test->getDebugLoc());
  PHINode *Row = nullptr;
  for (PHINode &Phi : Header->phis()) {
    PHINode *Around = B.CreatePHI(Phi.getType(), 2, Phi.getName());
    Around->addIncoming(Phi.getIncomingValueForBlock(Before), Before);
    if (&Phi == Counter) {
      Row = Around;
      Row->addIncoming(
          InLatch.CreateNUWAdd(Row, ConstantInt::get(Row->getType(), 1)),
          Latch);
      continue;
    }
    Around->addIncoming(&Phi, Latch);
    Phi.setIncomingValueForBlock(Before, Around);
    Phi.replaceUsesWithIf(Around, [&](Use &U) {
      return cast<Instruction>(U.getUser())->getParent() == After;
    });
  }
  B.CreateCondBr(B.CreateICmpULT(Row, Rows), Header, After);
  InLatch.CreateBr(Outer);
  Before->getTerminator()->setSuccessor(0, Outer);
  Header->replacePhiUsesWith(Before, Outer);
  After->replacePhiUsesWith(Header, Outer);
  Test->setSuccessor(1, Latch);
  cast<Instruction>(Test->getCondition())->setOperand(1, Columns);
  for (Instruction *Part : Parts)
    Part->replaceAllUsesWith(Part->getOpcode() == Instruction::UDiv ? Row
                                                                    : Counter);
  return true;
}

/// Gives a loop with a step of 1 the source's counter and test.
static void countFromStart(Loop &L) {
  Value *Count = nullptr, *First = nullptr, *Last = nullptr;
  PHINode *Counter = matchTeamLoop(L, Count);
  if (!Counter ||
      !match(Count, m_Select(m_SpecificICmp(ICmpInst::ICMP_SLT, m_Value(Last),
                                            m_Value(First)),
                             m_Zero(), m_Value())))
    return;
  Value *Trips = cast<SelectInst>(Count)->getFalseValue();
  if (!match(Trips,
             m_Add(m_NSWSub(m_Specific(Last), m_Specific(First)), m_One())) &&
      !(match(First, m_One()) && Trips == Last) &&
      !(match(First, m_Zero()) &&
        match(Trips, m_Add(m_Specific(Last), m_One()))))
    return;
  IRBuilder<> B(Counter);
  PHINode *Own = B.CreatePHI(Counter->getType(), 2);
  B.SetInsertPoint(L.getLoopLatch()->getTerminator());
  Own->addIncoming(First, L.getLoopPreheader());
  Own->addIncoming(B.CreateNSWAdd(Own, ConstantInt::get(Own->getType(), 1)),
                   L.getLoopLatch());
  for (User *U : Counter->users())
    if (match(U, m_Add(m_Specific(Counter), m_Specific(First))))
      U->replaceUsesWithIf(Own,
                           [&](Use &By) { return By.getUser() != Counter; });
  auto *Test = cast<BranchInst>(L.getHeader()->getTerminator());
  B.SetInsertPoint(Test);
  Test->setCondition(B.CreateICmpSLE(Own, Last));
}

void sluice::fortran::restoreTeamLoops(Function &Body, CopyAnalyses &Analyses) {
  auto AllLoops = [&] {
    Analyses.canonicalizeLoops(Body);
    return Analyses.get<LoopAnalysis>(Body).getLoopsInPreorder();
  };
  while (any_of(AllLoops(), [](Loop *L) { return uncollapse(*L); }))
    Analyses.simplify(Body);
  for (Loop *L : AllLoops())
    countFromStart(*L);
  Analyses.simplify(Body);
}
