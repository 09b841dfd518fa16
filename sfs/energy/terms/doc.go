// Package terms compiles users' energy terms at run time. docs/terms.md describes the language.
//
// [Parse] checks a file's syntax and declarations. [File.Extend] returns the definition of an energy
// with the file's terms appended, whose programs are compiled to IR once, on first use.
//
// Every value has a domain: the pixels at which each neighbour that it reads exists and lies on the
// same surface. A residual counts only within its domain, which keeps the invariants of package expr
// whatever the file computes. The language has no loops and no access to files.
package terms

import "fmt"

// The limits of a file.
const (
	MaxBytes = 64 << 10
	// MaxNesting bounds the depth of an expression's brackets and unary operators.
	MaxNesting = 64
	// MaxRadius bounds the accumulated offset of a value along each axis, in pixels.
	MaxRadius = 6
	// MaxOperations bounds the distinct scalar operations, before differentiation.
	MaxOperations = 2000
	// MaxResiduals bounds the components of all residuals together.
	MaxResiduals  = 64
	MaxParameters = 32
	MaxInputs     = 8
	maxChannels   = 4
	maxComponents = 16
)

// Position is a location in a file. Both numbers start at 1, and the column counts characters.
type Position struct{ Line, Column int }

// Error is a fault in a terms file.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// fail aborts parsing or evaluation. The entry point returns the error through recoverError.
func (p Position) fail(format string, args ...any) {
	panic(&Error{p, fmt.Sprintf(format, args...)})
}

func recoverError(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case *Error:
		*err = recovered
	default:
		panic(recovered)
	}
}
