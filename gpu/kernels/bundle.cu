// Bundle adjustment. The arithmetic is in bundle_gen.cuh; these kernels distribute it. Every sum has a
// fixed order, and no floating-point value is added atomically, so runs repeat bit for bit.
#include "../bundle.h"
#include "bundle_gen.cuh"

struct Arguments {
  System system;
  BundleControl control;
};

#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name(Arguments arguments)

constexpr unsigned AllLanes = 0xffffffff;

INLINE int getThreadIndex() { return blockIdx.x * BundleThreads + threadIdx.x; }
INLINE int getWarpIndex() { return blockIdx.x * (BundleThreads / BundleWarp) + threadIdx.x / BundleWarp; }
INLINE int getLane() { return threadIdx.x % BundleWarp; }

// reduceWarp leaves the sum over the warp in lane 0.
INLINE void reduceWarp(double& value) {
#pragma unroll
  for (int offset = BundleWarp / 2; offset > 0; offset /= 2) value += __shfl_down_sync(AllLanes, value, offset);
}

template <class T, int N>
INLINE void reduceWarp(Array<T, N>& values) {
#pragma unroll
  for (int i = 0; i < N; i++) reduceWarp(values[i]);
}

INLINE void reduceWarp(BlockSystem& system) {
  reduceWarp(system.Gradient);
#pragma unroll
  for (int c = 0; c < 6; c++) {
#pragma unroll
    for (int r = c; r < 6; r++) reduceWarp(system.Hessian[c][r]);
  }
}

// A thread for each element.
#define ELEMENT_KERNEL(name, function)                                                          \
  KERNEL(name, BundleThreads) {                                                                 \
    if (getThreadIndex() < arguments.control.end) function(arguments.system, getThreadIndex()); \
  }

ELEMENT_KERNEL(scoreLandmarks, ScoreLandmark)
ELEMENT_KERNEL(eliminateLandmarks, EliminateLandmark)
ELEMENT_KERNEL(addVertexSystems, AddVertexSystem)
ELEMENT_KERNEL(updateVertices, UpdateVertex)
ELEMENT_KERNEL(updateLandmarks, UpdateLandmark)

KERNEL(sumScores, BundleThreads) {
  Score sum = SumScores(arguments.system, getThreadIndex(), BundleSumBlocks * BundleThreads);
  reduceWarp(sum.Chi2);
  reduceWarp(sum.Decrease);
  if (getLane() == 0) ((Score*)arguments.control.sums)[getWarpIndex()] = sum;
}

// A warp for each pose.
KERNEL(sumPoses, BundleThreads) {
  System& s = arguments.system;
  int pose = getWarpIndex();
  if (pose >= arguments.control.end) return;
  BlockSystem poseSum{};
  CameraSystem cameraSum{};
  SumPoseObservations(poseSum, cameraSum, s, pose, getLane(), BundleWarp);
  reduceWarp(poseSum);
  if (getLane() == 0) s.Work.Poses[pose] = poseSum;
  if (s.Structure.CameraBlocks[s.Current.Poses[pose].Camera] < 0) return;
  reduceWarp(cameraSum.Camera);
  reduceWarp(cameraSum.Cross);
  if (getLane() == 0) s.Work.Cameras[pose] = cameraSum;
}

// A warp for each block of the factor. It searches the landmarks of the block's column for those that
// also link to its row, which spares the host a list of all pairs.
KERNEL(assembleBlocks, BundleThreads) {
  Structure& index = arguments.system.Structure;
  Workspace& work = arguments.system.Work;
  int position = getWarpIndex();
  if (position >= arguments.control.end) return;
  int row = index.Pattern.Columns.Items[position], column = index.Pattern.PositionColumns[position];
  Block sum{};
  Vector rightSide{};
  for (int item = index.BlockLinks.Starts[column] + getLane(); item < index.BlockLinks.Starts[column + 1]; item += BundleWarp) {
    int link = index.BlockLinks.Items[item], landmark = index.LinkLandmarks[link];
    int rowLink = FindSorted(index.LinkBlocks, link, index.LinkEnds[landmark], row);
    if (rowLink < 0) continue;
    SubtractPanelProduct(sum, work.Links[rowLink], work.Links[link]);
    if (row == column) SubtractPanelVector(rightSide, work.Links[link], work.Landmarks[landmark].Gradient);
  }
  reduceWarp(sum);
  if (getLane() == 0) work.Factor[position] = sum;
  if (row != column) return;
  reduceWarp(rightSide);
  if (getLane() == 0) work.Solution[column] = rightSide;
}

// The two kernels below are dataflow: thread blocks take tasks in order from a ticket counter, and wait
// for the tasks that they depend on. Those were taken earlier, by blocks that are running, so there is no
// deadlock however few blocks are resident. What another block wrote is read with __ldcg, past the L1 cache.

INLINE int readFinished(BundleControl& control, int column) { return ((volatile int*)control.finished)[column]; }

INLINE int countChunks(Pattern& pattern, int column) {
  int blockCount = pattern.Columns.Starts[column + 1] - pattern.Columns.Starts[column] - 1;
  return max(1, (blockCount + BundleChunkBlocks - 1) / BundleChunkBlocks);
}

// waitForSources waits until the column of Rows.Items[item] is factored, and returns the end of the run of
// items from there whose columns are. The whole thread block calls it.
INLINE int waitForSources(Pattern& pattern, BundleControl& control, int item, int end) {
  __shared__ int readyEnd;
  __syncthreads();
  if (threadIdx.x < BundleWarp) {
    bool exists = item + getLane() < end;
    int source = exists ? pattern.PositionColumns[pattern.Rows.Items[item + getLane()]] : 0;
    int chunkCount = countChunks(pattern, source);
    unsigned waiting;
    do {
      waiting = __ballot_sync(AllLanes, !exists || readFinished(control, source) < chunkCount);
    } while (waiting & 1);
    __threadfence();
    if (getLane() == 0) readyEnd = item + (waiting ? __ffs(waiting) - 1 : BundleWarp);
  }
  __syncthreads();
  return readyEnd;
}

// factorChunk is a left-looking Cholesky step in which each thread keeps one row of six values in registers.
// Every chunk factors the diagonal block for itself; chunk 0 stores it, and does the forward substitution.
INLINE void factorChunk(System& s, BundleControl& control, BundleTask task) {
  __shared__ Block diagonal;
  Pattern& pattern = s.Structure.Pattern;
  int thread = threadIdx.x, begin = pattern.Columns.Starts[task.column];
  bool isDiagonal = thread < 6, isRightSide = thread == 6 && task.chunk == 0;
  int position = thread < 8 ? begin : begin + 1 + task.chunk * BundleChunkBlocks + (thread - 8) / 6;
  int r = thread < 8 ? thread % 6 : (thread - 8) % 6;
  bool isBlockRow = isDiagonal || (thread >= 8 && position < pattern.Columns.Starts[task.column + 1]);
  int row = isBlockRow ? pattern.Columns.Items[position] : -1, stride = isRightSide ? 1 : 6;
  double* target = isRightSide ? &s.Work.Solution[task.column][0] : isBlockRow ? &s.Work.Factor[position][0][r] : nullptr;
  Vector values{};
  if (target) {
#pragma unroll
    for (int c = 0; c < 6; c++) values[c] = target[c * stride];
  }

  int item = pattern.Rows.Starts[task.column], end = pattern.Rows.Starts[task.column + 1];
  for (int readyEnd = item; item < end; item++) {
    int rightPosition = pattern.Rows.Items[item], source = pattern.PositionColumns[rightPosition];
    int leftPosition = isBlockRow ? FindSorted(pattern.Columns.Items, rightPosition, pattern.Columns.Starts[source + 1], row) : -1;
    double* left = isRightSide ? &s.Work.Solution[source][0] : leftPosition >= 0 ? &s.Work.Factor[leftPosition][0][r] : nullptr;
    if (item == readyEnd) readyEnd = waitForSources(pattern, control, item, end);
    if (!left) continue;
#pragma unroll
    for (int k = 0; k < 6; k++) {
      double factor = __ldcg(left + k * stride);
#pragma unroll
      for (int c = 0; c < 6; c++) values[c] -= factor * __ldcg(&s.Work.Factor[rightPosition][k][c]);
    }
  }

  if (isDiagonal) {
#pragma unroll
    for (int c = 0; c < 6; c++) diagonal[c][r] = values[c];
  }
  __syncthreads();
  Block factor = diagonal;
  FactorBlock(factor);
  if (target && !isDiagonal) {
    SubstituteForward(factor, values);
#pragma unroll
    for (int c = 0; c < 6; c++) target[c * stride] = values[c];
  }
  __threadfence();
  __syncthreads();
  if (thread == 0) {
    atomicAdd((int*)control.finished + task.column, 1);
    if (task.chunk == 0) s.Work.Diagonals[task.column] = factor;
  }
}

KERNEL(factorColumns, BundleThreads) {
  __shared__ int taskIndex;
  BundleControl& control = arguments.control;
  for (;;) {
    if (threadIdx.x == 0) taskIndex = control.begin + atomicAdd((int*)control.ticket, 1);
    __syncthreads();
    if (taskIndex >= control.end) return;
    factorChunk(arguments.system, control, ((BundleTask*)control.tasks)[taskIndex]);
  }
}

// A warp for each column, from the last one down. A column's first row below the diagonal is its parent in
// the elimination tree, which is solved after all its other rows.
KERNEL(substituteBackward, BundleWarp) {
  BundleControl& control = arguments.control;
  Workspace& work = arguments.system.Work;
  Lists& columns = arguments.system.Structure.Pattern.Columns;
  for (;;) {
    int ticket = getLane() == 0 ? atomicAdd((int*)control.ticket, 1) : 0;
    int column = control.end - 1 - __shfl_sync(AllLanes, ticket, 0);
    if (column < 0) return;
    int begin = columns.Starts[column] + 1, end = columns.Starts[column + 1];
    Block diagonal = work.Diagonals[column];
    Vector sum{};
    if (getLane() == 0) sum = work.Solution[column];
    if (begin < end) {
      while (__any_sync(AllLanes, !readFinished(control, columns.Items[begin]))) {
      }
      __threadfence();
    }
    for (int position = begin + getLane(); position < end; position += BundleWarp) {
      Vector solved;
#pragma unroll
      for (int r = 0; r < 6; r++) solved[r] = __ldcg(&work.Solution[columns.Items[position]][r]);
#pragma unroll
      for (int c = 0; c < 6; c++) sum[c] -= Dot(work.Factor[position][c], solved);
    }
    reduceWarp(sum);
    if (getLane() == 0) {
      SubstituteBackward(diagonal, sum);
      work.Solution[column] = sum;
      __threadfence();
      atomicAdd((int*)control.finished + column, 1);
    }
  }
}
