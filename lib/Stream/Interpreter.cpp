// Runs a kernel one iteration and one node at a time. Memory is little-endian,
// as on every host that Sluice offloads for.

#include "sluice/Stream/Interpreter.h"
#include <cerrno>
#include <cstring>

using namespace sluice::stream;

namespace {
class Interpreter {
public:
  Interpreter(const Kernel &K, int64_t *Args)
      : K(K), Layout(K), Args(Args), Values(K.Nodes.size()) {}

  void runFrom(unsigned Dim);

private:
  void *addressOf(const Node &N) const;
  uint64_t run(const Node &N) const;

  const Kernel &K;
  ArgumentLayout Layout;
  int64_t *Args;
  std::array<int64_t, NumDims> Counters = {};
  std::vector<uint64_t> Values;
};
} // namespace

void *Interpreter::addressOf(const Node &N) const {
  if (N.isIndirect())
    return reinterpret_cast<void *>(Args[Layout.Tables + N.Index] +
                                    Values[N.Operands[0]]);
  uint64_t Address = Args[Layout.base(N.Index)];
  for (unsigned Dim = 0; Dim < NumDims; ++Dim)
    Address += uint64_t(Args[Layout.stride(N.Index, Dim)]) *
               (uint64_t(Counters[Dim]) + N.Offset[Dim]);
  return reinterpret_cast<void *>(Address);
}

uint64_t Interpreter::run(const Node &N) const {
  if (N.Mask != NoNode && !Values[N.Mask] && N.Opcode != Op::Sqrt)
    return 0;
  uint64_t Result = 0;
  switch (N.Opcode) {
  case Op::Constant:
    return N.Index;
  case Op::Scalar:
    return Args[Layout.Scalars + N.Index];
  case Op::Counter:
    return Counters[N.Index];
  case Op::Past:
    return Counters[K.Cuts[N.Index].Dim] >= Args[Layout.Cuts + N.Index];
  case Op::Current:
    return Args[Layout.Accumulators + N.Index];
  case Op::Load:
  case Op::Gather:
    std::memcpy(&Result, addressOf(N), bytesOf(N.Ty));
    return Result;
  case Op::Store:
  case Op::Scatter:
    std::memcpy(addressOf(N), &Values[N.Operands.back()], bytesOf(N.Ty));
    return 0;
  default:
    break;
  }
  uint64_t Operands[3] = {};
  for (unsigned I = 0; I < N.Operands.size(); ++I)
    Operands[I] = Values[N.Operands[I]];
  int Errno = errno;
  Result =
      evaluate(N, K.Nodes[N.Operands[0]].Ty, {Operands, N.Operands.size()});
  if (!N.SetsErrno || (N.Mask != NoNode && !Values[N.Mask]))
    errno = Errno;
  return Result;
}

void Interpreter::runFrom(unsigned Dim) {
  if (Dim < NumDims) {
    for (Counters[Dim] = Args[Layout.lo(Dim)];
         Counters[Dim] < Args[Layout.hi(Dim)]; ++Counters[Dim])
      runFrom(Dim + 1);
    return;
  }
  for (NodeId Id = 0; Id < K.Nodes.size(); ++Id)
    Values[Id] = run(K.Nodes[Id]);
  for (unsigned I = 0; I < K.Accumulators.size(); ++I)
    Args[Layout.Accumulators + I] = Values[K.Accumulators[I].Next];
}

void sluice::stream::interpret(const Kernel &K, int64_t *Args) {
  Interpreter(K, Args).runFrom(0);
}
