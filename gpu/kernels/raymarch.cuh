// Vector arithmetic, block lookup and ray marching, for volume.cu.
#pragma once

#include <float.h>
#include <limits.h>

#include "../volume.h"

#define INLINE __device__ __forceinline__

INLINE Vector add_scaled(Vector a, Vector b, float factor) { return {a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor}; }
INLINE float dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE Vector rotate(Vector a, const Vector (&r)[3]) { return {dot(a, r[0]), dot(a, r[1]), dot(a, r[2])}; }
INLINE float lerp_float(float a, float b, float weight) { return a + (b - a) * weight; }
INLINE Vector unproject(const Intrinsics& l, int x, int y, float z) { return {(x - l.cx) / l.fx * z, (y - l.cy) / l.fy * z, z}; }

INLINE Voxel* get_block(const Blocks& blocks, int slot_number) {
  return blocks.chunks[(slot_number - 1) / ChunkBlocks] + (slot_number - 1) % ChunkBlocks * BlockVoxels;
}

struct Cell {
  Voxel corners[8];
  Vector fraction;

  INLINE float distance() const {
    const Voxel* v = corners;
    Vector t = fraction;
    return lerp_float(lerp_float(lerp_float(v[0].distance, v[1].distance, t.x), lerp_float(v[2].distance, v[3].distance, t.x), t.y),
               lerp_float(lerp_float(v[4].distance, v[5].distance, t.x), lerp_float(v[6].distance, v[7].distance, t.x), t.y), t.z);
  }

  INLINE bool has_discontinuity() const {
    bool found = false;
#pragma unroll
    for (int i = 0; i < 24; i++) found |= corners[i / 3].distance - corners[i / 3 ^ 1 << i % 3].distance >= DiscontinuityThreshold;
    return found;
  }

  INLINE void colour(Pixel& pixel) const {
    Vector sum = {}, t = fraction;
    float total = 0;
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const Voxel& v = corners[i];
      float weight = v.colour_count ? (i & 1 ? t.x : 1 - t.x) * (i & 2 ? t.y : 1 - t.y) * (i & 4 ? t.z : 1 - t.z) : 0;
      sum = add_scaled(sum, {float(v.colour[0]), float(v.colour[1]), float(v.colour[2])}, weight);
      total += weight;
    }
    if (total < 1e-6f) return;
    sum = add_scaled({0.5f, 0.5f, 0.5f}, sum, 1 / (256 * total));
    pixel.colour[0] = sum.x, pixel.colour[1] = sum.y, pixel.colour[2] = sum.z, pixel.colour[3] = 1;
  }
};

INLINE int get_voxel_index(int x, int y, int z) { return (x & 7) | (y & 7) << 3 | (z & 7) << 6; }

INLINE float get_exit_distance(float p, int voxel, float ray) {
  return ray == 0 ? FLT_MAX : ((voxel & ~7) + (ray > 0 ? BlockSide : 0) - p) / ray;
}

// RayMarcher caches its last block lookup.
struct RayMarcher {
  const Blocks& blocks;
  const Rays& rays;
  int3 last = {INT_MAX, 0, 0};
  const Voxel* last_block = nullptr;

  INLINE const Voxel* block(int x, int y, int z) {
    x >>= 3, y >>= 3, z >>= 3;
    if (x == last.x && y == last.y && z == last.z) return last_block;
    last = {x, y, z};
    x += rays.base[0], y += rays.base[1], z += rays.base[2];
    unsigned h = unsigned(x) * 0x9e3779b1u + unsigned(y) * 0x85ebca77u + unsigned(z) * 0xc2b2ae3du;
    for (unsigned i = h ^ h >> 15;; i++) {
      const Entry e = blocks.table[i & blocks.mask];
      if (e.slot_number == 0) return last_block = nullptr;
      if (e.key[0] == x && e.key[1] == y && e.key[2] == z) return last_block = get_block(blocks, e.slot_number);
    }
  }

  INLINE bool find_cell(Cell& c, Vector p) {
    int x = floorf(p.x), y = floorf(p.y), z = floorf(p.z);
    c.fraction = {p.x - x, p.y - y, p.z - z};
    bool seen = true;
#pragma unroll
    for (int i = 0; i < 8; i++) {
      int cx = x + (i & 1), cy = y + (i >> 1 & 1), cz = z + (i >> 2);
      const Voxel* b = block(cx, cy, cz);
      if (!b) return false;
      c.corners[i] = b[get_voxel_index(cx, cy, cz)];
      seen &= c.corners[i].weight > 0;
    }
    return seen;
  }

  INLINE float slope(Vector p, float d, Vector axis) {
    float difference = 0, step_count = 0;
#pragma unroll 1
    for (float side = -1; side <= 1; side += 2) {
      Cell neighbour;
      if (find_cell(neighbour, add_scaled(p, axis, side))) difference += side * (neighbour.distance() - d), step_count++;
    }
    return difference / fmaxf(step_count, 1);
  }

  INLINE Hit hit(Vector ray, float t0, float d0, float t1, float d1) {
    Hit hit = {};
    Cell c;
    float t = lerp_float(t0, t1, d0 / (d0 - d1));
    Vector p = add_scaled(rays.origin, ray, t);
    if (!find_cell(c, p) || c.has_discontinuity()) return {};
    float d = c.distance();
    c.colour(hit.pixel);
    Vector n = {slope(p, d, {1, 0, 0}), slope(p, d, {0, 1, 0}), slope(p, d, {0, 0, 1})};
    if (!(dot(n, ray) < -1e-6f)) return {};
    hit.pixel.depth = rays.size * (d > 0 ? lerp_float(t, t1, d / (d - d1)) : lerp_float(t0, t, d0 / (d0 - d)));
    n = add_scaled({}, n, 1 / sqrtf(dot(n, n)));
    hit.normal = add_scaled(add_scaled(add_scaled({}, rays.rotation[0], n.x), rays.rotation[1], n.y), rays.rotation[2], n.z);
    return hit;
  }

  INLINE Hit cast_ray(int x, int y, DepthRange range) {
    Vector ray = rotate(unproject(rays.intrinsics, x, y, 1), rays.rotation);
    float per_voxel = 1 / sqrtf(dot(ray, ray)), t = range.near;
    float last = 0, last_t = 0, distance = 0;
    // The rays of a warp all march first and then all refine their crossings, which limits divergence.
    for (;;) {
      bool crossed = false;
      float t0, d0;
      while (t < range.far && !crossed) {
        Vector p = add_scaled(rays.origin, ray, t);
        int i = floorf(p.x), j = floorf(p.y), k = floorf(p.z);
        const Voxel* b = block(i, j, k);
        Cell c;
        distance = 0;
        if (b && b[get_voxel_index(i, j, k)].distance == 1) {
          distance = 1;
        } else if (b && find_cell(c, p)) {
          distance = c.distance();
          crossed = last > 0 && distance <= 0;
        }
        float step = b ? fmaxf(0.6f * distance * rays.truncation, 0.8f) * per_voxel
                       : fminf(fminf(get_exit_distance(p.x, i, ray.x), get_exit_distance(p.y, j, ray.y)), get_exit_distance(p.z, k, ray.z)) + 0.01f;
        t0 = last_t, d0 = last, last_t = t, last = distance;
        t += step + t * 1e-6f;
      }
      if (!crossed) return {};
      Hit found = hit(ray, t0, d0, last_t, last);
      if (found.pixel.depth > 0) return found;
    }
  }
};
