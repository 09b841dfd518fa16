package format

import (
	"fmt"
	"math"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
)

var (
	kittiSignature = lazy.Regexp(`(?im)^\s*P(?:_rect_0)?[02]:(?:[ \t]+[-+.\deE]+){12}[ \t]*$`)
	kittiLine      = lazy.Regexp(`(?im)^\s*([PS])(?:_rect_0)?([0-3]):(.*)`)
)

// kittiUnit is the metres per count of KITTI's 16-bit depth maps.
const kittiUnit = 1.0 / 256

// parseKITTI reads the rectified projections of calib.txt or calib_cam_to_cam.txt. P2, the left colour
// camera, comes first.
func parseKITTI(text string) (cameras []Calibration, err error) {
	rows := map[string][]float64{}
	for _, match := range kittiLine().FindAllStringSubmatch(text, -1) {
		key := strings.ToUpper(match[1]) + match[2]
		if rows[key], err = ParseNumbers(match[3]); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	for _, pair := range []string{"23", "32", "01", "10"} {
		name, projection, partner := "P"+pair[:1], rows["P"+pair[:1]], rows["P"+pair[1:]]
		if projection == nil {
			continue
		}
		if len(projection) != 12 {
			return nil, fmt.Errorf("%s has %d numbers, expected 12", name, len(projection))
		}
		c := Calibration{Name: name, Unit: kittiUnit}
		err := c.setMatrix(projection)
		if size := rows["S"+pair[:1]]; err == nil && len(size) == 2 {
			err = c.setSize(size[0], size[1])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(partner) == 12 {
			c.Baseline = math.Abs((projection[3] - partner[3]) / c.Fx)
		}
		cameras = append(cameras, c)
	}
	return cameras, nil
}
