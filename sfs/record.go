package sfs

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"slices"
	"strconv"
)

// Accuracy is the error of a surface against the true one. Pixels within two of a true hole or
// depth discontinuity are left out.
type Accuracy struct {
	Normal float64 `json:"normal_degrees"`   // the mean angle between central-difference normals
	Depth  float64 `json:"depth_footprints"` // the RMS, in units of depth / fx
}

// TermEnergy is one term's share of an energy.
type TermEnergy struct {
	Name   string
	Energy float64
}

// Record describes the depth after some number of steps. After 0 steps that is the sensor's depth,
// while the energy is that of the filtered surface from which the minimiser starts.
type Record struct {
	Energy float64 `json:"energy"`
	// Terms follows [Options.Terms]. In JSON each is a key of the record.
	Terms []TermEnergy `json:"-"`
	// Step is the RMS change that the step made to the depth, in pixel footprints.
	Step float64 `json:"step"`
	// BacktrackCount is how often the step was halved before it lowered the energy.
	BacktrackCount int `json:"halvings"`
	// OuterIteration counts the refits of light, albedo and trust so far. A refit changes the energy
	// itself, so energies only fall within one outer iteration.
	OuterIteration int `json:"round"`
	// Error is set where the frame has a true depth.
	Error *Accuracy `json:"error,omitempty"`
}

// IsRecordKey reports whether a record's JSON has the key besides its terms, so that no term may have that name.
func IsRecordKey(name string) bool {
	return slices.Contains([]string{"energy", "step", "halvings", "round", "error"}, name)
}

// Term returns the energy of the named term, or 0 if there is none.
func (r Record) Term(name string) float64 {
	for _, t := range r.Terms {
		if t.Name == name {
			return t.Energy
		}
	}
	return 0
}

// recordFields is Record without its JSON methods.
type recordFields Record

// MarshalJSON implements json.Marshaler.
func (r Record) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(recordFields(r))
	if err != nil {
		return nil, err
	}
	text = text[:len(text)-len("}")]
	for _, t := range r.Terms {
		member, err := json.Marshal(map[string]float64{t.Name: t.Energy})
		if err != nil {
			return nil, err
		}
		text = append(append(text, ','), member[1:len(member)-1]...)
	}
	return append(text, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler. Every other key with a number is a term, in the file's order.
func (r *Record) UnmarshalJSON(data []byte) error {
	*r = Record{}
	if err := json.Unmarshal(data, (*recordFields)(r)); err != nil {
		return err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() == '"' {
		var name string
		var value jsontext.Value
		if err := errors.Join(jsonv2.UnmarshalDecode(decoder, &name), jsonv2.UnmarshalDecode(decoder, &value)); err != nil {
			return err
		}
		if energy, err := strconv.ParseFloat(string(value), 64); err == nil && !IsRecordKey(name) {
			r.Terms = append(r.Terms, TermEnergy{name, energy})
		}
	}
	return nil
}
