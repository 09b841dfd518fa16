package format

import (
	"fmt"
	"slices"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/pose"
)

var scanNetSignature = lazy.Regexp(`(?im)^\s*m_calibrationDepthIntrinsic\s*=`)

// parseScanNetInfo reads the _info.txt that ScanNet's and 3RScan's exporters write.
func parseScanNetInfo(text string) (cameras []Calibration, err error) {
	file, err := parseINI(text)
	if err != nil {
		return nil, err
	}
	section := file.Section("")
	toRig := [2]pose.Pose{pose.Identity(), pose.Identity()}
	for i, name := range []string{"depth", "color"} {
		if i > 0 && !section.HasKey("m_calibrationcolorintrinsic") {
			break
		}
		values, err := iniNumbers(section, "m_"+name+"width", "m_"+name+"height", "m_calibration"+name+"intrinsic")
		if err != nil {
			return nil, err
		}
		c, err := newCalibration(values[2:], values[0], values[1])
		if matrix, missing := iniNumbers(section, "m_calibration"+name+"extrinsic"); err == nil && missing == nil {
			toRig[i], err = poseFromMatrix(matrix)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s camera: %w", name, err)
		}
		if shift, err := iniNumbers(section, "m_depthshift"); err == nil && shift[0] > 0 {
			c.Unit = 1 / shift[0]
		}
		if c.Name = name; i > 0 && slices.ContainsFunc(toRig[:], func(p pose.Pose) bool { return p.TranslationNorm() > 0 }) {
			c.FromDepth = toRig[1].Inverse().Mul(toRig[0])
		}
		cameras = append(cameras, c)
	}
	return cameras, nil
}
