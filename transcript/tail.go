package transcript

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// TailOptions say where [Store.Tail] starts and what it yields. The zero value
// follows all new events.
type TailOptions struct {
	// FromStart starts at the first event, and From, if it is above zero, at
	// an earlier [Event.Next].
	FromStart bool
	From      store.Position
	// Types keeps only these types. Empty keeps all.
	Types []EventType
	// Since keeps only the events at or after this time.
	Since time.Time
	// Once ends the sequence at the present end instead of following.
	Once bool
	// PollInterval is the longest wait between two looks. Zero is one second.
	PollInterval time.Duration
}

func (o TailOptions) keeps(e Event) bool {
	return (len(o.Types) == 0 || slices.Contains(o.Types, e.Type)) && !e.Time.Before(o.Since)
}

// Tail yields a transcript's events as they come; "new" counts from when Tail
// returns. It holds back an unfinished line, waits for a missing transcript
// (with Once, that is ErrNotFound), and starts again if the transcript shrinks
// or is replaced. When ctx ends, the sequence ends without an error.
func (s *Store) Tail(ctx context.Context, id string, o TailOptions) iter.Seq2[Event, error] {
	start, err := s.tailStart(ctx, id, o)
	return func(yield func(Event, error) bool) {
		failure := err
		if failure == nil {
			t := tail{Store: s, TailOptions: o, id: id, cursor: cursor{next: start}, yield: yield}
			failure = t.run(ctx)
		}
		if failure != nil && ctx.Err() == nil {
			yield(Event{}, wrap(id, failure))
		}
	}
}

func (s *Store) tailStart(ctx context.Context, id string, o TailOptions) (store.Position, error) {
	if o.From < 0 {
		return 0, fmt.Errorf("%w: the offset %d is negative", sessioncore.ErrInvalid, o.From)
	}
	if o.FromStart || o.From > 0 {
		return o.From, nil
	}
	log, err := s.store.Stat(ctx, store.Transcripts, id)
	if errors.Is(err, sessioncore.ErrNotFound) {
		return 0, nil
	}
	return log.End, err
}

type tail struct {
	*Store
	TailOptions
	cursor
	id, stamp string
	yield     func(Event, error) bool
	stopped   bool
}

func (t *tail) run(ctx context.Context) error {
	if t.Once {
		return t.look(ctx)
	}
	poller := store.NewPoller(t.store, store.Topic{Collection: store.Transcripts, Log: t.id}, t.PollInterval)
	defer poller.Stop()
	for {
		if err := t.look(ctx); errors.Is(err, sessioncore.ErrNotFound) {
			t.cursor, t.stamp = cursor{}, ""
		} else if err != nil || t.stopped {
			return err
		}
		if err := poller.Wait(ctx); err != nil {
			return err
		}
	}
}

func (t *tail) look(ctx context.Context) error {
	log, err := t.store.Stat(ctx, store.Transcripts, t.id)
	if err != nil || t.stamp != "" && log.Stamp == t.stamp {
		return err
	}
	t.stamp = log.Stamp
	visit := func(at store.Position, e Event, damage error) bool {
		if damage != nil {
			t.warn(ctx, t.id, Damage{at, damage})
		} else if t.keeps(e) {
			t.stopped = !t.yield(e, nil)
		}
		return !t.stopped
	}
	if err := t.advance(ctx, t.store, log, visit); !errors.Is(err, errReplaced) {
		return err
	}
	t.cursor = cursor{}
	return t.advance(ctx, t.store, log, visit)
}

// warn logs a skipped line, unless it may just be on its way.
func (s *Store) warn(ctx context.Context, id string, d Damage) {
	if !errors.Is(d.Cause, store.ErrTorn) {
		s.logger.WarnContext(ctx, "skipped a damaged line", "transcript", id, "offset", d.Offset, "cause", d.Cause)
	}
}
