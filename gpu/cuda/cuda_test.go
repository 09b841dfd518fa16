//go:build cuda

package cuda

import (
	"debug/elf"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/cu"
)

// With the wrong linker flags, a build without the driver's library calls address 0 on a real GPU.
func TestDriverCallsBindAtRunTime(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, err := elf.Open(self)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close() //nolint:errcheck // only read
	symbols, err := program.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "cuInit" }) {
		t.Error("cuInit is not a dynamic symbol: build with the Makefile's CGO_LDFLAGS")
	}
}

func TestSplitEntries(t *testing.T) {
	shared, entries := splitEntries(".version 8.1\n.visible .entry a(\n)\n{\n\t{\n\t}\n}\n.func f\n.visible .entry b()\n{\n}\n")
	expected := map[string]string{"a": ".visible .entry a(\n)\n{\n\t{\n\t}\n}\n", "b": ".visible .entry b()\n{\n}\n"}
	if shared != ".version 8.1\n.func f\n" || !maps.Equal(entries, expected) {
		t.Errorf("got %q and %q", shared, entries)
	}
}

func TestUnsupportedDriverOrDeviceGivesAdvice(t *testing.T) {
	for expected, err := range map[string]error{
		"CUDA 11.4, which is too old: update": (&Context{DriverVersion: 11040}).checkSupport(86, true),
		"the GTX 980 is too old":              (&Context{DriverVersion: 12020, Name: "GTX 980"}).checkSupport(52, true),
		"no cooperative launch":               (&Context{DriverVersion: 12020}).checkSupport(86, false),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v should say %q", err, expected)
		}
	}
	if err := (&Context{DriverVersion: minDriverVersion}).checkSupport(minCapability, true); err != nil {
		t.Error(err)
	}
}

func TestErrorsNameOperationAndRemedy(t *testing.T) {
	if _, err := Open(); err != nil {
		t.Skip("no GPU: ", err)
	}
	for _, err := range []error{cu.IllegalAddress, code(700)} {
		if got := wrapError("computing", err).Error(); !strings.Contains(got, "illegal memory access") || !strings.Contains(got, "--backend cpu") {
			t.Error(got)
		}
	}
}
