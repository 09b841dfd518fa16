// What the Go side and the volume's kernels share. The names are those of package voxel, and
// volume.go checks that the two agree in size.
#pragma once

enum {
  BlockSide = 8, BlockVoxels = BlockSide * BlockSide * BlockSide, MaxColourCount = 128, DiscontinuityThreshold = 1, TileSide = 16,

  ChunkBlocks = 512,  // in one allocation
};

// Go sees a pointer on the device as a number.
#ifdef __CUDACC__
#define ON_DEVICE(type) type*
#define ALIGNED(bytes) __align__(bytes)
#else
#define ON_DEVICE(type) unsigned long long
#define ALIGNED(bytes)
#endif

typedef struct { float x, y, z; } Vector;
typedef struct ALIGNED(16) { float distance, weight; unsigned short colour[3], colour_count; } Voxel;
typedef struct { float depth; unsigned char colour[4]; } Pixel;
typedef struct { Pixel pixel; Vector normal; } Hit;
typedef struct ALIGNED(16) { int key[3], slot_number; } Entry;
typedef struct { Entry entry; int index; Vector corner; } VolumeJob;
typedef struct { float near, far; } DepthRange;
typedef struct { float fx, fy, cx, cy; int width, height; } Intrinsics;
typedef struct { Intrinsics intrinsics; Vector steps[3]; float truncation, max_slope; } Integration;
typedef struct { Intrinsics intrinsics; int base[3]; Vector origin, rotation[3]; float size, truncation; } Rays;

typedef struct {
  ON_DEVICE(Voxel*) chunks;
  ON_DEVICE(Entry) table;
  unsigned mask;  // the table's length less one
} Blocks;

typedef struct {
  Blocks blocks;
  ON_DEVICE(const Pixel) view;
  ON_DEVICE(const VolumeJob) jobs;
  int count;
  Integration in;
} IntegrateArgs;

typedef struct {
  Blocks blocks;
  ON_DEVICE(const DepthRange) ranges;
  ON_DEVICE(Hit) hits;
  int count;
  Rays rays;
} RaycastArgs;
