// Where the passes of a patch find their buffers.
#pragma once
#include "work.cuh"

// Buffers in shared memory have the layout of the patch with its halo. Gauss-Newton's matrix is in global memory,
// and so are the inputs, unless InputsResident.
template <class Trial, bool InputsResident>
struct PatchBindings : JobBindings {
  enum { first_global = WorkBufferCount + (InputsResident ? Trial::input_count : 0) };
  bool is_owned = true;  // the pixels being computed are not those of the halo

  static INLINE bool is_global(int i) { return i >= first_global && i < Trial::first_scratch; }

  INLINE float* local_buffer(int i) const {
    return resident + (i < WorkBufferCount ? ring.order[i] : i < first_global ? i : i - Trial::first_scratch + first_global) * job.resident_floats;
  }

  template <int X, int Y, int... Strided>
  INLINE void load(int i, PixelGroup p, Values& v) const {
    if (is_global(i)) {
      p.read<X, Y, Strided...>(buffer(i), v);
    } else {
      load_shifted<X>(local_buffer(i) + p.local + Y * PatchPitch, v);
    }
  }

  INLINE void load_centre(int i, PixelGroup p, Values& v) const { load<0, 0, 0, 0>(i, p, v); }

  INLINE void store(int i, PixelGroup p, const Values& v) const {
    if (!is_global(i)) {
      store_vector(local_buffer(i) + p.local, v);
    } else if (is_owned) {
      store_vector(buffer(i) + p.index, v);
    }
  }
};

// MatrixRows holds the rows of a symmetric matrix for one pixel group, in registers. The second half has the
// entries that are stored at the neighbours.
template <class Trial>
struct MatrixRows {
  enum { first_buffer = WorkBufferCount + Trial::input_count, buffer_count = Trial::first_scratch - first_buffer };
  Values entries[2][buffer_count];
};

// MatrixBindings gives a product the matrix from registers. With IsLoading it fills those, and stores nothing.
template <class Trial, bool IsLoading>
struct MatrixBindings : PatchBindings<Trial, true> {
  using Base = PatchBindings<Trial, true>;
  MatrixRows<Trial>& rows;

  template <int X, int Y, int... Strided>
  INLINE void load(int i, PixelGroup p, Values& v) const {
    if (IsLoading || !Base::is_global(i)) Base::template load<X, Y, Strided...>(i, p, v);
    if (!Base::is_global(i)) return;
    Values& entry = rows.entries[X != 0 || Y != 0][i - rows.first_buffer];
    UNROLL(j, 0, PixelsPerThread) IsLoading ? entry[j] = v[j] : v[j] = entry[j];
  }

  INLINE void load_centre(int i, PixelGroup p, Values& v) const { load<0, 0, 0, 0>(i, p, v); }

  INLINE void store(int i, PixelGroup p, const Values& v) const {
    if (!IsLoading) Base::store(i, p, v);
  }
};
