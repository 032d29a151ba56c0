// examples/fdtd ported by hand: a kernel for each nest, and all data on the device. Like the
// example it prints a hash of the results; its rate leaves out transfers.
#include "../../examples/support.h"
#include "port.cuh"
#include <cmath>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>
extern "C" {
#include "../../examples/fdtd/fdtd.h"
}

// Runs Body(i, j, k, node) on [I0, I1) x [J0, J1) x [K0, K1).
template <typename F>
__global__ void nestKernel(int I0, int J0, int K0, int J1, int K1, int64_t SX, int64_t SY, F Body) {
  int K = K0 + blockIdx.x * blockDim.x + threadIdx.x,
      J = J0 + blockIdx.y * blockDim.y + threadIdx.y;
  int I = I0 + blockIdx.z;
  if (J < J1 && K < K1)
    Body(I, J, K, I * SX + J * SY + K);
}

template <typename F> static void nest(int I0, int I1, int J0, int J1, int K0, int K1, F Body) {
  dim3 Block(32, 8), Grid((K1 - K0 + 31) / 32, (J1 - J0 + 7) / 8, I1 - I0);
  nestKernel<<<Grid, Block>>>(I0, J0, K0, J1, K1, stride_x, stride_y, Body);
}

__global__ void absorbKernel(wall_point *Points, int Count, float *Field) {
  int P = blockIdx.x * blockDim.x + threadIdx.x;
  if (P >= Count)
    return;
  wall_point &Point = Points[P];
  float Inside = Field[Point.inner];
  Field[Point.outer] = Point.memory + (0.5f - 1) / (0.5f + 1) * (Inside - Field[Point.outer]);
  Point.memory = Inside;
}

__global__ void drive(float *Cell, float Pulse) { *Cell += Pulse; }

#define CELL [=] __device__(int I, int J, int K, int64_t N)

int main(int argc, char **argv) {
  const int Steps = argument(argc, argv, 2, 80, 0);
  set_up(argument(argc, argv, 1, 128, 4));
  float *Ex = toDevice(ex, nodes), *Ey = toDevice(ey, nodes), *Ez = toDevice(ez, nodes);
  float *Hx = toDevice(hx, nodes), *Hy = toDevice(hy, nodes), *Hz = toDevice(hz, nodes);
  const float *Rx = toDevice(rx, nx + 1), *Ry = toDevice(ry, ny + 1), *Rz = toDevice(rz, nz + 1);
  const float *Keep = toDevice(keep, MATERIALS), *Gain = toDevice(gain, MATERIALS);
  const unsigned char *Kind = toDevice(material, nodes);
  float *Re = toDevice(spectrum_re, FREQUENCIES * nodes);
  float *Im = toDevice(spectrum_im, FREQUENCIES * nodes);
  wall Walls[] = {wall_x, wall_y, wall_z};
  for (wall &W : Walls)
    W.points = toDevice(W.points, W.count);
  const int64_t SX = stride_x, SY = stride_y;
  const int NY = ny, NZ = nz;

  double Start = now(), Peak = 0;
  int T = 0;
  for (; T < Steps; T++) {
    nest(
        0, nx + 1, 0, ny, 0, nz,
        CELL { Hx[N] -= Ry[J] * (Ez[N + SY] - Ez[N]) - Rz[K] * (Ey[N + 1] - Ey[N]); });
    nest(
        0, nx, 0, ny + 1, 0, nz,
        CELL { Hy[N] -= Rz[K] * (Ex[N + 1] - Ex[N]) - Rx[I] * (Ez[N + SX] - Ez[N]); });
    nest(
        0, nx, 0, ny, 0, nz + 1,
        CELL { Hz[N] -= Rx[I] * (Ey[N + SX] - Ey[N]) - Ry[J] * (Ex[N + SY] - Ex[N]); });
    nest(
        0, nx, 1, ny, 1, nz, CELL {
          float Curl = Ry[J] * (Hz[N] - Hz[N - SY]) - Rz[K] * (Hy[N] - Hy[N - 1]);
          Ex[N] = Keep[Kind[N]] * Ex[N] + Gain[Kind[N]] * Curl;
        });
    nest(
        1, nx, 0, ny, 1, nz, CELL {
          float Curl = Rz[K] * (Hx[N] - Hx[N - 1]) - Rx[I] * (Hz[N] - Hz[N - SX]);
          Ey[N] = Keep[Kind[N]] * Ey[N] + Gain[Kind[N]] * Curl;
        });
    nest(
        1, nx, 1, ny, 0, nz, CELL {
          float Curl = Rx[I] * (Hy[N] - Hy[N - SX]) - Ry[J] * (Hx[N] - Hx[N - SY]);
          Ez[N] = Keep[Kind[N]] * Ez[N] + Gain[Kind[N]] * Curl;
        });
    float Phase = 0.2f * float(T - 15);
    drive<<<1, 1>>>(Ez + NODE(nx / 2, ny / 2, nz / 2),
                    fabsf(Phase) < 5 ? Phase * expf(-Phase * Phase) : 0);
    float *Fields[] = {Ex, Ey, Ez};
    for (int W = 0; W < 3; W++)
      absorbKernel<<<(Walls[W].count + 255) / 256, 256>>>(Walls[W].points, Walls[W].count,
                                                          Fields[W]);
    for (int F = 0; F < FREQUENCIES; F++) {
      float Angle = 0.1f * float((F + 1) * T), Cosine = cosf(Angle), Sine = sinf(Angle);
      float *OfRe = Re + F * nodes, *OfIm = Im + F * nodes;
      nest(
          0, nx + 1, 0, ny + 1, 0, nz, CELL {
            OfRe[N] += Cosine * Ez[N];
            OfIm[N] -= Sine * Ez[N];
          });
    }
    if ((T + 1) % 20)
      continue;
    thrust::counting_iterator<int> First(0);
    auto Energy = [=] __device__(int C) -> double {
      int64_t N = C / NZ / NY * SX + C / NZ % NY * SY + C % NZ;
      return double(Ex[N] * Ex[N] + Ey[N] * Ey[N] + Ez[N] * Ez[N]) +
             (Hx[N] * Hx[N] + Hy[N] * Hy[N] + Hz[N] * Hz[N]);
    };
    double Level = thrust::transform_reduce(thrust::device, First, First + nx * ny * nz, Energy,
                                            0.0, thrust::plus<double>());
    Peak = fmax(Peak, Level);
    if (Level < 1e-4 * Peak)
      break;
  }
  check(cudaDeviceSynchronize());
  double Seconds = now() - Start;

  uint64_t Hash = 0;
  for (const float *Part : {Re, Im}) {
    toHost(spectrum_re, Part, FREQUENCIES * nodes);
    Hash = hash(Hash, spectrum_re, FREQUENCIES * nodes * sizeof(float));
  }
  for (const float *Field : {Ex, Ey, Ez, Hx, Hy, Hz}) {
    toHost(ex, Field, nodes);
    Hash = hash(Hash, ex, nodes * sizeof(float));
  }
  report(Hash, double(nodes) * T, Seconds);
}
