package betaflags

import (
	"fmt"
	"regexp"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// MaxNameSize is the most bytes in a flag.
const MaxNameSize = store.MaxNameSize

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9-]*-\d{4}-\d{2}-\d{2}$`)

// CheckName returns ErrInvalid unless flag is a lower-case feature name followed
// by a date, and ErrLimit if it is longer than [MaxNameSize].
func CheckName(flag string) error {
	if len(flag) > MaxNameSize {
		return fmt.Errorf("beta flag %.24q…: %w: %d bytes, at most %d", flag, sessioncore.ErrLimit, len(flag), MaxNameSize)
	}
	if !namePattern.MatchString(flag) {
		return fmt.Errorf("beta flag %q: %w: want <feature>-YYYY-MM-DD in lower case", flag, sessioncore.ErrInvalid)
	}
	return nil
}
