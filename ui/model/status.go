package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Status holds the messages for the user: a transient one in the status bar, and a persistent banner.
type Status struct {
	Message string
	IsError bool
	Banner  Banner

	// OnMessage redraws the status bar alone.
	OnMessage func()
	// OnAlert shows an error in a modal dialog.
	OnAlert func(title string, err error)

	loop       *Loop
	generation int // incremented by each message, so that only the newest timer clears it
}

// Banner is a message that stays until it is dismissed. The zero Banner is hidden.
type Banner struct {
	Text string
	// Action, if not nil, is offered as a button with the text ActionLabel.
	ActionLabel string
	Action      func()
}

const messageTimeout = 7 * time.Second

// ShowMessage shows a transient message.
func (s *Status) ShowMessage(message string) { s.setMessage(message, false) }

// ShowError shows a transient error.
func (s *Status) ShowError(err error) { s.setMessage(FormatError(err), true) }

// FormatError returns an error's text with exactly one full stop at its end.
func FormatError(err error) string { return strings.TrimSuffix(err.Error(), ".") + "." }

func (s *Status) setMessage(message string, isError bool) {
	s.Message, s.IsError = strings.ReplaceAll(message, "\n", " "), isError
	s.generation++
	generation := s.generation
	s.loop.PostAfter(messageTimeout, func() {
		if generation == s.generation {
			s.Message = ""
			s.OnMessage()
		}
	})
	s.OnMessage()
}

// ParseNumber parses a finite number that the user typed, and shows an error if text is not one.
func (s *Status) ParseNumber(text string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		s.ShowError(fmt.Errorf("%q is not a number", text))
		return 0, false
	}
	return value, true
}
