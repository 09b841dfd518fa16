package format

import (
	"fmt"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var zedSignature = lazy.Regexp(`(?im)^\s*\[LEFT_CAM_\w+\]`)

// zedResolutions holds the size of each video mode.
var zedResolutions = map[string][2]float64{
	"2K": {2208, 1242}, "FHD": {1920, 1080}, "HD": {1280, 720}, "VGA": {672, 376}, "FHD1200": {1920, 1200}, "SVGA": {960, 600},
}

// parseZED reads the left camera of each mode in a ZED's SN*.conf. The SDK's images and depth are
// rectified, so the distortion is omitted.
func parseZED(text string) (cameras []Calibration, err error) {
	file, err := parseINI(text)
	if err != nil {
		return nil, err
	}
	baseline := 0.0
	for _, section := range file.Sections() {
		name := strings.ToUpper(section.Name())
		if values, err := iniNumbers(section, "baseline"); name == "STEREO" && err == nil {
			baseline = values[0] / 1000
		}
		size, known := zedResolutions[strings.TrimPrefix(name, "LEFT_CAM_")]
		if !known {
			continue
		}
		var c Calibration
		values, err := iniNumbers(section, "fx", "fy", "cx", "cy")
		if err == nil {
			c, err = newCalibration(values, size[0], size[1])
		}
		if err != nil {
			return nil, fmt.Errorf("[%s]: %w", name, err)
		}
		c.Name, c.SensorMode = name, true
		cameras = append(cameras, c)
	}
	for i := range cameras {
		cameras[i].Baseline = baseline
	}
	return cameras, nil
}
