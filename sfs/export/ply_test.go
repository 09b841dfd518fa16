package export

import (
	"bytes"
	"encoding/binary"
	"testing"
)

func TestBinaryPLYWithOriginHasDoublePositionsAcrossSpans(t *testing.T) {
	type record struct {
		Position [3]float64
		Colour   [3]uint8
	}
	m, expected := &Mesh{Origin: [3]float64{5e6, 0, -1}}, []record{}
	for i := range 5*recordSpan + 1 {
		m.Positions, m.Colours = append(m.Positions, [3]float32{float32(i) / 1024, 2, 3}), append(m.Colours, [3]uint8{uint8(i), 1, 2})
		expected = append(expected, record{[3]float64{5e6 + float64(i)/1024, 2, 2}, m.Colours[i]})
	}
	var file bytes.Buffer
	if err := m.WritePLY(&file, false); err != nil {
		t.Fatal(err)
	}
	header, body, _ := bytes.Cut(file.Bytes(), []byte("end_header\n"))
	if !bytes.Contains(header, []byte("property double x")) || !bytes.Equal(body, must(binary.Append(nil, binary.LittleEndian, expected))) {
		t.Errorf("the %d bytes of vertices do not match, under the header %s", len(body), header)
	}
}
