// Lays out descriptors. Their fields are addressed by the offsets of the
// runtime's own structs, which is sound as every host has 64-bit pointers.

#include "Descriptors.h"
#include "sluice/Runtime/ABI.h"
#include "sluice/Runtime/Tentative.h"
#include "sluice/Stream/AnyData.h"
#include "sluice/Stream/InPlace.h"
#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Stream/Text.h"
#include "sluice/Target/CPU/Inspect.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include <set>

using namespace llvm;
using namespace sluice;
using stream::Op;

static_assert(sizeof(void *) == 8, "descriptors use this machine's layout");

namespace {
/// A C struct under construction, in slots of four bytes. An eight-byte field
/// leaves its second slot null.
class Record {
public:
  Record(Module &M, size_t SizeInBytes)
      : M(M), B(M.getContext()), Slots(SizeInBytes / 4, B.getInt32(0)) {}
  explicit Record(GlobalVariable &Global);

  template <typename Field> void set(size_t Offset, uint64_t Number) {
    set(Offset, B.getIntN(8 * sizeof(Field), Field(Number)));
  }
  void set(size_t Offset, Constant *Value);
  Constant *finish() const;

private:
  Module &M;
  IRBuilder<> B;
  SmallVector<Constant *, 40> Slots;
};
} // namespace

#define SET_NUMBER(Into, Struct, Field, Number)                                \
  (Into).set<std::make_unsigned_t<decltype(Struct::Field)>>(                   \
      offsetof(Struct, Field), Number)
#define SET_POINTER(Into, Struct, Field, Pointer)                              \
  (Into).set(offsetof(Struct, Field), Pointer)

void Record::set(size_t Offset, Constant *Value) {
  Slots[Offset / 4] = Value ? Value : Constant::getNullValue(B.getPtrTy());
  if (!Slots[Offset / 4]->getType()->isIntegerTy(32))
    Slots[Offset / 4 + 1] = nullptr;
}

Constant *Record::finish() const {
  auto Fields =
      to_vector(make_filter_range(Slots, [](Constant *C) { return C; }));
  return ConstantStruct::getAnon(M.getContext(), Fields, /*Packed=*/true);
}

/// Calls Visit with each field of a descriptor and its offset.
static void forEachField(const GlobalVariable &Global,
                         function_ref<void(size_t, Constant *)> Visit) {
  auto *Ty = dyn_cast<StructType>(Global.getValueType());
  if (!Ty || !Global.hasInitializer())
    return;
  const StructLayout *Layout = Global.getDataLayout().getStructLayout(Ty);
  for (unsigned I = 0; I < Ty->getNumElements(); ++I)
    Visit(Layout->getElementOffset(I),
          Global.getInitializer()->getAggregateElement(I));
}

Record::Record(GlobalVariable &Global)
    : Record(*Global.getParent(),
             Global.getDataLayout().getTypeAllocSize(Global.getValueType())) {
  forEachField(Global,
               [&](size_t Offset, Constant *Field) { set(Offset, Field); });
}

static Constant *fieldAt(const GlobalVariable &Global, size_t Wanted) {
  Constant *Found = nullptr;
  forEachField(Global, [&](size_t Offset, Constant *Field) {
    Found = Offset == Wanted ? Field : Found;
  });
  return Found;
}

static uint64_t numberAt(const GlobalVariable &Global, size_t Offset) {
  auto *Number = dyn_cast_or_null<ConstantInt>(fieldAt(Global, Offset));
  return Number ? Number->getZExtValue() : 0;
}

static StringRef stringAt(const GlobalVariable &Global, size_t Offset) {
  StringRef Text;
  Constant *Field = fieldAt(Global, Offset);
  return Field && Field->getType()->isPointerTy() &&
                 getConstantStringInfo(Field, Text)
             ? Text
             : "";
}

static GlobalVariable *addGlobal(Module &M, Constant *Value, const Twine &Name,
                                 bool IsConstant) {
  auto *Global = new GlobalVariable(M, Value->getType(), IsConstant,
                                    GlobalValue::PrivateLinkage, Value, Name);
  Global->setAlignment(Align(8));
  return Global;
}

static Constant *addString(Module &M, StringRef Text) {
  return addGlobal(M, ConstantDataArray::getString(M.getContext(), Text),
                   "sluice.text", true);
}

static Constant *addList(Module &M, ArrayRef<Constant *> Items) {
  return Items.empty()
             ? nullptr
             : addGlobal(M, ConstantStruct::getAnon(Items, /*Packed=*/true),
                         "sluice.list", true);
}

template <typename Number, typename Items, typename Getter>
static Constant *addNumbers(Module &M, const Items &List, Getter Get) {
  SmallVector<Number> Numbers;
  for (const auto &Item : List)
    Numbers.push_back(Get(Item));
  return Numbers.empty()
             ? nullptr
             : addGlobal(M, ConstantDataArray::get(M.getContext(), Numbers),
                         "sluice.list", true);
}

GlobalVariable *sluice::describeRegion(Module &M, StringRef Location,
                                       const Options &Opts) {
  Record R(M, sizeof(sluice_region));
  SET_NUMBER(R, sluice_region, Version, SLUICE_ABI_VERSION);
  SET_POINTER(R, sluice_region, Location, addString(M, Location));
  SET_NUMBER(R, sluice_region, Unroll, Opts.Unroll);
  for (auto [Index, Size] : enumerate(Opts.Tile))
    R.set<uint32_t>(offsetof(sluice_region, Tile) + Index * sizeof(uint32_t),
                    Size);
  return addGlobal(M, R.finish(), "sluice.region", false);
}

void sluice::describeStep(GlobalVariable &Region, const stream::Module &Step,
                          ArrayRef<GlobalVariable *> Kernels) {
  Module &M = *Region.getParent();
  const stream::Region &Predicted = Step.Regions.front();
  SmallVector<Constant *> Calls;
  for (const stream::Call &C : Predicted.Calls) {
    Record Call(M, sizeof(sluice_call));
    SET_POINTER(Call, sluice_call, Kernel, Kernels[C.Kernel]);
    SET_POINTER(
        Call, sluice_call, Arrays,
        addNumbers<uint32_t>(M, C.Arrays, [](unsigned A) { return A; }));
    Calls.push_back(Call.finish());
  }
  Record R(Region);
  SET_POINTER(R, sluice_region, Text, addString(M, printModule(Step)));
  SET_NUMBER(R, sluice_region, NumCalls, Calls.size());
  SET_NUMBER(R, sluice_region, NumArrays, Predicted.Arrays.size());
  SET_POINTER(R, sluice_region, Calls, addList(M, Calls));
  SET_POINTER(
      R, sluice_region, Next,
      addNumbers<uint32_t>(M, Predicted.Arrays, [](const stream::Array &A) {
        return A.Next.value_or(SLUICE_FRESH_ARRAY);
      }));
  Region.replaceInitializer(R.finish());
}

GlobalVariable *sluice::alternativeOf(const GlobalVariable &Region) {
  return dyn_cast_or_null<GlobalVariable>(
      fieldAt(Region, offsetof(sluice_region, Alternative)));
}

void sluice::setAlternative(GlobalVariable &Region,
                            GlobalVariable &Alternative) {
  Record R(Region);
  SET_NUMBER(R, sluice_region, Flags,
             numberAt(Region, offsetof(sluice_region, Flags)) |
                 SLUICE_REGION_HAS_ALTERNATIVE);
  SET_POINTER(R, sluice_region, Alternative, &Alternative);
  Region.replaceInitializer(R.finish());
}

static SmallVector<Constant *> describeAccesses(Module &M,
                                                const stream::Kernel &K) {
  SmallSetVector<Constant *, 16> Accesses;
  for (auto [N, Indexes] : zip(K.Nodes, indexingSlice(K))) {
    if (!N.isTap())
      continue;
    stream::Window W = K.windowOf(N);
    Record A(M, sizeof(sluice_access));
    SET_NUMBER(A, sluice_access, Stream, N.Index);
    SET_NUMBER(A, sluice_access, Flags,
               (N.writes() ? SLUICE_ACCESS_WRITES : 0) |
                   (W.Conditional ? SLUICE_ACCESS_CONDITIONAL : 0) |
                   (Indexes ? SLUICE_ACCESS_INDEXES : 0));
    for (auto [Dim, Offset] : enumerate(N.Offset))
      A.set<uint32_t>(offsetof(sluice_access, Tap) + Dim * sizeof(int32_t),
                      Offset);
    SET_NUMBER(A, sluice_access, CutsPassed, W.CutsPassed);
    SET_NUMBER(A, sluice_access, CutsAhead, W.CutsAhead);
    Accesses.insert(A.finish());
  }
  return SmallVector<Constant *>(Accesses.getArrayRef());
}

static uint32_t flagsOf(const stream::Kernel &K) {
  uint32_t Flags = K.Ordered ? SLUICE_KERNEL_ORDERED : 0;
  Flags |= K.Interleaved ? SLUICE_KERNEL_INTERLEAVED : 0;
  for (const stream::Offsets &Distance : K.Distances)
    for (unsigned Dim = 0; Dim < stream::NumDims; ++Dim)
      if (Distance.Lo[Dim] || Distance.Hi[Dim])
        Flags |= SLUICE_KERNEL_CARRIES << Dim;
  for (const stream::Accumulator &A : K.Accumulators)
    Flags |= !A.Fold ? SLUICE_KERNEL_ORDERED_FOLD
             : A.Fold == Op::FAdd || A.Fold == Op::FMul
                 ? SLUICE_KERNEL_FIXED_TREE
                 : 0;
  for (const stream::Node &N : K.Nodes)
    Flags |= N.SetsErrno ? SLUICE_KERNEL_SETS_ERRNO : 0;
  if (takesAnyData(K))
    Flags |= SLUICE_KERNEL_TAKES_ANY_DATA;
  return Flags;
}

static uint64_t uninspectedScalarsOf(const stream::Kernel &K) {
  uint64_t Bits = ~uint64_t(0);
  for (auto [N, Indexes] : zip(K.Nodes, indexingSlice(K)))
    if (Indexes && N.Opcode == Op::Scalar && N.Index < 64)
      Bits &= ~(uint64_t(1) << N.Index);
  return Bits;
}

GlobalVariable *sluice::describeKernel(const stream::Kernel &K,
                                       GlobalVariable &Alone,
                                       bool IsHostStatement,
                                       ArrayRef<unsigned> Positions) {
  Module &M = *Alone.getParent();
  SmallVector<Constant *> Streams, Tables, Accesses = describeAccesses(M, K);
  std::vector<bool> InPlace = stream::findInPlaceStreams(K);
  for (auto [Index, S] : enumerate(K.Streams)) {
    Record Stream(M, sizeof(sluice_stream));
    SET_POINTER(Stream, sluice_stream, Name,
                addString(M, stream::sourceName(S.Name)));
    SET_NUMBER(Stream, sluice_stream, ElementSizeInBytes, bytesOf(S.Ty));
    if (InPlace[Index] && !Positions.empty())
      SET_NUMBER(Stream, sluice_stream, Position, Positions[Index]);
    Streams.push_back(Stream.finish());
  }
  for (auto [Index, T] : enumerate(K.Tables)) {
    bool Written = any_of(K.Nodes, [Index = Index](const stream::Node &N) {
      return N.Opcode == Op::Scatter && N.Index == Index;
    });
    Record Table(M, sizeof(sluice_table));
    SET_POINTER(Table, sluice_table, Name,
                addString(M, stream::sourceName(T.Name)));
    SET_NUMBER(Table, sluice_table, Flags, Written ? SLUICE_ACCESS_WRITES : 0);
    SET_NUMBER(Table, sluice_table, First, T.First);
    SET_NUMBER(Table, sluice_table, End, T.End);
    Tables.push_back(Table.finish());
  }

  uint32_t Flags =
      flagsOf(K) | (IsHostStatement ? SLUICE_KERNEL_HOST_STATEMENT : 0);
  Record R(M, sizeof(sluice_kernel));
  SET_NUMBER(R, sluice_kernel, Version, SLUICE_ABI_VERSION);
  SET_NUMBER(R, sluice_kernel, Flags, Flags);
  SET_POINTER(R, sluice_kernel, Name, addString(M, K.Name));
  SET_POINTER(R, sluice_kernel, Text, addString(M, stream::printModule({{K}})));
  SET_POINTER(R, sluice_kernel, Alone, &Alone);
  SET_NUMBER(R, sluice_kernel, Rank, K.Rank);
  SET_NUMBER(R, sluice_kernel, NumStreams, Streams.size());
  SET_NUMBER(R, sluice_kernel, NumAccesses, Accesses.size());
  SET_NUMBER(R, sluice_kernel, NumTables, Tables.size());
  SET_NUMBER(R, sluice_kernel, NumCuts, K.Cuts.size());
  SET_NUMBER(R, sluice_kernel, NumScalars, K.Scalars.size());
  SET_NUMBER(R, sluice_kernel, UninspectedScalars, uninspectedScalarsOf(K));
  SET_NUMBER(R, sluice_kernel, NumAccumulators, K.Accumulators.size());
  SET_NUMBER(R, sluice_kernel, NumWatches, K.NumWatches);
  SET_NUMBER(R, sluice_kernel, NumWrittenWatches, K.NumWrittenWatches);
  SET_NUMBER(R, sluice_kernel, Work,
             count_if(K.Nodes, [](const stream::Node &N) {
               return classOf(N.Opcode) != stream::OpClass::Leaf;
             }));
  SET_POINTER(R, sluice_kernel, Streams, addList(M, Streams));
  SET_POINTER(R, sluice_kernel, Accesses, addList(M, Accesses));
  SET_POINTER(R, sluice_kernel, Tables, addList(M, Tables));
  SET_POINTER(R, sluice_kernel, CutDims,
              addNumbers<uint8_t>(M, K.Cuts,
                                  [](const stream::Cut &C) { return C.Dim; }));
  if (!(Flags & SLUICE_KERNEL_ORDERED_FOLD))
    SET_POINTER(R, sluice_kernel, Identities,
                addNumbers<uint64_t>(M, K.Accumulators,
                                     [](const stream::Accumulator &A) {
                                       return identityOf(*A.Fold, A.Ty);
                                     }));
  return addGlobal(M, R.finish(), "sluice.kernel", false);
}

StringRef sluice::pendingKernelText(const GlobalVariable &Kernel) {
  return numberAt(Kernel, offsetof(sluice_kernel, VectorLength))
             ? ""
             : stringAt(Kernel, offsetof(sluice_kernel, Text));
}

StringRef sluice::pendingRegionText(const GlobalVariable &Region) {
  // Generating code makes this field a pointer, even if a null one.
  Constant *Images = fieldAt(Region, offsetof(sluice_region, Images));
  return !Images || Images->getType()->isPointerTy()
             ? ""
             : stringAt(Region, offsetof(sluice_region, Text));
}

StringRef sluice::unpredictedLocation(const GlobalVariable &Region) {
  return numberAt(Region, offsetof(sluice_region, NumCalls))
             ? ""
             : stringAt(Region, offsetof(sluice_region, Location));
}

bool sluice::isHostStatement(const GlobalVariable &Kernel) {
  return numberAt(Kernel, offsetof(sluice_kernel, Flags)) &
         SLUICE_KERNEL_HOST_STATEMENT;
}

std::optional<stream::Kernel> sluice::kernelOf(const Value *Descriptor) {
  auto *Global = dyn_cast<GlobalVariable>(Descriptor);
  if (!Global)
    return std::nullopt;
  std::optional<stream::Module> Parsed = expectedToOptional(
      stream::parseModule(stringAt(*Global, offsetof(sluice_kernel, Text))));
  if (!Parsed || Parsed->Kernels.size() != 1)
    return std::nullopt;
  return std::move(Parsed->Kernels.front());
}

static Constant *addImages(Module &M, ArrayRef<NamedImage> Images) {
  SmallVector<Constant *> List;
  for (auto [Target, Contents] : Images) {
    Record R(M, sizeof(sluice_image));
    SET_POINTER(R, sluice_image, Target, addString(M, Target));
    SET_POINTER(R, sluice_image, Data, Contents.Data);
    SET_NUMBER(R, sluice_image, SizeInBytes, Contents.SizeInBytes);
    List.push_back(R.finish());
  }
  return addList(M, List);
}

void sluice::attachCode(GlobalVariable &Kernel, const CpuKernel &Code,
                        ArrayRef<NamedImage> Images) {
  Record R(Kernel);
  SET_NUMBER(R, sluice_kernel, VectorLength, Code.VectorLength);
  SET_POINTER(R, sluice_kernel, Run, Code.Run);
  SET_POINTER(R, sluice_kernel, Inspect, Code.Inspect);
  SET_POINTER(R, sluice_kernel, Combine, Code.Combine);
  SET_NUMBER(R, sluice_kernel, NumImages, Images.size());
  SET_POINTER(R, sluice_kernel, Images, addImages(*Kernel.getParent(), Images));
  Kernel.replaceInitializer(R.finish());
}

void sluice::attachImages(GlobalVariable &Region, ArrayRef<NamedImage> Images) {
  Record R(Region);
  SET_NUMBER(R, sluice_region, NumImages, Images.size());
  SET_POINTER(R, sluice_region, Images, addImages(*Region.getParent(), Images));
  Region.replaceInitializer(R.finish());
}
