package memstore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/store"
)

// Add keeps a memory and returns it as kept. Content is required, and so is
// ScopeID unless the scope is global. The id, category and times are filled in
// where unset. An id that is taken is ErrExists.
func (s *Store) Add(ctx context.Context, m Memory) (Memory, error) {
	if err := m.prepare(s.now()); err != nil {
		return Memory{}, err
	}
	if err := s.add(ctx, &m); err != nil {
		return Memory{}, err
	}
	return m.clone(), nil
}

// AddBatch is [Store.Add] for many memories, in order and in one write. If one
// is refused, none is added.
func (s *Store) AddBatch(ctx context.Context, memories []Memory) ([]Memory, error) {
	now := s.now()
	batch := make([]*Memory, len(memories))
	chosen := map[string]bool{}
	for i, m := range memories {
		if chosen[m.ID] {
			return nil, errExists(m.ID)
		}
		if m.ID != "" {
			chosen[m.ID] = true
		}
		if err := m.prepare(now); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		batch[i] = &m
	}
	if err := s.add(ctx, batch...); err != nil {
		return nil, err
	}
	return clones(batch), nil
}

// prepare makes a caller's memory ready to be kept.
func (m *Memory) prepare(now time.Time) error {
	if m.ID == "" {
		m.ID = ids.New("mem_", 16)
	} else if err := store.CheckName(m.ID); err != nil {
		return fmt.Errorf("memory %w", err)
	}
	m.fillLabels()
	m.CreatedAt = timeOr(m.CreatedAt, now)
	m.UpdatedAt = timeOr(m.UpdatedAt, m.CreatedAt)
	m.AccessedAt = timeOr(m.AccessedAt, m.UpdatedAt)
	return cmp.Or(m.checkScope(), m.settle())
}

func timeOr(t, fallback time.Time) time.Time {
	if t.IsZero() {
		return fallback
	}
	return fromMillis(toMillis(t))
}

func (s *Store) add(ctx context.Context, memories ...*Memory) error {
	s.changing.RLock()
	err := s.backend.add(ctx, memories)
	if err == nil {
		s.publish(EventAdded, memories...)
	}
	s.changing.RUnlock()
	if err == nil {
		s.saveVectors(ctx, memories...)
	}
	return err
}
