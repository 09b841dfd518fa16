// The types that the Go side and the solver's kernels share. They mirror those of package compute,
// and abi.go checks their sizes.
#pragma once
#include "constants_gen.h"

enum {
  PassThreads = 256,  // per block of a launched pass
  MaxRecords = 128,   // per launch
  PixelsPerThread = 4,  // of a fused minimiser; they share their loads and addresses
  MaxMinimiserSums = (int)EvaluateSumCount + (int)MaxTerms,

  PatchPitch = (int)TileWidth + 2 * (int)PatchHalo,
  // The layout of the mailboxes, which kernels/mailbox.cuh describes. Rounds use them in turn.
  WordsPerSum = 16,
  SumStride = 9 * WordsPerSum,  // adjacent sums would share a slice of the L2 cache, which serialises their additions
  SumWordCount = SumStride * MaxMinimiserSums,
  MailboxCount = 4,
};

typedef unsigned long long Address;

typedef struct {
  Address buffers[MaxBuffers];  // each at its pixel (0, 0)
  float params[MaxParams];
  float coefficients[WorkBufferCount];
  Address tiles;     // x and y in 16 bits each, or 0 for all tiles in row-major order
  Address partials;  // a double for each sum of each block
  int tile_count, width, height, pitch, stride;
} Args;

typedef struct {
  double terms[MaxTerms], step;
  long long backtrack_count;
} Record;

typedef struct {
  double energy;
  float scale, rho[HistorySize], sg[HistorySize], yg[HistorySize], sy[HistorySize][HistorySize], yy[HistorySize][HistorySize];
  int step_exponent, linear_iteration;
  float alpha, beta, residual_floor;
  int status;
} State;

// Report receives a minimiser's results, in pinned host memory.
typedef struct {
  State state;
  int record_count, evaluation_count;
  unsigned round;              // the last round of messages between patches
  int order[WorkBufferCount];  // the slot that each work buffer had at the launch
  Record records[MaxRecords];  // only the energy's own terms are written
} Report;

// Patches describes the patches of a minimiser that has one in each block.
typedef struct {
  Address mailboxes;
  int mailbox_length;  // in words
  unsigned round;      // the last round of messages so far
  int row_count, shared_floats;
  unsigned origins[MaxPatches];  // as in Args.tiles
} Patches;

typedef struct {
  Args args;
  State state;
  Address barrier;                        // the counter of a GridBarrier
  Address report, iterates[MaxIterates];  // 0 for none
  double first_step, target;
  int linear_iterations, start, steps, single_linear_iteration;
  int max_evaluations;  // after so many gradients and products, no further step or CG step starts
  int resident_floats;  // for each buffer in shared memory
  Patches patches;
} Job;
