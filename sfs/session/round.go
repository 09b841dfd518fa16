package session

import "strconv"

// RoundForDisplay returns v rounded to three significant decimal digits, so that it formats compactly.
func RoundForDisplay(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64) // it has just been formatted
	return v
}
