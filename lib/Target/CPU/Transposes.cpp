// A bundle stores only what its taps do. It loads only between two elements
// that they load, which are too near for a page to lie between them.

#include "Transposes.h"
#include "Narrow.h"
#include "sluice/Stream/Lowering.h"
#include "llvm/Analysis/VectorUtils.h"
#include <map>

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::NoNode;

/// Shuffles are cheap only within so many bytes.
constexpr unsigned PieceInBytes = 16;
constexpr int64_t MaxStrideInBytes = 2048;
/// Structs of up to so many elements are stored as one run of memory.
constexpr unsigned MaxChannels = 4;

static int64_t strideOf(const Kernel &K, const Node &N) {
  return K.Streams[N.Index].StrideInBytes[InnerDim].value_or(0);
}

static bool fillsStructs(const Kernel &K, ArrayRef<NodeId> Taps) {
  const Node &First = K.Nodes[Taps.front()];
  return First.writes() && First.Mask == NoNode && Taps.size() <= MaxChannels &&
         strideOf(K, First) == int64_t(Taps.size() * bytesOf(First.Ty));
}

/// Whether Body has nothing better for such a tap.
static bool gainsByTranspose(const Kernel &K, const Node &N, const Isa &Set,
                             unsigned Lanes) {
  const int64_t Size = bytesOf(N.Ty);
  const int64_t Narrow = Set.VectorInBytes == 64 ? MaxChannels
                         : N.Mask == NoNode      ? 2
                                                 : 1;
  return Size >= 4 && Lanes * Size >= PieceInBytes &&
         strideOf(K, N) > Narrow * Size;
}

/// The taps from the start of Row on, in at most so many elements.
static Bundle firstBundleOf(const Kernel &K,
                            const std::map<int64_t, NodeId> &Row,
                            unsigned Most) {
  const auto [Start, Id] = *Row.begin();
  const Node &First = K.Nodes[Id];
  const int64_t Size = bytesOf(First.Ty);
  Bundle Found;
  for (int64_t Place = 0; Place != Most && Place * Size < strideOf(K, First);
       ++Place) {
    const auto Tap = Row.find(Start + Place * Size);
    if (Tap == Row.end() && First.writes())
      break;
    Found.Taps.push_back(Tap == Row.end() ? NoNode : Tap->second);
  }
  while (Found.Taps.back() == NoNode)
    Found.Taps.pop_back();
  return Found;
}

std::vector<Bundle> cpu::findBundles(const Kernel &K,
                                     ArrayRef<MemberPlace> Members,
                                     const Isa &Set, unsigned Lanes) {
  std::vector<Bundle> Found(K.Nodes.size());
  if (Members.empty() || K.Ordered || K.Interleaved || Lanes == 1)
    return Found;
  // From all that a bundle's taps share, to the taps by address.
  std::map<std::tuple<unsigned, int32_t, int32_t, bool, NodeId, unsigned>,
           std::map<int64_t, NodeId>>
      Rows;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.isTap() && strideOf(K, N) > bytesOf(N.Ty) &&
        strideOf(K, N) <= MaxStrideInBytes)
      Rows[{Members[N.Index].First, N.Offset[0], N.Offset[RowDim], N.writes(),
            N.Mask, bytesOf(N.Ty)}]
          .emplace(Members[N.Index].DistanceInBytes +
                       N.Offset[InnerDim] * strideOf(K, N),
                   Id);
  for (auto &[Shared, Row] : Rows)
    while (!Row.empty()) {
      const auto [Start, Id] = *Row.begin();
      const Node &First = K.Nodes[Id];
      const unsigned Size = bytesOf(First.Ty);
      Bundle Next = firstBundleOf(K, Row, MaxChannels);
      if (!fillsStructs(K, Next.Taps))
        Next = firstBundleOf(
            K, Row,
            gainsByTranspose(K, First, Set, Lanes) ? PieceInBytes / Size : 1);
      for (auto [Place, Tap] : enumerate(Next.Taps))
        if (Tap != NoNode) {
          Row.erase(Start + int64_t(Place * Size));
          if (Next.Taps.size() > 1)
            Found[Tap] = Next;
        }
    }
  // Body would leave a store to a later one that seems to be its neighbour.
  if (any_of(zip(K.Nodes, Found), [](auto Each) {
        return std::get<0>(Each).writes() && !std::get<1>(Each).Taps.empty();
      }))
    for (auto [Id, N] : enumerate(K.Nodes))
      if (N.Opcode == stream::Op::Store && N.Mask == NoNode &&
          Found[Id].Taps.empty())
        Found[Id].Taps = {NodeId(Id)};
  return Found;
}

/// In each piece, the rows become the columns. There are two rows, or four.
static void transpose(IRBuilderBase &B, MutableArrayRef<Value *> Rows,
                      unsigned Lanes) {
  const unsigned Width = Rows.size();
  // Runs from one half of each piece of X and Y, in turns.
  auto Mix = [&](Value *X, Value *Y, unsigned Run, unsigned Half) {
    SmallVector<int, 16> Picks;
    for (unsigned Lane = 0; Lane != Lanes; ++Lane) {
      const unsigned Place = Lane % Width;
      Picks.push_back(Lane - Place + Half * Width / 2 +
                      Place / (2 * Run) * Run + Place % Run +
                      Place / Run % 2 * Lanes);
    }
    return B.CreateShuffleVector(X, Y, Picks);
  };
  for (unsigned Run = 1; Run != Width; Run *= 2) {
    const SmallVector<Value *, 4> Old(Rows);
    for (unsigned Row = 0; Row != Width; ++Row) {
      const unsigned First = Row / (2 * Run) * 2 * Run + Row % (2 * Run) / 2;
      Rows[Row] = Mix(Old[First], Old[First + Run], Run, Row % 2);
    }
  }
}

static void loadBundle(IRBuilderBase &B, const Kernel &K, ArrayRef<NodeId> Taps,
                       Body &Values, unsigned Lanes) {
  const Node &First = K.Nodes[Taps.front()];
  const unsigned Width = PieceInBytes / bytesOf(First.Ty);
  Value *Mask = Values.maskOf(First);
  SmallVector<SmallVector<Value *, 4>, 4> Pieces(Width);
  for (auto [Lane, Address] : enumerate(Values.addressOfEachLane(First))) {
    // Another lane's elements follow, if that lane is certain to load them.
    const unsigned Count = Mask || Lane + 1 == Lanes ? Taps.size() : Width;
    Value *Read = B.CreateAlignedLoad(
        lowerType(B.getContext(), First.Ty, Count), Address, Align(1));
    Pieces[Lane % Width].push_back(B.CreateShuffleVector(
        Read, createSequentialMask(0, Count, Width - Count)));
  }
  SmallVector<Value *, 4> Rows;
  for (ArrayRef<Value *> Row : Pieces)
    Rows.push_back(Row.size() == 1 ? Row.front() : concatenateVectors(B, Row));
  transpose(B, Rows, Lanes);
  for (auto [Id, Row] : zip(Taps, Rows)) {
    if (Id == NoNode)
      continue;
    Type *Ty = lowerType(B.getContext(), K.Nodes[Id].Ty, Lanes);
    Values[Id] = B.CreateBitCast(Row, Ty);
    if (Mask)
      Values[Id] = B.CreateSelect(Mask, Values[Id], Constant::getNullValue(Ty));
  }
}

static void storeBundle(IRBuilderBase &B, const Kernel &K,
                        ArrayRef<NodeId> Taps, Body &Values, unsigned Lanes) {
  const Node &First = K.Nodes[Taps.front()];
  if (Taps.size() == 1)
    return Values.store(First);
  Type *Ty = lowerType(B.getContext(), First.Ty, Lanes);
  SmallVector<Value *, 4> Rows;
  for (NodeId Id : Taps)
    Rows.push_back(B.CreateBitCast(Values[K.Nodes[Id].Operands[0]], Ty));
  if (Lanes == 1) {
    Value *Piece = PoisonValue::get(FixedVectorType::get(Ty, Rows.size()));
    for (auto [Place, Member] : enumerate(Rows))
      Piece = B.CreateInsertElement(Piece, Member, Place);
    B.CreateAlignedStore(Piece, Values.addressOfEachLane(First).front(),
                         Align(1));
    return;
  }
  if (fillsStructs(K, Taps)) {
    B.CreateAlignedStore(joinChannels(B, Rows), Values.addressOf(First),
                         Align(1));
    return;
  }
  const unsigned Width = PieceInBytes / bytesOf(First.Ty);
  Rows.resize(Width, PoisonValue::get(Ty));
  transpose(B, Rows, Lanes);
  for (auto [Lane, Address] : enumerate(Values.addressOfEachLane(First)))
    B.CreateAlignedStore(
        B.CreateShuffleVector(
            Rows[Lane % Width],
            createSequentialMask(Lane - Lane % Width, Taps.size(), 0)),
        Address, Align(1));
}

void Bundle::emit(IRBuilderBase &B, const Kernel &K, NodeId Id, Body &Values,
                  unsigned Lanes) const {
  const Node &N = K.Nodes[Id];
  if (!N.writes() && Lanes == 1)
    Values.emit(Id);
  else if (!N.writes())
    loadBundle(B, K, Taps, Values, Lanes);
  else if (Id == *max_element(Taps))
    storeBundle(B, K, Taps, Values, Lanes);
}
