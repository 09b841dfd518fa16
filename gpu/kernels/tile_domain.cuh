// Runs a minimiser's programs on any frame: each block takes a range of the tiles, and a barrier across the
// GPU follows each pass.
#pragma once
#include "sums.cuh"
#include "work.cuh"

// A step is bound by the traffic to the L2 cache, of which the work buffers are half. So with Resident, each
// block keeps its own pixels of them in shared memory.
template <bool GaussNewton, bool Resident>
struct TileBindings : JobBindings {
  // L-BFGS's raw gradients are read at offsets, and not every energy has them.
  static INLINE bool is_resident(int i) { return Resident && i < (GaussNewton ? WorkBufferCount : RawGradientSlot); }
  // No other pixel reads these, so they need not reach global memory until the kernel ends.
  static INLINE bool is_private(int i) { return is_resident(i) && (GaussNewton ? i == DeltaSlot || (i >= ResidualSlot && i < ProductSlot) : i >= GradientSlot); }

  INLINE float* resident_address(int i, PixelGroup p) const { return resident + ring.order[i] * job.resident_floats + p.local; }

  INLINE void load_centre(int i, PixelGroup p, Values& v) const {
    if (is_resident(i)) {
      load_vector(resident_address(i, p), v);
    } else {
      load_vector(buffer(i) + p.index, v);
    }
  }

  template <int... Offset>
  INLINE void load(int i, PixelGroup p, Values& v) const { p.read<Offset...>(buffer(i), v); }

  INLINE void store(int i, PixelGroup p, const Values& v) const {
    if (!is_private(i)) store_vector(buffer(i) + p.index, v);
    if (is_resident(i)) store_vector(resident_address(i, p), v);
  }
};

template <int Threads, bool GaussNewton, bool Resident>
struct TileDomain {
  using Bindings = TileBindings<GaussNewton, Resident>;
  const Bindings bindings;
  const TileRange<Threads, PixelsPerThread> tiles;
  GridBarrier barrier;

  INLINE TileDomain(const Job& job, const BufferRing& ring) : bindings{{job, ring}}, tiles(job.args), barrier(job.barrier) {}

  INLINE void load_buffers() const {
    if (Resident) tiles.for_each([&](PixelGroup p) {
      Values v[WorkBufferCount];
      UNROLL(i, 0, WorkBufferCount) if (Bindings::is_resident(i)) load_vector(bindings.buffer(i) + p.index, v[i]);
      UNROLL(i, 0, WorkBufferCount) if (Bindings::is_resident(i)) store_vector(bindings.resident_address(i, p), v[i]);
    });
  }

  INLINE void flush_buffers() const {
    if (Resident) tiles.for_each([&](PixelGroup p) {
      Values v;
      UNROLL(i, 0, WorkBufferCount) if (Bindings::is_private(i)) bindings.load_centre(i, p, v), store_vector(bindings.buffer(i) + p.index, v);
    });
  }

  template <class F>
  INLINE void for_each_owned(F visit) const { tiles.for_each(visit); }

  template <class Program>
  INLINE void run_update() {
    tiles.template run_pass<Program, 0>(bindings, nullptr);
    barrier.sync();
  }

  INLINE void share(int, double*) {}

  template <class Product, class F>
  INLINE void with_matrix(F solve) { solve(bindings); }

  template <class Program, int Index = 0>
  INLINE void run_passes(float* sum) {
    // Where the images exceed the L2 cache, a pass starts with the pixels that the last one left there.
    tiles.template run_pass<Program, Index, !Resident && Index % 2 == 0>(bindings, sum);
    if constexpr (Index + 1 < Program::pass_count) {
      barrier.sync();
      run_passes<Program, Index + 1>(sum);
    }
  }

  // Consecutive calls alternate between two sets of partials.
  template <class Program, class F>
  INLINE void evaluate(const Bindings&, int, int evaluation_count, double* totals, F decide) {
    float sum[AccumulatorCount<Program::sum_count>::value] = {};
    run_passes<Program>(sum);
    double* partials = static_cast<double*>(__cvta_global_to_generic(bindings.job.args.partials));
    reduce_grid<Program::sum_count, Threads>(barrier, sum, partials + (evaluation_count & 1) * MaxMinimiserSums * gridDim.x, totals);
    if (threadIdx.x == 0) decide();
    __syncthreads();
  }
};
