//go:build nogui

package screen

import "github.com/chiaro/chiaro/ui/cli"

// Screen is empty in this build.
var Screen cli.Frontend
