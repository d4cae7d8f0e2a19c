package memstore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

// durable is the backend on a store. Writes go straight to the store and reach
// the catalog as anyone else's do, so a process that only writes loads nothing.
type durable struct {
	store  store.Store
	logger *slog.Logger

	following sync.Mutex
	cursor    store.Cursor
	catalog   *catalog
}

func (d *durable) current(ctx context.Context) (*catalog, error) {
	unreadable, err := d.follow(ctx)
	for _, problem := range unreadable {
		d.logger.WarnContext(ctx, "skipping an unreadable memory", "error", problem)
	}
	return d.catalog, err
}

// follow applies the store's changes to the catalog.
func (d *durable) follow(ctx context.Context) (unreadable []error, err error) {
	d.following.Lock()
	defer d.following.Unlock()
	changes, err := d.store.Changes(ctx, store.Memories, d.cursor)
	if err != nil {
		return nil, fmt.Errorf("reading memories: %w", err)
	}
	ch := change{reset: changes.Reset, removed: changes.Deleted}
	for _, r := range changes.Records {
		if m, err := decodeRecord(r); err != nil {
			unreadable = append(unreadable, err)
			ch.removed = append(ch.removed, r.ID)
		} else {
			ch.put = append(ch.put, m)
		}
	}
	d.catalog.apply(ch)
	d.cursor = changes.Cursor
	return unreadable, nil
}

func (d *durable) get(ctx context.Context, id string) (*Memory, error) {
	r, err := d.store.Get(ctx, store.Memories, id)
	if errors.Is(err, sessioncore.ErrNotFound) && !errors.Is(err, sessioncore.ErrCorrupt) {
		return nil, errNotFound(id)
	}
	if err != nil {
		return nil, err
	}
	return decodeRecord(r)
}

func (d *durable) add(ctx context.Context, memories []*Memory) error {
	writes := make([]store.Write, len(memories))
	for i, m := range memories {
		value, err := m.MarshalJSON()
		if err != nil {
			return err
		}
		writes[i] = store.Write{ID: m.ID, Value: value, If: store.Absent}
	}
	_, err := d.store.Write(ctx, store.Memories, writes...)
	if !errors.Is(err, sessioncore.ErrConflict) {
		return err
	}
	for _, m := range memories {
		if _, err := d.store.Get(ctx, store.Memories, m.ID); err == nil {
			return errExists(m.ID)
		}
	}
	return fmt.Errorf("memory: %w: an id was taken at the time of the write", sessioncore.ErrExists)
}

func (d *durable) update(ctx context.Context, id string, edit func(*Memory) (*Memory, error)) (before, after *Memory, err error) {
	err = store.Update(ctx, d.store, store.Memories, id, func(value []byte) (_ []byte, err error) {
		if value == nil {
			return nil, errNotFound(id)
		}
		if before, err = decodeRecord(store.Record{ID: id, Value: value}); err != nil {
			return nil, err
		}
		if after, err = edit(before); err != nil {
			return nil, err
		}
		return encodeChange(value, before, after)
	})
	return before, after, err
}

func (d *durable) remove(ctx context.Context, ids []string) ([]*Memory, error) {
	for {
		removed, writes, err := d.removals(ctx, ids)
		if err != nil || len(writes) == 0 {
			return nil, err
		}
		switch _, err := d.store.Write(ctx, store.Memories, writes...); {
		case err == nil:
			return removed, nil
		case !errors.Is(err, sessioncore.ErrConflict):
			return nil, err
		}
	}
}

// removals returns the memories that exist among ids and the writes that remove them.
func (d *durable) removals(ctx context.Context, ids []string) (memories []*Memory, writes []store.Write, err error) {
	for _, id := range ids {
		r, err := d.store.Get(ctx, store.Memories, id)
		if errors.Is(err, sessioncore.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		m, err := decodeRecord(r)
		if err != nil { // an unreadable record can be removed all the same
			m = &Memory{ID: id}
		}
		memories = append(memories, m)
		writes = append(writes, store.Write{ID: id, If: r.Version})
	}
	return memories, writes, nil
}
