package format

import (
	"errors"
	"fmt"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var middleburySignature = lazy.Regexp(`(?im)^\s*cam[01]\s*=\s*\[`)

// parseMiddlebury reads calib.txt, whose baseline is in millimetres.
func parseMiddlebury(text string) (cameras []Calibration, err error) {
	keys := map[string][]float64{}
	for line := range strings.Lines(comment().ReplaceAllString(text, "")) {
		key, value, _ := strings.Cut(line, "=")
		switch key = strings.ToLower(strings.TrimSpace(key)); key {
		case "cam0", "cam1", "doffs", "baseline", "width", "height":
			if keys[key], err = ParseNumbers(value); err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			if key[0] != 'c' && len(keys[key]) != 1 {
				return nil, fmt.Errorf("%s is not one number", key)
			}
		}
	}
	if keys["baseline"] == nil || keys["baseline"][0] <= 0 {
		return nil, errors.New("it has no baseline, which a Middlebury calibration needs")
	}
	shared := Calibration{Baseline: keys["baseline"][0] / 1000}
	if keys["doffs"] != nil {
		shared.DisparityOffset = keys["doffs"][0]
	}
	if keys["width"] != nil && keys["height"] != nil {
		if err := shared.setSize(keys["width"][0], keys["height"][0]); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"0", "1"} {
		if matrix := keys["cam"+name]; matrix != nil {
			c := shared
			c.Name = name
			if err := c.setMatrix(matrix); err != nil {
				return nil, fmt.Errorf("cam%s: %w", name, err)
			}
			cameras = append(cameras, c)
		}
	}
	return cameras, nil
}
