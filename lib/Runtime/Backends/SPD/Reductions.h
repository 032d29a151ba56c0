// The results of a cascade other than cells. Any launch may have accumulators:
// the design folds some itself, and gives the terms of the others.

#ifndef SLUICE_RUNTIME_BACKENDS_SPD_REDUCTIONS_H
#define SLUICE_RUNTIME_BACKENDS_SPD_REDUCTIONS_H

#include "Cascade.h"

namespace sluice::spd {

class Reductions {
public:
  Reductions(const Hardware &H, const Cascade &C);

  /// Takes the last element of each running fold.
  void addTotals(const Packet &P);
  /// Folds the terms in source order.
  void foldTerms();
  void commit() const;

  /// By their numbers, to be filled in. Those of a bypassed stage are empty.
  std::vector<DenseArray> Terms;
  bool SetsErrno = false;

private:
  struct Reduction {
    const Launch *By = nullptr;
    std::vector<uint64_t> Accumulators;
    /// The numbers of its terms.
    std::vector<unsigned> Terms;
  };

  Reduction *reductionFor(const Role &Result);

  const Hardware &H;
  std::vector<Reduction> All;
};

} // namespace sluice::spd

#endif
