// Matches calls against the table of library functions.

#include "sluice/Support/CallEffects.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace sluice;

static constexpr CallEffects Table[] = {
#define SLUICE_CALL(Name, Result, Parameters, Kind, Naming)                    \
  {Name, CallRole(Result), Parameters, CallKind::Kind, CallNaming::Naming},
#include "sluice/Support/CallEffects.def"
};

static bool fits(CallRole Role, const Type &Ty) {
  switch (Role) {
  case CallRole::Void:
    return Ty.isVoidTy();
  case CallRole::Bool:
    return Ty.isIntegerTy(1);
  case CallRole::Char:
    return Ty.isIntegerTy(8);
  case CallRole::Short:
    return Ty.isIntegerTy(16);
  case CallRole::Int:
    return Ty.isIntegerTy(32);
  case CallRole::Long:
  case CallRole::Alignment:
  case CallRole::Count:
    return Ty.isIntegerTy(64);
  case CallRole::Float:
    return Ty.isFloatTy();
  case CallRole::Double:
    return Ty.isDoubleTy();
  case CallRole::LongDouble:
    return Ty.isX86_FP80Ty() || Ty.isFP128Ty();
  case CallRole::Pointer:
  case CallRole::Time:
  case CallRole::StdString:
  case CallRole::Ostream:
  case CallRole::Manipulator:
  case CallRole::Read:
  case CallRole::String:
  case CallRole::Written:
  case CallRole::Stream:
  case CallRole::Format:
  case CallRole::ScanFormat:
  case CallRole::Comparator:
    return Ty.isPointerTy() && !Ty.getPointerAddressSpace();
  }
  llvm_unreachable("the table has a letter that is no role");
}

static bool hasPrototype(const CallBase &Call, const CallEffects &Row) {
  const FunctionType &Ty = *Call.getFunctionType();
  return Call.getCallingConv() == CallingConv::C && !Call.hasByValArgument() &&
         Ty.isVarArg() ==
             (Row.Parameters.contains(char(CallRole::Format)) ||
              Row.Parameters.contains(char(CallRole::ScanFormat))) &&
         Ty.getNumParams() == Row.Parameters.size() &&
         fits(Row.Result, *Ty.getReturnType()) &&
         all_of(seq(Ty.getNumParams()), [&](unsigned I) {
           return fits(Row.roleOf(I), *Ty.getParamType(I));
         });
}

static bool isBuiltin(const CallBase &Call, StringRef Name) {
  const Function &Caller = *Call.getFunction();
  return !Call.isNoBuiltin() && !Caller.hasFnAttribute("no-builtins") &&
         !Caller.hasFnAttribute(("no-builtin-" + Name).str());
}

/// Fortran passes one in a descriptor, and no role reads through two pointers.
/// The descriptor follows the address and the length of a scalar format.
static bool hasArrayAsFormat(const CallBase &Call, const CallEffects &Row) {
  return Row.Name.starts_with("_FortranAioBegin") &&
         Row.Name.ends_with("FormattedOutput") &&
         !isa<ConstantPointerNull>(
             Call.getArgOperand(Row.Parameters.find("rlr") + 2));
}

std::optional<LibraryCall> sluice::matchLibraryCall(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || Callee->isIntrinsic() || !Callee->isDeclarationForLinker() ||
      !Callee->hasDefaultVisibility())
    return std::nullopt;
  StringRef Name = Callee->getName();
  const CallEffects *Row =
      find_if(Table, [&](const CallEffects &R) { return R.Name == Name; });
  if (Row == std::end(Table) || !hasPrototype(Call, *Row) ||
      hasArrayAsFormat(Call, *Row))
    return std::nullopt;
  return LibraryCall{Row, Row->Naming == CallNaming::Reserved &&
                              Callee->isDeclaration() && isBuiltin(Call, Name)};
}

static FunctionType *typeOfOperator(const CallEffects &Row, LLVMContext &C) {
  Type *Pointer = PointerType::getUnqual(C);
  SmallVector<Type *> Parameters;
  for (unsigned I = 0; I < Row.Parameters.size(); ++I)
    Parameters.push_back(fits(Row.roleOf(I), *Pointer) ? Pointer
                                                       : Type::getInt64Ty(C));
  return FunctionType::get(Row.allocates() ? Pointer : Type::getVoidTy(C),
                           Parameters, false);
}

SmallVector<Constant *> sluice::allocatorFunctions(Module &M) {
  auto Rows = make_filter_range(Table, [](const CallEffects &Row) {
    return Row.allocates() || Row.Kind == CallKind::Frees;
  });
  auto IsOperator = [](const CallEffects &Row) {
    return Row.Name.starts_with("_Z");
  };
  bool UsesOperators = any_of(Rows, [&](const CallEffects &Row) {
    return IsOperator(Row) && M.getNamedValue(Row.Name);
  });
  SmallVector<Constant *> Functions;
  for (const CallEffects &Row : Rows)
    if (GlobalValue *Named = M.getNamedValue(Row.Name))
      Functions.push_back(Named);
    else if (UsesOperators && IsOperator(Row))
      Functions.push_back(Function::Create(typeOfOperator(Row, M.getContext()),
                                           GlobalValue::ExternalWeakLinkage,
                                           Row.Name, M));
  return Functions;
}
