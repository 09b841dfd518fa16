package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestFileFlagGivenTwiceIsAnError(t *testing.T) {
	parse := func(args ...string) (*inputFlags, error) {
		flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
		f := addInputFlags(flags)
		return f, flags.Parse(args)
	}
	for _, flag := range []string{"--image", "--camera"} {
		if _, err := parse(flag, "first", flag, "second"); err == nil || !strings.Contains(err.Error(), "given twice, first as first") {
			t.Errorf("%s gave %v", flag, err)
		}
	}
	if f, err := parse("--image", "a", "--image", "a", "--bind", "x=1.png", "--bind", "y=2.png"); err != nil || f.given.Bind != "x=1.png;y=2.png" {
		t.Errorf("got %v, %v", f.given.Args(), err)
	}
}
