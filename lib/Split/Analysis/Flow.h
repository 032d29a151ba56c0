// Follows the address of every object through the module: through GEPs, phis,
// calls and returns, and through the memory of other objects that do not
// escape. Changes nothing.

#ifndef SLUICE_SPLIT_ANALYSIS_FLOW_H
#define SLUICE_SPLIT_ANALYSIS_FLOW_H

#include "Analysis/Object.h"
#include <deque>
#include <set>

namespace sluice::splitting {

/// Where the value of a pointer can come from.
enum class Origin {
  /// Only the objects that Flow lists for it, or null.
  Known,
  /// The same, by way of a function that a table lists but only direct calls
  /// reach. That suffices to resolve a relay. Its signature cannot change, so
  /// outside Flow this is Shared.
  Tabled,
  /// Something else too, but only by way of a parameter, a wrapper or a merged
  /// load, so that specialising would make it known.
  Shared,
  Foreign
};

/// What a callee must know of an argument to be rewritten for it.
struct ArgumentKind {
  llvm::Type *Element = nullptr;
  int64_t ElementSize = 0, OffsetInElement = 0;
  bool IsArray = false, IsOnHeap = false, IsPinned = false;

  auto fields() const {
    return std::tie(Element, ElementSize, OffsetInElement, IsArray, IsOnHeap,
                    IsPinned);
  }
  bool operator<(const ArgumentKind &K) const { return fields() < K.fields(); }
  bool operator==(const ArgumentKind &K) const {
    return fields() == K.fields();
  }
};

class Flow {
public:
  /// With MayHope, two Shared pointers are taken to have the distance that they
  /// will have in a clone.
  Flow(llvm::Module &M, llvm::FunctionAnalysisManager &FAM, bool MayHope);

  /// Whether that happened. The offsets then serve only to choose clones.
  bool hasHoped() const { return HasHoped; }

  const std::deque<Object> &objects() const { return Objects; }
  /// The objects, of those that do not escape, that V may point into.
  llvm::ArrayRef<Object *> objectsOf(llvm::Value *V) const;
  Origin originOf(llvm::Value *V) const;
  /// The kind of V, if all its objects agree on one.
  std::optional<ArgumentKind> kindOf(llvm::Value *V) const;
  /// Whether V is the address of a merged load, and mixes unlike objects.
  bool mixesForLoad(llvm::Value *V) const;
  /// The pointers of O that an access depends on. Only these are rewritten.
  /// WithStored adds those that a stored or relayed pointer depends on.
  llvm::SetVector<llvm::Value *> usedPointers(const Object &O,
                                              bool WithStored = false) const;

  /// These objects and all that point to them, directly or not.
  llvm::SetVector<const Object *>
  withHolders(llvm::ArrayRef<const Object *> Held) const;

  /// Whether code with unknown callers may get at O, until it is cloned.
  bool isReachedByShared(const Object &O, Origin Least = Origin::Tabled) const;

  /// The calls that are known to reach F without naming it as their callee.
  llvm::ArrayRef<llvm::CallBase *> relaysTo(const llvm::Function &F) const;
  /// These and the direct calls, if F has no other callers.
  std::optional<llvm::SmallVector<llvm::CallBase *, 2>>
  callersOf(llvm::Function &F) const;

  Indices &numbers() { return *Numbers; }
  const Marks &marks() const { return Table; }

  /// The pointer that V is, or that V is the whole of as an integer; or null.
  static llvm::Value *asPointer(llvm::Value *V);
  /// The values that the pointer V is computed from or stands for.
  static llvm::SmallVector<llvm::Value *, 4> sources(llvm::Value *V);

private:
  using Group = llvm::SmallVector<Root, 1>;

  // Flow.cpp: the walk over uses.
  void run(llvm::ArrayRef<Group> Groups);
  Congruence differenceOf(AddressOperand A, AddressOperand B);
  bool confirmDifferences();
  std::vector<Group> groupByUse() const;
  void drain();
  void visit(Object &O, llvm::Use &U);
  void visitGEP(Object &O, llvm::GEPOperator &GEP);
  void visitPhi(Object &O, llvm::Use &U);
  void visitOrdered(Object &O, llvm::Use &U);
  void visitInteger(Object &O, llvm::Use &U);
  void assign(Object &O, llvm::Value *V, const Offset &At);
  void merge(Object &O, llvm::Value *V, const void *Edge, const Offset &At);
  void escape(Object &O, ReasonId Why, llvm::User *Culprit,
              std::string Detail = "");
  static void pin(Object &O, ReasonId Why, llvm::Instruction *Culprit,
                  std::string Detail = "");
  static void useInPlace(Object &O, llvm::Use &U, int64_t Bytes, ReasonId Why,
                         std::string Detail = "");

  // FlowCalls.cpp: calls and returns.
  void visitCall(Object &O, llvm::Use &U);
  void visitIntrinsic(Object &O, llvm::Use &U);
  void visitReturn(Object &O, llvm::ReturnInst &Return);
  static std::string nameOf(const llvm::Function &F);

  // FlowRelays.cpp: calls that do not name their callee.
  using Places = llvm::SmallVector<std::pair<Object *, Offset>, 2>;
  /// Where an argument of a relay goes.
  struct Dispatch {
    llvm::SmallVector<std::pair<Places::value_type, llvm::Argument *>, 2>
        Deliveries;
    /// That is all only if these have known origins, and nothing is broken.
    Places Reads;
    llvm::SmallVector<llvm::Value *, 2> Values;
    bool IsBroken = false;
  };
  static std::vector<Root> functionRoots(llvm::Module &M);
  /// Returns whether U was a use in a relay.
  bool visitRelay(Object &O, llvm::Use &U);
  Places pointeesOf(const Places &Addresses, int64_t Bytes,
                    Dispatch &Found) const;
  Places placesOf(llvm::Value *V, Object &O, llvm::Value *Receiver,
                  unsigned Loads, Dispatch &Found) const;
  Dispatch dispatchThread(Object &O, llvm::Use &U) const;
  Dispatch dispatch(Object &O, llvm::Use &U) const;
  void matchCalls();
  void findUncalled();
  bool isNeverComputed(llvm::Value *V) const;
  void escapeUnknownRelays(Object &O);
  Origin relayedOrigin(llvm::Argument &Parameter) const;

  // FlowMemory.cpp: pointers that are stored and loaded.
  void visitInitializer(Object &O, llvm::Value *Pointer, llvm::Use &U,
                        int64_t Place);
  void publish(Object &Pointee, const Offset &Target, llvm::Value *Address,
               const Offset &Shift, llvm::Instruction *Writer);
  bool matchMemory();
  void readSlot(Object &Holder, const Access &Read, Object &Pointee,
                const Slot &S);
  bool touches(const Object &Holder, const Access &A,
               const Offset &Place) const;
  void settleOrigins();
  bool escapeUnsafeUses(Object &O);
  Origin exactOriginOf(llvm::Value *V) const;
  Origin deriveOrigin(llvm::Value *V);
  Origin contentOrigin(const Object &Holder, const Offset &Place,
                       unsigned Depth);

  /// What arrives at a phi, select, parameter, result or load, by each edge.
  struct Arrival {
    Offset At;
    unsigned Growths = 0;
  };
  using Arrivals = llvm::SmallMapVector<const void *, Arrival, 2>;
  struct InitialPointer {
    Object *Pointee;
    llvm::Value *Pointer;
    llvm::GlobalVariable *Holder;
    int64_t Place;
  };
  /// The holder, then the constant and the terms of an offset.
  using PlaceKey = std::pair<const Object *, llvm::SmallVector<int64_t, 7>>;
  /// What is rebuilt by each run.
  struct Progress {
    std::deque<std::pair<Object *, llvm::Value *>> Pending;
    llvm::DenseMap<std::pair<Object *, llvm::Value *>, Arrivals> Merges;
    llvm::DenseMap<llvm::Value *, llvm::SmallVector<Object *, 1>> Owners;
    llvm::DenseMap<llvm::Value *, Origin> Origins;
    llvm::DenseMap<const llvm::Function *, bool> Followable;
    llvm::DenseMap<const llvm::Function *,
                   llvm::SmallSetVector<llvm::CallBase *, 2>>
        Relays;
    /// Functions that nothing calls, although a table may list them.
    llvm::SmallSetVector<llvm::Function *, 8> Uncalled;
    std::vector<InitialPointer> InitialPointers;
    std::map<PlaceKey, Origin> Contents;
    std::set<PlaceKey> ContentsSeen;
    llvm::SmallPtrSet<const llvm::Value *, 8> Wrappers;
    bool Changed = false;
  };

  const llvm::DataLayout &DL;
  llvm::FunctionAnalysisManager &FAM;
  Marks Table;
  bool MayHope, HasHoped = false;
  Differences AssumedDifferences;
  std::optional<Indices> Numbers;
  std::deque<Object> Objects;
  Progress Now;
};

} // namespace sluice::splitting

#endif
