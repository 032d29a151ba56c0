// Decides whether a kernel gets code for folded rows, and makes its image
// (Runtime/CPUFolded.h).

#include "sluice/Target/CPU/Folded.h"
#include "Body.h"
#include "Colours.h"
#include "FoldedCopies.h"
#include "FoldedRows.h"
#include "Members.h"
#include "sluice/Runtime/CPUFolded.h"
#include "sluice/Schedule/Interior.h"
#include "sluice/Schedule/Pipeline.h"
#include "llvm/ADT/SetVector.h"
#include <set>

using namespace llvm;
using namespace sluice;
using namespace sluice::cpu;
using stream::InnerDim;
using stream::Kernel;
using stream::Node;
using stream::NodeId;
using stream::Op;

/// Without the nodes that have no effect.
static Kernel pruned(const Kernel &K) {
  SmallVector<NodeId> Effects;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.writes() || N.SetsErrno)
      Effects.push_back(Id);
  return keepOnly(K, Effects);
}

static bool isNear(const Node &N) {
  constexpr int64_t MaxTap = 16;
  return all_of(N.Offset, [](int64_t O) { return std::abs(O) <= MaxTap; });
}

static bool mayFold(const Kernel &K) {
  // Beyond that, arithmetic is the limit, and a second copy is slow to compile.
  constexpr size_t MaxNodes = 250;
  if (!K.Rank || K.Ordered || !K.Accumulators.empty() ||
      K.Nodes.size() > MaxNodes)
    return false;
  // Each row is completed once, for one tap.
  std::set<uint64_t> Written;
  for (const Node &N : K.Nodes)
    if (N.Opcode == Op::Call || N.Opcode == Op::Scatter ||
        (N.writes() && (!isFoldedTap(K, N) || !Written.insert(N.Index).second)))
      return false;
  // One loop that reads no neighbour is most likely the boundary of a grid.
  return !Written.empty() && (K.Rank > 1 || any_of(K.Nodes, [](const Node &N) {
                                return N.isTap() && N.Offset[InnerDim];
                              }));
}

/// Whether its edges reach elsewhere than its interior does, as periodic ones.
static bool hasFarEdges(const Kernel &Edge, const Kernel &Interior) {
  std::set<uint64_t> Inside;
  for (const Node &N : Interior.Nodes)
    if (N.isTap())
      Inside.insert(N.Index);
  return any_of(Edge.Nodes, [&](const Node &N) {
    return isFoldedTap(Edge, N) && (!isNear(N) || !Inside.count(N.Index));
  });
}

/// In a long kernel, the processor does not look far enough ahead to start a
/// division or a root in time. Returns what passes from those, and the work
/// before them, to the rest; or nothing if that is much.
static SmallVector<NodeId> findEarlyNodes(const Kernel &K) {
  constexpr size_t MaxCarried = 4;
  SmallVector<NodeId> Slow;
  for (auto [Id, N] : enumerate(K.Nodes))
    if (N.Opcode == Op::FDiv || N.Opcode == Op::Sqrt)
      Slow.push_back(Id);
  const std::vector<bool> IsEarly = K.slice(Slow);
  SmallSetVector<NodeId, MaxCarried> Carried;
  for (auto [N, Early] : zip(K.Nodes, IsEarly)) {
    // These would happen twice, and stay; or be contracted otherwise.
    if (Early && (N.SetsErrno || N.isIndirect() || N.Contracts))
      return {};
    for (NodeId Operand : N.Operands)
      if (const Node &From = K.Nodes[Operand]; !Early && IsEarly[Operand] &&
                                               isFloat(From.Ty) &&
                                               !From.Operands.empty())
        Carried.insert(Operand);
  }
  if (Carried.size() > MaxCarried ||
      2 * size_t(count(IsEarly, true)) > IsEarly.size())
    return {};
  return SmallVector<NodeId>(Carried.getArrayRef());
}

/// Rows that run together share the loads of the rows between them, and so do
/// columns. In a plane, rows follow each other in memory, and the processor
/// fetches one long stream better than several short ones.
static void chooseGroup(FoldedForm &Form) {
  constexpr size_t MaxNodesInLoop = 200, MaxRowsAtOnce = 24;
  const Kernel &K = Form.Interior;
  const size_t NumNodes = count_if(K.Nodes, [](const Node &N) {
    return classOf(N.Opcode) != stream::OpClass::Leaf;
  });
  auto Grow = [&](unsigned &Count, size_t Most) {
    while (2 * size_t(Count) <= Most &&
           2 * NumNodes * Form.NumRows * Form.NumColumns <= MaxNodesInLoop)
      Count *= 2;
  };
  if (std::vector<NodeId> Tests = findColourTests(K);
      K.Interleaved && !Tests.empty() && findTurns(K, Tests))
    Form.ColourTests = std::move(Tests);
  if (K.Rank == 2)
    Grow(Form.NumRows, std::min<size_t>(SLUICE_FOLDED_ROWS,
                                        MaxRowsAtOnce / K.Streams.size()));
  Grow(Form.NumColumns, K.Rank == 1 ? 8 : 2);
  if (!Form.ColourTests.empty())
    Form.NumColumns = 2;
  if (Form.NumRows * Form.NumColumns == 1)
    Form.Early = findEarlyNodes(K);
}

/// A sluice_folded_stream for each stream.
static Constant *describeStreams(Module &Host, const Kernel &K) {
  SmallVector<uint32_t> Words;
  for (size_t Index = 0; Index != K.Streams.size(); ++Index) {
    std::optional<schedule::Reach> Taps;
    for (const Node &N : K.Nodes)
      if (isFoldedTap(K, N) && N.Index == Index) {
        const schedule::Reach Own = {N.Offset, N.Offset};
        Taps = Taps.value_or(Own).joined(Own);
      }
    const auto Store = find_if(
        K.Nodes, [&](const Node &N) { return N.writes() && N.Index == Index; });
    Words.append({Taps.has_value(), Store != K.Nodes.end()});
    append_range(Words, Taps.value_or(schedule::Reach()).Lo);
    append_range(Words, Taps.value_or(schedule::Reach()).Hi);
    append_range(Words, Store != K.Nodes.end() ? Store->Offset : stream::Tap{});
  }
  return embedConstant(Host, ConstantDataArray::get(Host.getContext(), Words))
      .Data;
}

/// A sluice_folded.
static Constant *emitCode(Module &Host, const FoldedForm &Form,
                          bool OnlyInterior) {
  const Kernel &K = Form.Edge;
  IRBuilder<> B(Host.getContext());
  Function *Run = Form.Set.createFunction(
      Host,
      FunctionType::get(B.getVoidTy(), SmallVector<Type *>(3, B.getPtrTy()),
                        false),
      "sluice.folded." + K.Name);
  Function *Middle = nullptr;
  if (K.Rank == 2) {
    SmallVector<Type *> Parameters(2, B.getPtrTy());
    Parameters.append(4, B.getInt64Ty());
    Middle = Form.Set.createFunction(
        Host, FunctionType::get(B.getVoidTy(), Parameters, false),
        "sluice.middle." + K.Name);
    Middle->addFnAttr(Attribute::NoInline);
    emitFoldedMiddle(*Middle, Form);
  }
  emitFoldedRows(*Run, Form, Middle);
  uint64_t Passed = 0, Ahead = 0;
  for (auto [Index, Cut] : enumerate(K.Cuts))
    if (Cut.Near != stream::Cut::Unknown)
      (Cut.Near == stream::Cut::Low ? Passed : Ahead) |= uint64_t(1) << Index;
  SmallVector<Constant *> Fields = {
      B.getInt32(Form.Set.Level),
      B.getInt32(Form.Lanes),
      B.getInt32(Form.NumRows),
      B.getInt32(OnlyInterior),
      B.getInt64(Passed),
      B.getInt64(Ahead),
      describeStreams(Host, K),
      Run,
      Middle ? Middle : Constant::getNullValue(B.getPtrTy())};
  for (Folding Way : {Folding::In, Folding::Out})
    for (unsigned Size : {1, 2, 4, 8}) {
      const bool IsUsed = any_of(K.Nodes, [&](const Node &N) {
        return isFoldedTap(K, N) && bytesOf(N.Ty) == Size;
      });
      Fields.push_back(
          IsUsed ? foldingFunction(Host, Form.Set, Form.Lanes, Size, Way)
                 : Constant::getNullValue(B.getPtrTy()));
    }
  return ConstantStruct::getAnon(Fields);
}

Image sluice::emitFolded(Module &Host, const Kernel &K, const Options &Opts) {
  if (!mayFold(K) || Opts.VectorLength == 1 || Opts.Unroll == 1)
    return {};
  const Kernel Interior = pruned(schedule::specializeToInterior(K));
  const bool OnlyInterior = hasFarEdges(pruned(K), Interior);
  const Kernel Edge = OnlyInterior ? Interior : pruned(K);
  unsigned Widest = 0;
  for (const Node &N : Edge.Nodes) {
    if (isFoldedTap(K, N) && !isNear(N))
      return {};
    if (isFoldedTap(K, N) || N.isIndirect())
      Widest = std::max(Widest, bytesOf(N.Ty));
  }
  SmallVector<Constant *> All;
  for (const Isa &Set : isasFor(Host, K)) {
    // Narrower loads seldom cross a cache line.
    if (!Widest || (Set.VectorInBytes < 32 && !Opts.VectorLength))
      continue;
    FoldedForm Form = {Edge, Interior, Set,
                       Set.lanesFor(Widest, Opts.VectorLength)};
    chooseGroup(Form);
    All.push_back(emitCode(Host, Form, OnlyInterior));
  }
  return All.empty() ? Image()
                     : embedConstant(Host, ConstantStruct::getAnon(All));
}
