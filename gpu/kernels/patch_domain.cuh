// Runs a minimiser's programs on a frame that fits in shared memory. Each block holds one patch with a halo,
// on which it repeats its neighbours' work, so that the blocks communicate only once in each evaluation.
#pragma once
#include "mailbox.cuh"
#include "patch_bindings.cuh"
#include "sums.cuh"

static_assert(PatchHalo == PixelsPerThread);
const int GroupsPerTile = TileWidth / PixelsPerThread;

// Region is a patch with some of its halo. Rows and columns of pixel groups count from the patch's corner.
struct Region {
  int top, row_count, left, column_count;

  INLINE Region(const Job& job, Margin m)
      : top(-m.top), row_count(job.patches.row_count + m.top + m.bottom), left(m.sides ? -1 : 0), column_count(GroupsPerTile - 2 * left) {}

  // Finds the group with the index i among those within PatchHalo of the border.
  INLINE bool find_border_group(int i, int& row, int& column) const {
    const int side_index = i - 2 * PatchHalo * column_count;
    if (side_index >= 0) {
      row = top + PatchHalo + side_index / 2, column = left + side_index % 2 * (column_count - 1);
      return side_index < 2 * (row_count - 2 * PatchHalo);
    }
    row = i / column_count, column = left + i % column_count;
    row += row < PatchHalo ? top : top + row_count - 2 * PatchHalo;
    return true;
  }
};

template <int Threads, class Trial, bool InputsResident>
struct PatchDomain {
  using Bindings = PatchBindings<Trial, InputsResident>;
  // The index in the job's list of each tile that the halo touches, or -1 for an inactive one.
  using TileIndices = int[MaxPatchRows + 2 * PatchHalo][3];
  static_assert(2 * PatchHalo * (GroupsPerTile + 2) + 2 * MaxPatchRows <= Threads - 32 && MaxMinimiserSums * WordsPerSum <= Threads - 32);

  const Job& job;
  const Bindings bindings;
  const int x, y;  // of the patch's corner
  unsigned round;
  GridBarrier barrier;

  INLINE PatchDomain(const Job& job, const BufferRing& ring)
      : job(job), bindings{{job, ring}}, x(job.patches.origins[blockIdx.x] & 0xffff), y(job.patches.origins[blockIdx.x] >> 16), round(job.patches.round), barrier(job.barrier) {}

  static INLINE TileIndices& get_tile_indices() {
    __shared__ TileIndices indices;
    return indices;
  }

  static INLINE int get_tile_index(int row, int column) { return get_tile_indices()[row + PatchHalo][unsigned(column + GroupsPerTile) / GroupsPerTile]; }

  // A buffer starts with one unused group, which keeps the reads beside its corners in bounds.
  static INLINE int get_local_index(int row, int column) { return (row + PatchHalo) * PatchPitch + (column + 2) * PixelsPerThread; }

  template <int Top, int Bottom, int Sides, class F>
  INLINE void for_each(F visit) const {
    const Region r(job, Margin{Top, Bottom, Sides});
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < r.row_count * r.column_count; i += Threads) {
      const int row = r.top + i / r.column_count, column = r.left + i % r.column_count;
      if (get_tile_index(row, column) < 0) continue;
      const bool is_owned = (Top + Bottom == 0 || unsigned(row) < job.patches.row_count) && (Sides == 0 || unsigned(column) < GroupsPerTile);
      const int image_x = x + column * PixelsPerThread, image_y = y + row;
      visit(PixelGroup{image_x, image_y, image_y * job.args.pitch + image_x, get_local_index(row, column), job.args}, is_owned);
    }
  }

  template <class F>
  INLINE void for_each_owned(F visit) const {
    for_each<0, 0, 0>([&](PixelGroup p, bool) { visit(p); });
  }

  INLINE void find_tiles() const {
    TileIndices& indices = get_tile_indices();
    for (int i = threadIdx.x; i < 3 * (MaxPatchRows + 2 * PatchHalo); i += Threads) indices[i / 3][i % 3] = -1;
    __syncthreads();
#pragma unroll 4
    for (int i = threadIdx.x; i < job.args.tile_count; i += Threads) {
      const unsigned tile = __ldg(reinterpret_cast<const unsigned*>(job.args.tiles) + i);
      const unsigned row = (tile >> 16) - y + PatchHalo, column = ((tile & 0xffff) - x + TileWidth) / TileWidth;
      if (row < job.patches.row_count + 2 * PatchHalo && column < 3) indices[row][column] = i;
    }
  }

  // Inactive tiles stay zero, as in global memory.
  INLINE void load_buffers() const {
    for (int i = threadIdx.x; i < job.patches.shared_floats / 4; i += Threads) reinterpret_cast<float4*>(resident)[i] = {};
    find_tiles();
    __syncthreads();
    for_each<PatchHalo, PatchHalo, PatchHalo>([&](PixelGroup p, bool) {
      Values v[Bindings::first_global];
      UNROLL(i, 0, Bindings::first_global) load_vector(bindings.buffer(i) + p.index, v[i]);
      UNROLL(i, 0, Bindings::first_global) bindings.store(i, p, v[i]);
    });
    __syncthreads();
  }

  // Every block has loaded its halo by the end of the first evaluation, and nothing changes before that.
  INLINE void flush_buffers() const {
    if (blockIdx.x + threadIdx.x == 0) reinterpret_cast<Report*>(job.report)->round = round;
    if (round == job.patches.round) return;
    for_each_owned([&](PixelGroup p) {
      Values v;
      UNROLL(i, 0, WorkBufferCount) bindings.load_centre(i, p, v), store_vector(bindings.buffer(i) + p.index, v);
    });
  }

  template <class Program>
  INLINE void run_update() const {
    for_each<PatchHalo, PatchHalo, PatchHalo>([&](PixelGroup p, bool) { Program::run(Pass<0>(), bindings, p, nullptr); });
    __syncthreads();
  }

  // Calls visit with the local index and the mailbox index of this thread's group on a region's border, if it has one.
  template <class F>
  INLINE void visit_border(Margin margin, F visit) const {
    int row, column;
    if (!Region(job, margin).find_border_group(Threads - 1 - threadIdx.x, row, column)) return;
    const int tile_index = get_tile_index(row, column);
    if (tile_index >= 0) visit(get_local_index(row, column), tile_index * TileWidth + column % unsigned(GroupsPerTile) * PixelsPerThread);
  }

  // One round: adds up the first Count threads' partial sums, and fills the halo of a buffer from the neighbours.
  template <int Count, class F>
  INLINE void communicate(float partial, float* buffer, double* totals, F decide) {
    const Mailbox mailbox(job, ++round);
    if (threadIdx.x < Count) mailbox.add_to_sum(threadIdx.x, partial);
    Values v;
    visit_border({}, [&](int local, int index) { load_vector(buffer + local, v), mailbox.send_pixels(index, v); });
    __syncwarp();  // no lane may wait while another has yet to send
    visit_border({PatchHalo, PatchHalo, PatchHalo}, [&](int local, int index) { mailbox.receive_pixels(index, v), store_vector(buffer + local, v); });
    __syncwarp();
    // The first warps receive the sums, while the last ones exchange the border.
    constexpr int sum_warp_count = (Count * WordsPerSum + 31) / 32;
    if (threadIdx.x / 32 < sum_warp_count) {
      const bool is_used = threadIdx.x < Count * WordsPerSum;
      const double total = mailbox.receive_sum(is_used);
      if (is_used && threadIdx.x % WordsPerSum == 0) totals[threadIdx.x / WordsPerSum] = total;
    } else if (threadIdx.x / 32 == sum_warp_count && blockIdx.x == gridDim.x - 1) {
      Mailbox(job, round - 2).clear_sums();  // every block has added to the last round, so it has read the one before
    }
    __syncthreads();
    if (threadIdx.x == 0) decide();
    __syncthreads();
  }

  INLINE void share(int slot, double* totals) {
    communicate<1>(0, bindings.local_buffer(slot), totals, [] {});
  }

  template <class Program, int Index = 0, class B>
  INLINE void run_passes(B b, float* sum) const {
    constexpr Margin m = Program::margins[Index];
    for_each<m.top, m.bottom, m.sides>([&](PixelGroup p, bool is_owned) {
      float updated[Program::sum_count];
      UNROLL(k, 0, Program::sum_count) updated[k] = sum[k];
      b.is_owned = is_owned;
      Program::run(Pass<Index>(), b, p, updated);
      UNROLL(k, 0, Program::sum_count) sum[k] = is_owned ? updated[k] : sum[k];
    });
    if constexpr (Index + 1 < Program::pass_count) {
      __syncthreads();
      run_passes<Program, Index + 1>(b, sum);
    }
  }

  template <class Program, class B, class F>
  INLINE void evaluate(const B& b, int slot, int, double* totals, F decide) {
    float sum[AccumulatorCount<Program::sum_count>::value] = {};
    run_passes<Program>(b, sum);
    float* buffer = bindings.local_buffer(slot);  // before decide rotates the ring
    const float partial = reduce_block<Program::sum_count, Threads, float>(sum);
    communicate<Program::sum_count>(partial, buffer, totals, decide);
  }

  // A thread has at most one of the patch's pixel groups.
  template <class Product, class F>
  INLINE void with_matrix(F solve) {
    barrier.sync();
    MatrixRows<Trial> rows = {};
    float unused[Product::sum_count] = {};
    for_each_owned([&](PixelGroup p) { Product::run(Pass<0>(), MatrixBindings<Trial, true>{bindings, rows}, p, unused); });
    solve(MatrixBindings<Trial, false>{bindings, rows});
  }
};
