package cli

import (
	"context"
	"errors"
	"image"
	"io"

	"github.com/chiaro/chiaro/render/figure"
	"github.com/chiaro/chiaro/render/view"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/input"
)

// Frontend is the part of the program that draws. A build without it leaves it zero.
type Frontend struct {
	// OpenWindow opens the window, on the main goroutine, and returns when it is closed.
	OpenWindow func(WindowConfig) error
	// DescribeGL describes the OpenGL that pictures are drawn with.
	DescribeGL func() (string, error)
	// OpenRenderer starts a renderer, on the main goroutine.
	OpenRenderer func() (Renderer, error)
}

// WindowConfig is what the window opens with.
type WindowConfig struct {
	Spec    input.Spec
	Options sfs.Options
	Backend string
	// TermsPath is the file of the options' terms, which the window watches, or empty.
	TermsPath string
	State     string // a saved state, in place of Spec and Options
}

var errNoScreen = errors.New("this build has no window and draws no pictures; chiaro refine works without them")

// Renderer turns pictures into files.
type Renderer interface {
	WritePNG(io.Writer, RenderRequest) error
	// WriteGIF replays the snapshot's run on the back end.
	WriteGIF(context.Context, io.Writer, RenderRequest, sfs.Backend) error
	WriteGrid(io.Writer, figure.Figure) error
	Close()
}

// RenderRequest is what chiaro render draws.
type RenderRequest struct {
	Snapshot *sfs.Snapshot
	View     view.View
	Size     image.Point
	Dark     bool
	// Left, if set, is shown left of the fraction WipeAt.
	Left   *view.View
	WipeAt float64
}
