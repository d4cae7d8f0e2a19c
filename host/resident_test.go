package host_test

import (
	"context"
	"iter"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
)

// A countingStore counts the entries that are read from its logs.
type countingStore struct {
	store.Store
	read atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, collection, id string, from store.Position) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		for entry, err := range s.Store.Read(ctx, collection, id, from) {
			if s.read.Add(1); !yield(entry, err) {
				return
			}
		}
	}
}

func TestLookingAtASessionInUseDoesNotRereadItsTranscript(t *testing.T) {
	st := &countingStore{Store: store.NewMemory()}
	s := start(t, host.Config{Store: st, Model: echo()}, host.SessionOptions{})
	for range 20 {
		send(t, s, "hi")
	}
	send(t, reopen(t, host.Config{Store: st.Store, Model: echo()}, s.ID()), "from another host")
	st.read.Store(0)
	assert.Len(t, turns(t, s), 21)
	assert.Len(t, history(t, s), 42)
	assert.Less(t, st.read.Load(), int64(20))
}

// An idleServer is an MCP server without tools, and its own connector.
type idleServer struct{ closed atomic.Bool }

func (s *idleServer) Connect(context.Context, customize.Server) (customize.Connection, error) {
	return s, nil
}
func (s *idleServer) Tools() []llm.Tool { return nil }
func (s *idleServer) Err() error        { return nil }
func (s *idleServer) Close() error {
	s.closed.Store(true)
	return nil
}

func TestServersStartedOnlyToListToolsAreStopped(t *testing.T) {
	var server idleServer
	p := newProject(t)
	p.write("kit/.mcp.json", `{"srv":{"command":"unused"}}`)
	p.cfg.Store = store.NewMemory()
	parked := start(t, p.cfg, host.SessionOptions{})
	require.NoError(t, parked.Park(t.Context()))

	p.cfg.Customize = host.CustomizeConfig{PluginDirs: []string{filepath.Join(p.root, "kit")}, Connector: &server}
	p.cfg.Parker = session.ParkerOptions{Threshold: time.Millisecond, Interval: time.Millisecond}
	_, err := reopen(t, p.cfg, parked.ID()).Tools(t.Context())
	require.NoError(t, err)
	assert.Eventually(t, server.closed.Load, 20*time.Second, time.Millisecond)
}
