package transcript

import (
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// MaxTitleSize is the most bytes in a title that [Start] or [Store.Rename]
// takes. Titles stay in memory and show in every list.
const MaxTitleSize = 4 << 10

// CheckTitle returns ErrLimit for a title of more than [MaxTitleSize].
func CheckTitle(title string) error {
	if len(title) > MaxTitleSize {
		return fmt.Errorf("%w: a title of %d bytes, at most %d", sessioncore.ErrLimit, len(title), MaxTitleSize)
	}
	return nil
}
