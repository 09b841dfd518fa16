// The two fused minimisers of each energy, in each domain. A block has a multiprocessor to itself. An energy
// that is not listed here is driven from the host.
#include "minimise.cuh"

#define KERNEL(name, threads, ...) \
  extern "C" __global__ void __launch_bounds__(threads, 1) name(const Job job) { minimise<__VA_ARGS__>(job); }

#define TILE_MINIMISERS(Energy, suffix, threads, resident)                                                      \
  KERNEL(Energy##_lbfgs##suffix, threads, TileDomain<threads, false, resident>, false, Energy##Evaluate, void) \
  KERNEL(Energy##_gauss_newton##suffix, threads, TileDomain<threads, true, resident>, true, Energy##Linearise, Energy##Product)

#define MINIMISERS(Energy, threads) TILE_MINIMISERS(Energy, , threads, false) TILE_MINIMISERS(Energy, _resident, threads, true)

// The kernel for large patches leaves the inputs in global memory.
#define PATCH_MINIMISERS(Energy)                                                                                       \
  KERNEL(Energy##_lbfgs_patches, 640, PatchDomain<640, Energy##Evaluate, true>, false, Energy##Evaluate, void)        \
  KERNEL(Energy##_lbfgs_large_patches, 640, PatchDomain<640, Energy##Evaluate, false>, false, Energy##Evaluate, void) \
  KERNEL(Energy##_gauss_newton_patches, 512, PatchDomain<512, Energy##Linearise, true>, true, Energy##Linearise, Energy##Product)

// 640 threads take a 640x480 frame in one iteration on 132 multiprocessors; 512 have more registers each.
MINIMISERS(Robust, 640)
MINIMISERS(Wu, 512)
FOR_EACH_PATCH_ENERGY(PATCH_MINIMISERS)
