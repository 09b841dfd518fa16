package format

import (
	"fmt"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var azureKinectSignature = lazy.Regexp(`(?i)"CalibrationInformation"\s*:`)

// azureKinectMode is a resolution: the sensor is resampled to binnedSize, and cropped to size at offset.
type azureKinectMode struct{ size, binnedSize, offset [2]float64 }

// azureKinectModes holds the modes of the Sensor SDK, by camera.
var azureKinectModes = map[string][]azureKinectMode{
	"depth": {
		{[2]float64{640, 576}, [2]float64{1024, 1024}, [2]float64{192, 180}},
		{[2]float64{320, 288}, [2]float64{512, 512}, [2]float64{96, 90}},
		{[2]float64{1024, 1024}, [2]float64{1024, 1024}, [2]float64{}},
		{[2]float64{512, 512}, [2]float64{512, 512}, [2]float64{}},
	},
	"color": {
		{[2]float64{1280, 720}, [2]float64{1280, 960}, [2]float64{0, 120}},
		{[2]float64{1920, 1080}, [2]float64{1920, 1440}, [2]float64{0, 180}},
		{[2]float64{2560, 1440}, [2]float64{2560, 1920}, [2]float64{0, 240}},
		{[2]float64{3840, 2160}, [2]float64{3840, 2880}, [2]float64{0, 360}},
		{[2]float64{2048, 1536}, [2]float64{2048, 1536}, [2]float64{}},
		{[2]float64{4096, 3072}, [2]float64{4096, 3072}, [2]float64{}},
	},
}

// parseAzureKinect reads the factory calibration, and returns a camera for each mode.
func parseAzureKinect(text string) (cameras []Calibration, err error) {
	var file struct {
		CalibrationInformation struct {
			Cameras []struct {
				Purpose    string
				Intrinsics struct{ ModelParameters []float64 }
				Rt         struct {
					Rotation    [9]float64
					Translation [3]float64
				}
			}
		}
	}
	if err := parseJSON(text, &file); err != nil {
		return nil, err
	}
	for _, camera := range file.CalibrationInformation.Cameras {
		var c Calibration
		name := "depth"
		if !strings.HasSuffix(strings.ToLower(camera.Purpose), name) {
			name = "color"
			if c.FromDepth, err = poseFromRotation(camera.Rt.Rotation, camera.Rt.Translation); err != nil {
				return nil, fmt.Errorf("the colour camera's Rt: %w", err)
			}
		}
		// cx, cy, fx, fy as fractions of the sensor; k1 to k6; the centre of distortion; p2, p1.
		p := camera.Intrinsics.ModelParameters
		if len(p) < 14 {
			return nil, fmt.Errorf("the %s camera has %d ModelParameters, expected 14", name, len(p))
		}
		c.Distortion.K, c.SensorMode = [8]float64{p[4], p[5], p[13], p[12], p[6], p[7], p[8], p[9]}, true
		for _, mode := range azureKinectModes[name] {
			c.Width, c.Height = int(mode.size[0]), int(mode.size[1])
			c.Name = fmt.Sprintf("%s-%dx%d", name, c.Width, c.Height)
			c.Camera = sfs.Camera{
				Fx: p[2] * mode.binnedSize[0], Cx: p[0]*mode.binnedSize[0] - mode.offset[0] - 0.5,
				Fy: p[3] * mode.binnedSize[1], Cy: p[1]*mode.binnedSize[1] - mode.offset[1] - 0.5,
			}
			cameras = append(cameras, c)
		}
	}
	return cameras, nil
}
