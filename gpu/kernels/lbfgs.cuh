// L-BFGS on dot products alone. sfs/optimize/lbfgs.go is the same logic on the host, with comments.
#pragma once
#include "pass.cuh"

#define UNROLL_DOWN(i, to) _Pragma("unroll") for (int i = HistorySize - 1; i >= to; i--)

INLINE void compute_direction(const State& s, float* out) {
  float alpha[HistorySize], coefficients[HistorySize], weights[WorkBufferCount] = {};
  UNROLL(i, 0, HistorySize) {
    float sq = s.sg[i];
    UNROLL(j, 0, i) sq -= alpha[j] * s.sy[i][j];
    alpha[i] = s.rho[i] * sq;
  }
  weights[GradientSlot] = -s.scale;
  UNROLL_DOWN(i, 0) {
    float yr = s.yg[i];
    UNROLL(j, 0, HistorySize) yr -= alpha[j] * s.yy[i][j];
    yr *= s.scale;
    UNROLL(j, i + 1, HistorySize) yr += coefficients[j] * s.sy[j][i];
    coefficients[i] = alpha[i] - s.rho[i] * yr;
    weights[i] -= coefficients[i];
    weights[i + 1] += coefficients[i];
    weights[GradientSlot + i] += s.scale * alpha[i];
    weights[GradientSlot + i + 1] -= s.scale * alpha[i];
  }
  UNROLL(i, 0, WorkBufferCount) out[i] = weights[i] * exp2f(-s.step_exponent);
}

INLINE void update_history(State& s, const double* sums, int backtrack_count) {
  s.step_exponent = max(0, s.step_exponent + backtrack_count - StepRecovery);
  UNROLL_DOWN(i, 1) {
    UNROLL_DOWN(j, 1) s.sy[i][j] = s.sy[i - 1][j - 1], s.yy[i][j] = s.yy[i - 1][j - 1];
    s.rho[i] = s.rho[i - 1];
  }
  UNROLL_DOWN(i, 0) {
    s.sg[i] = sums[SGSum + i];
    s.yg[i] = sums[YGSum + i];
    if (i > 0) {
      s.sy[i][0] = s.sg[i] - s.sg[i - 1];
      s.yy[i][0] = s.yy[0][i] = s.yg[i] - s.yg[i - 1];
    }
  }
  float sy = sums[SYSum], yy = sums[YYSum];
  bool is_convex = sy > MinCurvature && yy > MinCurvature;
  s.yy[0][0] = yy;
  s.rho[0] = is_convex ? __fdividef(1, sy) : 0;
  float smoothing = s.rho[1] == 0 ? 1 : ScaleSmoothing;
  s.scale = is_convex ? s.scale + smoothing * (__fdividef(sy, yy) - s.scale) : 2 * s.scale;
}

// Clears the pairs and the step exponent, and returns whether any was set.
INLINE bool clear_history(State& s) {
  bool any = s.step_exponent != 0;
  s.step_exponent = 0;
  UNROLL(i, 0, HistorySize) any |= s.rho[i] != 0, s.rho[i] = 0;
  return any;
}
