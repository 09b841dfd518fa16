package export

import (
	"context"

	"github.com/chiaro/chiaro/sfs/simplify"
)

// Simplify returns the mesh reduced to the target. The vertices that remain keep their attributes. For the zero
// target, or a mesh without faces, it returns m itself.
func (m *Mesh) Simplify(ctx context.Context, target simplify.Target) (*Mesh, error) {
	if target == (simplify.Target{}) || len(m.Faces) == 0 {
		return m, nil
	}
	reduced, err := simplify.Reduce(ctx, m.Positions, m.Faces, target)
	if err != nil {
		return nil, err
	}
	simplified, kept := *m, reduced.Vertices
	simplified.Positions, simplified.Normals, simplified.Colours = selectVertices(m.Positions, kept), selectVertices(m.Normals, kept), selectVertices(m.Colours, kept)
	simplified.Faces, simplified.Scalars = reduced.Faces, nil
	for _, scalar := range m.Scalars {
		scalar.Values = selectVertices(scalar.Values, kept)
		simplified.Scalars = append(simplified.Scalars, scalar)
	}
	return &simplified, nil
}

// selectVertices returns the values at the indices, or nil for an attribute that the mesh lacks.
func selectVertices[T any](values []T, indices []int32) []T {
	if len(values) == 0 {
		return nil
	}
	selected := make([]T, len(indices))
	for i, index := range indices {
		selected[i] = values[index]
	}
	return selected
}
