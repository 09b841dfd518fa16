package ir_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs/compiler/ir"
)

func TestParseInvertsFormat(t *testing.T) {
	expected := &ir.Program{FirstScratch: 3, Passes: []ir.Pass{
		{{Op: ir.Const, Value: -math.MaxFloat32}, {Op: ir.Store, Index: 3, Operands: []int{0}}},
		{{Op: ir.Load, Index: 3, DX: -1, DY: 2, StridedX: -3, StridedY: 4}, {Op: ir.Neg, Operands: []int{0}}, {Op: ir.SumProduct, Index: 5, Operands: []int{1, 0}}},
	}}
	if actual := ir.Parse(expected.Format()); !reflect.DeepEqual(actual, expected) {
		t.Errorf("parsed %v, expected %v", actual, expected)
	}
}

// makeCopyPass copies one buffer, at an offset, to another.
func makeCopyPass(to, from, dy int) ir.Pass {
	return ir.Pass{{Op: ir.Load, Index: from, DY: dy}, {Op: ir.Copy, Operands: []int{0}}, {Op: ir.Store, Index: to, Operands: []int{1}}}
}

func TestFuseGivesEachStoredValueAnImage(t *testing.T) {
	// The scratch buffer 3 holds two values in turn, and the output 1 is read again.
	p := ir.Program{FirstScratch: 3, Passes: []ir.Pass{makeCopyPass(3, 0, 1), makeCopyPass(1, 3, 1), makeCopyPass(3, 1, 1), makeCopyPass(2, 3, 1)}}
	fused, err := p.Fuse()
	if err != nil {
		t.Fatal(err)
	}
	if expected := []ir.Image{{0, ir.None}, {ir.None, 0}, {1, 1}, {ir.None, 1}, {ir.None, 2}, {2, 3}}; !slices.Equal(fused.Images, expected) {
		t.Errorf("the images are %v, expected %v", fused.Images, expected)
	}
}

func TestFuseRejectsOverwritingSharedRows(t *testing.T) {
	for name, c := range map[string]struct {
		passes  []ir.Pass
		isValid bool
	}{
		"in place":            {[]ir.Pass{makeCopyPass(0, 0, 0)}, true},
		"read at an offset":   {[]ir.Pass{makeCopyPass(0, 0, 1)}, false},
		"read in a past pass": {[]ir.Pass{makeCopyPass(1, 0, 0), makeCopyPass(0, 1, 1)}, false},
	} {
		if _, err := (&ir.Program{FirstScratch: 1, Passes: c.passes}).Fuse(); (err == nil) != c.isValid {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
