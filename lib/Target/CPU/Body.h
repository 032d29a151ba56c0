// The nodes of a kernel as vector code, for a run of neighbouring iterations.

#ifndef SLUICE_TARGET_CPU_BODY_H
#define SLUICE_TARGET_CPU_BODY_H

#include "Building.h"
#include "IndexedOffset.h"
#include "Isa.h"
#include "RowValues.h"
#include "ShortNodes.h"
#include "Skips.h"
#include "sluice/Target/CPU/Run.h"

namespace sluice::cpu {

constexpr unsigned RowDim = stream::InnerDim - 1;

/// A launch's arguments (Runtime/ABI.h), all loaded where this is constructed.
class Arguments {
public:
  Arguments(llvm::IRBuilderBase &B, const stream::Kernel &K,
            llvm::Value *Pointer);

  llvm::Value *lo(unsigned Dim) const { return Words[Layout.lo(Dim)]; }
  llvm::Value *hi(unsigned Dim) const { return Words[Layout.hi(Dim)]; }
  llvm::Value *base(unsigned Stream) const {
    return Words[Layout.base(Stream)];
  }
  /// A constant where the kernel knows it.
  llvm::Value *stride(unsigned Stream, unsigned Dim) const {
    return Words[Layout.stride(Stream, Dim)];
  }
  llvm::Value *table(unsigned I) const { return Words[Layout.Tables + I]; }
  llvm::Value *cut(unsigned I) const { return Words[Layout.Cuts + I]; }
  llvm::Value *scalar(unsigned I) const { return Words[Layout.Scalars + I]; }

  /// Takes each unknown innermost stride to be the element size.
  void assumeDense(const stream::Kernel &K);
  /// Takes the streams to lie so, and then they share their registers.
  void assumeMembers(llvm::ArrayRef<MemberPlace> Places) { Members = Places; }
  MemberPlace placeOf(unsigned Stream) const {
    return Members.empty() ? MemberPlace{Stream, 0} : Members[Stream];
  }

  /// Nodes that have been computed before the row in hand, as scalars.
  llvm::DenseMap<stream::NodeId, llvm::Value *> OfRow;

private:
  stream::ArgumentLayout Layout;
  std::vector<llvm::Value *> Words;
  llvm::ArrayRef<MemberPlace> Members;
};

/// The counters of the first lane; the others follow in the innermost one.
using Position = std::array<llvm::Value *, stream::NumDims>;

/// The lanes for which First + lane >= Threshold.
llvm::Value *lanesFrom(llvm::IRBuilderBase &B, llvm::Value *First,
                       llvm::Value *Threshold, unsigned Lanes);

/// Both masks, of which either may be null for "all lanes".
llvm::Value *bothMasks(llvm::IRBuilderBase &B, llvm::Value *One,
                       llvm::Value *Other);

/// One evaluation of a kernel's body. The caller goes through the nodes in
/// order, and for each either calls emit or sets its value.
class Body {
public:
  /// Active is null, or the lanes that count. With a Step of 2 the lanes hold
  /// every other iteration, in the order of iterationOf.
  Body(llvm::IRBuilderBase &B, const stream::Kernel &K, const Arguments &Args,
       const Isa &Set, unsigned Lanes, const Position &At, llvm::Value *Active,
       unsigned Step = 1)
      : B(B), K(K), Args(Args), Set(Set), Lanes(Lanes), At(At), Active(Active),
        Step(Step), Values(K.Nodes.size()) {}

  const stream::Kernel &kernel() const { return K; }
  unsigned lanes() const { return Lanes; }
  /// Whether all lanes count, and hold neighbouring iterations.
  bool isWhole() const { return !Active && Step == 1; }
  /// With the values so far, for a form of the kernel that has more constants.
  Body continuedAs(const stream::Kernel &Form) const;

  /// Any node but `current`. It may add blocks.
  void emit(stream::NodeId Id);
  /// These nodes, and those that they need.
  void emitSlice(llvm::ArrayRef<stream::NodeId> Roots);
  llvm::Value *&operator[](stream::NodeId Id) { return Values[Id]; }
  /// Has Emit make each part behind a branch. Its values are 0 if no lane needs
  /// them.
  void emitSkips(llvm::ArrayRef<Skip> Parts,
                 llvm::function_ref<void(stream::NodeId)> Emit);
  /// Null, or the lanes in which the node happens.
  llvm::Value *maskOf(const stream::Node &N);
  /// Of the first lane of a tap.
  llvm::Value *addressOf(const stream::Node &N);
  /// A lane that is masked off gets 16 spare bytes, as a branch for each would
  /// be hard to predict.
  llvm::SmallVector<llvm::Value *> addressOfEachLane(const stream::Node &N);
  /// By itself, whatever stores are beside it.
  void store(const stream::Node &N);

private:
  llvm::Value *splat(llvm::Value *Scalar);
  /// Counted from that of the first lane. The last lane has the last.
  unsigned iterationOf(unsigned Lane) const;
  llvm::Value *steps(llvm::Value *Each);
  /// From one iteration of a tap to the next, in bytes.
  llvm::Value *strideOf(const stream::Node &N) const;
  llvm::Value *leaf(const stream::Node &N);
  llvm::Value *load(const stream::Node &N);
  llvm::Value *loadedBefore(stream::NodeId Id);
  Shortening shorteningOf(stream::NodeId Id);
  llvm::Value *compute(stream::NodeId Id, stream::Node N);
  bool dividesByLane(const stream::Node &N) const;
  llvm::Value *divide(const stream::Node &N);
  void unlessSkipped(const Skip &Part, llvm::function_ref<void()> Emit);
  /// A factor of a mask that is the same in all lanes, or NoNode.
  stream::NodeId invariantFactorOf(stream::NodeId Mask, unsigned Depth = 4);
  /// Any access, behind a branch where that pays. Returns the value of a load.
  llvm::Value *access(stream::Node N);
  llvm::Value *gather(const stream::Node &N);
  llvm::Value *gatherNear(const stream::Node &N, const IndexedOffset &Offset);
  /// Whether its mask would cost work for each lane.
  bool masksByLane(const stream::Node &N) const;
  llvm::Value *accessByMask(const stream::Node &N);
  /// How many elements apart a tap's iterations are, if 1 to 4; else 0.
  unsigned gapOf(const stream::Node &N) const;
  /// Whether all lanes make the access, to elements with a few between them.
  bool isChannel(const stream::Node &N) const;
  /// The address of the last lane, if all lanes make the access, and each to
  /// the element before the last one's; else null.
  llvm::Value *startOfReversed(const stream::Node &N);
  llvm::Value *loadChannel(const stream::Node &N);
  bool loadsBeside(const stream::Node &N, int32_t Distance) const;
  llvm::Value *loadColour(const stream::Node &N);
  /// The stores, this among them, that may fill each other's gaps; or none.
  llvm::ArrayRef<stream::Node> channelsWith(stream::NodeId Id) const;
  void storeChannels(llvm::ArrayRef<stream::Node> Stores);
  llvm::Value *addressesOf(const stream::Node &N);
  /// Whether an access that no plain vector can make is a gather or a scatter.
  bool gathers(const stream::Node &N) const;
  unsigned spacingOf(const stream::Node &N) const;
  llvm::Value *spread(llvm::Value *Vector, unsigned Spacing);
  llvm::Value *spreadMask(const stream::Node &N, unsigned Spacing);

  llvm::IRBuilderBase &B;
  const stream::Kernel &K;
  const Arguments &Args;
  const Isa &Set;
  unsigned Lanes;
  Position At;
  llvm::Value *Active;
  unsigned Step;
  std::vector<llvm::Value *> Values;
  /// For each node; empty until they are needed.
  std::vector<Shortening> Shortenings;
  std::vector<bool> IsRowInvariant;
};

} // namespace sluice::cpu

#endif
