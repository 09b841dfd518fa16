package format

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/chiaro/chiaro/sfs"
)

// imagedumpHeader starts one of Opt's imagedumps. Type is 0 for float32 and 1 for bytes.
type imagedumpHeader struct{ Width, Height, Channels, Type int32 }

func openImagedump(source rasterSource) (rasterDecoder, error) {
	r := source.SectionReader
	var h imagedumpHeader
	if err := binary.Read(r, binary.LittleEndian, &h); err != nil {
		return rasterDecoder{}, err
	}
	sample, known := map[int32]sampleType{0: float32Sample, 1: uint8Sample}[h.Type]
	if !known {
		return rasterDecoder{}, fmt.Errorf("its header gives the type %d, and an imagedump's is 0 or 1", h.Type)
	}
	info := sample.info("imagedump", int(h.Width), int(h.Height), int(h.Channels))
	return rasterDecoder{info, func() (*sfs.Map, error) { return readRows(r, info, sample) }},
		info.validateExactSize(r.Size() - int64(binary.Size(h)))
}

// WriteImagedump writes a map as one of Opt's imagedumps of floats.
func WriteImagedump(w io.Writer, m *sfs.Map) error {
	header, err := binary.Append(nil, binary.LittleEndian, imagedumpHeader{int32(m.Width), int32(m.Height), int32(m.Channels), 0})
	if err != nil {
		return err
	}
	return writeFloats(w, header, m, false)
}

// WriteMaskImagedump writes a map as one of Opt's imagedumps of bytes: 1 where it is positive, with its
// planes stacked from the top.
func WriteMaskImagedump(w io.Writer, m *sfs.Map) error {
	data, err := binary.Append(nil, binary.LittleEndian, imagedumpHeader{int32(m.Width), int32(m.Height * m.Channels), 1, 1})
	if err != nil {
		return err
	}
	for _, v := range m.Values {
		if data = append(data, 0); v > 0 {
			data[len(data)-1] = 1
		}
	}
	_, err = w.Write(data)
	return err
}

// The files of an Opt input set are named by a prefix and these suffixes.
const (
	OptParametersSuffix = ".SFSSolverParameters"
	OptDepthSuffix      = "_targetDepth.imagedump"
	OptImageSuffix      = "_targetIntensity.imagedump"
	OptEdgesSuffix      = "_maskEdgeMap.imagedump"
	OptStartSuffix      = "_initialUnknown.imagedump"
)

// OptSuffixes lists the suffixes of a whole Opt input set.
var OptSuffixes = []string{OptParametersSuffix, OptDepthSuffix, OptImageSuffix, OptEdgesSuffix, OptStartSuffix}

// OptParameters is the content of an .SFSSolverParameters file.
type OptParameters struct {
	Fit, Smooth, Shading float64
	Camera               sfs.Camera
	Light                sfs.Light
}

// optRecord is the file's layout. Opt's energy reads neither the fields named Unused nor the pose.
type optRecord struct {
	Fit, Smooth, UnusedPrior, Shading float32
	Unused                            [3]float32
	Fx, Fy, Cx, Cy                    float32
	Pose                              [16]float32
	Light                             [9]float32
	UnusedCounts                      [4]uint32
}

// ReadOptParameters reads an .SFSSolverParameters file.
func ReadOptParameters(path string) (OptParameters, error) {
	return readFile(new(Reader), path, unlimitedBytes, decodeOptParameters)
}

func decodeOptParameters(r *io.SectionReader) (OptParameters, error) {
	var f optRecord
	if r.Size() != int64(binary.Size(f)) {
		return OptParameters{}, fmt.Errorf("it has %d bytes, and Opt's parameters have %d", r.Size(), binary.Size(f))
	}
	if err := binary.Read(r, binary.LittleEndian, &f); err != nil {
		return OptParameters{}, err
	}
	p := OptParameters{
		Fit: float64(f.Fit), Smooth: float64(f.Smooth), Shading: float64(f.Shading),
		Camera: sfs.Camera{Fx: float64(f.Fx), Fy: float64(f.Fy), Cx: float64(f.Cx), Cy: float64(f.Cy)},
	}
	for i, v := range f.Light {
		p.Light[i] = float64(v)
	}
	if !allFinite(p.Light[:]...) || !allFinite(p.Fit, p.Smooth, p.Shading) || min(p.Fit, p.Smooth, p.Shading) < 0 {
		return OptParameters{}, fmt.Errorf("its weights must be finite and non-negative, and its light finite")
	}
	return p, validateCamera(p.Camera)
}

// WriteOptParameters writes an .SFSSolverParameters file.
func WriteOptParameters(w io.Writer, p OptParameters) error {
	f := optRecord{
		Fit: float32(p.Fit), Smooth: float32(p.Smooth), Shading: float32(p.Shading),
		Fx: float32(p.Camera.Fx), Fy: float32(p.Camera.Fy), Cx: float32(p.Camera.Cx), Cy: float32(p.Camera.Cy),
		Pose: [16]float32{0: 1, 5: 1, 10: 1, 15: 1},
	}
	for i, v := range p.Light {
		f.Light[i] = float32(v)
	}
	return binary.Write(w, binary.LittleEndian, f)
}
