// A kernel for each pass of a stage.
#include "launched_pass.cuh"
#include "stages_gen.cuh"

FOR_EACH_PASS(PASS_KERNEL)

// Zeroes tile_count allocations, padding included, of width times 16 bytes each.
extern "C" __global__ void Clear(const Args args) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < args.width; i += gridDim.x * blockDim.x) {
    UNROLL(k, 0, MaxBuffers) if (k < args.tile_count) reinterpret_cast<float4*>(args.buffers[k])[i] = {};
  }
}

// Copies the first buffer to the second, which has no padding.
extern "C" __global__ void Pack(const Args args) {
  const float* from = to_global_pointer(args.buffers[0]);
  float* to = to_global_pointer(args.buffers[1]);
  for (int y = blockIdx.x; y < args.height; y += gridDim.x) {
    for (int x = threadIdx.x; x < args.width; x += blockDim.x) to[y * args.width + x] = from[y * args.pitch + x];
  }
}
