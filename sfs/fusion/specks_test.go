package fusion

import "testing"

// addStrip adds a connected strip of faces whose vertices have x as their first coordinate.
func (s *Surface) addStrip(x float32, faceCount int) {
	first := uint32(len(s.Positions))
	for range faceCount + 2 {
		s.Positions, s.Normals, s.Colours = append(s.Positions, [3]float32{x}), append(s.Normals, [3]float32{x}), append(s.Colours, [3]float32{x})
	}
	for i := range uint32(faceCount) {
		s.Faces = append(s.Faces, [3]uint32{first + i, first + i + 1, first + i + 2})
	}
}

func TestRemoveSpecksKeepsLargeComponents(t *testing.T) {
	for _, c := range []struct{ faceCounts, expected [4]int }{
		{[4]int{10, 100_000, 299, 300}, [4]int{0, 100_000, 0, 300}},
		{[4]int{200, 1, 50, 2}, [4]int{200, 0, 50, 2}},
	} {
		var s Surface
		for i, faceCount := range c.faceCounts {
			s.addStrip(float32(i), faceCount)
		}
		s.RemoveSpecks()
		var actual [4]int
		for _, face := range s.Faces {
			if x := s.Positions[face[0]][0]; x == s.Normals[face[1]][0] && x == s.Colours[face[2]][0] {
				actual[int(x)]++
			}
		}
		if actual != c.expected {
			t.Errorf("components of %v faces become %v, expected %v", c.faceCounts, actual, c.expected)
		}
	}
}

func TestRemoveSpecksRemovesFacesThatShareOnlyAVertex(t *testing.T) {
	var s Surface
	s.addStrip(0, 1000)
	s.addStrip(1, 2)
	s.Faces[1000][0] = 500
	if speckCount := s.RemoveSpecks(); speckCount != 1 || len(s.Faces) != 1000 || len(s.Positions) != 1002 {
		t.Errorf("%d specks were removed, leaving %d faces and %d vertices; expected 1, 1000 and 1002", speckCount, len(s.Faces), len(s.Positions))
	}
}
