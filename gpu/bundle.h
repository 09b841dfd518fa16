// What gpu/bundle.go and kernels/bundle.cu agree on, beside the System of package kernel.
#pragma once

enum {
  BundleWarp = 32,
  BundleThreads = 128,  // in each thread block, but for substituteBackward, which has one warp
  // A thread block of factorColumns has 8 threads for the diagonal block and the right-hand side,
  // and 6 for each of so many blocks below the diagonal.
  BundleChunkBlocks = (BundleThreads - 8) / 6,
  BundleSumBlocks = 64,  // thread blocks of sumScores
};

// BundleTask is one chunk of the blocks below a column's diagonal.
typedef struct {
  int column, chunk;
} BundleTask;

// BundleControl is what a launch needs beside the system. Addresses are on the device.
typedef struct {
  unsigned long long tasks;     // BundleTask[]
  unsigned long long ticket;    // int: the number of tasks that this launch has handed out
  unsigned long long finished;  // int[]: the number of finished tasks of each column
  unsigned long long sums;      // Score[]: one for each warp of sumScores
  int begin, end;               // the range of elements or tasks
} BundleControl;
