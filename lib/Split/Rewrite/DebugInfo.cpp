// A storage that will be promoted gets #dbg_declare, which promotion turns into
// values. One that stays in memory gets #dbg_value with a dereference: the code
// generator ignores all values of a variable that still has a #dbg_declare.

#include "Rewrite/DebugInfo.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace sluice::splitting {

static constexpr int64_t MaxFragments = 2048;

using FragmentVisitor =
    function_ref<void(unsigned Storage, DIExpression *Where)>;

static bool isWholeOrFragment(const DIExpression &E) {
  return E.getNumElements() == (E.isFragment() ? 3 : 0);
}

static void forEachFragment(const Plan &P, const Root &R,
                            const DIVariable &Variable, DIExpression &Old,
                            FragmentVisitor Visit) {
  int64_t Count = 0;
  for (const Column &C : P.Columns)
    Count += C.Leaves.size() * C.rows() *
             (P.lengthVaries() ? R.SizeInBytes / P.outerStride() : 1);
  uint64_t Bits = Old.isFragment() ? Old.getFragmentInfo()->SizeInBits
                                   : Variable.getSizeInBits().value_or(0);
  if (!R.SizeInBytes || Count > MaxFragments || !isWholeOrFragment(Old))
    return;
  forEachMove(
      P, R, [&](int64_t From, int64_t Size, unsigned Storage, int64_t To) {
        if (uint64_t(From + Size) * 8 > Bits)
          return;
        std::optional<DIExpression *> Fragment =
            uint64_t(Size) * 8 == Bits ? &Old
                                       : DIExpression::createFragmentExpression(
                                             &Old, From * 8, Size * 8);
        if (Fragment)
          Visit(Storage, DIExpression::prepend(*Fragment,
                                               DIExpression::ApplyOffset, To));
      });
}

static void moveGlobal(const Plan &P, const Root &R, const Block &New) {
  auto &Old = cast<GlobalVariable>(*R.Base);
  SmallVector<DIGlobalVariableExpression *> All;
  Old.getDebugInfo(All);
  Old.eraseMetadata(LLVMContext::MD_dbg);
  for (DIGlobalVariableExpression *Info : All)
    forEachFragment(P, R, *Info->getVariable(), *Info->getExpression(),
                    [&](unsigned Storage, DIExpression *Where) {
                      cast<GlobalVariable>(New.Storages[Storage])
                          ->addDebugInfo(DIGlobalVariableExpression::get(
                              Old.getContext(), Info->getVariable(), Where));
                    });
}

static bool staysInMemory(const Plan &P, const Storage &S) {
  return P.Where == Placement::InPlace ||
         P.anyLeafIn(S, [](const LeafUse &Use) {
           return Use.IsIndexed || Use.IsRemote;
         });
}

static void moveLocal(const Plan &P, const Root &R, const Block &New,
                      DbgVariableRecord &Old) {
  // A value is forgotten outside its variable's scope, so it is given again
  // wherever the variable comes to life.
  SmallVector<Instruction *> Starts;
  for (User *U : R.Base->users())
    if (auto *Marker = dyn_cast<IntrinsicInst>(U);
        Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start)
      Starts.push_back(Marker->getNextNode());
  if (Starts.empty())
    Starts.push_back(cast<Instruction>(R.Base)->getNextNode());

  forEachFragment(
      P, R, *Old.getVariable(), *Old.getExpression(),
      [&](unsigned Storage, DIExpression *Where) {
        Value *Address = New.Storages[Storage];
        bool InMemory = staysInMemory(P, P.Storages[Storage]);
        for (Instruction *Start :
             ArrayRef(Starts).take_front(InMemory ? Starts.size() : 1))
          Start->getParent()->insertDbgRecordBefore(
              InMemory
                  ? DbgVariableRecord::createDbgVariableRecord(
                        Address, Old.getVariable(),
                        DIExpression::append(Where, dwarf::DW_OP_deref),
                        Old.getDebugLoc())
                  : DbgVariableRecord::createDVRDeclare(
                        Address, Old.getVariable(), Where, Old.getDebugLoc()),
              Start->getIterator());
      });
}

void moveDebugInfo(const Plan &P, const Blocks &Memory) {
  const Object &O = *P.Subject;
  SetVector<DbgVariableRecord *> Stale;
  for (const auto &[V, At] : O.Pointers) {
    SmallVector<DbgVariableRecord *> Records;
    if (!isa<Constant>(V))
      findDbgUsers(V, Records);
    Stale.insert_range(Records);
  }
  for (const Root &R : O.Roots) {
    if (R.Kind == RootKind::Global)
      moveGlobal(P, R, Memory.of(R.Base));
    if (R.Kind != RootKind::Stack)
      continue;
    auto *Variable = cast<AllocaInst>(R.Base);
    for (DbgVariableRecord *Record : findDVRDeclares(Variable))
      moveLocal(P, R, Memory.of(R.Base), *Record);
    for (DbgVariableRecord *Record : at::getDVRAssignmentMarkers(Variable))
      if (Record->getAddress() == Variable &&
          !Record->getAddressExpression()->getNumElements())
        moveLocal(P, R, Memory.of(R.Base), *Record);
    Variable->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  }
  for (const auto &[Address, A] : P.Accesses) {
    Instruction &I = A.Source->instruction();
    if (A.Source->writes() && I.hasMetadata(LLVMContext::MD_DIAssignID)) {
      Stale.insert_range(at::getDVRAssignmentMarkers(&I));
      I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    }
  }
  for (DbgVariableRecord *Record : Stale) {
    bool IsPointer = Record->isDbgValue() ||
                     (Record->isDbgAssign() && !Record->isKillAddress() &&
                      !O.Pointers.contains(Record->getAddress()));
    if (IsPointer)
      Record->setKillLocation();
    else
      Record->eraseFromParent();
  }
}

} // namespace sluice::splitting
