#include "Reductions.h"

using namespace sluice::spd;

Reductions::Reductions(const Hardware &H, const Cascade &C) : H(H) {
  for (const Launch &L : C.Launches)
    if (uint32_t Count = L.Job->Kernel->NumAccumulators)
      All.push_back({&L, {L.accumulators(), L.accumulators() + Count}});
  for (size_t I = 0; I < H.Host.Outputs.size(); ++I) {
    const Role &R = H.Host.Outputs[I];
    if (R.What != Role::Term || R.Lane)
      continue;
    Reduction *Owner = reductionFor(R);
    if (Owner)
      Owner->Terms.push_back(Terms.size());
    Terms.emplace_back(Owner ? Owner->By->Domain : Box(),
                       (H.Net.Outputs[I].Width + 7) / 8);
  }
}

Reductions::Reduction *Reductions::reductionFor(const Role &Result) {
  for (Reduction &R : All)
    if (R.By->Stage == Result.Stage || H.Host.Version < Interface::NamesResults)
      return &R;
  return nullptr;
}

void Reductions::addTotals(const Packet &P) {
  for (size_t I = 0; I < H.Host.Outputs.size(); ++I) {
    const Role &R = H.Host.Outputs[I];
    if (R.What == Role::Errno)
      SetsErrno = SetsErrno || P.Outputs[I].back();
    if (Reduction *Owner = R.What == Role::Total ? reductionFor(R) : nullptr) {
      uint64_t *Total = &Owner->Accumulators[R.Index];
      evaluate(H.Net.Cells[H.Net.Outputs[I].Source],
               {Total, &P.Outputs[I].back(), Total}, Total, 1);
    }
  }
}

void Reductions::foldTerms() {
  for (Reduction &R : All) {
    const Stage &S = H.Host.Stages[R.By->Stage];
    if (S.Fold.empty())
      continue;
    const Netlist &Net = H.Folds.at(S.Fold);
    std::vector<uint64_t> Values(Net.Cells.size());
    forEach(R.By->Domain, [&](const Point &At) {
      size_t Id = 0;
      for (unsigned Index : S.FoldedAccumulators)
        Values[Id++] = R.Accumulators[Index];
      for (unsigned Index : R.Terms)
        Values[Id++] = Terms[Index].get(At);
      for (Id = Net.Inputs.size(); Id < Values.size(); ++Id) {
        const std::array<CellId, 3> &In = Net.Cells[Id].Operands;
        evaluate(Net.Cells[Id],
                 {&Values[In[0]], &Values[In[1]], &Values[In[2]]}, &Values[Id],
                 1);
      }
      for (size_t I = 0; I < S.FoldedAccumulators.size(); ++I)
        R.Accumulators[S.FoldedAccumulators[I]] = Values[Net.Outputs[I].Source];
    });
  }
}

void Reductions::commit() const {
  for (const Reduction &R : All)
    std::copy(R.Accumulators.begin(), R.Accumulators.end(),
              R.By->accumulators());
}
