package terms_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/chiaro/chiaro/assets"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/energy/terms"
)

func newOptions(energy sfs.Energy, text string) (sfs.Options, error) {
	o := sfs.DefaultOptions()
	o.Energy = energy
	if err := o.SetTerms(text); err != nil {
		return o, err
	}
	return o, o.Validate()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// newFrame returns a grey wall of 12x8 pixels at 1 m, with a hole at (3, 3) and a step to 2 m at x = 8.
func newFrame() *sfs.Frame {
	f := &sfs.Frame{Depth: sfs.NewMap(12, 8, 1), Image: sfs.NewMap(12, 8, 1), Camera: sfs.Camera{Fx: 100, Fy: 100, Cx: 5.5, Cy: 3.5}}
	for i := range f.Depth.Values {
		f.Depth.Values[i], f.Image.Values[i] = float32(1+i%12/8), 0.5
	}
	f.Depth.Set(3, 3, 0, 0)
	return f
}

func refine(t testing.TB, f *sfs.Frame, o sfs.Options) *sfs.Snapshot {
	t.Helper()
	s := must(sfs.Refine(t.Context(), f, o, sfs.CPU()))(t)
	t.Cleanup(s.Release)
	return s
}

func TestExpressionValues(t *testing.T) {
	for text, expected := range map[string]float64{
		"1 + 2 * 3 - 4 / 8": 6.5, "10 - 2 - 3": 5, "10 + -2^2": 6, "2^3^2": 512, "2**-1": 0.5, ".5e1": 5,
		"(x == 1) + (x != 1) + (x <= 1) + (x >= 2)": 2, "not x < 0 and y > 0 or 0": 1, "!(x > 0) || y < 0 && 1": 0,
		"vec(1, vec(2, 3))[2] + vec(4, 5).y": 8, "sum(2 * vec(1, 2) + 1)": 8, "max(vec(x, 7, y)) + min(x, y, 3)": 8,
		"floor(x + 0.9) + round(y + 0.6) + sign(-x)": 3, "clamp(x, 2, 3) + mix(0, 8, x / 4)": 4, "tan(x)": math.Tan(1),
		"asin(x / 2)": math.Pi / 6, "x[2, -1] + y[2, -1] + dx(x) + dy(x)": 5, "-normal.z + length(point / depth - ray)": 1,
		"-normal_of(start_depth).z": 1, "luminance + image.g + exposure": 1.5, "fx * footprint / distance": 1,
		"defined(depth[-2, 0]) + 2 * defined(depth[-1, 0])": 2, "fill(previous_depth, 3)": 3, "(shading == shade(normal))": 1,
		"log_depth - input_log_depth + input_depth": 1, "1 +\n  2 # comment": 3, "(1\n + 2)": 3,
	} {
		o := must(newOptions(sfs.None, "residual r = "+text))(t)
		o.Iterations = 0
		if actual := must(refine(t, newFrame(), o).Read(sfs.ResidualLayer("r")))(t).At(1, 2, 0); math.Abs(float64(actual)-expected) > 1e-4*(1+expected) {
			t.Errorf("%s is %g at (1, 2), expected %g", text, actual, expected)
		}
	}
}

func TestResidualsSkipHolesBordersAndDiscontinuities(t *testing.T) {
	const pixels, rows = 12*8 - 1, 8
	for text, expected := range map[string]float64{
		"residual r = 1":                                pixels,
		"residual r = 1 + 0 * depth[1, 0]":              pixels - 2*rows - 1,
		"residual r = 1 + 0 * depth[-2, 0]":             pixels - 4*rows - 2,
		"discontinuity off\nresidual r = 1 + 0 * dx(x)": pixels - rows - 1,
		"residual r = fill(1 + 0 * depth[1, 0], 1)":     pixels,
		"residual r = 1 where depth > 1.5":              4 * rows,
		"residual r = 1\n  weight 2\n  where x < 1":     2 * rows,
		"residual r = 1 weight -1\nresidual r = 2":      4 * pixels,
	} {
		if actual := refine(t, newFrame(), must(newOptions(sfs.None, text))(t)).Records[0].Energy; actual != expected {
			t.Errorf("%q has the energy %g, expected %g", text, actual, expected)
		}
	}
}

func TestErrorsHavePositions(t *testing.T) {
	var manyTerms, manyOperations string
	for i := range 17 {
		manyTerms += fmt.Sprintf("residual t%d = depth\n", i)
	}
	for i := range 1000 {
		manyOperations += fmt.Sprintf("v%d = sin(depth + %d)\n", i, i)
	}
	for _, c := range []struct{ text, position, message string }{
		{"residual r = dept", "1:14", "closest name is depth"},
		{"\n\nresidual r = lenght(normal)", "3:14", "closest name is length"},
		{"residuals r = depth", "1:1", "not a statement"},
		{"residual r = (depth + 1\nv = 2", "1:14", "never closed"},
		{"residual r = depth +", "1:21", "expected a value"},
		{"residual r = 2 depth", "1:16", "expected an operator"},
		{"residual r = depth − 1", "1:20", "unexpected character"},
		{"residual r = normal + vec(1, 2)", "1:21", "3 and 2 components"},
		{"residual r = depth[1]", "1:19", "two offsets"},
		{"residual r = depth[x, 0]", "1:20", "constant integer"},
		{"residual r = a\na = 1", "1:14", "before its definition in line 2"},
		{"a = 1\na = 2", "2:1", "already defined in line 1"},
		{"weight = 2", "1:1", "keyword"},
		{"residual r = depth\nweight = 2", "2:1", "keyword"},
		{"residual r = depth weight depth", "1:27", "must not depend on the depth"},
		{"residual r = depth loss 3", "1:25", "expression in q"},
		{"residual r = depth loss dx(q)", "1:25", "offset"},
		{"residual r = huber(1)", "1:14", "is a loss"},
		{"residual r = 0 < x < 2", "1:20", "do not chain"},
		{"parameter p = 3 in [0, 1]", "1:11", "range"},
		{"parameter p = 0,5", "1:16", "end of the line"},
		{"parameter iterations = 3\nresidual r = depth", "1:11", "built-in setting"},
		{"residual step = depth", "1:10", "reserved"},
		{"residual fit = depth", "1:10", "already has a term fit"},
		{"input guide[5]", "1:7", "expected 1 to 4"},
		{"residual r = depth[4, 0][3, 0]", "1:25", "the limit is 6"},
		{"residual r = " + strings.Repeat("(", 100) + "1" + strings.Repeat(")", 100), "1:78", "nested"},
		{strings.Repeat("#", terms.MaxBytes+1), "1:1", "bytes"},
		{manyTerms, "14:10", "more than 16 terms"},
		{manyOperations, "", "more than 2000 operations"},
	} {
		_, err := newOptions(sfs.Wu, c.text)
		fault, ok := errors.AsType[*sfs.TermsError](err)
		if !ok || c.position != "" && fmt.Sprint(fault.Line, ":", fault.Column) != c.position || !strings.Contains(fault.Message, c.message) {
			t.Errorf("%.50q gives %v, expected %q at %s", c.text, err, c.message, c.position)
		}
	}
	if _, err := newOptions(sfs.None, "# nothing"); err == nil || !strings.Contains(err.Error(), "--terms") {
		t.Errorf("the energy none without terms gives %v", err)
	}
}

func TestDeclarationsBecomeSettingsAndSurviveJSON(t *testing.T) {
	const text = "parameter goal = 1.5 in [1, 3] # The depth to reach.\nresidual pull = depth - goal\n"
	o := must(newOptions(sfs.None, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))(t)
	if s, ok := o.FindSetting("goal"); !ok || s.Min != 1 || s.Max != 3 || s.Help != "The depth to reach." || o.TermsText() != text {
		t.Errorf("the setting is %+v, and the text %q", s, o.TermsText())
	}
	if slices.ContainsFunc(o.Settings(), func(s sfs.Setting) bool { return s.Name == "fit-weight" || s.Name == "wu-fit" }) {
		t.Error("the energy none has a setting of a built-in term")
	}
	if err := errors.Join(o.Set("goal", "2.5"), o.Set("pull-weight", "2")); err != nil {
		t.Fatal(err)
	}
	var restored sfs.Options
	if err := json.Unmarshal(must(json.Marshal(o))(t), &restored); err != nil {
		t.Fatal(err)
	}
	s := refine(t, newFrame(), restored)
	if z := must(s.Read(sfs.DepthLayer))(t).At(0, 0, 0); math.Abs(float64(z)-2.5) > 1e-4 || s.Records[0].Term("pull") != 2*(63*2.25+32*0.25) {
		t.Errorf("the restored options give the depth %g from the energy %g", z, s.Records[0].Energy)
	}

	// A value that the new text does not allow is dropped, and the others stay.
	if err := o.SetTerms(strings.Replace(text, "3]", "2]", 1)); err != nil || o.Validate() != nil || o.Weight("pull") != 2 {
		t.Errorf("after an edit: %v, %v, weight %g", err, o.Validate(), o.Weight("pull"))
	}
}

func TestInputsAreBoundByName(t *testing.T) {
	o := must(newOptions(sfs.None, "input goal[2]\nresidual pull = depth - goal.y"))(t)
	if _, err := sfs.Refine(t.Context(), newFrame(), o, sfs.CPU()); err == nil || !strings.Contains(err.Error(), "--bind goal=FILE") {
		t.Errorf("an unbound input gives %v", err)
	}
	goal := sfs.NewMap(1, 1, 2)
	goal.Values[1] = 1.25
	if z := must(refine(t, newFrame().WithExtra("goal", goal), o).Read(sfs.DepthLayer))(t).At(9, 1, 0); math.Abs(float64(z)-1.25) > 1e-4 {
		t.Errorf("the depth is %g, expected the bound 1.25", z)
	}
}

func readExamples(t testing.TB) map[string]string {
	examples := map[string]string{}
	for _, name := range must(fs.Glob(assets.Terms, "terms/*.terms"))(t) {
		examples[name] = string(must(assets.Terms.ReadFile(name))(t))
	}
	return examples
}

func TestWuExampleIsShort(t *testing.T) {
	if count := strings.Count(readExamples(t)["terms/wu.terms"], "\n"); count == 0 || count > 40 {
		t.Errorf("wu.terms has %d lines, expected at most 40", count)
	}
}

// FuzzTerms checks that any text is either rejected with a position, or runs without a panic.
func FuzzTerms(f *testing.F) {
	for _, text := range readExamples(f) {
		f.Add(text)
	}
	f.Add("input a[2]\nparameter p = -1\nresidual r = select(x > p, log(depth), 0/0)[1, 0] loss q^0.5 where not y")
	frame := newFrame().WithExtra("a", sfs.NewMap(1, 1, 2))
	f.Fuzz(func(t *testing.T, text string) {
		o, err := newOptions(sfs.None, text)
		if fault, ok := errors.AsType[*sfs.TermsError](err); ok && (fault.Line < 1 || fault.Column < 1) {
			t.Errorf("no position: %v", err)
		}
		if o.Iterations = 2; err == nil {
			s, err := sfs.Refine(t.Context(), frame, o, sfs.CPU())
			if err == nil {
				s.Release()
			} else if errors.Is(err, sfs.ErrBackend) {
				t.Error(err)
			}
		}
	})
}

// BenchmarkCompile compiles each example from its text.
func BenchmarkCompile(b *testing.B) {
	for name, text := range readExamples(b) {
		b.Run(name, func(b *testing.B) {
			energy := sfs.Robust
			if name == "terms/wu.terms" {
				energy = sfs.None
			}
			for b.Loop() {
				must(newOptions(energy, text))(b)
			}
		})
	}
}
