package input

import (
	"regexp"
	"strings"

	"github.com/chiaro/chiaro/sfs/internal/lazy"
	"github.com/chiaro/chiaro/sfs/layout"
)

// wordPattern matches any of the alternatives where no other letter is adjacent.
func wordPattern(alternatives string) string {
	return `(?:^|[^a-zA-Z])(?:` + alternatives + `)(?:$|[^a-zA-Z])`
}

// Patterns for the names of files, and of the cameras in them.
var (
	maskNames       = lazy.Regexp(`(?i)mask`)
	truthNames      = lazy.Regexp(`(?i)truth|` + wordPattern("gt"))
	depthNames      = lazy.Regexp(`(?i)depth`)
	disparityNames  = lazy.Regexp(`(?i)disparity|` + wordPattern("disp"))
	imageNames      = lazy.Regexp(`(?i)colou?r|rgb|image|infrared|intensity|` + wordPattern("img|im|ir"))
	albedoNames     = lazy.Regexp(`(?i)albedo`)
	normalNames     = lazy.Regexp(`(?i)normal(?:$|[^i])`)
	confidenceNames = lazy.Regexp(`(?i)confidence|` + wordPattern("conf"))

	depthCameraNames  = lazy.Regexp(`(?i)depth|` + wordPattern("ir|d"))
	colourCameraNames = lazy.Regexp(`(?i)colou?r|rgb`)
	rectifiedNames    = lazy.Regexp(`(?i)` + wordPattern("rect|rectified|undistorted"))

	lastNumber = lazy.Regexp(`(\d+)\D*$`)
)

func isNamed(path string, pattern func() *regexp.Regexp) bool {
	return pattern().MatchString(layout.Stem(path))
}

// frameNumber returns the last number in a file's name, or "".
func frameNumber(path string) string {
	if match := lastNumber().FindStringSubmatch(layout.Stem(path)); match != nil {
		return match[1]
	}
	return ""
}

func sameNumber(a, b string) bool {
	return a != "" && b != "" && strings.TrimLeft(a, "0") == strings.TrimLeft(b, "0")
}

// filter returns the items that satisfy keep, or nil.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// prefer is filter, but returns all items if none satisfies keep.
func prefer[T any](items []T, keep func(T) bool) []T {
	if kept := filter(items, keep); kept != nil {
		return kept
	}
	return items
}
