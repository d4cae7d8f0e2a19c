package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// An entry is a session as it was loaded, with what is needed to save it back.
// Its maps and slices may be shared: clone it before a caller sees it.
type entry struct {
	Session
	version store.Version // Absent if it has no record of ours yet
	record  []byte        // the stored record, for its unknown members
	shared  bool          // whether parked-sessions.json lists it
}

// A shelf keeps sessions, in memory or in a store.
type shelf interface {
	load(ctx context.Context, id string) (entry, error)
	// save returns ErrConflict if the session has changed since it was loaded.
	// Only the owner of the session's lease may change its status.
	save(ctx context.Context, e entry, owner bool) error
	remove(ctx context.Context, id string) error
	// each visits all sessions, oldest first.
	each(ctx context.Context, visit func(Session) error) error
	// quietSince names the running and idle sessions that have not been active
	// after a time.
	quietSince(ctx context.Context, t time.Time) ([]string, error)
}

type memoryShelf struct {
	mu     sync.RWMutex
	serial store.Version
	slots  map[string]*slot
}

// A slot is replaced, never changed, so it can be read outside the lock.
type slot struct {
	Session
	born, version store.Version
}

func (m *memoryShelf) load(_ context.Context, id string) (entry, error) {
	m.mu.RLock()
	s := m.slots[id]
	m.mu.RUnlock()
	if s == nil {
		return entry{}, notFound(id)
	}
	return entry{Session: s.Session, version: s.version}, nil
}

func (m *memoryShelf) save(_ context.Context, e entry, _ bool) error {
	next := &slot{Session: e.Session}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial++
	next.born, next.version = m.serial, m.serial
	current := store.Absent
	if old := m.slots[e.ID]; old != nil {
		next.born, current = old.born, old.version
	}
	if current != e.version {
		return sessioncore.ErrConflict
	}
	m.slots[e.ID] = next
	return nil
}

func (m *memoryShelf) remove(_ context.Context, id string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.slots, id)
	return nil
}

func (m *memoryShelf) each(_ context.Context, visit func(Session) error) error {
	m.mu.RLock()
	slots := slices.Collect(maps.Values(m.slots))
	m.mu.RUnlock()
	slices.SortFunc(slots, func(a, b *slot) int { return cmp.Compare(a.born, b.born) })
	for _, s := range slots {
		if err := visit(s.Session); err != nil {
			return err
		}
	}
	return nil
}

func (m *memoryShelf) quietSince(_ context.Context, t time.Time) ([]string, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	var quiet []string
	for id, s := range m.slots {
		if s.Status == StatusIdle && !s.LastActiveAt.After(t) { // without a store, no running one is an orphan
			quiet = append(quiet, id)
		}
	}
	return quiet, nil
}
