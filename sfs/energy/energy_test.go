package energy_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/compute"
	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/robust"
	"github.com/chiaro/chiaro/sfs/energy/wu"
	"github.com/chiaro/chiaro/sfs/registration"
	"github.com/chiaro/chiaro/sfs/scene"
)

func newInputs(t *testing.T) *energy.Inputs {
	key := energy.InputKey{Width: 8, Height: 6, MaxDepth: math.Inf(1), Registration: registration.Identity()}
	in, err := energy.NewInputs(scene.Step().Frame(8, 6), key, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestRetainImagesFindsEveryImageInAValue(t *testing.T) {
	in := newInputs(t)
	defer in.Release()
	type nested struct{ images [2]*compute.DeviceImage }
	image := in.Depth
	set := energy.RetainImages(struct {
		nested
		field   *compute.DeviceImage
		list    []nested
		byName  map[string]*compute.DeviceImage
		boxed   any
		numbers []float32
		inputs  *energy.Inputs // which owns its images itself
	}{nested{[2]*compute.DeviceImage{image}}, image, []nested{{[2]*compute.DeviceImage{image, image}}}, map[string]*compute.DeviceImage{"": image}, image, []float32{1}, in})
	defer set.Release()
	if len(set) != 6 {
		t.Errorf("found %d images, expected 6", len(set))
	}
}

func TestCachedRebuildsOnlyForANewKeyAndFreesItsImages(t *testing.T) {
	openCount, buildCount := compute.OpenWorkspaceCount(), 0
	in := newInputs(t)
	for _, key := range []float32{1, 1, 2, 2} {
		image := energy.Cached(in, "test", key, func(s *compute.Scope) *compute.DeviceImage {
			buildCount++
			values := make([]float32, 8*6)
			values[0] = key
			return s.Upload(values)
		})
		if actual := image.Values()[0]; actual != key {
			t.Errorf("the key %g gives the image of %g", key, actual)
		}
	}
	if in.Release(); buildCount != 2 || compute.OpenWorkspaceCount() != openCount {
		t.Errorf("%d builds, expected 2; %d workspaces leaked", buildCount, compute.OpenWorkspaceCount()-openCount)
	}
}

func TestParameterStructBindsValuesByTag(t *testing.T) {
	type Embedded struct {
		Count int `name:"count" default:"3" range:"0,9" help:"A count."`
	}
	type parameters struct {
		Embedded
		Gain float64 `name:"gain" default:"0.5" range:"-1,1" help:"A gain."`
	}
	declared := energy.DeclareParameters[parameters]()
	count, gain := declared.Parameters[0], declared.Parameters[1]
	values := energy.Values{}.With(gain, -0.1).With(count, 7)
	if actual := *declared.Bind(values); actual != (parameters{Embedded{7}, -0.1}) || !count.Integer || gain.Min != -1 {
		t.Errorf("bound %+v from %+v", actual, declared.Parameters)
	}
	if values != (energy.Values{}).With(count, 7).With(gain, -0.1) || values.With(gain, 0.5).With(count, 3) != (energy.Values{}) {
		t.Error("equal values do not compare equal")
	}
}

func TestDeclarationsAreConsistent(t *testing.T) {
	declared := map[string]energy.Parameter{}
	for _, d := range []*energy.Definition{robust.Definition, wu.Definition} {
		parameters, stages := append([]energy.Parameter{}, d.Parameters...), map[string]bool{}
		for _, term := range d.Terms {
			if parameters = append(parameters, term.Weight()); sfs.IsRecordKey(term.Name) {
				t.Errorf("%s: the term %s has the name of a record's key", d.Name, term.Name)
			}
		}
		for _, p := range parameters {
			setting, _ := sfs.FindSetting(p.Name)
			if other, ok := declared[p.Name]; ok && other != p || setting.Help != p.Help {
				t.Errorf("%s: %s is also declared elsewhere, differently", d.Name, p.Name)
			}
			declared[p.Name] = p
		}
		for _, stage := range d.Stages {
			stages[stage.Name] = true
		}
		for _, layer := range d.Layers {
			if !stages[layer.Stage] {
				t.Errorf("%s: the layer %s needs the undeclared stage %q", d.Name, layer.Name, layer.Stage)
			}
		}
	}
}

func TestEveryParameterGivesAFiniteDepthAtTheEndsOfItsRange(t *testing.T) {
	frame := scene.DefaultSensor.Observe(scene.Painted().Frame(32, 24), 1)
	frame.Previous, frame.Truth = frame.Truth, nil
	for _, name := range []sfs.Energy{sfs.Robust, sfs.Wu} {
		defaults := sfs.DefaultOptions()
		defaults.Energy, defaults.Iterations = name, 30
		solver, err := sfs.NewSolver(frame, defaults, sfs.CPU())
		if err != nil {
			t.Fatal(err)
		}
		for _, setting := range defaults.Settings() {
			for _, value := range []float64{setting.Min, setting.Max} {
				if options := defaults; setting.Group == sfs.ParametersGroup {
					setting.SetNumber(&options, value)
					if err := solveAndCheckDepth(t, solver, frame, options); err != nil {
						t.Errorf("%s=%g: %v", setting.Name, value, err)
					}
				}
			}
		}
		solver.Close()
	}
}

func solveAndCheckDepth(t *testing.T, solver *sfs.Solver, frame *sfs.Frame, options sfs.Options) error {
	if err := errors.Join(solver.Load(frame, options), solver.Run(t.Context())); err != nil {
		return err
	}
	result, err := solver.Snapshot()
	if err != nil {
		return err
	}
	defer result.Release()
	depth, err := result.Read(sfs.DepthLayer)
	if err == nil && slices.ContainsFunc(depth.Values, func(z float32) bool { return !(z >= 0 && z <= math.MaxFloat32) }) {
		return errors.New("the depth is not finite")
	}
	return err
}

func TestGivenNormalsAreAlignedWithTheImage(t *testing.T) {
	frame := scene.Step().Frame(8, 6)
	frame.Normals = sfs.NewMap(8, 6, 3)
	frame.Normals.Set(5, 2, 2, -1)
	key := energy.InputKey{Width: 8, Height: 6, MaxDepth: math.Inf(1), Registration: registration.Transform{ShiftX: 2, Scale: 1}}
	in, err := energy.NewInputs(frame, key, sfs.CPU())
	if err != nil {
		t.Fatal(err)
	}
	defer in.Release()
	if index := slices.Index(in.Normals()[2].Values(), -1); index != 2*8+3 {
		t.Errorf("the normal at (5, 2) moved to index %d, expected pixel (3, 2)", index)
	}
}
