// The kernels of a fused volume. They do what the CPU's store in package voxel does, under the same
// names, and the comments there hold here. No two threads write to one address, so results repeat.
#include "raymarch.cuh"

INLINE float interpolate_depth(const Integration& in, const Pixel* view, float u, float v, float nearest) {
  int x = u, y = v, width = in.intrinsics.width;
  if (u < 0 || v < 0 || x + 1 >= width || y + 1 >= in.intrinsics.height) return nearest;
  const Pixel* above = view + y * width + x;
  float a = above[0].depth, b = above[1].depth, c = above[width].depth, d = above[width + 1].depth;
  float limit = nearest * in.max_slope;
  if (!((b - a) * (b - a) + (d - c) * (d - c) + (c - a) * (c - a) + (d - b) * (d - b) < 2 * limit * limit)) return nearest;
  return lerp_float(lerp_float(a, b, u - x), lerp_float(c, d, u - x), v - y);
}

INLINE void add_colour(Voxel& voxel, const Pixel& pixel) {
  voxel.colour_count = min(voxel.colour_count + 1, int(MaxColourCount));
  int weight = (1 << 15) / voxel.colour_count;
  for (int c = 0; c < 3; c++) voxel.colour[c] += ((pixel.colour[c] * 256 - voxel.colour[c]) * weight + (1 << 14)) >> 15;
}

// A thread has one voxel of each of its block's jobs. The first also enters the job in the table.
extern "C" __global__ void __launch_bounds__(BlockVoxels) integrate(const IntegrateArgs args) {
  const Integration& in = args.in;
  for (int n = blockIdx.x; n < args.count; n += gridDim.x) {
    const VolumeJob job = args.jobs[n];
    if (threadIdx.x == 0) args.blocks.table[job.index] = job.entry;
    Vector p = add_scaled(job.corner, in.steps[0], threadIdx.x & 7);
    p = add_scaled(add_scaled(p, in.steps[1], threadIdx.x >> 3 & 7), in.steps[2], threadIdx.x >> 6);
    float u = in.intrinsics.fx * p.x / p.z + in.intrinsics.cx + 0.5f, v = in.intrinsics.fy * p.y / p.z + in.intrinsics.cy + 0.5f;
    if (!(p.z > 0 && u >= 0 && u < in.intrinsics.width && v >= 0 && v < in.intrinsics.height)) continue;
    const Pixel pixel = args.view[int(v) * in.intrinsics.width + int(u)];
    float distance = (pixel.depth - p.z) / in.truncation;
    if (pixel.depth == 0 || distance <= -1) continue;
    Voxel* stored = get_block(args.blocks, job.entry.slot_number) + threadIdx.x;
    Voxel voxel = *stored;
    if (distance < 1) {
      distance = (interpolate_depth(in, args.view, u - 0.5f, v - 0.5f, pixel.depth) - p.z) / in.truncation;
      if (pixel.colour[3] & 1) add_colour(voxel, pixel);
    }
    float weight = pixel.colour[3] >> 1;
    voxel.weight += weight;
    voxel.distance += (fminf(distance, 1) - voxel.distance) * (weight / voxel.weight);
    *stored = voxel;
  }
}

// A block of threads has one tile at a time, and a warp a patch of 8 by 4 of its pixels.
extern "C" __global__ void __launch_bounds__(TileSide* TileSide) raycast(const RaycastArgs args) {
  const Intrinsics& intrinsics = args.rays.intrinsics;
  int across = (intrinsics.width + TileSide - 1) / TileSide, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  RayMarcher marcher = {args.blocks, args.rays};
  for (int tile = blockIdx.x; tile < args.count; tile += gridDim.x) {
    int x = tile % across * TileSide + warp % 2 * 8 + lane % 8, y = tile / across * TileSide + warp / 2 * 4 + lane / 8;
    if (x < intrinsics.width && y < intrinsics.height) args.hits[y * intrinsics.width + x] = marcher.cast_ray(x, y, args.ranges[tile]);
  }
}
