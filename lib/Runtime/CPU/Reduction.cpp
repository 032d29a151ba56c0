#include "CPU/Reduction.h"
#include "CPU/SingleLaunch.h"
#include <cstring>

using namespace sluice::rt;

static bool isSliced(const sluice_kernel &K, const LaunchGeometry &S) {
  // Partial results must stay few beside the cells.
  constexpr int64_t FewSlices = 4096, CellsInSlice = 512;
  const unsigned Dim = outerDimOf(S.Domain);
  const int64_t NumSlices = extentOf(S.Domain, Dim);
  return K.Combine && Dim != InnerDim && S.Ordering[Dim] == Order::Free &&
         (NumSlices <= FewSlices ||
          volumeOf(S.Domain) / NumSlices >= CellsInSlice);
}

void Reduction::order(const sluice_kernel &K, LaunchGeometry &S) {
  if (!K.NumAccumulators)
    return;
  Order Needed = Order::Forward;
  for (unsigned D = outerDimOf(S.Domain) + isSliced(K, S); D != NumDims; ++D)
    if (extentOf(S.Domain, D) > 1) {
      S.Ordering[D] = std::max(S.Ordering[D], Needed);
      Needed = Order::Tangled;
    }
}

Reduction::Reduction(const sluice_job &Job, const LaunchGeometry &S)
    : Original(Job), IsSliced(isSliced(*Job.Kernel, S)),
      Sums(Job.Kernel->NumAccumulators *
           (IsSliced ? extentOf(S.Domain, outerDimOf(S.Domain)) : 1)) {
  restart();
}

sluice_job Reduction::job() {
  Args = {domainOf(Original.Args), this};
  Kernel = kernelThatRuns(
      [](const int64_t *Words, const Box *Iterations, int64_t *) {
        reinterpret_cast<const Arguments *>(Words)->Self->run(*Iterations);
      },
      *Original.Kernel);
  sluice_job Job = Original;
  Job.Kernel = &Kernel;
  Job.Args = Args.Domain.Lo;
  return Job;
}

const int64_t *Reduction::firstValues() const {
  return Original.Args + ArgumentLayout(*Original.Kernel).Accumulators;
}

void Reduction::restart() {
  const sluice_kernel &K = *Original.Kernel;
  for (size_t I = 0; I != Sums.size(); I += K.NumAccumulators)
    std::copy_n(IsSliced ? K.Identities : firstValues(), K.NumAccumulators,
                &Sums[I]);
}

void Reduction::run(const Box &Iterations) {
  const sluice_kernel &K = *Original.Kernel;
  if (!IsSliced)
    return K.Run(Original.Args, &Iterations, Sums.data());
  const unsigned Dim = outerDimOf(Args.Domain);
  Box Slice = Iterations;
  for (int64_t I = Iterations.Lo[Dim]; I != Iterations.Hi[Dim]; ++I) {
    Slice.Lo[Dim] = I;
    Slice.Hi[Dim] = I + 1;
    K.Run(Original.Args, &Slice,
          &Sums[(I - Args.Domain.Lo[Dim]) * K.NumAccumulators]);
  }
}

void Reduction::copyResults(int64_t *Results) const {
  const sluice_kernel &K = *Original.Kernel;
  std::memmove(Results, IsSliced ? firstValues() : Sums.data(),
               K.NumAccumulators * sizeof *Results);
  for (size_t I = 0; IsSliced && I != Sums.size(); I += K.NumAccumulators)
    K.Combine(Results, &Sums[I]);
}
