// Package kernel holds the arithmetic of bundle adjustment for one observation, landmark, pose or
// 6x6 block. The CPU back end calls these functions; the GPU's are translated from them into CUDA C++,
// with the same struct layouts, so the residuals and their Jacobians exist once.
//
// The package is therefore written in the subset of Go that ./gen translates: functions without
// receivers and with at most one result; structs, arrays, and slices that are only indexed; pointers
// only as parameters and as local names for an element; if, and for in its counting forms.
//
// The normal equations are [U W; Wᵀ V] δ = g, with g = Jᵀr and r = measurement − prediction. Each
// free pose, and each camera with free intrinsics, is one block of six unknowns. With V = LLᵀ for each
// landmark, its links are Y = W L⁻ᵀ, and the reduced system is (U − ΣYYᵀ) δ = g − ΣY L⁻¹g.
package kernel

//go:generate go run ./gen . ../../../gpu/kernels/bundle_gen.cuh
