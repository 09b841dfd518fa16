package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHeaderIsFresh(t *testing.T) {
	expected, err := translateDirectory("..")
	if err != nil {
		t.Fatal(err)
	}
	if header, err := os.ReadFile("../../../../gpu/kernels/bundle_gen.cuh"); err != nil || string(header) != expected {
		t.Errorf("gpu/kernels/bundle_gen.cuh is stale: run make generate (read error: %v)", err)
	}
}

func TestTranslatorRejectsConstructsThatDifferInCPlusPlus(t *testing.T) {
	for _, body := range []string{"a, b = b, a", "p = &a", "{ a := a + 1; b = a }", "defer f(a, b, p)"} {
		directory := t.TempDir()
		if err := os.WriteFile(filepath.Join(directory, "f.go"), []byte("package p\nfunc f(a, b float64, p *float64) {\n"+body+"\n}"), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := translateDirectory(directory); err == nil || !strings.Contains(err.Error(), "f.go:3:") {
			t.Errorf("%s: error %v, expected one for line 3", body, err)
		}
	}
}
