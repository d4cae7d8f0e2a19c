package store

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sessioncore/sessioncore"
)

// MaxNameSize is the most bytes in a collection, an id or a lease name. It
// leaves room for a suffix in a file name.
const MaxNameSize = 200

// CheckName returns ErrInvalid unless name can be a collection, an id or a
// lease name. Names may become file names, so one that is empty, over-long or
// not UTF-8, or that holds a slash, a backslash, ".." or a control character,
// is refused by every backend.
func CheckName(name string) error {
	var cause string
	switch {
	case name == "" || name == ".":
		cause = "it is empty or a lone dot"
	case len(name) > MaxNameSize:
		return fmt.Errorf("id %.24q…: %w: %d bytes, at most %d", name, sessioncore.ErrInvalid, len(name), MaxNameSize)
	case strings.ContainsAny(name, `/\`) || strings.Contains(name, ".."):
		cause = `it holds "/", "\" or ".."`
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		cause = "it holds a control character or is not UTF-8"
	default:
		return nil
	}
	return fmt.Errorf("id %q: %w: %s", name, sessioncore.ErrInvalid, cause)
}
