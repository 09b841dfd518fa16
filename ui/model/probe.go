package model

import (
	"context"
	"image"

	"github.com/chiaro/chiaro/render/chart"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/session"
)

// NoPixel is the position of a probe that has not been placed.
var NoPixel = image.Pt(-1, -1)

func noLine() [2]image.Point { return [2]image.Point{NoPixel, NoPixel} }

// Probe reads the layers at one pixel, over all iterations, and along a line.
type Probe struct {
	// Pinned is the clicked pixel and Line the ends of the dragged line, in pixels of [Solver.ResultSize].
	Pinned image.Point
	Line   [2]image.Point
	// Reading holds the values under the pointer, or else at Pinned.
	Reading Reading
	// History and Profile are the plots of the two tabs, or nil. A changed plot is a new value.
	History, Profile *chart.Plot

	services
	views         *Views
	results       *Results
	historyKey    historyKey
	profileKey    profileKey
	profileWorker Worker
}

// Reading is the layers' values at one pixel.
type Reading struct {
	// Pixel is in the resolution of [Solver.ResultSize].
	Pixel   image.Point
	Hovered bool
	Source  Source
	// Values maps a layer's name to its channels. It is nil if there is no reading.
	Values map[string][]float32
}

// IsPlaced reports whether there is a pinned pixel or a line.
func (p *Probe) IsPlaced() bool { return p.Pinned != NoPixel || p.Line[0] != NoPixel }

// Clear removes the pinned pixel and the line.
func (p *Probe) Clear() {
	p.Pinned, p.Line, p.Reading, p.Profile, p.profileKey = NoPixel, noLine(), Reading{}, nil, profileKey{}
	if p.views.Tab == HistoryTab || p.views.Tab == ProfileTab {
		p.views.Tab = CurvesTab
	}
}

// Pin places the probe at a pixel and shows its history.
func (p *Probe) Pin(pixel image.Point) { p.Pinned, p.views.Tab = pixel, HistoryTab }

// SetLine places the line and shows its profile.
func (p *Probe) SetLine(from, to image.Point) {
	p.Line, p.views.Tab = [2]image.Point{from, to}, ProfileTab
}

// ConvertPixel returns the pixel of an image of size toSize that covers a pixel of one of size fromSize.
// [NoPixel] is preserved, and so is any pixel if a size is zero.
func ConvertPixel(pixel, fromSize, toSize image.Point) image.Point {
	if pixel == NoPixel || fromSize.X == 0 || toSize.X == 0 {
		return pixel
	}
	return image.Pt(int(rescale(float64(pixel.X), fromSize.X, toSize.X)+0.5), int(rescale(float64(pixel.Y), fromSize.Y, toSize.Y)+0.5))
}

// SizeOf returns a snapshot's size in pixels, or zero for nil. The snapshot may have been released.
func SizeOf(snapshot *sfs.Snapshot) image.Point {
	if snapshot == nil {
		return image.Point{}
	}
	return image.Pt(snapshot.Width, snapshot.Height)
}

func containsPixel(snapshot *sfs.Snapshot, pixel image.Point) bool {
	return snapshot != nil && pixel.In(image.Rectangle{Max: SizeOf(snapshot)})
}

// ReadLayers returns [Reading.Values] for those of the layers that the snapshot has. It returns nil
// if snapshot is nil or does not contain the pixel. It blocks, so it belongs in a [Worker].
func ReadLayers(snapshot *sfs.Snapshot, pixel image.Point, layers []*sfs.Layer) (map[string][]float32, error) {
	if !containsPixel(snapshot, pixel) {
		return nil, nil
	}
	values := map[string][]float32{}
	for _, layer := range layers {
		if !snapshot.Has(layer) {
			continue
		}
		var err error
		if values[layer.Name], err = snapshot.Probe(pixel.X, pixel.Y, layer); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// CanFindPeak reports whether the active pane shows a layer for which zero is neutral.
func (p *Probe) CanFindPeak() bool {
	snapshot, layer := p.views.ActiveSnapshot(), p.views.ActivePane().Layer()
	return p.views.ShowsLayout() && snapshot != nil && snapshot.Has(layer) && (layer.Kind == sfs.SignedKind || layer.Kind == sfs.MagnitudeKind)
}

// FindPeak pins the probe where the active layer has the largest magnitude, and centres the camera there.
func (p *Probe) FindPeak() {
	snapshot, layer := p.views.ActiveSnapshot(), p.views.ActivePane().Layer()
	p.tasks.Start(searchTask, "Searching", Retain(snapshot), func(context.Context, func(float64)) (func(), error) {
		values, err := snapshot.Read(layer)
		if err != nil {
			return nil, err
		}
		peak, found := session.FindWorstRegion(values)
		if !found {
			return func() { p.status.ShowMessage(layer.Label + " is zero everywhere.") }, nil
		}
		depth, err := snapshot.Probe(peak.X, peak.Y, sfs.DepthLayer)
		return func() {
			p.views.CentreOn(snapshot, peak, snapshot.Camera.Point(float64(peak.X), float64(peak.Y), float64(depth[0])))
			p.Pin(ConvertPixel(peak, SizeOf(snapshot), p.solver.ResultSize()))
		}, err
	})
}
