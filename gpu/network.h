// What the Go side and the kernels of the prior's networks share.
#pragma once

enum {
  // The values of network.Operation.
  StemOperation, DownsampleOperation, ExpandOperation, ProjectOperation, UpsampleOperation, HeadOperation,

  MaxNetworkImages = 48,
  NetworkThreads = 128,
  // A block computes a tile of pixels by 48 or 64 output channels, ReductionStep inputs at a time.
  NetworkTileWidth = 16,
  NetworkTileHeight = NetworkThreads / 16,
  ReductionStep = 16,
};

// Half-precision values, channels innermost. Strides count values, from the address of pixel (0, 0).
typedef struct { unsigned long long origin; int pixelStride, rowPitch; } NetworkTensor;

// Single-channel float32 images.
typedef struct { unsigned long long origins[MaxNetworkImages]; int count, width, height, pitch; } NetworkImages;

typedef struct {
  NetworkTensor source, target;
  NetworkImages images;  // the inputs of a stem, or the outputs of a head
  unsigned long long weights, bias;
  int operation;
  int width, height;        // in pixels of the layer's level
  int stepCount, rowLength; // the reduction steps of one pixel, and its inputs in each source row
  int sourceStep;           // source pixels for each of the level's
  int channelCount;         // of the sums
} NetworkArgs;
