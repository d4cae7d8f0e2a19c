package customize

import (
	"context"
	"fmt"
	"sync"

	"github.com/sessioncore/sessioncore/internal/guard"
)

// A Runtime is whatever a program makes from a [Set] to run turns with. It may
// also be a [Reporter] and a [Preparer].
type Runtime interface {
	// Close is called once, when the runtime has been replaced or released and
	// its last turn has ended, or when the Manager closes.
	Close() error
}

// A Builder makes a runtime. ctx bounds the building, not the runtime's life.
type Builder[R Runtime] func(ctx context.Context, set Set) (R, error)

// A Reporter is a [Runtime] that supplies the live tier of the [View].
type Reporter interface {
	// Report lists the skills, commands, agents and servers that are loaded, by
	// Kind and Name. Built-in ones have [ScopeBuiltin]. It may be called at any
	// time, also during and after Close.
	Report(ctx context.Context) ([]Item, []Problem, error)
}

// A Preparer is a [Runtime] that repairs itself between turns.
type Preparer interface {
	// Prepare is called before a turn that reuses the runtime, if no other turn
	// is using it.
	Prepare(ctx context.Context)
}

// built is a runtime with what it was built from.
type built struct {
	runtime   Runtime
	signature signature
	given     map[string]bool // the ids of the set's items
	close     func() error
	// holders counts the turns that use it, plus one while it is its slot's
	// runtime. It is guarded by core.mu.
	holders int
}

// Begin returns the runtime for a session's next turn, after one rebuild if
// anything has changed. Call end when the turn is over; until then the runtime
// stays open. After a failed build, the next Begin tries again.
func (m *Manager[R]) Begin(ctx context.Context, sessionID string) (runtime R, end func(), err error) {
	s, err := m.core.enter(sessionID)
	if err != nil {
		return runtime, nil, err
	}
	defer s.leave()
	b, err := s.begin(ctx, func(ctx context.Context, set Set) (Runtime, error) { return m.build(ctx, set) })
	if err != nil {
		return runtime, nil, fmt.Errorf("customizations of session %s: %w", sessionID, err)
	}
	runtime, _ = b.runtime.(R) // It came from m.build, so only a nil interface fails.
	return runtime, sync.OnceFunc(func() { m.core.drop(b) }), nil
}

// Release closes a session's runtime, as soon as no turn uses it. The
// customizations stay, and the next [Manager.Begin] builds a new one.
func (m *Manager[R]) Release(sessionID string) {
	s, err := m.core.enter(sessionID)
	if err != nil {
		return // A bad id has no runtime, and Close has closed them all.
	}
	defer s.leave()
	m.core.mu.Lock()
	old := s.runtime
	s.runtime = nil
	s.releases++
	m.core.mu.Unlock()
	m.core.drop(old)
}

func (s *slot) begin(ctx context.Context, build Builder[Runtime]) (*built, error) {
	select {
	case s.building <- struct{}{}:
		defer func() { <-s.building }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	snap, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	next := &built{signature: snap.signature(), given: map[string]bool{}, holders: 1}

	c := s.core
	c.mu.Lock()
	old, releases := s.runtime, s.releases
	if old != nil && old.signature == next.signature {
		old.holders++
		alone := old.holders == 2
		c.mu.Unlock()
		if preparer, ok := old.runtime.(Preparer); ok && alone {
			c.warn("preparing", guard.Do("Prepare", func() error { preparer.Prepare(ctx); return nil }))
		}
		return old, nil
	}
	s.runtime = nil
	c.mu.Unlock()
	// The old one goes first: its servers may hold ports that the new ones need,
	// and what was switched off must stop even if the build fails.
	c.drop(old)

	set := snap.set(s.id)
	for _, it := range set.Items {
		next.given[it.ID] = true
	}
	if next.runtime, err = guard.Call("the builder", func() (Runtime, error) { return build(ctx, set) }); err != nil {
		return nil, err
	}
	return next, s.install(next, releases)
}

// install makes b the slot's runtime, unless the slot was released meanwhile:
// then b serves one turn only.
func (s *slot) install(b *built, releases int) error {
	c := s.core
	b.close = sync.OnceValue(func() error {
		err := guard.Do("Close", func() error { return b.runtime.Close() })
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.open, b)
		return err
	})
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		c.drop(b)
		return errClosed
	}
	defer c.mu.Unlock()
	c.open[b] = struct{}{}
	if s.releases == releases {
		s.runtime = b
		b.holders++
	}
	s.hub.Publish(Event{Type: EventBuilt, SessionID: s.id})
	return nil
}

// drop ends one hold on b, which may be nil. The last one closes it.
func (c *core) drop(b *built) {
	if b == nil {
		return
	}
	c.mu.Lock()
	b.holders--
	last := b.holders == 0
	c.mu.Unlock()
	if last {
		c.warn("closing", b.close())
	}
}

func (c *core) warn(doing string, err error) {
	if err != nil {
		c.opts.Logger.Warn("a session's runtime failed", "while", doing, "error", err)
	}
}
