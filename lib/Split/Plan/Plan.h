// The new layout of one object. A plan is a value: making one changes nothing.
//
// Leaves of one array that stay interleaved form a column. Columns are laid end
// to end in a storage, which is a variable of its own or the original block.

#ifndef SLUICE_SPLIT_PLAN_PLAN_H
#define SLUICE_SPLIT_PLAN_PLAN_H

#include "Analysis/Flow.h"
#include "Analysis/Shape.h"
#include "sluice/Split/Split.h"
#include <variant>

namespace sluice::splitting {

class Frequencies;

enum class Placement {
  /// Each storage is a new variable, and the old address is gone.
  Apart,
  /// The bytes move within the old block. Pointers keep their values, so they
  /// may be compared, stored and freed; only accesses are redirected.
  InPlace
};

/// How an access finds the block that its pointer points into.
enum class Lookup {
  /// It is passed along beside the pointer.
  Carried,
  /// Only the latest is ever used, and a hidden variable names it.
  Sole,
  /// Stored pointers give the block, and a header in it gives its length.
  Header,
  /// Each place that holds a pointer has a hidden note, which names the block
  /// that the pointer leads into.
  ByHome
};

/// An offset in an object of which the process has only one.
using Home = std::pair<const Object *, int64_t>;

constexpr int64_t HeaderBytes = 16, LineBytes = 64;

struct RoutedAccess {
  const Access *Source;
  Route Way;
  llvm::SmallVector<const Section *, 2> Leaves;
  /// A copy between like parts of the object.
  bool IsMirrored = false;
  /// Its pointer is not plainly the address of the variable.
  bool IsRemote = false;
  /// It may leave the leaf that its route leads to, so that is tested.
  bool IsGuarded = false;

  /// The size to give to Shape::pieces.
  int64_t size() const { return Source->Length ? 0 : Source->Size; }
};

struct LeafUse {
  bool IsRead = false, IsIndexed = false;
  bool IsRemote = false, IsWrittenRemotely = false;
  /// It is used other than as a part of a larger copy or fill.
  bool IsUsedAlone = false;
};

struct Column {
  llvm::SmallVector<const Section *, 4> Leaves;
  int64_t RecordSize = 0;
  unsigned Storage = 0;
  /// In bytes; or in bytes for each element, if the object's length varies.
  int64_t Start = 0;
  llvm::Align Alignment;

  int64_t rows() const { return Leaves.front()->Parent->Rows; }
};

struct Storage {
  llvm::SmallVector<unsigned, 2> Columns;
  /// In the unit of Column::Start.
  int64_t Size = 0;
  llvm::Align Alignment;
  /// The one scalar type that it holds, or null.
  llvm::Type *Lane = nullptr;
};

/// Where a leaf goes. One that nothing reads goes nowhere.
struct Place {
  std::optional<unsigned> Column;
  int64_t OffsetInRecord = 0;
};

/// A loan of bytes that part, for which the callee must be given a copy.
struct CopiedLoan {
  llvm::CallBase *Call;
  /// The copy is made in multiples of this.
  int64_t UnitBytes;
  bool IsOneUnit;
};

struct Plan {
  const Object *Subject = nullptr;
  std::unique_ptr<Shape> Parts;
  llvm::MapVector<llvm::Use *, RoutedAccess> Accesses;
  llvm::SetVector<llvm::Value *> Used;
  /// By leaf.
  std::vector<LeafUse> Uses;
  std::vector<Place> Places;
  std::vector<Column> Columns;
  std::vector<Storage> Storages;
  /// The elements of its longest array of known length.
  int64_t MostRows = 1;

  Placement Where = Placement::InPlace;
  Lookup Finder = Lookup::Carried;
  /// With Lookup::Sole: the function whose frame has the hidden variable. If
  /// null, the variable is a global.
  llvm::Function *SoleScope = nullptr;
  /// With Lookup::ByHome, if the notes are globals: for each store of a
  /// pointer, and each load of one that is used.
  llvm::DenseMap<llvm::Instruction *, Home> Homes;
  /// If they are not: the owners that grow to hold them, and the bytes from a
  /// pointer to its block, and from there to its length.
  llvm::SmallVector<const Object *, 2> Widened;
  int64_t NoteDistance = 0;
  /// If set, memory holds this offset's one term in place of each pointer,
  /// which saves a division for each load.
  std::optional<Offset> StoredAs;
  /// All its pointers that meet point into the same instance.
  bool IsSingle = false;
  /// Functions must be cloned or inlined first, and the plan made again.
  bool NeedsSpecialising = false;
  /// These calls must be given copies first, and the plan made again.
  llvm::SmallVector<CopiedLoan, 0> Loans;

  bool lengthVaries() const { return !Subject->Form.SizeInBytes; }
  bool isApartOnStack() const;
  /// The first access that is guarded, or null.
  llvm::Instruction *firstGuarded() const;
  /// Whether there may be gaps between columns, to keep them from starting in
  /// the same sets of the cache.
  bool canStagger() const;
  bool anyLeafIn(const Storage &S,
                 llvm::function_ref<bool(const LeafUse &)> Matches) const;
  /// The size of the elements that the length counts.
  int64_t outerStride() const { return Parts->whole().Children[0]->Stride; }
  void print(llvm::raw_ostream &OS) const;
  /// A few words for a remark.
  std::string summary() const;
};

using Groups = std::vector<llvm::SmallVector<const Section *, 4>>;

/// What planning needs from the module.
struct PlanContext {
  Flow &Pointers;
  Frequencies &Weights;
  llvm::FunctionAnalysisManager &FAM;
  const llvm::DataLayout &DL;
  SplitSettings Settings;
  /// What takes a walk over a function, kept for its other objects.
  llvm::DenseMap<const llvm::Function *, bool> Reentered{};
  llvm::DenseMap<const llvm::Function *, llvm::CallBase *> VectorCalls{};
};

/// O must be a candidate that does not escape.
std::variant<Plan, Fault> planSplit(const Object &O, PlanContext &Context);

/// Lists the loans that need a copy. Fails if one cannot have it.
std::optional<Fault> planLoans(Plan &P, PlanContext &Context);

/// Gives each group a column and each column a place. Fails if the result does
/// not fit in a block that is kept.
bool layOut(Plan &P, const Groups &Chosen, const PlanContext &Context);

} // namespace sluice::splitting

#endif
