package input

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/format"
)

// Source says where a resolved value comes from.
type Source string

// The sources, in order of precedence.
const (
	FromUser   Source = "given"
	FromFile   Source = "from file"
	FromLayout Source = "from layout"
	Assumed    Source = "assumed"
)

// ResolvedValue is a property of an input, with its provenance.
type ResolvedValue[T any] struct {
	Value  T      `json:"value"`
	Source Source `json:"source"`
	Reason string `json:"why,omitempty"`
}

// Size is a width and a height in pixels.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

func sizeOf(m *sfs.Map) Size { return Size{m.Width, m.Height} }

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// sameAspect reports whether two aspect ratios agree within 2%, or within one pixel of rounding.
func (s Size) sameAspect(other Size) bool {
	a, b := float64(s.Width*other.Height), float64(s.Height*other.Width)
	return a > 0 && math.Abs(a-b) <= max(0.02*a, float64(max(s.Width, s.Height, other.Width, other.Height))/2)
}

// resize returns the camera for the same view at another size.
func (s Size) resize(c sfs.Camera, to Size) sfs.Camera {
	if s == to {
		return c
	}
	return c.Scaled(float64(to.Width)/float64(s.Width), float64(to.Height)/float64(s.Height))
}

// RasterInfo describes a raster as it is stored.
type RasterInfo struct {
	Size
	Format  string `json:"format"`
	Bits    int    `json:"bits"`
	Float   bool   `json:"float"`
	Channel string `json:"channel,omitempty"`
}

func newRasterInfo(info format.Info) RasterInfo {
	return RasterInfo{Size{info.Width, info.Height}, info.Format, info.Bits, info.Float, info.Channel}
}

func (s RasterInfo) String() string {
	text := fmt.Sprintf("%s, %d-bit %s", s.Size, s.Bits, s.Format)
	if s.Float {
		text = fmt.Sprintf("%s, %d-bit float %s", s.Size, s.Bits, s.Format)
	}
	if s.Channel != "" {
		text += fmt.Sprintf(", %q", s.Channel)
	}
	return text
}

// Report holds every value that [Load] measured, read or assumed.
type Report struct {
	Depth RasterInfo `json:"depth"`
	// Image is zero if there is no image.
	Image RasterInfo `json:"image"`

	// Files names the file of each role, by the entry of [Fields].
	Files map[string]string `json:"files,omitempty"`
	// Layout names the device or data set of the recording that holds the depth, if any.
	Layout string `json:"layout,omitempty"`

	// Unit is the metres, or for disparity the pixels, in one stored count.
	Unit ResolvedValue[float64] `json:"unit"`
	Kind ResolvedValue[string]  `json:"kind"`
	// Scale is the value of --depth-scale for inverse and relative depth.
	Scale ResolvedValue[string] `json:"scale,omitzero"`
	// Invalid lists the invalid markers that occur in the depth.
	Invalid ResolvedValue[[]string] `json:"invalid"`
	// Camera is the frame's: at the depth's size.
	Camera     ResolvedValue[sfs.Camera]      `json:"camera"`
	Distortion format.Distortion              `json:"lens,omitzero"`
	Transfer   ResolvedValue[format.Transfer] `json:"transfer"`
	Exposure   ResolvedValue[float64]         `json:"exposure"`
	// Orientation is the transform that was applied to an image with an orientation tag.
	Orientation ResolvedValue[string] `json:"orientation,omitzero"`
	// ConfidenceScale is the stored value of full confidence.
	ConfidenceScale ResolvedValue[float64] `json:"confidence_scale,omitzero"`
	// NormalAxes gives the direction of each channel of the normal map.
	NormalAxes ResolvedValue[string] `json:"normal_axes,omitzero"`
	// Mirrored tells for x and y whether the file's focal length was negative. Poses that belong to
	// such a camera have that axis reversed.
	Mirrored [2]bool `json:"mirrored,omitzero"`

	// ValidPixels counts the pixels that have depth. MedianDepth is theirs in metres, and MaskedMedian
	// that of those within the mask.
	ValidPixels  int     `json:"valid_pixels"`
	MedianDepth  float64 `json:"median_depth"`
	MaskedMedian float64 `json:"masked_median_depth,omitzero"`

	// Notes are sentences about other corrections and suspicious values.
	Notes []string `json:"notes,omitempty"`
}

func (r *Report) addNote(text string, values ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(text, values...))
}

// ReportLine is one entry of a report, as text.
type ReportLine struct {
	Label, Value string
	Source       Source // empty for what was measured
	Reason       string
	// Field names the entry of [Fields] that changes it, if one does.
	Field string
}

// Lines returns every entry of the report except its notes.
func (r Report) Lines() []ReportLine {
	c, pixels := r.Camera.Value, max(r.Depth.Width*r.Depth.Height, 1)
	unit := fmt.Sprintf("%.6g mm a count", 1000*r.Unit.Value)
	switch {
	case r.Kind.Value == Disparity:
		unit = fmt.Sprintf("%.6g pixels a count", r.Unit.Value)
	case r.Scale.Source != "":
		unit = fmt.Sprintf("%.6g a count, before the scale", r.Unit.Value)
	case r.Unit.Value == 1:
		unit = "metres"
	}
	median := fmt.Sprintf("%.3f m", r.MedianDepth)
	if r.MaskedMedian > 0 {
		median += fmt.Sprintf(" (%.3f m in the mask)", r.MaskedMedian)
	}
	invalid := strings.Join(r.Invalid.Value, ", ")
	if invalid == "" {
		invalid = "none found"
	}
	withFile := func(role, text string) string {
		if name := r.Files[role]; name != "" {
			return name + ", " + text
		}
		return text
	}
	image := withFile("image", r.Image.String())
	if r.Image.Format == "" {
		image = None
	}
	lines := []ReportLine{
		{Label: "Depth", Value: withFile("depth", fmt.Sprintf("%s, %.0f%% valid", r.Depth, 100*float64(r.ValidPixels)/float64(pixels)))},
		{Label: "Image", Value: image},
		{Label: "Median distance", Value: median},
		{"Depth unit", unit, r.Unit.Source, r.Unit.Reason, "depth-unit"},
		{"Depth values", r.Kind.Value, r.Kind.Source, r.Kind.Reason, "depth-kind"},
		{"Invalid depth", invalid, r.Invalid.Source, r.Invalid.Reason, "invalid"},
		{"Camera", fmt.Sprintf("fx %.6g, fy %.6g, cx %.6g, cy %.6g", c.Fx, c.Fy, c.Cx, c.Cy), r.Camera.Source, r.Camera.Reason, "camera"},
	}
	if r.Image.Format != "" {
		lines = append(lines, ReportLine{"Colour transfer", string(r.Transfer.Value), r.Transfer.Source, r.Transfer.Reason, "transfer"})
	}
	if r.Exposure.Value != 1 {
		lines = append(lines, ReportLine{"Exposure", fmt.Sprintf("times %.4g", r.Exposure.Value), r.Exposure.Source, r.Exposure.Reason, "exposure"})
	}
	confidence := withFile("confidence", fmt.Sprintf("full at %.6g", r.ConfidenceScale.Value))
	lines = append(lines, filter([]ReportLine{
		{"Depth scale", r.Scale.Value, r.Scale.Source, r.Scale.Reason, "depth-scale"},
		{"Orientation", "image " + r.Orientation.Value, r.Orientation.Source, r.Orientation.Reason, "orientation"},
		{"Confidence", confidence, r.ConfidenceScale.Source, r.ConfidenceScale.Reason, "confidence"},
		{"Normal map", withFile("normals", r.NormalAxes.Value), r.NormalAxes.Source, r.NormalAxes.Reason, "normals"},
	}, func(line ReportLine) bool { return line.Source != "" })...)
	for _, field := range Fields {
		isListed := slices.Contains([]string{"depth", "image", "camera", "confidence", "normals"}, field.Name)
		if name := r.Files[field.Name]; name != "" && !isListed {
			lines = append(lines, ReportLine{Label: field.Label, Value: name, Field: field.Name})
		}
	}
	if r.Layout != "" {
		lines = append(lines, ReportLine{Label: "Layout", Value: r.Layout})
	}
	return lines
}

// String returns the report for a terminal, with the flag that overrides each assumption.
func (r Report) String() string {
	var text strings.Builder
	for _, line := range r.Lines() {
		annotation := string(line.Source)
		if line.Reason != "" {
			annotation += ": " + line.Reason
		}
		if line.Source == Assumed {
			annotation += "; see --" + line.Field
		}
		if annotation != "" {
			annotation = " (" + annotation + ")"
		}
		fmt.Fprintf(&text, "%-16s %s%s\n", line.Label, line.Value, annotation)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "%-16s %s\n", "Note", note)
	}
	return text.String()
}
