// The macros and types of generated passes, and the loop that runs them.
#pragma once
#include <float.h>

#include "../abi.h"

#define INLINE __device__ __forceinline__
#define PASS static INLINE void
#define UNROLL(i, from, to) _Pragma("unroll") for (int i = from; i < to; i++)

// A thread computes N pixels side by side, 1 or 4, each value as an array. (A struct with operators
// would read better, but takes nvcc many minutes.)
#define LANE(n, ...) if constexpr (constexpr int j = n; j < N) { __VA_ARGS__; }
#define LANES(...) LANE(0, __VA_ARGS__) LANE(1, __VA_ARGS__) LANE(2, __VA_ARGS__) LANE(3, __VA_ARGS__)
#define LET(name, ...) float name[N]; LANES(name[j] = __VA_ARGS__)

const unsigned AllLanes = 0xffffffff;

template <int N>
struct Pass {};

INLINE float if_less(float a, float b, float yes, float no) { return a < b ? yes : no; }

INLINE float approximate_sqrt(float v) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(v));
  return v;
}

// The address of four floats must be a multiple of their size.
INLINE void load_vector(const float* p, float (&v)[1]) { v[0] = *p; }
INLINE void store_vector(float* p, const float (&v)[1]) { *p = v[0]; }
INLINE void store_vector(float* p, const float (&v)[4]) { *reinterpret_cast<float4*>(p) = {v[0], v[1], v[2], v[3]}; }
INLINE void load_vector(const float* p, float (&v)[4]) {
  float4 q = *reinterpret_cast<const float4*>(p);
  v[0] = q.x, v[1] = q.y, v[2] = q.z, v[3] = q.w;
}

// Loads the values at X from an aligned address. Loads along one row share their aligned parts.
template <int X, int N>
INLINE void load_shifted(const float* p, float (&v)[N]) {
  if constexpr (constexpr int lane = X & (N - 1); lane == 0) {
    load_vector(p + X, v);
  } else {
    float low[N], high[N];
    load_vector(p + (X - lane), low);
    load_vector(p + (X - lane + N), high);
    LANES(v[j] = (j + lane < N ? low : high)[(j + lane) % N])
  }
}

// Margin is how many pixels beyond a patch a pass must compute.
struct Margin {
  int top, bottom, sides;
};

template <int N>
struct Pixels {
  int x, y, index;  // of the first
  int local;        // its index among the pixels of its block
  const Args& args;

  // A fixed offset stays within the padding. A strided one is clamped to it.
  template <int X, int Y, int StridedX, int StridedY>
  INLINE void read(const float* buffer, float (&v)[N]) const {
    int dy = StridedY ? min(max(y + Y + StridedY * args.stride, -1), args.height) - y : Y;
    const float* row = buffer + (index + dy * args.pitch);
    if constexpr (StridedX != 0) {
      LANES(v[j] = row[min(max(x + j + X + StridedX * args.stride, -1), args.width) - x])
    } else {
      load_shifted<X>(row, v);
    }
  }
};

INLINE float* to_global_pointer(Address a) { return static_cast<float*>(__cvta_global_to_generic(a)); }

// LaunchBindings gives a pass the buffers and parameters of its launch.
struct LaunchBindings {
  const Args& args;
  INLINE float* buffer(int i) const { return to_global_pointer(args.buffers[i]); }
  INLINE float param(int i) const { return args.params[i]; }
  INLINE float coefficient(int i) const { return args.coefficients[i]; }
  INLINE void load_centre(int i, Pixels<1> p, float (&v)[1]) const { load_vector(buffer(i) + p.index, v); }
  template <int... Offset>
  INLINE void load(int i, Pixels<1> p, float (&v)[1]) const { p.read<Offset...>(buffer(i), v); }
  INLINE void store(int i, Pixels<1> p, const float (&v)[1]) const { store_vector(buffer(i) + p.index, v); }
};

// TileRange is a thread's part of the image: N pixels in each of a strided subset of its block's tiles,
// which are close together.
template <int Threads, int N>
struct TileRange {
  enum { threads_per_tile = TileWidth / N, tiles_per_iteration = Threads / threads_per_tile };
  const Args& args;
  int first, end;
  unsigned first_tile;

  INLINE TileRange(const Args& args) : args(args) {
    unsigned quotient = args.tile_count / gridDim.x, remainder = args.tile_count % gridDim.x;
    int begin = blockIdx.x * quotient + min(blockIdx.x, remainder);
    first = begin + threadIdx.x / threads_per_tile;
    end = begin + quotient + (blockIdx.x < remainder);
    first_tile = load_tile(first);
  }

  INLINE unsigned load_tile(int i) const {
    if (i >= end) return 0;
    if (N > 1 || args.tiles) return __ldg(reinterpret_cast<const unsigned*>(args.tiles) + i);
    unsigned tiles_per_row = args.pitch / TileWidth - 1;
    return i / tiles_per_row << 16 | i % tiles_per_row * TileWidth;
  }

  template <class F>
  INLINE void for_each(F visit) const {
    unsigned next = first_tile;
#pragma unroll 1
    for (int i = first, local = N * threadIdx.x; i < end; i += tiles_per_iteration, local += N * Threads) {
      int x = (next & 0xffff) + threadIdx.x % threads_per_tile * N, y = next >> 16;
      next = load_tile(i + tiles_per_iteration);
      visit(Pixels<N>{x, y, y * args.pitch + x, local, args});
    }
  }

  // Visits the tiles of for_each from the last to the first, without their local indices.
  template <class F>
  INLINE void for_each_reversed(F visit) const {
    int begin = first - threadIdx.x / threads_per_tile;
    int i = first + (end - 1 - begin) / tiles_per_iteration * tiles_per_iteration;
    unsigned next = load_tile(i);
#pragma unroll 1
    for (; i >= first; i -= tiles_per_iteration) {
      int x = (next & 0xffff) + threadIdx.x % threads_per_tile * N, y = next >> 16;
      next = load_tile(max(i - tiles_per_iteration, first));
      if (i < end) visit(Pixels<N>{x, y, y * args.pitch + x, 0, args});
    }
  }

  template <class Program, int Index, bool Reversed = false, class A>
  INLINE void run_pass(const A& a, float* sum) const {
    auto run = [&](Pixels<N> p) { Program::run(Pass<Index>(), a, p, sum); };
    if constexpr (Reversed) {
      for_each_reversed(run);
    } else {
      for_each(run);
    }
  }
};
