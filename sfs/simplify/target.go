package simplify

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Target says how far to simplify. At most one field is set; the zero Target changes nothing. As text it is
// a face count ("100000"), a percentage of the faces ("5%") or a tolerance ("0.5mm", "2cm", "0.01m").
type Target struct {
	FaceCount int
	Percent   float64
	// Tolerance is in metres. It bounds the RMS distance of each vertex from the planes of the original faces
	// that it replaces, and the distance of each original boundary vertex from the new boundary.
	Tolerance float64
}

// Validate reports a field that is out of range, or more than one that is set.
func (t Target) Validate() error {
	switch {
	case t == Target{},
		t == Target{FaceCount: t.FaceCount} && t.FaceCount > 0,
		t == Target{Percent: t.Percent} && t.Percent > 0 && t.Percent <= 100,
		t == Target{Tolerance: t.Tolerance} && t.Tolerance > 0 && t.Tolerance <= 1e6:
		return nil
	}
	return fmt.Errorf("FaceCount=%d, Percent=%g, Tolerance=%g: set one of a positive face count, a percentage in (0, 100] and a tolerance in (0, 1e6] metres",
		t.FaceCount, t.Percent, t.Tolerance)
}

// Set parses a target. The empty text is the zero Target.
func (t *Target) Set(text string) error {
	if text = strings.TrimSpace(text); text == "" {
		*t = Target{}
		return nil
	}
	number := strings.TrimRight(text, "%cm")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	var parsed Target
	switch text[len(number):] {
	case "":
		if value == math.Trunc(value) && value <= math.MaxInt32 {
			parsed.FaceCount = int(value)
		}
	case "%":
		parsed.Percent = value
	case "mm":
		parsed.Tolerance = value / 1000
	case "cm":
		parsed.Tolerance = value / 100
	case "m":
		parsed.Tolerance = value
	}
	if err != nil || parsed == (Target{}) || parsed.Validate() != nil {
		return fmt.Errorf("%q is not a face count (100000), a percentage of the faces (5%%) or a tolerance with its unit (0.5mm)", text)
	}
	*t = parsed
	return nil
}

// String returns the text that [Target.Set] parses to t.
func (t Target) String() string {
	switch {
	case t.FaceCount != 0:
		return strconv.Itoa(t.FaceCount)
	case t.Percent != 0:
		return strconv.FormatFloat(t.Percent, 'f', -1, 64) + "%"
	case t.Tolerance != 0:
		return strconv.FormatFloat(t.Tolerance, 'f', -1, 64) + "m"
	}
	return ""
}

// Type names the value in a flag's help.
func (Target) Type() string { return "target" }

// MarshalText implements [encoding.TextMarshaler].
func (t Target) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *Target) UnmarshalText(text []byte) error { return t.Set(string(text)) }

// getLimits returns the face count and the squared error at which simplification of faceCount faces stops.
func (t Target) getLimits(faceCount int) (minFaceCount int, maxCost float32) {
	switch {
	case t.FaceCount != 0:
		return t.FaceCount, math.MaxFloat32
	case t.Percent != 0:
		return int(float64(faceCount) * t.Percent / 100), math.MaxFloat32
	case t.Tolerance != 0:
		return 0, float32(t.Tolerance * t.Tolerance)
	}
	return faceCount, 0
}
