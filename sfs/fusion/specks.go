package fusion

import "slices"

const (
	// A connected component is a speck if it has fewer faces than minComponentFaces, which cover about
	// 12 by 12 voxels, and fewer than minComponentFraction of the largest component's.
	minComponentFaces    = 300
	minComponentFraction = 0.01
)

// labelComponents returns, for each face, the first face of its component. Faces are connected by shared
// edges, and not by a shared vertex alone.
func (s *Surface) labelComponents() []uint32 {
	parents := make([]uint32, len(s.Faces))
	findRoot := func(face uint32) uint32 {
		for parents[face] != face {
			parents[face] = parents[parents[face]]
			face = parents[face]
		}
		return face
	}
	// Each edge is in a linked list of its lower vertex. Entry 0 ends a list.
	type entry struct{ upperVertex, face, next uint32 }
	heads, entries := make([]uint32, len(s.Positions)), make([]entry, 1, 1+len(s.Positions)+len(s.Faces))
	for face := range uint32(len(s.Faces)) {
		parents[face] = face
		for corner, a := range s.Faces[face] {
			b := s.Faces[face][(corner+1)%3]
			head, upperVertex := &heads[min(a, b)], max(a, b)
			i := *head
			for i != 0 && entries[i].upperVertex != upperVertex {
				i = entries[i].next
			}
			if i == 0 {
				entries = append(entries, entry{upperVertex, face, *head})
				*head = uint32(len(entries) - 1)
			} else {
				root, other := findRoot(face), findRoot(entries[i].face)
				parents[max(root, other)] = min(root, other)
			}
		}
	}
	for face, parent := range parents { // a parent precedes its children
		parents[face] = parents[parent]
	}
	return parents
}

// RemoveSpecks removes the small connected components that sensor noise leaves, and returns their number.
func (s *Surface) RemoveSpecks() (speckCount int) {
	if len(s.Faces) == 0 {
		return 0
	}
	labels, faceCounts := s.labelComponents(), make([]int32, len(s.Faces))
	for _, label := range labels {
		faceCounts[label]++
	}
	threshold := min(minComponentFaces, int32(minComponentFraction*float64(slices.Max(faceCounts))))
	keptFaces, isUsed := s.Faces[:0], make([]bool, len(s.Positions))
	for i, face := range s.Faces {
		if faceCounts[labels[i]] >= threshold {
			keptFaces = append(keptFaces, face)
			isUsed[face[0]], isUsed[face[1]], isUsed[face[2]] = true, true, true
		} else if labels[i] == uint32(i) {
			speckCount++
		}
	}
	newIndices, keptCount := make([]uint32, len(s.Positions)), uint32(0)
	for v := range newIndices {
		if isUsed[v] {
			s.Positions[keptCount], s.Normals[keptCount], s.Colours[keptCount] = s.Positions[v], s.Normals[v], s.Colours[v]
			newIndices[v], keptCount = keptCount, keptCount+1
		}
	}
	s.Positions, s.Normals, s.Colours, s.Faces = s.Positions[:keptCount], s.Normals[:keptCount], s.Colours[:keptCount], keptFaces
	for i, face := range s.Faces {
		s.Faces[i] = [3]uint32{newIndices[face[0]], newIndices[face[1]], newIndices[face[2]]}
	}
	return speckCount
}
