// A minimiser's work buffers.
#pragma once
#include "pass.cuh"

using Values = float[PixelsPerThread];
using PixelGroup = Pixels<PixelsPerThread>;

// A block's copies of some buffers, job.resident_floats apart.
extern __shared__ __align__(16) float resident[];

// BufferRing holds the work buffers in their current order, and the coefficients of the next program.
struct BufferRing {
  Address buffers[WorkBufferCount];
  int order[WorkBufferCount];  // as in Report, and so also the buffer's index in resident
  float coefficients[WorkBufferCount];

  INLINE void initialise(const Job& job) { UNROLL(i, 0, WorkBufferCount) buffers[i] = job.args.buffers[i], order[i] = i; }

  INLINE void swap(int i, int j) {
    Address p = buffers[i];
    int o = order[i];
    buffers[i] = buffers[j], order[i] = order[j];
    buffers[j] = p, order[j] = o;
  }

  // As compute.Job.RotateHistory.
  template <bool GaussNewton>
  INLINE void rotate() {
    if constexpr (GaussNewton) {
      swap(CurrentSlot, TrialSlot);
    } else {
      UNROLL(i, 0, HistorySize) swap(HistorySize - i, HistorySize - i - 1), swap(GradientSlot + HistorySize - i, GradientSlot + HistorySize - i - 1);
      swap(RawGradientSlot, NextRawGradientSlot);
    }
  }
};

// JobBindings gives a pass its uniforms, and its buffers in global memory.
struct JobBindings {
  const Job& job;
  const BufferRing& ring;

  INLINE float* buffer(int i) const { return to_global_pointer(i < WorkBufferCount ? ring.buffers[i] : job.args.buffers[i]); }
  INLINE float param(int i) const { return job.args.params[i]; }
  INLINE float coefficient(int i) const { return ring.coefficients[i]; }
};
