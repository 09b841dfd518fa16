package model

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
	"github.com/chiaro/chiaro/sfs/session"
)

// Document is everything that the user has set and that determines the result. It is the unit of
// undo. It is comparable, and what it points to is immutable.
type Document struct {
	// Input is nil until something is open.
	Input   *input.Loaded
	Options sfs.Options
	// Selection is the mask made in the window, which replaces the input's own. It may be nil.
	Selection *sfs.Map
	// Frame is the input's frame with Selection applied.
	Frame *sfs.Frame
	// DepthRange is the range of the frame's depths in metres, widened by 2%.
	DepthRange chart.Range
}

// Job returns the solver job for the document.
func (d Document) Job() session.Job { return session.Job{Frame: d.Frame, Options: d.Options} }

// WithInput returns the document with another input and selection.
func (d Document) WithInput(loaded *input.Loaded, selection *sfs.Map) Document {
	if loaded != d.Input {
		d.DepthRange = estimateDepthRange(loaded.Frame.Depth)
	}
	d.Input, d.Selection, d.Frame = loaded, selection, loaded.Frame
	if selection != nil {
		frame := *loaded.Frame
		frame.Mask = selection
		d.Frame = &frame
	}
	return d
}

// maskedInput returns the input with the selection applied to its frame.
func (d Document) maskedInput() *input.Loaded {
	loaded := *d.Input
	loaded.Frame = d.Frame
	return &loaded
}

// listFiles returns every file from which the input is read.
func (d Document) listFiles() []string {
	return slices.Concat(d.Input.Spec.Files(), d.Input.Dependencies)
}

// Name returns a short name for the input.
func (d Document) Name() string { return InputName(d.Input.Spec) }

// InputName returns a short name for an input.
func InputName(spec input.Spec) string {
	switch {
	case spec.IsSample():
		return "Sample"
	case spec.Opt != "":
		return filepath.Base(spec.Opt)
	}
	return filepath.Base(filepath.Dir(spec.Depth))
}

// DescribeReportLine returns a line of an input's report with the origin of its value.
func DescribeReportLine(line input.ReportLine) string {
	text := line.Label + ": " + line.Value
	if line.Source != "" {
		text += " (" + strings.TrimSuffix(string(line.Source)+": "+line.Reason, ": ") + ")"
	}
	return text
}

// sampleDepths returns an even sample of the valid depths.
func sampleDepths(depth *sfs.Map) chart.Values {
	const sampleCount = 20000
	var samples []float32
	for i := 0; i < len(depth.Values); i += len(depth.Values)/sampleCount | 1 {
		samples = append(samples, depth.Values[i])
	}
	return chart.NewValues(sfs.InputLayer, &sfs.Map{Width: len(samples), Height: 1, Channels: 1, Values: samples})
}

func estimateDepthRange(depth *sfs.Map) chart.Range {
	values := sampleDepths(depth)
	return chart.Range{Min: 0.98 * values.Quantile(0), Max: 1.02 * values.Quantile(1)}
}
