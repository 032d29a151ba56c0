// heat.c with a plain kernel for each step. The rate leaves out transfers.
#include "heat.h"
#include "port.cuh"
#include <utility>

__global__ void step(const REAL *__restrict__ U, REAL *__restrict__ Next) {
  int X = blockIdx.x * blockDim.x + threadIdx.x, Y = blockIdx.y * blockDim.y + threadIdx.y;
  int Z = blockIdx.z + 1;
  size_t C = (size_t(Z) * EDGE + Y) * EDGE + X;
  if (X > 0 && X < EDGE - 1 && Y > 0 && Y < EDGE - 1)
    Next[C] = STENCIL(U[C], U[C - 1], U[C + 1], U[C - EDGE], U[C + EDGE], U[C - EDGE * EDGE],
                      U[C + EDGE * EDGE]);
}

int main() {
  REAL *Host = initial(), *U = toDevice(Host, CELLS), *Next = toDevice(initial(), CELLS);
  dim3 Block(64, 4), Grid((EDGE + 63) / 64, (EDGE + 3) / 4, EDGE - 2);
  step<<<Grid, Block>>>(U, Next);
  check(cudaDeviceSynchronize());
  double Start = now();
  for (int T = 0; T < STEPS; T++, std::swap(U, Next))
    step<<<Grid, Block>>>(U, Next);
  check(cudaDeviceSynchronize());
  std::fprintf(stderr, "%.3f GCell/s\n", 1e-9 * CELLS * STEPS / (now() - Start));
  toHost(Host, U, CELLS);
  show(Host);
}
