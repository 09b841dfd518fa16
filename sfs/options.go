package sfs

import (
	"cmp"
	"fmt"

	"github.com/chiaro/chiaro/sfs/energy"
	"github.com/chiaro/chiaro/sfs/energy/terms"
)

// Method names a minimiser.
type Method string

// The minimisers.
const (
	LBFGS       Method = "lbfgs"
	GaussNewton Method = "gauss-newton"
)

// Alignment says whether the image's misregistration is estimated.
type Alignment string

// The choices of alignment.
const (
	AutoAlign Alignment = "auto"
	NoAlign   Alignment = "off"
)

// Options holds everything that decides a result, besides the frame. Start from [DefaultOptions].
// [Options.Settings] gives each value's meaning and range. Options are comparable.
type Options struct {
	Energy           Energy // see SetEnergy
	Solver           Method
	Iterations       int
	LinearIterations int
	StopAtEnergy     float64

	MinDepth, MaxDepth float64
	SizeLimit          int
	MaxSize            int
	FillHoles          int

	// ImageShiftX, ImageShiftY and ImageScale are the image's misregistration, which is undone. If
	// they are 0, 0 and 1, and AlignImage is AutoAlign, they are estimated.
	ImageShiftX, ImageShiftY, ImageScale float64
	AlignImage                           Alignment

	// Light, when set, is used as it is in place of a fitted one.
	Light *Light

	// values holds the terms' weights and the energies' parameters.
	values energy.Values
	// terms is the user's terms file, or nil. Options share it, and with it its compiled programs.
	terms *terms.File
}

// DefaultOptions returns the options that suit most frames.
func DefaultOptions() Options {
	var o Options
	for _, s := range generalSettings {
		s.Reset(&o)
	}
	return o
}

// DefaultOptionsFor returns the defaults of a run that is to stop at an energy. Unless that is 0, it
// may take more steps than others.
func DefaultOptionsFor(target float64) Options {
	o := DefaultOptions()
	if target > 0 {
		o.Iterations = 1000
	}
	return o
}

// generalIterations is the default of Iterations for an energy that declares none.
const generalIterations = 72

func (o Options) getDefaultIterations() int {
	return cmp.Or(o.getBaseDefinition().DefaultIterations, generalIterations)
}

// SetEnergy selects an energy. If Iterations is the former energy's default, it becomes the new one's.
func (o *Options) SetEnergy(name Energy) {
	wasDefault := o.Iterations == o.getDefaultIterations()
	if o.Energy = name; wasDefault {
		o.Iterations = o.getDefaultIterations()
	}
}

// Weight returns the factor on the named term's calibrated strength: 1 suits any unit, distance,
// resolution and exposure, and 0 switches the term off.
func (o Options) Weight(term string) float64 { return o.values.Weight(Term{Name: term}) }

// SetWeight sets the named term's weight. Validate checks the name and the range.
func (o *Options) SetWeight(term string, weight float64) {
	o.values = o.values.With(Term{Name: term}.Weight(), weight)
}

// Set parses text as the value of the named setting or parameter.
func (o *Options) Set(name, text string) error {
	s, ok := o.FindSetting(name)
	if !ok {
		return newUnknownSettingError(name)
	}
	return s.Parse(o, text)
}

func newUnknownSettingError(name string) error {
	return fmt.Errorf("there is no setting called %q", name)
}

// Validate reports the first option that is out of its range, or the first fault in the user's terms.
func (o Options) Validate() error {
	for _, s := range generalSettings {
		if err := s.Parse(&o, s.Format(&o)); err != nil {
			return err
		}
	}
	for name, value := range o.values.All() {
		if err := o.Set(name, formatNumber(value)); err != nil {
			return err
		}
	}
	if err := o.Light.Validate(); err != nil {
		return err
	}
	return o.validateTerms()
}
