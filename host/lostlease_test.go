package host_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// A lapsingStore ends an owner's lease during a read. The reads under a deadline
// are spared: those are the cleanup's.
type lapsingStore struct {
	store.Store
	armed bool
}

func (s *lapsingStore) Write(ctx context.Context, collection string, writes ...store.Write) ([]store.Version, error) {
	s.armed = true
	return s.Store.Write(ctx, collection, writes...)
}

func (s *lapsingStore) Get(ctx context.Context, collection, id string) (store.Record, error) {
	lease := store.LeaseFrom(ctx)
	if _, cleanup := ctx.Deadline(); cleanup || lease == nil || !s.armed {
		return s.Store.Get(ctx, collection, id)
	}
	err := lease.Release(ctx)
	<-ctx.Done()
	return store.Record{}, errors.Join(err, ctx.Err())
}

func TestALeaseLostDuringAReadIsNamedAsTheCause(t *testing.T) {
	lapsing := func(armed bool) *host.Session {
		cfg := host.Config{Store: store.NewMemory(), Model: streamtest.New(), NoParkOnClose: true}
		id := start(t, cfg, host.SessionOptions{}).ID()
		cfg.Store = &lapsingStore{Store: cfg.Store, armed: armed}
		return reopen(t, cfg, id)
	}
	// A turn arms the store by the write that wakes the session.
	require.ErrorIs(t, failure(lapsing(false).Send(t.Context(), "go")), sessioncore.ErrLeaseLost, "a turn")
	_, err := lapsing(true).ApprovePlan(t.Context(), host.PlanApproval{})
	require.ErrorIs(t, err, sessioncore.ErrLeaseLost, "a hold")
}
