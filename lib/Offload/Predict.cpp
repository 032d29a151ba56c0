// Turns rehearsed launches into a region of Stream IR.

#include "Predict.h"
#include "Rehearsal.h"
#include "sluice/Stream/NodeBuilder.h"
#include "sluice/Stream/Verifier.h"

using namespace llvm;
using namespace sluice;

std::optional<Prediction> sluice::predictStep(CallInst &Begin,
                                              const Launchers &Launches,
                                              const KernelTable &Kernels) {
  Rehearsal Played = rehearse(Begin, Launches, Kernels);
  if (Played.Steps.empty())
    return std::nullopt;
  const SymbolicStep &Next = Played.Steps.back();
  const SymbolicStep &Step = Played.Steps.size() > 1 ? *(&Next - 1) : Next;
  if (!llvm::equal(Step, Next,
                   [](const SymbolicLaunch &A, const SymbolicLaunch &B) {
                     return A.Descriptor == B.Descriptor;
                   }))
    return std::nullopt;

  Prediction Result;
  stream::Region &R = Result.Step.Regions.emplace_back();
  R.Repeats = Played.Repeats;
  std::map<std::pair<std::array<Polynomial, 1 + stream::NumDims>, stream::Type>,
           unsigned>
      Arrays;
  StringSet<> Names;
  for (const SymbolicLaunch &Launch : Step) {
    const stream::Kernel &K = *Kernels.lookup(Launch.Descriptor);
    stream::Call &C = R.Calls.emplace_back();
    C.Kernel = find(Result.Descriptors, Launch.Descriptor) -
               Result.Descriptors.begin();
    if (C.Kernel == Result.Descriptors.size()) {
      Result.Descriptors.push_back(Launch.Descriptor);
      Result.Step.Kernels.push_back(K);
    }
    for (auto [S, View] : zip(K.Streams, Launch.Views)) {
      auto [Array, IsNew] = Arrays.try_emplace({View, S.Ty}, R.Arrays.size());
      if (IsNew)
        R.Arrays.push_back({stream::uniqueName(S.Name, Names), S.Ty});
      C.Arrays.push_back(Array->second);
    }
  }
  for (auto [C, Launch] : zip(R.Calls, Next))
    for (auto [Role, View] : zip(C.Arrays, Launch.Views))
      if (auto Found = Arrays.find({View, R.Arrays[Role].Ty});
          Found != Arrays.end())
        R.Arrays[Role].Next = Found->second;
  if (errorToBool(verifyRegion(Result.Step, R)))
    return std::nullopt;
  return Result;
}
