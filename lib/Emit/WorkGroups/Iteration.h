// One iteration of a kernel, as a work-item runs it on device memory.

#ifndef SLUICE_LIB_EMIT_WORKGROUPS_ITERATION_H
#define SLUICE_LIB_EMIT_WORKGROUPS_ITERATION_H

#include "Function.h"
#include "sluice/Emit/Body.h"

namespace sluice::emit {

/// The counters, as variables of type long; empty beyond the rank.
using Point = std::array<std::string, stream::NumDims>;

class Iteration : public Environment {
public:
  /// Gives the user's arrays and scalars the first choice of names.
  Iteration(DeviceFunction &F, const stream::Kernel &K);

  /// Prints the wanted nodes, and returns the values of Results.
  std::vector<Expr> print(const std::vector<bool> &Wanted,
                          llvm::ArrayRef<stream::NodeId> Results = {});

  /// Variables for the domain, and for a KernelWord.
  std::string lo(unsigned Dim);
  std::string hi(unsigned Dim);
  std::string extra(gpu::KernelWord Word, llvm::StringRef Wanted);
  /// A field of the gpu::Status.
  std::string status(size_t OffsetInBytes);
  llvm::StringRef counter(unsigned Dim) const {
    return counterName(Dim, K.Rank);
  }

  /// Declares Sums with the values that the host gave.
  void startSums();
  /// Runs the wanted nodes, and gives Sums their next values.
  void advanceSums(const std::vector<bool> &Wanted);
  /// Element Index of the results gets Value, which is that of this
  /// accumulator.
  void storeResult(const llvm::Twine &Index, unsigned Accumulator,
                   const Expr &Value);
  void storeSums();

  Point At;
  /// A variable for each accumulator.
  std::vector<std::string> Sums;
  /// Scalars that stand for a value that is already there.
  std::map<stream::NodeId, Expr> Given;

private:
  Expr leaf(stream::NodeId Id) override;
  Expr read(stream::NodeId Id, const Expr &Offset) override;
  void write(stream::NodeId Id, const Expr &Offset, const Expr &Value,
             const Expr &Mask) override;
  void domainError(const Expr &Condition) override;

  bool isWritten(bool IsTable, uint64_t Index) const;
  std::string stream(unsigned Index);
  std::string table(unsigned Index);
  bool needsBytes(const stream::Node &Access) const;
  Expr cell(const stream::Node &Access, const Expr &Offset);

  DeviceFunction &F;
  const stream::Kernel &K;
  gpu::KernelWords Words;
};

/// A subscript: the sum of (Counters[d] + Offset[d]) * Strides[d], without the
/// dimensions whose stride is empty.
std::string subscriptOf(const Point &Counters, const stream::Tap &Offset,
                        const Point &Strides);

/// Opens a loop in which each work-group takes pieces of rows, as long as it
/// has work-items, and a test that this one's cell exists. The caller closes
/// both. Extents are empty beyond the rank. Returns the cell, counted from 0.
Point openRowPieces(DeviceFunction &F, const Point &Extents, unsigned Length);

} // namespace sluice::emit

#endif
