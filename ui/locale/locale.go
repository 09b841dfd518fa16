// Package locale keeps Fyne from logging an error at the start of every command under the locale
// C.UTF-8, which containers and servers often have. Import it for that effect.
//
// Fyne reads the locale while it is initialised. Go initialises the ready package whose path sorts
// first, and this one needs only the standard library, so it comes before golang.org/x/text, which
// Fyne waits for.
package locale

import (
	"cmp"
	"os"
	"strings"
)

func init() {
	locale := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	if strings.HasPrefix(locale, "C.") && os.Getenv("LANGUAGE") == "" {
		_ = os.Setenv("LANGUAGE", "en") // at worst the error is logged
	}
}
