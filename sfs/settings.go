package sfs

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/chiaro/chiaro/sfs/energy"
)

const energySettingName, iterationsSettingName = "energy", "iterations"

// Groups lists the groups of settings in the order of the pipeline.
var Groups = []Group{InputGroup, LightGroup, WeightsGroup, SolverGroup, ParametersGroup}

// Settings lists the built-in settings that have a flag of their own, in the order in which they are shown.
var Settings = slices.DeleteFunc(slices.Clone(builtInSettings), func(s Setting) bool { return s.Group == ParametersGroup })

// builtInSettings also has the parameters of every built-in energy.
var builtInSettings = func() []Setting {
	settings := slices.Clone(generalSettings)
	for _, d := range definitions {
		settings = appendDeclaredSettings(settings, d)
	}
	for i, s := range settings {
		users := slices.DeleteFunc(slices.Clone(definitions), func(d *energy.Definition) bool { return !declaresParameter(d, s.Name) })
		if len(users) == 1 {
			settings[i].Only = Energy(users[0].Name)
		}
	}
	return settings
}()

func declaresParameter(d *energy.Definition, name string) bool {
	return slices.ContainsFunc(d.Terms, func(t Term) bool { return t.Weight().Name == name }) ||
		slices.ContainsFunc(d.Parameters, func(p energy.Parameter) bool { return p.Name == name })
}

// appendDeclaredSettings adds the weights and parameters of an energy that are not yet listed, and
// sorts the list by group.
func appendDeclaredSettings(settings []Setting, d *energy.Definition) []Setting {
	var declared []energy.Parameter
	for _, t := range slices.SortedStableFunc(slices.Values(d.Terms), func(a, b Term) int { return cmp.Compare(a.SliderOrder, b.SliderOrder) }) {
		declared = append(declared, t.Weight())
	}
	for _, p := range append(declared, d.Parameters...) {
		if _, ok := findSetting(settings, p.Name); !ok {
			settings = append(settings, newParameterSetting(p))
		}
	}
	slices.SortStableFunc(settings, func(a, b Setting) int { return slices.Index(Groups, a.Group) - slices.Index(Groups, b.Group) })
	return settings
}

// AllSettings lists every value that the options hold, including those that only other energies read.
func (o Options) AllSettings() []Setting {
	settings, d := slices.Clone(builtInSettings), o.definition()
	settings[slices.IndexFunc(settings, func(s Setting) bool { return s.Name == iterationsSettingName })].Default = strconv.Itoa(o.getDefaultIterations())
	if slices.Contains(definitions, d) {
		return settings
	}
	return appendDeclaredSettings(settings, d)
}

// Settings lists the settings and parameters that affect the options' energy.
func (o Options) Settings() []Setting {
	return slices.DeleteFunc(o.AllSettings(), func(s Setting) bool { return !s.Affects(o) })
}

// FindSetting returns the entry of AllSettings with the given name.
func (o Options) FindSetting(name string) (Setting, bool) {
	if s, ok := FindSetting(name); ok {
		return s, true
	}
	return findSetting(o.AllSettings(), name)
}

// FindSetting returns the built-in setting or parameter with the given name.
func FindSetting(name string) (Setting, bool) { return findSetting(builtInSettings, name) }

func findSetting(settings []Setting, name string) (Setting, bool) {
	for i := range settings {
		if settings[i].Name == name {
			return settings[i], true
		}
	}
	return Setting{}, false
}

// generalSettings declares the fields of [Options].
var generalSettings = []Setting{
	{
		Name: "min-depth", Label: "Nearest", Group: InputGroup, Default: "0", Max: 1e4, LogFrom: 0.05,
		Help:       "Depth nearer than this many metres is left out.",
		floatField: func(o *Options) *float64 { return &o.MinDepth },
	}, {
		Name: "max-depth", Label: "Farthest", Group: InputGroup, Default: "0", Max: 1e4, LogFrom: 0.05,
		Help:       "Depth farther than this many metres is left out; 0 keeps all.",
		floatField: func(o *Options) *float64 { return &o.MaxDepth },
	}, {
		Name: "max-size", Label: "Largest size", Group: InputGroup, Advanced: true, Only: Robust,
		Default: "1920", Max: 16384, Integer: true, LogFrom: 128,
		Help:     "A larger image raises the result's longer side up to this many pixels; 0 keeps the depth's size.",
		intField: func(o *Options) *int { return &o.MaxSize },
	}, {
		Name: "size-limit", Label: "Size limit", Group: InputGroup, Advanced: true,
		Default: "0", Max: MaxSide, Integer: true, LogFrom: 32,
		Help:     "The result's longer side has at most this many pixels, even if the depth must be downsampled; 0 sets no limit.",
		intField: func(o *Options) *int { return &o.SizeLimit },
	}, {
		Name: "fill-holes", Label: "Fill holes", Group: InputGroup, Advanced: true,
		Default: "0", Max: 10000, Integer: true, LogFrom: 1,
		Help:     "Holes of up to this many depth pixels inside one surface are filled.",
		intField: func(o *Options) *int { return &o.FillHoles },
	}, {
		Name: "align-image", Label: "Align image", Group: InputGroup, Advanced: true, Only: Robust,
		Default: string(AutoAlign), Choices: []string{string(AutoAlign), string(NoAlign)},
		Help:        "auto estimates the image's shift and scale against the depth, unless they are given.",
		stringField: func(o *Options) *string { return (*string)(&o.AlignImage) },
	}, {
		Name: "image-shift-x", Label: "Image shift x", Group: InputGroup, Advanced: true, Default: "0", Min: -100, Max: 100,
		Help:       "The image lies this many depth pixels to the right of the depth, and is moved back.",
		floatField: func(o *Options) *float64 { return &o.ImageShiftX },
	}, {
		Name: "image-shift-y", Label: "Image shift y", Group: InputGroup, Advanced: true, Default: "0", Min: -100, Max: 100,
		Help:       "The image lies this many depth pixels below the depth, and is moved back.",
		floatField: func(o *Options) *float64 { return &o.ImageShiftY },
	}, {
		Name: "image-scale", Label: "Image scale", Group: InputGroup, Advanced: true, Default: "1", Min: 0.5, Max: 2,
		Help:       "The image is magnified by this factor about its centre, and is scaled back.",
		floatField: func(o *Options) *float64 { return &o.ImageScale },
	}, {
		Name: energySettingName, Label: "Energy", Group: SolverGroup, Default: string(Robust),
		Choices:     []string{string(Robust), string(Wu), string(None)},
		Help:        "robust is the more accurate; wu is that of Wu et al. 2014, as Opt minimises it; none leaves only --terms.",
		stringField: func(o *Options) *string { return (*string)(&o.Energy) },
	}, {
		Name: "solver", Label: "Minimiser", Group: SolverGroup, Default: string(LBFGS),
		Choices:     []string{string(LBFGS), string(GaussNewton)},
		Help:        "lbfgs is the faster; gauss-newton with conjugate gradients is Opt's method.",
		stringField: func(o *Options) *string { return (*string)(&o.Solver) },
	}, {
		Name: iterationsSettingName, Label: "Iterations", Group: SolverGroup, Default: strconv.Itoa(Options{}.getDefaultIterations()),
		Max: 10000, Integer: true, LogFrom: 1,
		Help:     "The most steps that a run takes.",
		intField: func(o *Options) *int { return &o.Iterations },
	}, {
		Name: "linear-iterations", Label: "CG steps", Group: SolverGroup, Advanced: true,
		Default: "10", Min: 1, Max: 1000, Integer: true, LogFrom: 1,
		Help:     "Conjugate-gradient steps in each Gauss-Newton step; CG restarts every 64.",
		intField: func(o *Options) *int { return &o.LinearIterations },
	}, {
		Name: "stop-at-energy", Label: "Stop at energy", Group: SolverGroup, Advanced: true,
		Default: "0", Max: 1e12, LogFrom: 1,
		Help:       "A run ends once the energy is this low; 0 never ends it.",
		floatField: func(o *Options) *float64 { return &o.StopAtEnergy },
	},
}
