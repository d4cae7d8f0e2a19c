package memstore

import (
	"context"
	"fmt"
	"sync"

	"github.com/sessioncore/sessioncore"
)

// A backend is where the memories are kept: in the catalog alone, or in a store
// that the catalog follows.
type backend interface {
	// current returns the catalog, up to date.
	current(ctx context.Context) (*catalog, error)
	get(ctx context.Context, id string) (*Memory, error)
	// add keeps all of the memories, whose ids differ, or none if an id is taken.
	add(ctx context.Context, memories []*Memory) error
	// update replaces a memory by what edit makes of it. edit may run again.
	update(ctx context.Context, id string, edit func(*Memory) (*Memory, error)) (before, after *Memory, err error)
	// remove returns the memories that it removed, which leaves out missing ids.
	remove(ctx context.Context, ids []string) ([]*Memory, error)
}

func errNotFound(id string) error { return fmt.Errorf("memory %s: %w", id, sessioncore.ErrNotFound) }
func errExists(id string) error   { return fmt.Errorf("memory %s: %w", id, sessioncore.ErrExists) }

// volatile is the backend without a store. [Store.changing] keeps other writes
// away from its update and remove.
type volatile struct {
	catalog *catalog
	adding  sync.Mutex
}

func (v *volatile) current(context.Context) (*catalog, error) { return v.catalog, nil }

func (v *volatile) get(_ context.Context, id string) (*Memory, error) {
	if m := v.catalog.get(id); m != nil {
		return m, nil
	}
	return nil, errNotFound(id)
}

func (v *volatile) add(_ context.Context, memories []*Memory) error {
	v.adding.Lock()
	defer v.adding.Unlock()
	for _, m := range memories {
		if v.catalog.get(m.ID) != nil {
			return errExists(m.ID)
		}
	}
	v.catalog.apply(change{put: memories})
	return nil
}

func (v *volatile) update(ctx context.Context, id string, edit func(*Memory) (*Memory, error)) (before, after *Memory, err error) {
	if before, err = v.get(ctx, id); err != nil {
		return nil, nil, err
	}
	if after, err = edit(before); err != nil {
		return nil, nil, err
	}
	v.catalog.apply(change{put: []*Memory{after}})
	return before, after, nil
}

func (v *volatile) remove(_ context.Context, ids []string) ([]*Memory, error) {
	var removed []*Memory
	for _, id := range ids {
		if m := v.catalog.get(id); m != nil {
			removed = append(removed, m)
		}
	}
	v.catalog.apply(change{removed: ids})
	return removed, nil
}
