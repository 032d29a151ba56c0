// The functions of std::string here reach only the string, its characters and
// the new text, as long as the result fits the string. The runtime checks that.
//
// An atomic load may make another thread's writes visible. But a guard is set
// only once, so the thread learns nothing from it after it has seen it set.
//
// The language reserves the names of both.

#include "CxxLibrary.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

/// A letter for each parameter after the string:
///
///   a  how many characters are added     r  how many are removed
///   t  the added text                    s  a std::string that has that text
///   -  a position                        c  a character
///
/// With `!` in front, all characters are removed.
static StringRef parametersOf(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  StringRef Name = Callee ? Callee->getName() : "";
  if (!Name.consume_front(
          "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE") ||
      !Callee->isDeclarationForLinker() || Call.isMustTailCall())
    return "";
  return StringSwitch<StringRef>(Name)
      .Case("9_M_assignERKS4_", "!s")
      .Case("12_M_constructEmc", "!ac")
      .Case("9_M_appendEPKcm", "ta")
      .Case("10_M_replaceEmmPKcm", "-rta")
      .Case("14_M_replace_auxEmmmc", "-rac")
      .Case("8_M_eraseEmm", "-r")
      .Default("");
}

bool sluice::editsString(const Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  StringRef Roles = Call ? parametersOf(*Call).ltrim('!') : "";
  auto Fits = [](auto Pair) {
    auto &[Role, Passed] = Pair;
    Type *Ty = Passed->getType();
    return Role == 't' || Role == 's' ? Ty->isPointerTy()
                                      : Ty->isIntegerTy(Role == 'c' ? 8 : 64);
  };
  return !Roles.empty() && Call->arg_size() == Roles.size() + 1 &&
         Call->getArgOperand(0)->getType()->isPointerTy() &&
         all_of(zip(Roles, drop_begin(Call->args())), Fits);
}

void sluice::announceEdit(CallBase &Call) {
  IRBuilder<> B(&Call);
  StringRef Roles = parametersOf(Call);
  Value *Removed = B.getInt64(Roles.consume_front("!") ? UINT64_MAX : 0);
  auto Argument = [&](char Role, Value *Otherwise) {
    size_t Index = Roles.find(Role);
    return Index == StringRef::npos ? Otherwise : Call.getArgOperand(Index + 1);
  };
  Type *Pointer = B.getPtrTy(), *Word = B.getInt64Ty();
  Value *Null = Constant::getNullValue(Pointer);
  B.CreateCall(
       Call.getModule()->getOrInsertFunction("sluice_before_edit",
                                             B.getVoidTy(), Pointer, Word,
                                             Pointer, Word, Pointer),
       {Call.getArgOperand(0), Argument('r', Removed), Argument('t', Null),
        Argument('a', B.getInt64(0)), Argument('s', Null)})
      ->setDoesNotThrow();
}

bool sluice::testsGuard(const Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  auto *Guard =
      Load ? dyn_cast<GlobalVariable>(Load->getPointerOperand()) : nullptr;
  return Guard && Guard->getName().starts_with("_ZGV") && !Load->isVolatile() &&
         Load->getOrdering() == AtomicOrdering::Acquire &&
         Load->getType()->isIntegerTy(8) && !Guard->getAddressSpace();
}

void sluice::announceTest(LoadInst &Test) {
  Module &M = *Test.getModule();
  IRBuilder<> B(&Test);
  Type *Pointer = B.getPtrTy();
  auto *Seen = new GlobalVariable(M, B.getInt8Ty(), /*isConstant=*/false,
                                  GlobalValue::InternalLinkage, B.getInt8(0),
                                  "sluice.seen", nullptr,
                                  GlobalValue::GeneralDynamicTLSModel);
  // In a function of its own, as a fiber may change threads between two tests.
  Function *Ask = Function::createWithDefaultAttr(
      FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage, 0,
      "sluice.guard", &M);
  Ask->addFnAttr(Attribute::NoInline);
  Ask->setDoesNotThrow();
  B.CreateCall(Ask);
  IRBuilder<> In(BasicBlock::Create(M.getContext(), "entry", Ask));
  In.CreateCall(M.getOrInsertFunction("sluice_before_guard", B.getVoidTy(),
                                      Pointer, Pointer),
                {Test.getPointerOperand(), In.CreateThreadLocalAddress(Seen)});
  In.CreateRetVoid();
}
