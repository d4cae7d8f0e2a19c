package trace

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/guard"
)

// MaxSinkBacklog is how many events may wait for the sink. It misses the ones
// beyond that.
const MaxSinkBacklog = 10_000

// A sink hands events to the caller's function. The Recorder's lock guards
// offer and stop.
type sink struct {
	queue   chan Event
	done    chan struct{}
	missed  atomic.Int64
	stopped bool
}

func startSink(o Options) *sink {
	s := &sink{queue: make(chan Event, MaxSinkBacklog), done: make(chan struct{})}
	report := func(err error) {
		if o.OnSinkError != nil {
			cause := err
			err = guard.Do("OnSinkError", func() error { o.OnSinkError(cause); return nil })
		}
		if err != nil {
			cmp.Or(o.Logger, slog.New(slog.DiscardHandler)).Warn("the trace sink failed", "cause", err)
		}
	}
	go func() {
		defer close(s.done)
		for e := range s.queue {
			if err := guard.Do("the trace sink", func() error { return o.Sink(e) }); err != nil {
				report(fmt.Errorf("trace event %d: %w", e.Seq, err))
			}
			if n := s.missed.Swap(0); n > 0 {
				report(fmt.Errorf("trace sink: %w: it missed %d events", sessioncore.ErrLagged, n))
			}
		}
	}()
	return s
}

func (s *sink) offer(e Event) {
	if s.stopped {
		return
	}
	select {
	case s.queue <- e:
	default:
		s.missed.Add(1)
	}
}

func (s *sink) stop() {
	if !s.stopped {
		s.stopped = true
		close(s.queue)
	}
}
