// A kernel for one pass of a program.
#pragma once
#include "sums.cuh"

// Each block stores its partial sums, which the host adds up.
template <class Program, int Index>
INLINE void run_launched_pass(const Args& args) {
  float sum[AccumulatorCount<Program::sum_count>::value] = {};
  TileRange<PassThreads, 1>(args).run_pass<Program, Index>(LaunchBindings{args}, sum);
  if constexpr (Program::sum_pass_mask >> Index & 1) {
    double total = reduce_block<Program::sum_count, PassThreads>(sum);
    if (threadIdx.x < Program::sum_count) reinterpret_cast<double*>(args.partials)[blockIdx.x * Program::sum_count + threadIdx.x] = total;
  }
}

#define PASS_KERNEL(Program, Index)                                                              \
  extern "C" __global__ void __launch_bounds__(PassThreads) Program##_##Index(const Args args) { \
    run_launched_pass<Program, Index>(args);                                                     \
  }
