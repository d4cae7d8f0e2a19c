package transcript

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"github.com/sessioncore/sessioncore/store"
)

// A cursor is a place in a transcript that can tell whether what it has read
// is still there.
type cursor struct {
	next store.Position
	// The last line read. If it is chained, it vouches for all before it.
	lastStart store.Position
	lastSum   [sha256.Size]byte
	chained   bool
}

// intact reports whether the log still holds what the cursor has passed.
func (c *cursor) intact(ctx context.Context, s store.Store, log store.LogInfo) (bool, error) {
	if log.End < c.next || c.lastSum == [sha256.Size]byte{} {
		return log.End >= c.next, nil
	}
	for entry, err := range s.Read(ctx, store.Transcripts, log.ID, c.lastStart) {
		return err == nil && entry.Start == c.lastStart && sha256.Sum256(entry.Data) == c.lastSum, err
	}
	return false, nil
}

// advance passes the lines after the cursor to visit, until that returns false.
// Each comes with the place where it starts, and with its event or its damage.
func (c *cursor) advance(ctx context.Context, s store.Store, id string, visit func(store.Position, Event, error) bool) error {
	var last store.Entry
	defer func() {
		if last.Next > 0 {
			c.lastStart, c.lastSum = last.Start, sha256.Sum256(last.Data)
		}
	}()
	for entry, err := range s.Read(ctx, store.Transcripts, id, c.next) {
		if err != nil {
			return err
		}
		r, damage := parseRecord(entry)
		if !errors.Is(entry.Damage, store.ErrTorn) {
			last, c.next, c.chained = entry, entry.Next, damage == nil && startsWith(r.hash, '"')
		}
		if !errors.Is(damage, errBlank) && !visit(entry.Start, r.Event, damage) {
			break
		}
	}
	return nil
}

// A follower keeps something that is computed from a transcript up to date.
type follower struct {
	cursor
	stamp   string
	skipped []Damage
}

// catchUp passes the events that are new to add. Unless it is sure that the
// log has only grown, it calls reset and starts again.
func (f *follower) catchUp(ctx context.Context, s store.Store, log store.LogInfo, reset func(), add func(Event, store.Position)) (err error) {
	if f.stamp != "" && f.stamp == log.Stamp {
		return nil
	}
	grown := f.chained && log.End > f.next
	if grown {
		if grown, err = f.intact(ctx, s, log); err != nil {
			return err
		}
	}
	if !grown {
		*f = follower{}
		reset()
	}
	// A torn line is read again.
	f.skipped = slices.DeleteFunc(f.skipped, func(d Damage) bool { return d.Offset >= f.next })
	f.stamp = ""
	err = f.advance(ctx, s, log.ID, func(at store.Position, e Event, damage error) bool {
		if damage != nil {
			f.skipped = append(f.skipped, Damage{at, damage})
		} else {
			add(e, at)
		}
		return true
	})
	if err == nil {
		f.stamp = log.Stamp
	}
	return err
}
