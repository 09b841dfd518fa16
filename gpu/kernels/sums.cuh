// Reductions over a block and over the grid, in a fixed order, so that results repeat bit for bit.
#pragma once
#include "barrier.cuh"

// AccumulatorCount is the number of accumulators for N sums: a power of two.
template <int N>
struct AccumulatorCount {
  enum { value = N <= 4 ? 4 : N <= 8 ? 8 : N <= 16 ? 16 : N <= 32 ? 32 : 64 };
};

// Returns the warp's total of v[lane / (32 / N)]. At each exchange a lane passes on half of its
// values, so N sums take about N shuffles instead of 5 N.
template <int N, int Bit = 16>
INLINE float reduce_warp(float* v) {
  if constexpr (Bit == 0) {
    return v[0];
  } else if constexpr (N == 1) {
    v[0] += __shfl_xor_sync(AllLanes, v[0], Bit);
    return reduce_warp<1, Bit / 2>(v);
  } else {
    bool upper = threadIdx.x & Bit;
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
      float low = v[i], high = v[i + N / 2];
      v[i] = (upper ? high : low) + __shfl_xor_sync(AllLanes, upper ? low : high, Bit);
    }
    return reduce_warp<N / 2, Bit / 2>(v);
  }
}

// Returns the block's total of sum[k] to thread k, for each k below N. The block must pass a
// barrier before the next call.
template <int N, int Threads, class Total = double>
INLINE Total reduce_block(float* sum) {
  constexpr int slots = AccumulatorCount<N>::value, group = slots < 32 ? slots : 32;
  __shared__ float warp_sums[Threads / 32][slots];
#pragma unroll
  for (int from = 0; from < slots; from += group) {
    float total = reduce_warp<group>(sum + from);
    int lane = threadIdx.x % 32;
    if (lane % (32 / group) == 0) warp_sums[threadIdx.x / 32][from + lane / (32 / group)] = total;
  }
  __syncthreads();
  Total totals[4] = {};
  if (threadIdx.x < N) {
#pragma unroll
    for (int warp = 0; warp < Threads / 32; warp++) totals[warp % 4] += warp_sums[warp][threadIdx.x];
  }
  return (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

// Leaves the totals over all blocks in totals, and is a barrier. Consecutive calls must
// use different partials. (Polling the partials in place of the barrier is 2 µs slower.)
template <int N, int Threads>
INLINE void reduce_grid(GridBarrier& barrier, float* sum, double* partials, double* totals) {
  double block_total = reduce_block<N, Threads>(sum);
  if (threadIdx.x < N) partials[threadIdx.x * gridDim.x + blockIdx.x] = block_total;
  barrier.sync();
#pragma unroll 1
  for (int k = threadIdx.x / 32; k < N; k += Threads / 32) {
    double total = 0, part[5];
    for (int from = threadIdx.x % 32; from < gridDim.x; from += 5 * 32) {
      UNROLL(i, 0, 5) part[i] = from + 32 * i < gridDim.x ? partials[k * gridDim.x + from + 32 * i] : 0;
      total += (part[0] + part[1]) + (part[2] + part[3]) + part[4];
    }
    UNROLL(i, 0, 5) total += __shfl_xor_sync(AllLanes, total, 1 << i);
    if (threadIdx.x % 32 == 0) totals[k] = total;
  }
  __syncthreads();
}
