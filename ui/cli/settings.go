package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chiaro/chiaro/gpu"
	"github.com/chiaro/chiaro/sfs"
	"github.com/chiaro/chiaro/sfs/export"
	"github.com/chiaro/chiaro/sfs/format"
)

// settingsFlags holds what the SETTINGS flags were given.
type settingsFlags struct {
	values                              []settingValue
	parameters                          []string // NAME=VALUE
	file, preset, light, backend, terms string
}

// settingValue is the flag of one setting.
type settingValue struct {
	sfs.Setting
	text string // empty until it is given
}

func (v *settingValue) String() string { return v.Default }

func (v *settingValue) Set(text string) error {
	v.text = text
	return v.Parse(new(sfs.Options), text)
}

func (v *settingValue) Type() string {
	switch {
	case v.Choices != nil:
		return strings.Join(v.Choices, "|")
	case v.Integer:
		return "N"
	}
	return "X"
}

func addSettingsFlags(cmd *cobra.Command) *settingsFlags {
	f := &settingsFlags{values: make([]settingValue, len(sfs.Settings))}
	flags := cmd.Flags()
	complete := func(name string, words []string) {
		setCompletions(cmd, name, words)
	}
	flags.StringVar(&f.file, "settings", "", "start from the settings in a `run.json`")
	flags.StringVar(&f.preset, "preset", "", "start from the weights of a `PRESET`: "+strings.Join(presetNames(), ", "))
	complete("preset", presetNames())
	for i, s := range sfs.Settings {
		f.values[i].Setting = s
		flags.Var(&f.values[i], s.Name, s.Help)
		complete(s.Name, s.Choices)
	}
	flags.StringVar(&f.terms, "terms", "", "add the energy terms in `FILE`; none drops those of --settings")
	flags.StringArrayVar(&f.parameters, "parameter", nil, "set a constant of the energy or of --terms, as `NAME=VALUE`; chiaro parameters lists them")
	flags.StringVar(&f.light, "light", "", "fix the `LIGHT`: nine numbers, a light.json or a run.json")
	flags.StringVar(&f.backend, "backend", gpu.Auto, "where to solve: `auto|cuda|cpu`")
	complete("backend", []string{gpu.Auto, gpu.CUDA, gpu.CPU})
	return f
}

func presetNames() (names []string) {
	for _, p := range sfs.Presets {
		names = append(names, p.Name)
	}
	return names
}

// options returns the defaults, overlaid with the settings file, the preset and the single flags.
// It also returns the settings file's run, if there is one.
func (f *settingsFlags) options() (o sfs.Options, run *export.RunRecord, err error) {
	f.overlay(&o)
	o = sfs.DefaultOptionsFor(o.StopAtEnergy)
	if f.file != "" {
		if run, err = export.ReadRunRecord(f.file); err != nil {
			return o, nil, err
		}
		o = run.Settings
	}
	if f.preset != "" {
		i := slices.Index(presetNames(), f.preset)
		if i < 0 {
			return o, nil, fmt.Errorf("--preset must be one of %s, not %q", strings.Join(presetNames(), ", "), f.preset)
		}
		sfs.Presets[i].Apply(&o)
	}
	f.overlay(&o)
	if f.terms != "" {
		if err := loadTerms(&o, f.terms); err != nil {
			return o, nil, err
		}
	}
	for _, assignment := range f.parameters {
		if err := setParameter(&o, assignment); err != nil {
			return o, nil, fmt.Errorf("--parameter %s: %w", assignment, err)
		}
	}
	if f.light != "" {
		if o.Light, err = parseLight(f.light); err != nil {
			return o, nil, err
		}
	}
	return o, run, o.Validate()
}

// overlay stores the single flags that were given.
func (f *settingsFlags) overlay(o *sfs.Options) {
	for _, v := range f.values {
		if v.text != "" {
			_ = v.Parse(o, v.text) // Set has checked it
		}
	}
}

// loadTerms sets and compiles the terms in a file. An error starts with FILE:LINE:COLUMN, as editors expect.
func loadTerms(o *sfs.Options, path string) error {
	if path == string(sfs.None) {
		return o.SetTerms("")
	}
	text, err := format.ReadText(path)
	if err != nil {
		return fmt.Errorf("--terms: %w", err)
	}
	if err = o.SetTerms(text); err == nil {
		err = o.Validate()
	}
	if fault, ok := errors.AsType[*sfs.TermsError](err); ok {
		return fmt.Errorf("%s:%d:%d: %s", path, fault.Line, fault.Column, fault.Message)
	}
	return err
}

// setParameter applies NAME=VALUE. A parameter of another energy is an error, since it would have no effect.
func setParameter(o *sfs.Options, assignment string) error {
	name, value, hasValue := strings.Cut(assignment, "=")
	if !hasValue {
		return errors.New("expected NAME=VALUE")
	}
	setting, err := findSetting(*o, strings.TrimSpace(name))
	if err != nil {
		return err
	}
	return setting.Parse(o, value)
}

// findSetting returns the named setting or parameter of the options' energy.
func findSetting(o sfs.Options, name string) (sfs.Setting, error) {
	setting, ok := o.FindSetting(name)
	switch {
	case !ok:
		return setting, fmt.Errorf("the %s energy has no parameter %q; chiaro parameters lists them", o.Energy, name)
	case !setting.Affects(o) && setting.Only == "":
		return setting, fmt.Errorf("%s has no effect with --energy %s", name, o.Energy)
	case !setting.Affects(o):
		return setting, fmt.Errorf("%s is a parameter of the %s energy, but --energy is %s", name, setting.Only, o.Energy)
	}
	return setting, nil
}

// parseLight reads the value of --light: nine numbers, or a light.json or run.json.
func parseLight(text string) (*sfs.Light, error) {
	values, err := format.ParseNumbers(text)
	switch {
	case err != nil && strings.Count(text, ",") < len(sfs.Light{})-1:
		return export.ReadLight(text)
	case err != nil:
		return nil, fmt.Errorf("--light: %w", err)
	case len(values) != len(sfs.Light{}):
		return nil, fmt.Errorf("--light takes nine numbers or a light.json, not %d numbers", len(values))
	}
	return (*sfs.Light)(values), nil
}
