package sfs

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestEveryOptionHasASetting(t *testing.T) {
	if fields := reflect.TypeFor[Options]().NumField(); fields != len(generalSettings)+3 { // Light, the parameters' values and the user's terms
		t.Errorf("%d fields, but %d settings", fields, len(generalSettings))
	}
	if err := DefaultOptions().Validate(); err != nil {
		t.Error(err)
	}
}

func TestOptionsRoundTripThroughJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 200 {
		var expected, actual Options
		for _, s := range builtInSettings {
			if s.Choices == nil {
				s.SetNumber(&expected, s.Max*math.Pow(random.Float64(), 8))
			} else if err := s.Parse(&expected, s.Choices[random.IntN(len(s.Choices))]); err != nil {
				t.Fatal(err)
			}
		}
		if i%2 == 0 {
			expected.Light = &Light{random.NormFloat64(), 8: random.NormFloat64()}
		}
		text, err := json.Marshal(expected)
		if err == nil {
			err = json.Unmarshal(text, &actual)
		}
		if err != nil || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("%s came back as %+v (%v)", text, actual, err)
		}
	}
}

func TestInvalidOptionsAreNamedInTheError(t *testing.T) {
	for text, expected := range map[string]string{
		`{"energy": "best"}`:                "robust or wu",
		`{"iterations": 2.5}`:               "an integer",
		`{"shading-weight": -1}`:            "shading-weight",
		`{"shading_weight": 1}`:             "no setting called",
		`{"light": [1,0,0,0,0,0,0,0,null]}`: "nine numbers",
		`{"light": [1, 2]}`:                 "nine numbers",
	} {
		if err := json.Unmarshal([]byte(text), new(Options)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s gives %v, which should say %q", text, err, expected)
		}
	}
}

func TestIterationsFollowTheEnergyUnlessTheyAreGiven(t *testing.T) {
	for text, expected := range map[string]int{`{"energy": "wu"}`: 72, `{"iterations": 40, "energy": "wu"}`: 40, `{}`: DefaultOptions().getDefaultIterations()} {
		var o Options
		if err := json.Unmarshal([]byte(text), &o); err != nil || o.Iterations != expected {
			t.Errorf("%s gives %d iterations, expected %d: %v", text, o.Iterations, expected, err)
		}
	}
}
