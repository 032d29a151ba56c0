// A refusal points at the use at fault. If the fault is that of an owner, which
// holds a pointer to the object, it points at the owner's use.

#include "Report/Remarks.h"
#include "Plan/Figure.h"
#include "Report/Walks.h"
#include "Types.h"
#include "sluice/Support/CallEffects.h"
#include "sluice/Support/Definitions.h"
#include "sluice/Support/Reasons/Split.def"
#include "sluice/Support/SourceNames.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;

namespace sluice::splitting {

static constexpr const char *PassName = "sluice-split";
/// What makes a loop worth a word.
static constexpr double LeastGain = 1.25, LeastTrips = 64;

using RemarkArgument = DiagnosticInfoOptimizationBase::Argument;

namespace {
/// One remark about something that is not split.
struct Missed {
  std::string Subject;
  /// Its culprit is the place of the remark.
  Fault Why;
  std::string Owner;
  const Walk *Loops = nullptr;
  const Object *Array = nullptr;

  DebugLoc place() const;
};
} // namespace

/// The instruction that a remark about the object as a whole points at.
static Instruction *anchorOf(const Object &O) {
  auto *Creation = dyn_cast<Instruction>(O.Roots[0].Base);
  if (Creation && Creation->getDebugLoc())
    return Creation;
  Instruction *Best = Creation;
  for (const auto &[V, At] : O.Pointers)
    for (User *U : V->users())
      if (auto *I = dyn_cast<Instruction>(U))
        if (!Best ||
            (I->getDebugLoc() && I->getDebugLoc().getLine() &&
             (!Best->getDebugLoc() ||
              I->getDebugLoc().getLine() < Best->getDebugLoc().getLine())))
          Best = I;
  if (!Best && !O.Roots[0].Base->user_empty())
    return dyn_cast<Instruction>(O.Roots[0].Base->user_back());
  return Best;
}

static bool isInLibrary(const DILocation &At) {
  return At.getFilename().contains("include/c++/");
}

/// Where the user's code stands for I: at I, or at the call of the C++ library
/// that it was inlined from. Null if I is in the library's own function.
static DILocation *usersPlace(const Instruction &I) {
  DILocation *At = I.getDebugLoc();
  while (At && isInLibrary(*At))
    At = At->getInlinedAt();
  return At;
}

/// The same, or else the first use of O that has such a place.
static DebugLoc placeFor(const Instruction &I, const Object *O) {
  if (DILocation *At = usersPlace(I))
    return At;
  if (O && I.getDebugLoc())
    for (Value *V : make_first_range(O->Pointers))
      if (auto *Use = dyn_cast<Instruction>(V))
        if (DILocation *At = usersPlace(*Use); At && At->getLine())
          return At;
  return I.getDebugLoc();
}

DebugLoc Missed::place() const { return placeFor(*Why.Culprit, Array); }

/// Whether O is a local of a type that only the C++ library uses.
static bool isInternal(const Object &O) {
  return O.isAllOnStack() && StringRef(O.describe()).contains(" std::_");
}

/// Whether O is a variable in one of the C++ library's functions, or what LLVM
/// left of a temporary.
static bool isTemporary(const Object &O) {
  if (!O.isAllOnStack())
    return false;
  DILocation *At = placeFor(*anchorOf(O), &O);
  return (At && isInLibrary(*At)) || O.describe() == "a local struct";
}

bool wantsRemarks(const Module &M) {
  return M.getContext().getLLVMRemarkStreamer() || journal::isOpen(M) ||
         M.getContext().getDiagHandlerPtr()->isAnyRemarkEnabled(PassName);
}

static OptimizationRemark splitRemark(const Object &O, StringRef Layout,
                                      raw_ostream *Log) {
  Instruction &Anchor = *anchorOf(O);
  std::string Name = O.describe();
  if (Log)
    *Log << Name << " in " << Anchor.getFunction()->getName() << ": split "
         << Layout << "\n";
  OptimizationRemark Remark(PassName, "Split", placeFor(Anchor, &O),
                            Anchor.getParent());
  Remark << RemarkArgument("Subject", Name) << " split "
         << RemarkArgument("Layout", Layout);
  return Remark;
}

void reportSplit(const Plan &P, Module &M, raw_ostream *Log) {
  if (!Log && (!wantsRemarks(M) || isInternal(*P.Subject)))
    return;
  OptimizationRemark Remark = splitRemark(*P.Subject, P.summary(), Log);
  if (Log)
    P.print(*Log);
  journal::report(Remark, journal::isOpen(M) ? figureOf(P, M).print() : "");
}

void reportDetachedBuffer(const Object &O, Module &M, raw_ostream *Log) {
  if (Log || wantsRemarks(M))
    journal::report(splitRemark(O, "into its array and the rest", Log), "");
}

/// Whether the name of a type says that the user cannot change it.
static bool isLibraryType(Type *Ty) {
  std::string Full = sourceName(Ty);
  StringRef Name = StringRef(Full).split(' ').second;
  return any_of(ArrayRef<StringLiteral>{"std::", "__", "kmp_", "pthread_",
                                        "_IO_", "MPI_", "ompi_"},
                [&](StringRef Start) { return Name.starts_with(Start); }) ||
         is_contained({"ident_t", "timeval", "timespec", "timezone", "tm",
                       "tms", "stat", "rusage", "sigaction", "utsname"},
                      Name);
}

static bool isWorthSplitting(const Walk &W) {
  return W.gain() >= LeastGain && W.Trips >= LeastTrips;
}

/// An array of the library's pairs or complex numbers is the user's own.
static bool concernsUser(const Object &O, const Walk *Loops) {
  StringRef Name = O.Roots[0].Base->getName();
  if (Name.starts_with("sluice.") || Name.starts_with("_ZT") ||
      Name.starts_with("__const.") || Name.starts_with(".omp") ||
      Name.starts_with(".offload"))
    return false;
  // Flang's constants, and its descriptions of types.
  if (isFlangName(Name) && (Name.starts_with("_QQ") || Name.contains('X')))
    return false;
  const Outline &Form = O.Form;
  if (!Loops && (isInternal(O) || isTemporary(O)))
    return false;
  if (Form.Element)
    return !isLibraryType(Form.Element) ||
           (Loops && isWorthSplitting(*Loops) &&
            !StringRef(sourceName(Form.Element)).ends_with("::basic_string"));
  // A matrix has long rows too, but its loops go along them.
  bool IsMatrix = !Loops && any_of(O.Pointers, [&](const auto &Entry) {
    return Entry.second.step() % std::max<int64_t>(Form.ElementSize, 1);
  });
  return !IsMatrix && (!Form.ElementSize || Form.ElementSize > LargestScalar);
}

static bool mayWalk(const Walk &W, const Object &O) {
  const Outline &Form = O.Form;
  if (!Form.Element)
    return W.Stride == Form.ElementSize;
  if (Form.isArray() && W.Stride == Form.ElementSize)
    return !W.Element || W.Element == Form.Element;
  return W.Element && anyNestedType(Form.Element, [&](Type *Ty) {
           return Ty->isArrayTy() && Ty->getArrayElementType() == W.Element;
         });
}

/// The object that Address points into, even one that escapes.
static const Object *objectAt(Value *Address, const Flow &Pointers) {
  constexpr unsigned MaxValuesSearched = 32;
  SmallSetVector<Value *, 8> Web;
  Web.insert(Address);
  for (unsigned I = 0; I < Web.size() && I < MaxValuesSearched; ++I) {
    for (const Object &O : Pointers.objects())
      if (O.Pointers.contains(Web[I]))
        return &O;
    if (!isa<CallBase>(Web[I]))
      Web.insert_range(Flow::sources(Web[I]));
  }
  return nullptr;
}

/// Names the owner of O. An owner that escapes is why O does.
static void addOwner(Missed &Remark, const Object &O, const Flow &Pointers) {
  constexpr unsigned MaxOwners = 4;
  const Object *Held = &O;
  for (unsigned Depth = 0; Depth < MaxOwners && !Held->Homes.empty(); ++Depth) {
    const auto *Home = find_if(Held->Homes, [&](const auto &Entry) {
      return Entry.second == Remark.Why.Culprit;
    });
    bool IsAtFault =
        Home != Held->Homes.end() && Remark.Why.Why == Reason::AddressEscapes;
    const Object *Owner =
        objectAt((IsAtFault ? Home : Held->Homes.begin())->first, Pointers);
    if (!Owner || Owner == Held || (Depth && !IsAtFault))
      return;
    Remark.Owner = StringRef(Owner->describe()).rtrim(',');
    if (!IsAtFault || !Owner->Escape)
      return;
    const Fault &Theirs = *Owner->Escape;
    std::string Message = Refusal(Theirs.Why, {}, Theirs.Detail).problem();
    if (Theirs.Why == Reason::AddressEscapes && !Owner->Homes.empty() &&
        Depth + 1 < MaxOwners) {
      Remark.Why = Theirs;
      Held = Owner;
      continue;
    }
    Remark.Why.Detail =
        "stored in " + std::exchange(Remark.Owner, "") + " (" + Message + ")";
    Remark.Why.Culprit = Theirs.Culprit ? Theirs.Culprit : Remark.Why.Culprit;
    return;
  }
}

/// A hot loop whose array is no candidate. It may still be a block that escaped
/// before its elements were seen.
static Missed explainWalk(const Walk &W, const Flow &Pointers) {
  Missed Remark{"an array of " + sourceName(W.Element),
                {Reason::AddressEscapes, W.Hottest,
                 "given by code that cannot be followed"},
                "",
                &W};
  SmallVector<const Object *> Blocks;
  for (const Object &O : Pointers.objects())
    if (int64_t Bytes = std::max(O.Form.SizeInBytes, O.Form.ElementSize);
        O.Escape && O.Escape->Culprit && O.isAllOnHeap() && !O.Form.Element &&
        Bytes > W.Stride && Bytes % W.Stride == 0)
      Blocks.push_back(&O);
  // Many sizes are multiples of a power of two.
  if (Blocks.size() == 1 || (!Blocks.empty() && !isPowerOf2_64(W.Stride))) {
    Remark.Why = *Blocks[0]->Escape;
    addOwner(Remark, *Blocks[0], Pointers);
  }
  return Remark;
}

/// Empty if the table's fix can be followed.
static StringRef otherFixFor(const Fault &Why) {
  auto *Thin = mdconst::extract_or_null<ConstantInt>(
      Why.Culprit->getModule()->getModuleFlag("ThinLTO"));
  bool HasFullLink = Thin && Thin->isZero();
  if (Why.Why == Reason::VisibleOutside && HasFullLink)
    return "make it static and leave its section alone";
  auto *Call = dyn_cast<CallBase>(Why.Culprit);
  if (Why.Why != Reason::PassedToUnknownCode || !Call)
    return "";
  const Function *Callee = Call->getCalledFunction();
  if (!Callee)
    return "pass a copy, or call the function by its name";
  if (!Callee->isDeclaration() || matchLibraryCall(*Call) ||
      looksLikeLibraryFunction(*Callee))
    return "pass a copy";
  return HasFullLink
             ? "pass a copy, or put the function's source into this link"
             : "";
}

static void emit(const Missed &Remark, raw_ostream *Log) {
  Function &F = *Remark.Why.Culprit->getFunction();
  Refusal R(Remark.Why.Why, Remark.place(), Remark.Why.Detail);
  R.OtherFix = otherFixFor(Remark.Why);
  if (Log) {
    R.log(*Log << Remark.Subject << " in " << F.getName() << ": not split: ");
    *Log << "\n";
  }
  OptimizationRemarkMissed D(PassName, R.info().Name, R.Where,
                             &F.getEntryBlock());
  D << RemarkArgument("Subject", Remark.Subject + " not split") << ": "
    << RemarkArgument("Message", R.problem()) << " ["
    << RemarkArgument("Reason", R.info().Name) << "]; "
    << RemarkArgument("Fix", R.fix());
  if (!Remark.Owner.empty())
    D << ". It is held by " << RemarkArgument("Owner", Remark.Owner);
  if (const Walk *W = Remark.Loops;
      W && isWorthSplitting(*W) && R.Why != Reason::SplitDoesNotPay)
    D << formatv(". Its hottest loop uses {0} of each {1} bytes, and could run "
                 "up to ",
                 W->UsedBytes, W->Stride)
             .str()
      << RemarkArgument("Gain", formatv("{0:f1}", W->gain()).str())
      << " times as fast";
  journal::report(D);
}

void reportKept(ArrayRef<KeptObject> Kept, Module &M, PlanContext &Context,
                raw_ostream *Log) {
  const Flow &Pointers = Context.Pointers;
  std::vector<Walk> Walks = findWalks(M, Context);
  std::vector<Missed> Remarks;
  for (const auto &[O, Why] : Kept) {
    const Object &Subject = *O;
    auto Found =
        find_if(Walks, [&](const Walk &W) { return mayWalk(W, Subject); });
    Missed Remark{O->describe(), Why, "",
                  Found == Walks.end() ? nullptr : &*Found, O};
    if (!concernsUser(*O, Remark.Loops))
      continue;
    addOwner(Remark, *O, Pointers);
    if (Instruction *At = Remark.Why.Culprit; !At || !At->getDebugLoc())
      if (Instruction *Anchor = anchorOf(*O);
          !At || (Anchor && Anchor->getDebugLoc()))
        Remark.Why.Culprit = Anchor;
    if (Remark.Why.Culprit)
      Remarks.push_back(std::move(Remark));
  }
  for (const Walk &W : Walks)
    if (W.Element && isWorthSplitting(W) && !isLibraryType(W.Element) &&
        none_of(Pointers.objects(), [&](const Object &O) {
          bool IsWidened = O.Form.Element && isSplitResult(*O.Roots[0].Base);
          return (O.isCandidate() || IsWidened) && mayWalk(W, O);
        }))
      Remarks.push_back(explainWalk(W, Pointers));

  auto Heat = [](const Missed &Remark) {
    return Remark.Loops ? Remark.Loops->Trips : 0;
  };
  stable_sort(Remarks, [&](const Missed &A, const Missed &B) {
    return Heat(A) > Heat(B);
  });
  // The blocks of one array, and the copies of an inlined local, are refused
  // for one use.
  std::set<std::tuple<const void *, unsigned, unsigned, std::string>> Said;
  for (const Missed &Remark : Remarks) {
    DILocation *At = Remark.place();
    std::string Text = Remark.Subject + Remark.Why.Detail + Remark.Owner +
                       Remark.Why.Why->Name.str();
    if (!At || !At->getLine() ||
        Said.emplace(At->getFile(), At->getLine(), At->getColumn(), Text)
            .second)
      emit(Remark, Log);
  }
}

} // namespace sluice::splitting
