package session

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chiaro/chiaro/sfs"
)

// Job is everything that decides a result.
type Job struct {
	Frame   *sfs.Frame
	Options sfs.Options
}

// JobOf returns the job that made a snapshot.
func JobOf(s *sfs.Snapshot) Job { return Job{s.Frame, s.Options} }

// Difference is a setting that two jobs do not share.
type Difference struct {
	Label    string
	From, To string
}

// ListDifferences lists what changes from job a to job b.
func ListDifferences(a, b Job) []Difference {
	var list []Difference
	if a.Frame.Depth != b.Frame.Depth {
		list = append(list, Difference{"Input", "earlier", "current"})
	} else if !sameMask(a.Frame.Mask, b.Frame.Mask) {
		list = append(list, Difference{"Mask", describeMask(a.Frame.Mask), describeMask(b.Frame.Mask)})
	}
	for _, s := range b.Options.AllSettings() {
		if from, to := s.Format(&a.Options), s.Format(&b.Options); from != to {
			list = append(list, Difference{s.Label, from, to})
		}
	}
	if from, to := a.Options.TermsText(), b.Options.TermsText(); from != to {
		list = append(list, Difference{"Terms", describeTerms(from), describeTerms(to)})
	}
	switch from, to := a.Options.Light, b.Options.Light; {
	case from == nil && to != nil:
		list = append(list, Difference{"Light", "fitted", "fixed"})
	case from != nil && to == nil:
		list = append(list, Difference{"Light", "fixed", "fitted"})
	case from != nil && *from != *to:
		list = append(list, Difference{"Light", "fixed", "edited"})
	}
	return list
}

// describeTerms returns a short digest of a terms file.
func describeTerms(text string) string {
	if text == "" {
		return "none"
	}
	return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text)))
}

func sameMask(a, b *sfs.Map) bool {
	return a == b || a != nil && b != nil && a.SameSize(b) && slices.Equal(a.Values, b.Values)
}

func describeMask(m *sfs.Map) string {
	if m == nil {
		return "none"
	}
	kept := 0
	for _, v := range m.Plane(0) {
		if v > 0 {
			kept++
		}
	}
	return fmt.Sprintf("%.3g%%", 100*float64(kept)/float64(m.Width*m.Height))
}

// FormatFlags returns the command-line flags that turn the default options into o, but for --terms,
// which needs a file.
func FormatFlags(o sfs.Options) []string {
	var flags []string
	defaults := sfs.DefaultOptionsFor(o.StopAtEnergy)
	for _, s := range o.AllSettings() {
		switch value := s.Format(&o); {
		case value == s.Format(&defaults):
		case !slices.ContainsFunc(sfs.Settings, func(flag sfs.Setting) bool { return flag.Name == s.Name }):
			flags = append(flags, "--parameter", s.Name+"="+value)
		default:
			flags = append(flags, "--"+s.Name, value)
			_ = s.Parse(&defaults, value) // as the flag would: the energy decides the default of the iterations
		}
	}
	if o.Light != nil {
		numbers := make([]string, len(o.Light))
		for i, v := range o.Light {
			numbers[i] = strconv.FormatFloat(v, 'g', -1, 64)
		}
		flags = append(flags, "--light", strings.Join(numbers, ","))
	}
	return flags
}
