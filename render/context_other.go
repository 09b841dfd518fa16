//go:build !linux

package render

import "errors"

func newEGLContext() (glContext, error) {
	return nil, errors.New("only Linux can draw without a display")
}

func newGLXContext() (glContext, error) { return nil, errors.New("only Linux has GLX") }
