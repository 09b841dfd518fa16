// The fused minimisers, each one kernel that takes many steps. Every block reduces the same sums and
// makes the same decisions, so nothing returns to the host between steps. Package sfs/optimize has
// the same logic on the host.
#pragma once
#include "energies_gen.cuh"
#include "lbfgs.cuh"
#include "patch_domain.cuh"
#include "tile_domain.cuh"

enum Phase { Evaluating, Advancing, Backtracking, Restarting, Solving, Pausing, ApplyingDelta, Done };

// Control is a block's copy of the job's state. Thread 0 writes it, between two barriers.
template <int TermCount>
struct Control {
  BufferRing ring;
  double sums[MaxMinimiserSums];
  State state;
  Phase phase;
  int backtrack_count, record_count, evaluation_count;
  Address iterates[MaxIterates], pending_iterate;  // the buffer that receives the current unknown, or 0
  struct {
    double terms[TermCount], step;
    int backtrack_count;
  } records[MaxRecords];  // a write to the host would delay the next barrier
};

// Minimiser makes a block's decisions, on its thread 0.
template <bool GaussNewton, int TermCount>
struct Minimiser {
  const Job& job;
  Control<TermCount>& c;

  INLINE Phase initialise() {
    c.ring.initialise(job);
    c.state = job.state;
    c.backtrack_count = c.record_count = c.evaluation_count = 0;
    UNROLL(i, 0, MaxIterates) c.iterates[i] = job.iterates[i];
    return job.start ? Evaluating : begin_step();
  }

  INLINE bool is_budget_spent() const { return c.evaluation_count >= job.max_evaluations; }

  INLINE Phase begin_step() {
    if (c.state.status != Running || c.record_count - job.start >= job.steps || is_budget_spent()) return Done;
    c.backtrack_count = 0;
    if (GaussNewton) return begin_cg_step();
    compute_direction(c.state, c.ring.coefficients);
    return Advancing;
  }

  // Accepts the trial, backtracks, or rejects the step.
  INLINE Phase accept_step() {
    State& s = c.state;
    c.evaluation_count++, c.pending_iterate = 0;
    const double* terms = c.sums + (GaussNewton ? LineariseSumCount : EvaluateSumCount);
    double energy = terms[0];
    UNROLL(t, 1, TermCount) energy += terms[t];
    bool first = job.start && c.record_count == 0;
    if (!first && !(energy < s.energy && c.sums[GradientSum] < 3.4e38)) {
      if (c.backtrack_count++ < MaxBacktracks && c.sums[StepSum] != 0) return Backtracking;
      if (GaussNewton || !clear_history(s)) s.status = Stalled;
      return begin_step();
    }
    if (blockIdx.x == 0) {
      auto& r = c.records[c.record_count];
      UNROLL(t, 0, TermCount) r.terms[t] = terms[t];
      r.step = first ? 0 : c.sums[StepSum];
      r.backtrack_count = c.backtrack_count;
    }
    c.pending_iterate = c.iterates[min(c.record_count++, MaxIterates - 1)];
    c.ring.template rotate<GaussNewton>();
    s.energy = energy;
    if (job.target > 0 && energy <= job.target) s.status = TargetReached;
    if (!(energy < DBL_MAX)) s.status = Stalled;
    if (!GaussNewton && !first) update_history(s, c.sums, c.backtrack_count);
    if (first && s.scale == 0 && c.sums[GradientSum] > 0) s.scale = float(job.first_step) * rsqrtf(float(c.sums[GradientSum]));
    return begin_step();
  }

  INLINE void set_coefficients(float alpha, float beta, float restart, float is_first) {
    float* k = c.ring.coefficients;
    k[0] = alpha, k[1] = beta, k[2] = restart, k[3] = is_first;
  }

  INLINE Phase begin_cg_step() {
    if (c.state.linear_iteration % RestartInterval != 0) return continue_cg();
    set_coefficients(0, 0, 1, c.state.linear_iteration == 0);
    return c.state.linear_iteration == 0 ? Solving : Restarting;
  }

  INLINE Phase continue_cg() {
    set_coefficients(c.state.alpha, c.state.beta, 0, 0);
    if (c.state.linear_iteration < job.linear_iterations - 1) return Solving;
    c.state.linear_iteration = 0;
    return ApplyingDelta;
  }

  // Computes the coefficients of the next CG step.
  INLINE Phase finish_cg_step() {
    State& s = c.state;
    c.evaluation_count++;
    c.ring.swap(ProductSlot, NextProductSlot);
    float rr = c.sums[RRSum], pq = c.sums[PQSum];
    bool restarted = c.ring.coefficients[2] == 1;
    if (restarted) s.residual_floor = LinearTolerance * rr + MinCurvature;
    bool is_active = rr > s.residual_floor && pq > MinCurvature;
    s.alpha = is_active ? __fdividef(rr, pq) : 0;
    s.beta = is_active ? fmaxf(0, __fdividef(c.sums[PQSum] + s.alpha * c.sums[QQSum] - 2 * c.sums[RQSum], pq)) : 0;
    if (restarted) return continue_cg();
    s.linear_iteration++;
    if (!job.single_linear_iteration && !is_budget_spent()) return begin_cg_step();
    set_coefficients(0, 0, 0, 0);
    return Pausing;
  }
};

// Trial is the energy's Evaluate for L-BFGS, and its Linearise for Gauss-Newton. A Domain distributes the pixels:
//
//   - run_update runs a program on all pixels that the block holds.
//   - share makes a work buffer visible to the neighbours, where only the block's own pixels of it are valid.
//   - evaluate runs a program with sums, shares one work buffer, and calls decide on thread 0 once it has the totals.
//   - with_matrix calls a function with the bindings for the products of one linear solve.
template <class Domain, bool GaussNewton, class Trial, class Product>
INLINE void minimise(const Job& job) {
  constexpr int term_count = int(Trial::sum_count) - (GaussNewton ? LineariseSumCount : EvaluateSumCount);
  __shared__ Control<term_count> control;
  Minimiser<GaussNewton, term_count> m{job, control};
  Domain domain(job, control.ring);
  if (threadIdx.x == 0) control.phase = m.initialise();
  __syncthreads();
  Phase phase = control.phase;
  domain.load_buffers();
  for (; phase != Done; phase = control.phase) {
    if constexpr (GaussNewton) {
      if (phase == Restarting || phase == Solving) domain.template with_matrix<Product>([&](const auto& bindings) {
        for (; phase == Restarting || phase == Solving; phase = control.phase) {
          if (phase == Restarting) domain.template run_update<Restart>(), domain.share(ProductSlot, control.sums);
          domain.template evaluate<Product>(bindings, NextProductSlot, control.evaluation_count, control.sums, [&] { control.phase = m.finish_cg_step(); });
        }
      });
      if (phase == Pausing || phase == ApplyingDelta) domain.template run_update<ApplyDelta>();
      if (phase == Pausing) break;
      if (phase == ApplyingDelta) domain.share(TrialSlot, control.sums);
    } else if (phase == Advancing) {
      domain.template run_update<Advance>();
    }
    if (phase == Backtracking) domain.template run_update<Backtrack>();
    domain.template evaluate<Trial>(domain.bindings, GaussNewton ? ProductSlot : GradientSlot + HistorySize, control.evaluation_count, control.sums, [&] { control.phase = m.accept_step(); });
    if (control.pending_iterate) domain.for_each_owned([&](PixelGroup p) {
      Values v;
      domain.bindings.load_centre(CurrentSlot, p, v);
      store_vector(to_global_pointer(control.pending_iterate) + p.index, v);
    });
  }
  domain.flush_buffers();
  if (blockIdx.x > 0) return;
  Report& report = *reinterpret_cast<Report*>(job.report);
  if (threadIdx.x < control.record_count) {
    Record& to = report.records[threadIdx.x];
    const auto& from = control.records[threadIdx.x];
    UNROLL(t, 0, term_count) to.terms[t] = from.terms[t];
    to.step = from.step, to.backtrack_count = from.backtrack_count;
  }
  if (threadIdx.x < WorkBufferCount) report.order[threadIdx.x] = control.ring.order[threadIdx.x];
  if (threadIdx.x == blockDim.x - 1) {
    report.state = control.state;
    report.record_count = control.record_count, report.evaluation_count = control.evaluation_count;
  }
}
