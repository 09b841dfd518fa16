// Command testreport prints the output of go test -json, and fails if a test failed or was skipped
// for a reason that CI is expected to remove, such as a missing display, tool or data set.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
)

// permittedSkips matches the reasons that depend on hardware or privileges, and those of helper tests.
// A skip for any other reason is an error, so that a new one has to be justified here.
var permittedSkips = regexp.MustCompile(`(?i)no GPU|no CUDA|this GPU |not run on the GPU|this is the CPU|this CPU |` +
	`no small disk|no child process|runs within|helper process`)

type event struct{ Action, Package, Test, Output string }

func main() {
	if err := reportEvents(os.Stdin, os.Stdout, os.Getenv("CHIARO_DATA") != ""); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// reportEvents copies the packages' summaries and the failed tests' output to w.
func reportEvents(r io.Reader, w io.Writer, hasData bool) error {
	var errs []error
	outputs, running, passedCount := map[event]string{}, map[string]bool{}, 0
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<26)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Action: "build-output", Output: lines.Text() + "\n"}
		}
		test := event{Package: e.Package, Test: e.Test}
		switch e.Action {
		case "start":
			running[e.Package] = true
		case "build-output":
			_, _ = io.WriteString(w, e.Output)
		case "output":
			if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
				outputs[test] += e.Output
			}
		case "pass", "skip", "fail":
			if e.Action == "fail" || e.Test == "" && e.Action == "pass" {
				_, _ = io.WriteString(w, outputs[test])
			}
			switch reason := findSkipReason(outputs[test]); {
			case e.Action == "pass":
				passedCount++
			case e.Action == "fail":
				errs = append(errs, fmt.Errorf("failed: %s %s", e.Package, e.Test))
			case e.Test != "" && !permittedSkips.MatchString(reason) && (hasData || !strings.Contains(reason, "CHIARO_DATA")):
				errs = append(errs, fmt.Errorf("skipped, but must run here: %s %s: %s", e.Package, e.Test, reason))
			}
			if delete(outputs, test); e.Test == "" {
				delete(running, e.Package)
			}
		}
	}
	for _, output := range outputs { // of the tests that a timeout or a crash has cut short
		_, _ = io.WriteString(w, output)
	}
	if len(running) > 0 || passedCount == 0 {
		errs = append(errs, errors.New("go test did not run to its end"))
	}
	return errors.Join(append(errs, lines.Err())...)
}

var logPrefix = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: `)

// findSkipReason returns a test's last log message.
func findSkipReason(output string) string {
	output, _, _ = strings.Cut(output, "\n--- SKIP")
	messages := logPrefix.Split(output, -1)
	return strings.TrimSpace(messages[len(messages)-1])
}
