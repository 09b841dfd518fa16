package export

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// lightVersion is the format version of light.json.
const lightVersion = 1

// lightFile is the content of light.json. A run.json has the same "version" and "light".
type lightFile struct {
	Version int        `json:"version"`
	Model   string     `json:"model"`
	Frame   string     `json:"frame"`
	Basis   []string   `json:"basis"`
	Light   []*float64 `json:"light"` // pointers, since null must not pass for 0
}

func (e *exporter) writeLight(w io.Writer) error {
	if !e.Snapshot.Has(sfs.ShadingLayer) {
		return errors.New("the light has not been fitted yet")
	}
	f := lightFile{
		Version: lightVersion,
		Model:   "linear shading = the sum of light[i] * basis[i] at the unit normal: second-order spherical harmonics without their constants",
		Frame:   CameraAxes.describe() + "; a wall that faces the camera has nz = -1",
		Basis:   sfs.LightBasis[:],
	}
	for _, v := range e.Snapshot.Light {
		f.Light = append(f.Light, &v)
	}
	return format.WriteJSON(w, f)
}

// ReadLight reads the light from a light.json or a run.json.
func ReadLight(path string) (*sfs.Light, error) {
	var f lightFile
	if err := format.ReadJSON(path, &f); err != nil {
		return nil, err
	}
	if err := format.CheckVersion(path, f.Version, RunVersion); err != nil {
		return nil, err
	}
	switch {
	case len(f.Light) != len(sfs.Light{}) || slices.Contains(f.Light, nil):
		return nil, fmt.Errorf(`%s has no "light" of nine numbers`, path)
	case f.Basis != nil && !slices.Equal(f.Basis, sfs.LightBasis[:]):
		return nil, fmt.Errorf("%s has a light in another basis than %q", path, sfs.LightBasis)
	}
	light := new(sfs.Light)
	for i, v := range f.Light {
		light[i] = *v
	}
	return light, nil
}
