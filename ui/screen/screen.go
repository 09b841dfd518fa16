//go:build !nogui

package screen

import (
	"fmt"

	"github.com/chiaro/chiaro/render"
	"github.com/chiaro/chiaro/ui"
	"github.com/chiaro/chiaro/ui/cli"
)

// Screen draws with Fyne and OpenGL.
var Screen = cli.Frontend{OpenWindow: ui.Run, DescribeGL: describeGL, OpenRenderer: openRenderer}

func describeGL() (string, error) {
	renderer, err := render.Open()
	if err != nil {
		return "", err
	}
	defer renderer.Close()
	return fmt.Sprint(renderer.Info()), nil
}
