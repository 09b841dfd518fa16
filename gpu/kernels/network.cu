// The layers of the prior's networks as implicit matrix products, in half precision with float32 sums.
// A block computes one panel of output channels for a tile of pixels. It multiplies one chunk of inputs
// and weights in shared memory while it copies the next. The host orders the columns of the weights so
// that the accumulators of a thread are consecutive channels of four pixels.
#include "../network.h"

#define INLINE __device__ __forceinline__
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < count; i++)

using Half = unsigned short;

INLINE unsigned pack_pair(float low, float high) {
  unsigned pair;
  asm("{.reg .f16 a, b; cvt.rn.f16.f32 a, %1; cvt.rn.f16.f32 b, %2; mov.b32 %0, {a, b};}" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}

INLINE float2 unpack_pair(unsigned pair) {
  float2 v;
  asm("{.reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}" : "=f"(v.x), "=f"(v.y) : "r"(pair));
  return v;
}

INLINE Half* locate(const NetworkTensor& t, int x, int y) {
  return reinterpret_cast<Half*>(t.origin) + (long long)y * t.rowPitch + x * t.pixelStride;
}

// Starts a copy from global to shared memory, which wait_for_copies completes.
INLINE void start_copy(uint4* to, const void* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(from) : "memory");
#else
  *to = __ldg(static_cast<const uint4*>(from));
#endif
}

INLINE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

// Chunk holds the operands of some reduction steps, each as two halves of eight values. The steps of a
// 3x3 convolution are its taps, which share one input tile with a border.
template <bool Spatial, int Columns>
struct Chunk {
  enum {
    step_count = Spatial ? 9 : 3,
    tile_width = NetworkTileWidth + 2 * Spatial,
    pixel_count = tile_width * (NetworkTileHeight + 2 * Spatial),
    half_pitch = pixel_count / 8 * 8 + 4,  // puts the two halves of a pixel in different banks
  };
  uint4 inputs[Spatial ? 1 : step_count][2][half_pitch], weights[step_count][2][Columns];

  INLINE const uint4* locate_inputs(int step, int row) const {
    return Spatial ? inputs[0][0] + (row + step / 3) * tile_width + step % 3 : inputs[step][0] + row * tile_width;
  }
};

// Returns 2x2 pixels of two input images, as (image, row, column).
INLINE uint4 pack_images(const NetworkImages& images, int firstImage, int x, int y) {
  unsigned pairs[4];
  EACH(j, 4) {
    const int imageY = 2 * y + j % 2;
    const float2 v = __ldg(reinterpret_cast<const float2*>(images.origins[firstImage + j / 2]) + imageY * (images.pitch / 2) + x);
    pairs[j] = 2 * x < images.width && imageY < images.height ? pack_pair(v.x, 2 * x + 1 < images.width ? v.y : 0) : 0;
  }
  return {pairs[0], pairs[1], pairs[2], pairs[3]};
}

// Starts loading the steps from firstStep on for the tile at (left, top). Pixels beyond the level repeat its border.
template <bool Spatial, int Columns>
INLINE void load_chunk(Chunk<Spatial, Columns>& chunk, const NetworkArgs& args, const uint4* weights, int firstStep, int left, int top) {
  using C = Chunk<Spatial, Columns>;
  const int stepCount = Spatial ? 9 : min(C::step_count, args.stepCount - firstStep);
  EACH(pass, (C::step_count * 2 * Columns + NetworkThreads - 1) / NetworkThreads) {
    const int i = pass * NetworkThreads + threadIdx.x;
    if (i < stepCount * 2 * Columns) start_copy(&chunk.weights[0][0][0] + i, weights + firstStep * 2 * Columns + i);
  }
  EACH(pass, (2 * C::pixel_count + NetworkThreads - 1) / NetworkThreads) {
    const int i = pass * NetworkThreads + threadIdx.x, pixel = i / 2, half = i % 2;
    if (pixel >= C::pixel_count) break;
    const int x = min(left + pixel % C::tile_width, args.width - 1 + 2 * Spatial), y = min(top + pixel / C::tile_width, args.height - 1 + 2 * Spatial);
    const Half* source = locate(args.source, x * args.sourceStep, y * args.sourceStep) + 8 * half;
    if constexpr (Spatial) {
      start_copy(&chunk.inputs[0][half][pixel], source + firstStep / 9 * ReductionStep);
    } else if (args.operation == StemOperation) {
      uint4 packed[C::step_count];
      EACH(step, C::step_count) packed[step] = pack_images(args.images, 4 * min(firstStep + step, args.stepCount - 1) + 2 * half, x, y);
      EACH(step, C::step_count) chunk.inputs[step][half][pixel] = packed[step];
    } else {
      EACH(step, C::step_count) {
        const int input = (firstStep + step) * ReductionStep;  // in at most two rows of source pixels
        const int offset = input < args.rowLength ? input : input - args.rowLength + args.source.rowPitch;
        if (step < stepCount) start_copy(&chunk.inputs[step][half][pixel], source + offset);
      }
    }
  }
}

#if __CUDA_ARCH__ >= 750
// Loads four 8x8 matrices as fragments. Each lane gives the address of one row.
INLINE uint4 load_matrices(const uint4* row) {
  uint4 v;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "r"(unsigned(__cvta_generic_to_shared(row)))
               : "memory");
  return v;
}

INLINE void multiply_fragments(float* upper, float* lower, uint4 a, unsigned b0, unsigned b1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
#endif
      : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
}
#endif

// Adds one step's products to a thread's sums. A warp has two rows of the tile, and a thread two pixels,
// eight apart, in each.
template <bool Spatial, int Columns>
INLINE void multiply_step(float (&sums)[4][Columns / 4], const Chunk<Spatial, Columns>& chunk, int step) {
  const int lane = threadIdx.x % 32, firstRow = threadIdx.x / 32 * 2;
#if __CUDA_ARCH__ >= 750
  uint4 a[2];
  EACH(row, 2) a[row] = load_matrices(chunk.locate_inputs(step, firstRow + row) + lane / 16 * chunk.half_pitch + lane % 16);
  EACH(group, Columns / 16) {
    const uint4 b = load_matrices(&chunk.weights[step][lane / 8 % 2][16 * group + lane / 16 * 8 + lane % 8]);
    EACH(row, 2) {
      float *upper = &sums[2 * row][4 * group], *lower = &sums[2 * row + 1][4 * group];
      multiply_fragments(upper, lower, a[row], b.x, b.y);
      multiply_fragments(upper + 2, lower + 2, a[row], b.z, b.w);
    }
  }
#else
#pragma unroll 1
  for (int pair = 0; pair < ReductionStep / 2; pair++) {
    auto load_pair = [&](const uint4* values) { return unpack_pair(reinterpret_cast<const unsigned*>(values)[pair % 4]); };
    float2 a[4];
    EACH(i, 4) a[i] = load_pair(chunk.locate_inputs(step, firstRow + i / 2) + pair / 4 * chunk.half_pitch + i % 2 * 8 + lane / 4);
    EACH(j, Columns / 4) {
      const float2 b = load_pair(&chunk.weights[step][pair / 4][j / 2 * 8 + lane % 4 * 2 + j % 2]);
      EACH(i, 4) sums[i][j] = fmaf(a[i].y, b.y, fmaf(a[i].x, b.x, sums[i][j]));
    }
  }
#endif
}

// Finishes Count consecutive channels of a pixel. For ExpandOperation, values and gates alternate.
template <bool Spatial, int Count>
INLINE void store_sums(const NetworkArgs& args, int x, int y, int channel, const float (&sums)[Count]) {
  if (Spatial && args.operation == HeadOperation) {
    const NetworkImages& images = args.images;
    EACH(j, Count / 2) {
      const int imageY = 2 * y + j % 2;
      if (2 * x >= images.width || imageY >= images.height) continue;
      float* pair = reinterpret_cast<float*>(images.origins[channel / 4 + j / 2]) + imageY * images.pitch + 2 * x;
      *reinterpret_cast<float2*>(pair) = {sums[2 * j], 2 * x + 1 < images.width ? sums[2 * j + 1] : 0};
    }
    return;
  }
  if (Spatial) {
    unsigned* hidden = reinterpret_cast<unsigned*>(locate(args.target, x, y) + channel / 2);
    auto gate = [&](int j) { return __fdividef(sums[j] * sums[j + 1], 1 + fabsf(sums[j + 1])); };
    EACH(j, Count / 4) hidden[j] = pack_pair(gate(4 * j), gate(4 * j + 2));
    return;
  }
  if (args.operation == UpsampleOperation) {
    const int rowLength = args.channelCount / 2;
    x *= 2, y = 2 * y + channel / rowLength, channel %= rowLength;
  }
  uint2* state = reinterpret_cast<uint2*>(locate(args.target, x, y) + channel);
  const bool accumulates = args.operation == ProjectOperation || args.operation == UpsampleOperation;
  uint2 previous[Count / 4];
  EACH(j, Count / 4) previous[j] = accumulates ? state[j] : uint2{0, 0};
  EACH(j, Count / 4) {
    const float2 u = unpack_pair(previous[j].x), v = unpack_pair(previous[j].y);
    state[j] = {pack_pair(u.x + sums[4 * j], u.y + sums[4 * j + 1]), pack_pair(v.x + sums[4 * j + 2], v.y + sums[4 * j + 3])};
  }
}

template <bool Spatial, int Columns>
INLINE void convolve(const NetworkArgs& args) {
  using C = Chunk<Spatial, Columns>;
  __shared__ C chunks[2];
  const int lane = threadIdx.x % 32, panelCount = args.channelCount / Columns, panel = blockIdx.x % panelCount;
  const int tile = blockIdx.x / panelCount, tilesPerRow = (args.width + NetworkTileWidth - 1) / NetworkTileWidth;
  const int left = tile % tilesPerRow * NetworkTileWidth, top = tile / tilesPerRow * NetworkTileHeight;
  const int channel = panel * Columns + lane % 4 * (Columns / 4);
  const uint4* weights = reinterpret_cast<const uint4*>(args.weights) + panel * args.stepCount * 2 * Columns;
  load_chunk(chunks[0], args, weights, 0, left, top);
  float sums[4][Columns / 4];
  EACH(j, Columns / 4) EACH(i, 4) sums[i][j] = __ldg(reinterpret_cast<const float*>(args.bias) + channel + j);
#pragma unroll 1
  for (int first = 0, current = 0; first < args.stepCount; first += C::step_count, current ^= 1) {
    wait_for_copies();
    if (first + C::step_count < args.stepCount) load_chunk(chunks[current ^ 1], args, weights, first + C::step_count, left, top);
    EACH(step, C::step_count) if (Spatial || first + step < args.stepCount) multiply_step(sums, chunks[current], step);
  }
  EACH(i, 4) {
    const int x = left + i % 2 * 8 + lane / 4, y = top + threadIdx.x / 32 * 2 + i / 2;
    if (x < args.width && y < args.height) store_sums<Spatial>(args, x, y, channel, sums[i]);
  }
}

#define KERNEL(name, ...) \
  extern "C" __global__ void __launch_bounds__(NetworkThreads, 4) name(const NetworkArgs args) { convolve<__VA_ARGS__>(args); }

KERNEL(spatial_48, true, 48)
KERNEL(spatial_64, true, 64)
KERNEL(pointwise_48, false, 48)
KERNEL(pointwise_64, false, 64)
