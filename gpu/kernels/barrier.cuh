// A barrier across the blocks of a cooperative launch.
#pragma once
#include "pass.cuh"

// The counter's top bit flips once all blocks have arrived. Each block tracks that bit, so that it need not wait
// for the result of its own addition, as the barrier of cooperative_groups does.
struct GridBarrier {
  unsigned* counter;
  unsigned previous;  // thread 0's last reading

  INLINE GridBarrier(Address address) : counter(static_cast<unsigned*>(__cvta_global_to_generic(address))), previous(threadIdx.x == 0 ? acquire() : 0) {}

  INLINE unsigned acquire() const {
    unsigned value;
#if __CUDA_ARCH__ >= 700
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
#else
    value = *static_cast<volatile unsigned*>(counter);
    __threadfence();
#endif
    return value;
  }

  INLINE void release(unsigned increment) const {
#if __CUDA_ARCH__ >= 700
    asm volatile("red.release.gpu.add.u32 [%0], %1;" ::"l"(counter), "r"(increment) : "memory");
#else
    __threadfence();
    atomicAdd(counter, increment);
#endif
  }

  INLINE void sync() {
    __syncthreads();
    if (threadIdx.x == 0) {
      release(blockIdx.x == 0 ? 0x80000001 - gridDim.x : 1);
      const unsigned before = previous;
      do previous = acquire();
      while (int(previous ^ before) >= 0);
    }
    __syncthreads();
  }
};
