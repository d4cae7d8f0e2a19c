package store_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/store"
)

func TestPollerWakesOnAChangeOrAfterItsInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := store.NewMemory()
		poller := store.NewPoller(s, store.Topic{Collection: "notes"}, time.Minute)
		defer poller.Stop()
		start := time.Now()
		put(t, s, "notes", "a", "1")
		require.NoError(t, poller.Wait(t.Context()))
		require.Zero(t, time.Since(start))

		put(t, s, "elsewhere", "a", "1")
		require.NoError(t, poller.Wait(t.Context()))
		require.Equal(t, time.Minute, time.Since(start))

		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, poller.Wait(ctx), context.Canceled)
	})
}
