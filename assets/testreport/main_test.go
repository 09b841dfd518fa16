package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func encodeRun(action string, messages ...string) io.Reader {
	events := []event{{Action: "start", Package: "p"}}
	for _, message := range messages {
		events = append(events, event{"output", "p", "TestX", "    x_test.go:12: " + message + "\n"})
	}
	var text strings.Builder
	for _, e := range append(events, event{"output", "p", "TestX", "--- SKIP: TestX (0.00s)\n"}, event{action, "p", "TestX", ""}, event{Action: "pass", Package: "p"}) {
		_ = json.NewEncoder(&text).Encode(e)
	}
	return strings.NewReader(text.String())
}

func TestOnlyPermittedSkipsPass(t *testing.T) {
	for name, c := range map[string]struct {
		run             io.Reader
		hasData, passes bool
	}{
		"pass":                {encodeRun("pass"), true, true},
		"failure":             {encodeRun("fail", "no GPU"), true, false},
		"no GPU":              {encodeRun("skip", "no GPU: no driver"), true, true},
		"no GL":               {encodeRun("skip", "no picture can be drawn: no context"), true, false},
		"no GL after a log":   {encodeRun("skip", "no GPU, so using the CPU", "no X display"), true, false},
		"data present":        {encodeRun("skip", "skipped: CHIARO_DATA is unset"), true, false},
		"data absent":         {encodeRun("skip", "skipped: CHIARO_DATA is unset"), false, true},
		"no reason":           {encodeRun("skip"), false, false},
		"no events":           {strings.NewReader(""), false, false},
		"interrupted go test": {io.MultiReader(encodeRun("pass"), strings.NewReader(`{"Action":"start","Package":"q"}`)), false, false},
	} {
		if err := reportEvents(c.run, io.Discard, c.hasData); (err == nil) != c.passes {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
