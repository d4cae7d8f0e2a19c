package store

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// A Position is a place in a log. On every backend it counts the bytes before
// that place, with one line feed after each entry, so a position stays good
// when a log moves to another backend.
type Position int64

// AtEnd makes an append unconditional.
const AtEnd Position = -1

// ErrTorn is the [Entry.Damage] of a last line that was not written whole. The
// next append sets that line aside.
var ErrTorn = fmt.Errorf("%w: the last line is unfinished", sessioncore.ErrCorrupt)

// An Entry is one line of a log. What other programs wrote to a file is passed
// on as it is, so Data may be empty, end in a carriage return or not be JSON.
type Entry struct {
	// Data is the line without its line feed.
	Data []byte
	// Start is where the entry starts, and Next where to read on. For a torn
	// line, which may yet be finished, Next equals Start.
	Start, Next Position
	// Damage is set for a line that the backend cannot deliver: ErrTorn, or
	// ErrLimit for one of more than MaxValueSize bytes. Reading goes on.
	Damage error
}

// LogInfo describes a log.
type LogInfo struct {
	ID string
	// End is the position after the last whole entry.
	End Position
	// Stamp changes whenever the content does, even if the log is replaced by
	// one of the same length. It is opaque.
	Stamp string
}

// CheckEntries returns the error that [Store.Append] owes for malformed
// arguments. It is for backends. Each entry must be a JSON object on one line;
// for speed, only the braces and the absence of a line feed are checked.
func CheckEntries(collection, id string, entries [][]byte) error {
	if err := errors.Join(CheckName(collection), CheckName(id)); err != nil {
		return err
	}
	if len(entries) == 0 {
		return fmt.Errorf("log %s/%s: %w: nothing to append", collection, id, sessioncore.ErrInvalid)
	}
	for _, e := range entries {
		if len(e) > MaxValueSize {
			return fmt.Errorf("log %s/%s: %w: an entry of %d bytes, at most %d", collection, id, sessioncore.ErrLimit, len(e), MaxValueSize)
		}
		if len(e) < 2 || e[0] != '{' || e[len(e)-1] != '}' || bytes.IndexByte(e, '\n') >= 0 {
			return fmt.Errorf("log %s/%s: %w: an entry must be a JSON object on one line", collection, id, sessioncore.ErrInvalid)
		}
	}
	return nil
}
