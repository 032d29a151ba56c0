// A function counts as the library's only if the linker is left to find it, and
// C, C++ or POSIX reserves its name. OpenMP's runtime describes its callbacks
// in the IR.

#include "Analysis/Library.h"
#include "Analysis/Roots.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/AbstractCallSite.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace sluice::splitting {

static StringRef libraryName(const CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  return Callee && Callee->isDeclarationForLinker() ? Callee->getName() : "";
}

bool Relay::isCallback() const {
  return !cast<CallBase>(Callee->getUser())->isCallee(Callee);
}

bool Relay::fits(const Function &F) const {
  auto &Call = cast<CallBase>(*Callee->getUser());
  if (F.arg_size() != Arguments.size() || Call.isMustTailCall() ||
      (!isCallback() && Call.getFunctionType() != F.getFunctionType()))
    return false;
  return all_of(F.args(), [&](const Argument &Parameter) {
    Use *Given = Arguments[Parameter.getArgNo()];
    return !Parameter.hasPassPointeeByValueCopyAttr() &&
           (!Given || Given->get()->getType() == Parameter.getType());
  });
}

std::optional<Relay> matchRelay(CallBase &Call) {
  auto Operand = [&](int Index) {
    return Index < 0 ? nullptr : &Call.getArgOperandUse(Index);
  };
  if (Call.isInlineAsm())
    return std::nullopt;
  if (!Call.getCalledFunction())
    return Relay{&Call.getCalledOperandUse(),
                 to_vector<4>(make_pointer_range(Call.args()))};
  StringRef Name = libraryName(Call);
  if (Name == "pthread_create" && Call.arg_size() == 4)
    return Relay{Operand(2), {Operand(3)}};
  if (Name == "__cxa_atexit" && Call.arg_size() == 3)
    return Relay{Operand(0), {Operand(1)}};

  SmallVector<const Use *, 1> Callbacks;
  if (!Name.empty())
    AbstractCallSite::getCallbackUses(Call, Callbacks);
  if (Callbacks.size() != 1)
    return std::nullopt;
  AbstractCallSite Site(Callbacks[0]);
  if (!Site)
    return std::nullopt;
  Relay Result{Operand(Callbacks[0]->getOperandNo()), {}};
  for (unsigned Parameter : seq(Site.getNumArgOperands()))
    Result.Arguments.push_back(Operand(Site.getCallArgOperandNo(Parameter)));
  return Result;
}

Use *namedCallback(CallBase &Call) {
  std::optional<Relay> Passed = matchRelay(Call);
  auto *F = Passed ? dyn_cast<Function>(Passed->Callee->get()) : nullptr;
  return F && Passed->isCallback() && Passed->fits(*F) ? Passed->Callee
                                                       : nullptr;
}

bool isOnlyUse(const Use &Named) {
  return cast<Function>(Named)->hasLocalLinkage() && Named->hasOneUse();
}

bool forksRegion(const Use &U) {
  auto *Call = dyn_cast<CallInst>(U.getUser());
  return Call && libraryName(*Call) == "__kmpc_fork_call" &&
         namedCallback(*Call) == &U;
}

bool canTakeMore(const Function &F) {
  return F.hasLocalLinkage() && isFollowable(F) &&
         all_of(F.uses(), [&](const Use &U) {
           auto *Call = dyn_cast<CallBase>(U.getUser());
           return forksRegion(U) ||
                  (Call && Call->isCallee(&U) && Call->getCalledFunction() &&
                   !Call->isMustTailCall());
         });
}

static constexpr StringLiteral StartThread =
    "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_"
    "deleteIS1_EEPFvvE";

bool startsThread(const Use &U) {
  return U.getOperandNo() == 1 &&
         libraryName(cast<CallBase>(*U.getUser())) == StartThread;
}

/// Whether a format of printf only prints strings through its pointers, and
/// puts no null character in between.
static bool printsOnlyText(Value *Format) {
  StringRef Rest;
  if (!getConstantStringInfo(Format, Rest))
    return false;
  while (Rest.contains('%')) {
    Rest = Rest.split('%').second.ltrim("0123456789.*$#+-' hlLjzt");
    if (Rest.empty() || !StringRef("%sdiouxXeEfFgGaA").contains(Rest[0]))
      return false;
    Rest = Rest.drop_front();
  }
  return true;
}

/// Whether Count is at most the length of the string at Text.
static bool isWithinString(Value *Count, Value *Text,
                           const TargetLibraryInfo &Library) {
  using namespace PatternMatch;
  for (Value *Wider = nullptr;
       match(Count,
             m_CombineOr(m_ZExt(m_Value(Wider)), m_Trunc(m_Value(Wider)))) ||
       match(Count, m_And(m_Value(Wider), m_Constant()));)
    Count = Wider;
  auto *Call = dyn_cast<CallBase>(Count);
  LibFunc Which;
  return Call && !libraryName(*Call).empty() &&
         Library.getLibFunc(*Call, Which) && Which == LibFunc_strlen &&
         Call->getArgOperand(0) == Text;
}

/// What `stream << text` calls.
static constexpr StringLiteral InsertText =
    "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_"
    "PKS3_l";

/// Whether the callee only takes U for a string. That ends at its first zero,
/// so it cannot carry a pointer unless it starts in one.
static bool isText(Use &U, FunctionAnalysisManager &FAM) {
  auto &Call = cast<CallBase>(*U.getUser());
  auto &Library = FAM.getResult<TargetLibraryAnalysis>(*Call.getFunction());
  if (libraryName(Call) == InsertText)
    return U.getOperandNo() == 1 &&
           isWithinString(Call.getArgOperand(2), U, Library);
  LibFunc Which;
  if (!Library.getLibFunc(Call, Which) || !Library.has(Which))
    return false;
  unsigned Fixed = Call.getFunctionType()->getNumParams();
  switch (Which) {
  case LibFunc_fprintf:
    return U.getOperandNo() && printsOnlyText(Call.getArgOperand(1));
  case LibFunc_printf:
  case LibFunc_sprintf:
  case LibFunc_snprintf:
  case LibFunc_sprintf_chk:
  case LibFunc_snprintf_chk:
    return printsOnlyText(Call.getArgOperand(Fixed - 1));
  case LibFunc_strcpy:
  case LibFunc_strncpy:
  case LibFunc_strcat:
  case LibFunc_strncat:
  case LibFunc_strcpy_chk:
  case LibFunc_strncpy_chk:
    // These return their target.
    return U.getOperandNo() || Call.use_empty();
  case LibFunc_fwrite:
    return !U.getOperandNo() &&
           PatternMatch::match(Call.getArgOperand(1), PatternMatch::m_One()) &&
           isWithinString(Call.getArgOperand(2), U, Library);
  case LibFunc_fputs:
    return !U.getOperandNo();
  case LibFunc_atof:
  case LibFunc_atoi:
  case LibFunc_atol:
  case LibFunc_fopen:
  case LibFunc_perror:
  case LibFunc_puts:
  case LibFunc_strcasecmp:
  case LibFunc_strcmp:
  case LibFunc_strcspn:
  case LibFunc_strdup:
  case LibFunc_strlen:
  case LibFunc_strncmp:
  case LibFunc_strnlen:
  case LibFunc_strspn:
    return true;
  default:
    return false;
  }
}

/// Whether U is a thread or a lock, whose bytes only the library reads.
static bool isHandle(Use &U, StringRef Name) {
  static constexpr StringLiteral Names[] = {
      "pthread_create",          "pthread_mutex_init",
      "pthread_mutex_lock",      "pthread_mutex_trylock",
      "pthread_mutex_unlock",    "pthread_mutex_destroy",
      "pthread_barrier_init",    "pthread_barrier_wait",
      "pthread_barrier_destroy", "pthread_cond_init",
      "pthread_cond_wait",       "pthread_cond_signal",
      "pthread_cond_broadcast",  "pthread_cond_destroy",
      "_ZNSt6thread4joinEv",     "_ZNSt6thread6detachEv",
      "_ZNSt6thread6_StateD2Ev", StartThread};
  return U.getOperandNo() ? Name == "pthread_cond_wait"
                          : is_contained(Names, Name);
}

/// Whether U is a std::string, in a function that returns no pointer to it.
static bool isString(Use &U, StringRef Name) {
  auto &Call = cast<CallBase>(*U.getUser());
  // std::getline, and operator>>.
  if (Name.consume_front("_ZSt7getline") || Name.consume_front("_ZStrs"))
    return U.getOperandNo() == 1 &&
           Name.starts_with("IcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_"
                            "ES7_RNSt7__cxx1112basic_string");
  if (!(Name.consume_front("_ZNK") || Name.consume_front("_ZN")) ||
      !Name.consume_front("St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"))
    return false;
  if (U.getOperandNo())
    return U.getOperandNo() == 1 && Name == "9_M_assignERKS4_";
  static constexpr StringLiteral Members[] = {
      "9_M_createE",   "9_M_assignE", "9_M_appendE",       "9_M_mutateE",
      "10_M_replaceE", "8_M_eraseE",  "14_M_replace_auxE", "12_M_constructE",
      "7reserveE",     "6resizeE",    "7compareE",         "4swapE"};
  return any_of(Members,
                [&](StringRef Member) { return Name.starts_with(Member); }) &&
         (Call.use_empty() || !Call.getType()->isPointerTy() ||
          Name.starts_with(Members[0]));
}

/// The size of the number that this operator>> of libstdc++ reads, at most.
static std::optional<int64_t> bytesExtracted(StringRef Name) {
  if (!(Name.consume_front("_ZNSirsER") ||
        (Name.consume_front("_ZNSi10_M_extractI") &&
         Name.consume_back("EERSiRT_"))))
    return std::nullopt;
  // What is left is the mangled type.
  return StringSwitch<std::optional<int64_t>>(Name)
      .Case("b", 1)
      .Cases({"s", "t"}, 2)
      .Cases({"i", "j", "f"}, 4)
      .Cases({"l", "m", "x", "y", "d"}, 8)
      .Default(std::nullopt);
}

std::optional<int64_t> bytesOfResult(const Use &U) {
  auto &Call = cast<CallBase>(*U.getUser());
  StringRef Name = libraryName(Call);
  if (Call.isMustTailCall() || U.getOperandNo() > 1)
    return std::nullopt;
  if (Name.starts_with("_Z") && U.getOperandNo())
    return bytesExtracted(Name);
  if (Call.isNoBuiltin())
    return std::nullopt;
  constexpr int64_t TimeBytes = 16;
  if (Name == (U.getOperandNo() ? "clock_gettime" : "gettimeofday") &&
      Call.arg_size() == 2)
    return TimeBytes;
  if (U.getOperandNo())
    return std::nullopt;
  if (Name == "rand_r" && Call.arg_size() == 1 &&
      Call.getType()->isIntegerTy(32))
    return sizeof(int32_t);
  // This one returns its buffer.
  if (Name == "fgets" && Call.arg_size() == 3 &&
      (Call.use_empty() || isOnlyUsedInZeroEqualityComparison(&Call)))
    if (auto *Size = dyn_cast<ConstantInt>(Call.getArgOperand(1));
        Size && Size->getSExtValue() > 0)
      return Size->getSExtValue();
  return std::nullopt;
}

static constexpr int64_t StringBufferBytes = 16;

/// A string is a pointer, a length and the buffer.
static int64_t offsetOfStringBuffer(const Instruction &I) {
  return 2 * int64_t(I.getDataLayout().getPointerSize());
}

std::optional<int64_t> bytesUsedInPlace(Use &U, FunctionAnalysisManager &FAM) {
  auto &Call = cast<CallBase>(*U.getUser());
  StringRef Name = libraryName(Call);
  if (Name.empty() || !Call.isArgOperand(&U))
    return std::nullopt;
  if (isString(U, Name))
    return offsetOfStringBuffer(Call) + StringBufferBytes;
  if (isText(U, FAM))
    return 1;
  if (isHandle(U, Name))
    return 0;
  return std::nullopt;
}

std::optional<int64_t> ownBufferOfString(const StoreInst &Store) {
  MDNode *Tag = Store.getMetadata(LLVMContext::MD_tbaa);
  auto *Struct = Tag ? dyn_cast<MDNode>(Tag->getOperand(0)) : nullptr;
  auto *Name = Struct ? dyn_cast<MDString>(Struct->getOperand(0)) : nullptr;
  if (!Name ||
      !Name->getString().starts_with("_ZTSNSt7__cxx1112basic_stringIc") ||
      !Store.getValueOperand()->getType()->isPointerTy() ||
      Store.getValueOperand()->getPointerOffsetFrom(Store.getPointerOperand(),
                                                    Store.getDataLayout()) !=
          offsetOfStringBuffer(Store))
    return std::nullopt;
  return StringBufferBytes;
}

bool isAbstractMethod(const Value &V) {
  return isa<Function>(V) && V.getName() == "__cxa_pure_virtual";
}

} // namespace sluice::splitting
