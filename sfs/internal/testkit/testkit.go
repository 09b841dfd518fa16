// Package testkit finds what tests need from outside the repository, and skips them without it.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Data returns a path under the directory that CHIARO_DATA names.
func Data(t testing.TB, path string) string {
	t.Helper()
	directory := os.Getenv("CHIARO_DATA")
	if directory == "" {
		t.Skip("skipped: CHIARO_DATA is unset")
	}
	return filepath.Join(directory, path)
}

// Need skips the test unless all programs are installed.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("skipped: %s is not installed", program)
		}
	}
}

// Python returns an interpreter that has the modules, which are separated by commas.
func Python(t testing.TB, modules string) string {
	t.Helper()
	const probe = "import sys, importlib.util as u; sys.exit(not all(u.find_spec(m) for m in sys.argv[1].split(',')))"
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", probe, modules).Run() == nil {
			return python
		}
	}
	t.Skipf("skipped: there is no python3 with %s", modules)
	return ""
}

// Run runs a program and returns its output. The test fails if the program does.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// File writes a file into a directory and returns its path.
func File[T string | []byte](t testing.TB, directory, name string, content T) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}
