package input

import (
	"errors"
	"fmt"
	"strings"

	"github.com/chiaro/chiaro/sfs/energy/wu"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// optPrefix returns the prefix of any file of an Opt input set.
func optPrefix(path string) string {
	for _, suffix := range format.OptSuffixes {
		path = strings.TrimSuffix(path, suffix)
	}
	return path
}

func (l *loader) loadOpt() error {
	s := l.Spec
	if s.Depth != "" || s.Image != "" || s.ImageCamera != "" || s.ImagePose != "" {
		return errors.New("an Opt input set has its own depth and image, so --opt cannot be given with --depth, --image, --image-camera or --image-pose")
	}
	prefix := optPrefix(s.Opt)
	p, err := format.ReadOptParameters(prefix + format.OptParametersSuffix)
	if err != nil {
		return err
	}
	var rasters [3]*format.Raster
	suffixes := [...]string{format.OptDepthSuffix, format.OptImageSuffix, format.OptEdgesSuffix}
	if err := parallel.Try(len(rasters), func(i int) (err error) {
		rasters[i], err = format.ReadRaster(prefix+suffixes[i], format.DecodeOptions{})
		return err
	}); err != nil {
		return err
	}
	for i, suffix := range suffixes {
		expectedSize := sizeOf(rasters[0].Pixels)
		if suffix == format.OptEdgesSuffix {
			expectedSize.Height *= 2
		}
		if m := rasters[i].Pixels; sizeOf(m) != expectedSize || m.Channels != 1 {
			return fmt.Errorf("%s is %s with %d channels, and this set needs %s with one", prefix+suffix, sizeOf(m), m.Channels, expectedSize)
		}
	}
	depth, image, edges := rasters[0], rasters[1], rasters[2].Pixels
	edges.Height, edges.Channels = depth.Height, 2
	wu.InputSet{Fit: p.Fit, Smooth: p.Smooth, Shading: p.Shading, Light: p.Light, Edges: edges}.AttachTo(l.Frame)
	l.Report.Depth, l.Report.Image = newRasterInfo(depth.Info), newRasterInfo(image.Info)
	l.imageSize = l.Report.Image.Size

	if isSet(s.Camera) {
		err = l.loadCameras()
	} else {
		c := format.Calibration{Camera: p.Camera, Width: depth.Width, Height: depth.Height}
		err = l.setCamera(cameraCandidate{c, prefix + format.OptParametersSuffix})
	}
	if err != nil {
		return err
	}
	// The set's weights and light apply to its values as stored.
	l.Spec = s.WithDefaults(Spec{Depth: prefix + format.OptDepthSuffix, DepthUnit: "m", Transfer: string(format.Linear), Exposure: "1"})
	defer func() { l.Spec = s }()
	if err := l.convertRasters(depth, image); err != nil {
		return err
	}
	if s.DepthUnit == "" {
		l.Report.Unit.Source = FromFile
	}
	if s.Transfer == "" {
		l.Report.Transfer.Source = FromFile
	}
	if s.Exposure == "" {
		l.Report.Exposure.Source = FromFile
	}
	return nil
}
