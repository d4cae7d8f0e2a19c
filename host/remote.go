package host

import (
	"context"
	"fmt"
	"iter"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
)

// Model returns [Config.Model], which may be nil.
func (h *Host) Model() stream.Model { return h.cfg.Model }

// Follow is [Session.Follow] for a reader who may lose its connection. The
// session need not exist yet. start is from, with [store.AtEnd] resolved, so the
// reader has a position to come back to before its first event. A position that
// the transcript has not reached is ErrInvalid.
func (h *Host) Follow(ctx context.Context, id string, from store.Position) (start store.Position, events iter.Seq2[Event, error], err error) {
	info, err := h.cfg.Store.Stat(ctx, store.Transcripts, id)
	if err := ignore(err, sessioncore.ErrNotFound); err != nil {
		return 0, nil, err
	}
	if from == store.AtEnd {
		from = info.End
	}
	if from < 0 || from > info.End {
		return 0, nil, fmt.Errorf("following %s: %w: position %d is not between 0 and %d", id, sessioncore.ErrInvalid, from, info.End)
	}
	return from, (&Session{h: h, id: id}).Follow(ctx, from), nil
}
