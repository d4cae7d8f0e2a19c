package store

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
)

type memoryLease struct {
	store *Memory
	name  string
	epoch uint64
	done  chan struct{}
}

// Acquire implements [Store].
func (m *Memory) Acquire(ctx context.Context, name string) (Lease, error) {
	if err := m.lock(ctx, name); err != nil {
		return nil, err
	}
	defer m.mu.Unlock()
	if m.leases[name] != nil {
		return nil, fmt.Errorf("%s: %w: it has another owner", name, sessioncore.ErrBusy)
	}
	l := &memoryLease{store: m, name: name, epoch: m.next(), done: make(chan struct{})}
	m.leases[name] = l
	return l, nil
}

// Held implements [Store].
func (m *Memory) Held(ctx context.Context, name string) (bool, error) {
	if err := m.lock(ctx, name); err != nil {
		return false, err
	}
	defer m.mu.Unlock()
	return m.leases[name] != nil, nil
}

func (l *memoryLease) Epoch() uint64         { return l.epoch }
func (l *memoryLease) Done() <-chan struct{} { return l.done }

func (l *memoryLease) Release(context.Context) error {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	l.end()
	return nil
}

// end needs the store's lock.
func (l *memoryLease) end() {
	if l.store.leases[l.name] == l {
		delete(l.store.leases, l.name)
		close(l.done)
	}
}
