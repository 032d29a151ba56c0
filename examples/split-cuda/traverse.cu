// Rays walk a tree of bounding balls to the nearest of many spheres. As usual,
// a ray's state and its traversal stack are one struct. The stack is indexed at
// run time, so stock LLVM keeps the whole struct in local memory.
//
//   clang++-22 -O3 --cuda-gpu-arch=sm_90 -fpass-plugin=build/lib/Sluice.so
//     examples/split-cuda/traverse.cu -L/usr/local/cuda/lib64 -lcudart

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int Levels = 10, Spheres = 1 << Levels, Side = 2048;

// Node 1 is the root, and node n has the children 2n and 2n + 1. A leaf is a
// sphere of the scene.
struct alignas(16) Ball {
  float centre[3], radius;
};

struct Traversal {
  float origin[3], direction[3];
  float nearest = INFINITY;
  int sphere = 0, visited = 0, depth = 0;
  struct Pending {
    int node;
    float distance;
  } stack[2 * Levels + 2];

  __device__ Traversal(float3 from, float3 towards)
      : origin{from.x, from.y, from.z}, direction{towards.x, towards.y, towards.z} {}

  // Keeps the node only if it may hold a nearer hit, without a branch.
  __device__ void push(int node, float distance) {
    stack[depth] = {node, distance};
    depth += distance < nearest;
  }
  __device__ Pending pop() { return stack[--depth]; }

  // The distance at which the ray enters a ball, or infinity.
  __device__ float enter(Ball ball) const {
    float along = 0, squared = 0;
    for (int axis = 0; axis < 3; axis++) {
      const float offset = ball.centre[axis] - origin[axis];
      along += offset * direction[axis];
      squared += offset * offset;
    }
    const float inside = ball.radius * ball.radius - squared + along * along;
    return inside > 0 ? along - ball.radius : INFINITY;
  }
};

__global__ void trace(const Ball *__restrict__ tree, int *image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const float u = (x - Side / 2) * (0.5f / Side), v = (y - Side / 2) * (0.5f / Side);
  const float scale = rsqrtf(u * u + v * v + 1);
  Traversal t(make_float3(0.5f + u / 64, 0.5f + v / 64, u * v - 1.5f),
              make_float3(u * scale, v * scale, scale));
  t.push(1, 0);
  while (t.depth) {
    const auto [node, distance] = t.pop();
    if (distance >= t.nearest)
      continue;
    t.visited++;
    if (node >= Spheres) {
      t.nearest = distance;
      t.sphere = node;
      continue;
    }
    // Two levels at a time.
    for (int child = 4 * node; child < 4 * node + 4; child++)
      t.push(child, t.enter(tree[child]));
  }
  image[y * Side + x] = t.sphere + Spheres * t.visited;
}

// Sorts the spheres under a node along one axis, and bounds them.
static void build(std::vector<Ball> &tree, int node, int first, int count, int axis) {
  Ball *leaves = &tree[Spheres + first];
  if (count == 1)
    return;
  std::sort(leaves, leaves + count,
            [=](const Ball &a, const Ball &b) { return a.centre[axis] < b.centre[axis]; });
  Ball &bound = tree[node];
  for (int i = 0; i < count; i++)
    for (int a = 0; a < 3; a++)
      bound.centre[a] += leaves[i].centre[a] / count;
  for (int i = 0; i < count; i++) {
    const float *c = leaves[i].centre;
    bound.radius = std::max(bound.radius, leaves[i].radius + std::hypot(c[0] - bound.centre[0],
                                                                        c[1] - bound.centre[1],
                                                                        c[2] - bound.centre[2]));
  }
  build(tree, 2 * node, first, count / 2, (axis + 1) % 3);
  build(tree, 2 * node + 1, first + count / 2, count / 2, (axis + 1) % 3);
}

static void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  std::exit(2);
}

int main() {
  std::vector<Ball> tree(2 * Spheres);
  unsigned state = 1;
  for (int i = Spheres; i < 2 * Spheres; i++) {
    for (float &c : tree[i].centre)
      c = ((state = state * 1664525u + 1013904223u) >> 8) / 16777216.0f;
    tree[i].radius = 0.01f;
  }
  build(tree, 1, 0, Spheres, 0);

  std::vector<int> image(Side * Side);
  Ball *deviceTree;
  int *deviceImage;
  check(cudaMalloc(&deviceTree, tree.size() * sizeof(Ball)));
  check(cudaMalloc(&deviceImage, image.size() * sizeof(int)));
  check(cudaMemcpy(deviceTree, tree.data(), tree.size() * sizeof(Ball), cudaMemcpyHostToDevice));
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  float best = INFINITY;
  for (int run = 0; run < 10; run++) {
    check(cudaEventRecord(start));
    trace<<<dim3(Side / 8, Side / 16), dim3(8, 16)>>>(deviceTree, deviceImage);
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start, stop));
    best = std::min(best, milliseconds);
  }
  check(cudaMemcpy(image.data(), deviceImage, image.size() * sizeof(int), cudaMemcpyDeviceToHost));

  unsigned long long hash = 0;
  for (int pixel : image)
    hash = (hash + pixel) * 0x9e3779b97f4a7c15u + 1;
  std::printf("%016llx\n", hash);
  std::fprintf(stderr, "%.1f MRay/s\n", 1e-3 * Side * Side / best);
}
