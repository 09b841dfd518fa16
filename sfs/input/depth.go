package input

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
	"github.com/chiaro/chiaro/sfs/internal/parallel"
)

// validateDepth rejects a visualisation of depth. Float depth may fill only the red channel.
func validateDepth(path string, r *format.Raster) error {
	const advice = "save the depth itself, as 16-bit grey PNG or as floats"
	if m := r.Pixels; m.Channels >= 3 {
		green, blue := m.Plane(1), m.Plane(2)
		for i, red := range m.Plane(0) {
			if (red != green[i] || red != blue[i]) && !math.IsNaN(float64(red)) && !(r.Float && green[i] == 0 && blue[i] == 0) {
				return fmt.Errorf("%s is a colour picture, not a depth map; %s", path, advice)
			}
		}
	}
	if r.Bits <= 8 {
		return fmt.Errorf("%s has only 8 bits a pixel, so it is a picture of depth; %s", path, advice)
	}
	return nil
}

// convertDepth converts a raster to z in metres, in place, and records the resolved values in r.
func (l *loader) convertDepth(s Spec, raster *format.Raster, r *Report) (m *sfs.Map, err error) {
	m = raster.Pixels
	m.Channels, m.Values = 1, m.Plane(0)
	if r.Kind, err = l.resolveKind(s, raster.Info); err != nil {
		return nil, err
	}
	kind := r.Kind.Value
	if kind == SUNRGBD {
		for i, v := range m.Values {
			m.Values[i] = float32(bits.RotateLeft16(uint16(v), -3))
		}
	}
	if r.Invalid, err = clearHoles(m.Values, s.Invalid, raster.Info); err != nil {
		return nil, err
	}
	if r.Unit, err = l.resolveUnit(s, raster, r); err != nil {
		return nil, err
	}
	camera := l.Report.Depth.resize(l.camera.Camera, sizeOf(m))
	// z is gain*v + offset, or the reciprocal of that.
	gain, offset, reciprocal := r.Unit.Value, 0.0, kind == Disparity || kind == Inverse
	switch {
	case kind == Inverse || kind == Relative:
		if gain, offset, r.Scale, err = resolveScale(s, kind, m.Values, r.Unit.Value); err != nil {
			return nil, err
		}
	case s.DepthScale != "":
		return nil, fmt.Errorf("--depth-scale applies to --depth-kind inverse or relative; for %s, give --depth-unit", kind)
	case kind == Disparity:
		gain, offset = gain/(l.camera.Baseline*camera.Fx), l.camera.DisparityOffset/(l.camera.Baseline*l.camera.Fx)
	}
	if gain != 1 || offset != 0 || reciprocal {
		parallel.Spans(len(m.Values), valueSpan, func(begin, end int) { convertToMetres(m.Values[begin:end], gain, offset, reciprocal) })
	}
	m = l.undistort(m, nearest, 0)
	if kind == RayLength {
		for y := range m.Height {
			for x := range m.Width {
				ray := camera.Point(float64(x), float64(y), 1)
				m.Values[y*m.Width+x] /= float32(math.Sqrt(1 + ray[0]*ray[0] + ray[1]*ray[1]))
			}
		}
	}
	return m, nil
}

func convertToMetres(values []float32, gain, offset float64, reciprocal bool) {
	for i, v := range values {
		z := float64(v)*gain + offset
		if reciprocal {
			z = 1 / z
		}
		if values[i] = float32(z); v == 0 || !(z > 0 && z <= math.MaxFloat32) {
			values[i] = 0
		}
	}
}

func (l *loader) convertTruth(raster *format.Raster) (*sfs.Map, error) {
	if err := validateDepth(l.Spec.Truth, raster); err != nil {
		return nil, err
	}
	s := l.Spec
	if s.Depth = s.Truth; raster.Float != l.Report.Depth.Float {
		s.DepthUnit = ""
	}
	if l.Report.Scale.Source != "" { // a network's depth is scored against metric truth
		s.DepthKind, s.DepthUnit, s.DepthScale = ZDepth, "", ""
	}
	var r Report
	m, err := l.convertDepth(s, raster, &r)
	if err == nil && r.Unit.Value != l.Report.Unit.Value {
		l.Report.addNote("The true depth is read at %g m a count: %s.", r.Unit.Value, r.Unit.Reason)
	}
	return m, err
}

// clearHoles replaces every invalid marker by 0, and lists the markers that occur.
func clearHoles(values []float32, invalid string, info format.Info) (ResolvedValue[[]string], error) {
	markers := ResolvedValue[[]string]{Source: FromUser}
	nan := float32(math.NaN()) // equal to nothing
	custom, saturated, huge := nan, float32(math.MaxUint16), float32(1e9)
	if info.Float && info.Bits == 16 {
		saturated = 65504 // the largest half float
	}
	switch invalid {
	case "":
		markers.Source = Assumed
	case None:
		saturated, huge = nan, nan
	default:
		v, err := strconv.ParseFloat(strings.TrimSpace(invalid), 32)
		if err != nil {
			return markers, fmt.Errorf("--invalid must be a number or none, not %q", invalid)
		}
		custom = float32(v)
	}
	// Floats that were converted from 16-bit millimetres keep the marker.
	scaledLow, scaledHigh := saturated/1000-1e-5, saturated/1000+1e-5
	commonLimit := scaledLow // no marker is positive and below it
	if custom > 0 {
		commonLimit = min(commonLimit, custom)
	}
	names := [...]string{"0", "negative", "NaN", "infinite", invalid, fmt.Sprint(saturated), "65.535", "huge"}
	var occurrences [len(names)]atomic.Bool
	parallel.Spans(len(values), valueSpan, func(begin, end int) {
		var occurs [len(names)]bool
		span := values[begin:end]
		for i := skipPositiveBelow(span, 0, commonLimit); i < len(span); i = skipPositiveBelow(span, i+1, commonLimit) {
			switch v := span[i]; {
			case v >= scaledHigh && v < saturated && v != custom:
				continue
			case v == 0:
				occurs[0] = true
			case v > math.MaxFloat32 || v < -math.MaxFloat32:
				occurs[3] = true
			case v < 0:
				occurs[1] = true
			case v == custom:
				occurs[4] = true
			case v == saturated:
				occurs[5] = true
			case v > scaledLow && v < scaledHigh:
				occurs[6] = true
			case v >= huge:
				occurs[7] = true
			case v > 0:
				continue
			default:
				occurs[2] = true
			}
			span[i] = 0
		}
		for i, found := range occurs {
			if found {
				occurrences[i].Store(true)
			}
		}
	})
	for i, name := range names {
		if occurrences[i].Load() {
			markers.Value = append(markers.Value, name)
		}
	}
	return markers, nil
}

func (l *loader) resolveKind(s Spec, info format.Info) (ResolvedValue[string], error) {
	hasBaseline, namedDepth := l.camera.Baseline > 0, isNamed(s.Depth, depthNames)
	namedDisparity := isNamed(s.Depth, disparityNames) && !namedDepth
	switch kind := strings.ToLower(strings.TrimSpace(s.DepthKind)); {
	case kind == SUNRGBD && (info.Float || info.Bits != 16):
		return ResolvedValue[string]{}, fmt.Errorf("--depth-kind sun-rgbd applies to 16-bit integers, which %s does not hold", s.Depth)
	case slices.Contains([]string{ZDepth, RayLength, Inverse, Relative, SUNRGBD}, kind) || kind == Disparity && hasBaseline:
		return ResolvedValue[string]{Value: kind, Source: FromUser}, nil
	case kind == Disparity || kind == "" && namedDisparity && !hasBaseline:
		return ResolvedValue[string]{}, fmt.Errorf("%s holds disparity, which needs a Middlebury calib.txt or another camera file with a stereo baseline; "+
			"for a network's relative output give --depth-kind inverse, and for depth --depth-kind z", s.Depth)
	case kind != "":
		return ResolvedValue[string]{}, fmt.Errorf("--depth-kind must be z, ray, disparity, inverse, relative or sun-rgbd, not %q", s.DepthKind)
	case l.source.recording.Defaults.DepthKind != "" && !info.Float:
		return ResolvedValue[string]{l.source.recording.Defaults.DepthKind, FromLayout, l.source.recording.Layout}, nil
	case hasBaseline && (namedDisparity || info.Format == "PFM" && !namedDepth):
		return ResolvedValue[string]{Disparity, Assumed, "the camera file has a stereo baseline"}, nil
	}
	return ResolvedValue[string]{Value: ZDepth, Source: Assumed}, nil
}

// resolveUnit returns the unit of a raster whose holes are cleared. It also clears a renderer's far plane,
// which must not influence the unit, and adds that to r.Invalid.
func (l *loader) resolveUnit(s Spec, raster *format.Raster, r *Report) (ResolvedValue[float64], error) {
	kind, values := r.Kind.Value, raster.Pixels.Values
	if s.Invalid == None || kind != ZDepth && kind != RayLength {
		return l.findUnit(s.DepthUnit, kind, raster.Float, values)
	}
	// A far plane is the maximum, in many pixels, far away, and well beyond the rest of the scene.
	const minFarMetres, minFarRatio, minFarFraction, minFarPixels = 50, 4, 0.001, 16
	far := findMaximum(values)
	if far >= minFarMetres && float64(countEqual(values, far)) >= max(minFarFraction*float64(len(values)), minFarPixels) {
		scene := slices.Clone(values)
		for i, v := range scene {
			if v == far {
				scene[i] = 0
			}
		}
		unit, err := l.findUnit(s.DepthUnit, kind, raster.Float, scene)
		if median, count := quantile(scene, 0.5); err == nil && count > 0 && float64(far) >= max(minFarMetres/unit.Value, minFarRatio*median) {
			copy(values, scene)
			r.Invalid.Value = append(r.Invalid.Value, fmt.Sprintf("the far plane at %g", far))
			return unit, nil
		}
	}
	return l.findUnit(s.DepthUnit, kind, raster.Float, values)
}

// findMaximum returns the largest of the values, or 0. None is NaN, so the positive ones are ordered like their bits.
func findMaximum(values []float32) float32 {
	var maximum int32
	for _, v := range values {
		maximum = max(maximum, int32(math.Float32bits(v)))
	}
	return math.Float32frombits(uint32(maximum))
}

func countEqual(values []float32, value float32) (count int) {
	for _, v := range values {
		if math.Float32bits(v) == math.Float32bits(value) {
			count++
		}
	}
	return count
}

// isMedianBelow reports whether the median of the positive values is below limit. Usually all are.
func isMedianBelow(values []float32, limit float32) bool {
	if !slices.ContainsFunc(values, func(v float32) bool { return v >= limit }) {
		return true
	}
	median, _ := quantile(values, 0.5)
	return median < float64(limit)
}

// findUnit applies the order of precedence: flag, camera file, layout, assumption.
func (l *loader) findUnit(flag, kind string, isFloat bool, values []float32) (ResolvedValue[float64], error) {
	fromFile := func(unit float64, path string) (ResolvedValue[float64], error) {
		return ResolvedValue[float64]{unit, FromFile, "the depth scale in " + filepath.Base(path)}, nil
	}
	recording := l.source.recording
	switch {
	case flag != "":
		unit, err := ParseUnit(flag)
		if l.source.unitFile != "" {
			return fromFile(unit, l.source.unitFile)
		}
		return ResolvedValue[float64]{Value: unit, Source: FromUser}, err
	case kind == Inverse || kind == Relative:
		return ResolvedValue[float64]{Value: 1, Source: Assumed}, nil
	case kind == Disparity && isFloat:
		return ResolvedValue[float64]{1, Assumed, "float disparity"}, nil
	case kind == Disparity:
		return ResolvedValue[float64]{1.0 / 256, Assumed, "as KITTI stores disparity"}, nil
	case isFloat && recording.Defaults.FloatUnit > 0:
		return ResolvedValue[float64]{recording.Defaults.FloatUnit, FromLayout, recording.Layout}, nil
	}
	reason := "integer depth"
	if isFloat { // a depth scale describes counts, and floats are counts only if they are large
		if isMedianBelow(values, 100) {
			return ResolvedValue[float64]{1, Assumed, "float depth"}, nil
		}
		reason = "the values are too large for metres"
	}
	if l.camera.Unit > 0 {
		return fromFile(l.camera.Unit, cmp.Or(l.Spec.Camera, l.source.frame.CalibrationFile))
	}
	if unit, path := l.source.findRecordedUnit(); path != "" {
		return fromFile(unit, path)
	}
	if !isFloat && recording.Defaults.IntegerUnit > 0 {
		return ResolvedValue[float64]{recording.Defaults.IntegerUnit, FromLayout, recording.Layout}, nil
	}
	return ResolvedValue[float64]{0.001, Assumed, reason}, nil
}

// resolveScale returns the affine map from the stored values of relative depth to z, or of inverse depth
// to 1/z.
func resolveScale(s Spec, kind string, values []float32, unit float64) (gain, offset float64, scale ResolvedValue[string], err error) {
	scale = ResolvedValue[string]{Value: strings.ToLower(strings.TrimSpace(s.DepthScale)), Source: FromUser}
	switch {
	case scale.Value == "" && s.DepthUnit != "":
		scale.Value = "1"
	case scale.Value == "":
		scale = ResolvedValue[string]{"median=1", Assumed, "the file has no metric scale"}
	}
	form, text, hasForm := strings.Cut(scale.Value, "=")
	if !hasForm {
		form, text = "", form
	}
	v, err := format.ParseNumbers(text)
	if err != nil || len(v) == 0 || len(v) != map[string]int{"": 1, "median": 1, "range": 2}[form] || v[0] <= 0 || len(v) == 2 && v[1] <= v[0] {
		return 0, 0, scale, fmt.Errorf("--depth-scale must be a positive number, median=METRES or range=NEAR,FAR, not %q", s.DepthScale)
	}
	if kind == Inverse {
		for i := range v {
			v[i] = 1 / v[i]
		}
		slices.Reverse(v)
	}
	switch form {
	case "median":
		median, _ := quantile(values, 0.5)
		return v[0] / median, 0, scale, nil
	case "range":
		minimum, _ := quantile(values, 0)
		maximum, _ := quantile(values, 1)
		if gain = (v[1] - v[0]) / (maximum - minimum); maximum == minimum {
			return 0, 0, scale, fmt.Errorf("%s is constant, so --depth-scale %s cannot apply", s.Depth, s.DepthScale)
		}
		return gain, v[0] - gain*minimum, scale, nil
	}
	return v[0] * unit, 0, scale, nil
}

// ParseUnit returns the metres per count. It takes a number of metres, a unit such as "mm", both as in
// "0.2 mm", or a fraction such as "1/5000".
func ParseUnit(text string) (float64, error) {
	number, metres := strings.ToLower(strings.TrimSpace(text)), 1.0
	for _, unit := range []struct {
		suffix string
		metres float64
	}{{"mm", 1e-3}, {"cm", 1e-2}, {"um", 1e-6}, {"m", 1}} {
		if rest, found := strings.CutSuffix(number, unit.suffix); found {
			if number, metres = strings.TrimSpace(rest), unit.metres; number == "" {
				return metres, nil
			}
			break
		}
	}
	number, inverse := strings.CutPrefix(number, "1/")
	v, err := strconv.ParseFloat(number, 64)
	if inverse {
		v = 1 / v
	}
	switch metres *= v; {
	case err != nil || !(metres >= 1e-9) || math.IsInf(metres, 0):
		return 0, fmt.Errorf("--depth-unit must be m, cm, mm or a positive number of metres per count, not %q", text)
	case metres >= 100:
		return 0, fmt.Errorf("--depth-unit is in metres per count; for %g counts per metre give %g", metres, 1/metres)
	}
	return metres, nil
}
