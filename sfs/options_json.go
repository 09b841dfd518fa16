package sfs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	lightKey      = "light"
	parametersKey = "parameters"
	termsKey      = "terms"
)

// MarshalJSON writes one key for each setting, "parameters" with every parameter of the energy and
// the changed ones of other energies, "light" where the light is fixed, and "terms" with the text
// of the user's terms.
func (o Options) MarshalJSON() ([]byte, error) {
	keys, parameters := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	for _, s := range o.AllSettings() {
		switch text := s.Format(&o); {
		case s.Choices != nil:
			keys[s.Name] = json.RawMessage(strconv.Quote(text))
		case s.Group != ParametersGroup:
			keys[s.Name] = json.RawMessage(text)
		case s.Affects(o) || text != s.Default:
			parameters[s.Name] = json.RawMessage(text)
		}
	}
	var err error
	if keys[parametersKey], err = json.Marshal(parameters); err != nil {
		return nil, err
	}
	if o.Light != nil {
		if keys[lightKey], err = json.Marshal(o.Light); err != nil {
			return nil, err
		}
	}
	if o.terms != nil {
		if keys[termsKey], err = json.Marshal(o.TermsText()); err != nil {
			return nil, err
		}
	}
	return json.Marshal(keys)
}

// UnmarshalJSON reads what MarshalJSON writes. A missing key takes its default.
func (o *Options) UnmarshalJSON(data []byte) (err error) {
	var keys, parameters map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return err
	}
	options := DefaultOptions()
	if value, ok := keys[lightKey]; ok {
		if options.Light, err = decodeLight(value); err != nil {
			return err
		}
	}
	if value, ok := keys[parametersKey]; ok && json.Unmarshal(value, &parameters) != nil {
		return fmt.Errorf("%s must be an object of names and numbers", parametersKey)
	}
	if value, ok := keys[termsKey]; ok {
		var text string
		if json.Unmarshal(value, &text) != nil {
			return fmt.Errorf("%s must be the text of a terms file", termsKey)
		}
		if err := options.SetTerms(text); err != nil {
			return fmt.Errorf("%s: %w", termsKey, err)
		}
	}
	delete(keys, termsKey)
	delete(keys, lightKey)
	delete(keys, parametersKey)
	for _, object := range []map[string]json.RawMessage{keys, parameters} {
		for _, name := range slices.Sorted(maps.Keys(object)) {
			if err := options.Set(name, strings.Trim(string(object[name]), `"`)); err != nil {
				return err
			}
		}
	}
	*o = options
	return nil
}

// decodeLight reads nine numbers, or null for no light.
func decodeLight(data []byte) (*Light, error) {
	var numbers []*float64 // a plain float would take a null as 0
	err := json.Unmarshal(data, &numbers)
	if err == nil && numbers == nil {
		return nil, nil
	}
	var light Light
	if err != nil || len(numbers) != len(light) || slices.Contains(numbers, nil) {
		return nil, fmt.Errorf("%s must be a list of nine numbers", lightKey)
	}
	for i, v := range numbers {
		light[i] = *v
	}
	return &light, nil
}
