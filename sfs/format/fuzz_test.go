package format

import (
	"bytes"
	"io"
	"testing"
)

// fuzzRaster requires an error or a complete raster for any input.
func fuzzRaster(f *testing.F, name string, patterns ...string) {
	for _, pattern := range patterns {
		for _, data := range readSamples(f, pattern) {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := openBytes(data, name)
		if err != nil || o.Width*o.Height > 1<<20 { // a large raster only slows the search
			return
		}
		r, err := decodeBytes(data, name)
		if err != nil {
			return
		}
		if m := r.Pixels; r.validateSize() != nil || m.Width != r.Width || m.Height != r.Height || len(m.Values) != r.Width*r.Height*r.Channels {
			t.Errorf("the header says %+v, and the pixels are %dx%dx%d", r.Info, m.Width, m.Height, m.Channels)
		}
	})
}

func FuzzEXR(f *testing.F)        { fuzzRaster(f, "", "*.exr") }
func FuzzTIFF(f *testing.F)       { fuzzRaster(f, "", "*.tiff") }
func FuzzNumPy(f *testing.F)      { fuzzRaster(f, "", "*.npy", "*.npz") }
func FuzzNetpbm(f *testing.F)     { fuzzRaster(f, "", "*.pgm", "*.pfm") }
func FuzzPNGAndJPEG(f *testing.F) { fuzzRaster(f, "", "*.png", "*.jpg") }

func FuzzOpt(f *testing.F) {
	f.Add(readSamples(f, "m.imagedump")["m.imagedump"])
	var parameters bytes.Buffer
	if err := WriteOptParameters(&parameters, OptParameters{Fit: 1, Camera: kinect}); err != nil {
		f.Fatal(err)
	}
	f.Add(parameters.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := decodeBytes(data, "a.imagedump"); err == nil && len(r.Pixels.Values) != r.Width*r.Height*r.Channels {
			t.Errorf("%+v has %d values", r.Info, len(r.Pixels.Values))
		}
		if p, err := decodeOptParameters(newSection(data)); err == nil && !allFinite(p.Fit, p.Camera.Fx, p.Light[0]) {
			t.Errorf("accepted %+v", p)
		}
	})
}

func FuzzText(f *testing.F) {
	for _, form := range cameraForms {
		f.Add(form.text)
	}
	for _, form := range deviceForms {
		f.Add(form.text)
	}
	f.Add("1 0 0 0.05\n0 1 0 0\n0 0 1 0\n0 0 0 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		cameras, err := ParseCalibrations(text)
		if err == nil && len(cameras) == 0 {
			t.Error("neither a camera nor an error")
		}
		for _, c := range cameras {
			if c.validate() != nil || !allFinite(c.Distortion.K[:]...) || !allFinite(c.Distortion.Skew, c.Unit, c.Baseline) || (c.Width > 0) != (c.Height > 0) {
				t.Errorf("accepted %+v", c)
			}
		}
		if p, err := parsePose(text); err == nil && !allFinite(p.R[0][0], p.T[0]) {
			t.Errorf("accepted %+v", p)
		}
	})
}

func FuzzTrajectory(f *testing.F) {
	for _, form := range trajectoryForms {
		f.Add(form.text)
	}
	f.Add("\x01\x00\x00\x00\x00\x00\x00\x00" + string(make([]byte, 96)))
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.txt", "a.traj", "images.txt", "images.bin"} {
			reader := Reader{Memory: map[string]*io.SectionReader{name: newSection([]byte(text))}}
			trajectory, err := reader.ReadTrajectory(name)
			for _, p := range trajectory.Poses {
				if err == nil && !(allFinite(p.R[0][:]...) && allFinite(p.T[0]/10, p.T[1]/10, p.T[2]/10)) {
					t.Errorf("%s: accepted %+v", name, p)
				}
			}
			_, _ = reader.ReadCalibrations(name) // cameras.bin must not panic
		}
	})
}

// FuzzDeviceRasters covers the formats without a complete header, and embedded colour profiles.
func FuzzDeviceRasters(f *testing.F) {
	f.Add(encodeRecord3D(f), "")
	f.Add([]byte("2&1&1&\x00\x00\x80\x3f\x00\x00\x00\x40"), "Format,Z16\nResolution x,7\nResolution y,1\n")
	f.Add([]byte("para\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00"), "")
	f.Add(srgbProfile.data, "")
	f.Fuzz(func(t *testing.T, data []byte, metadata string) {
		if transfer := iccTransfer(data); transfer != "" && transfer.Decoder() == nil {
			t.Errorf("the profile yields %q", transfer)
		}
		if len(data) >= 12 {
			evaluateToneCurve(data, 0.5)
		}
		for _, name := range []string{"0.depth", "a.raw"} {
			reader := Reader{Memory: map[string]*io.SectionReader{name: newSection(data), "a_metadata.csv": newSection([]byte(metadata))}}
			if info, err := reader.ReadInfo(name, DecodeOptions{}); err != nil || info.Width*info.Height > 1<<20 {
				continue
			}
			if r, err := reader.ReadRaster(name, DecodeOptions{}); err == nil && len(r.Pixels.Values) != r.Width*r.Height*r.Channels {
				t.Errorf("%+v has %d values", r.Info, len(r.Pixels.Values))
			}
		}
	})
}
