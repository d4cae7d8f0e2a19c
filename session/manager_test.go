package session_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/session"
)

func TestALifeWithItsEventsAndTotals(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		ctx := t.Context()
		events := r.Subscribe(ctx)
		id := r.must(r.Create(ctx, session.CreateOptions{AgentID: "writer"})).ID
		require.ErrorIs(t, errOf(r.Park(ctx, id)), sessioncore.ErrState)
		for _, step := range []func(context.Context, string) (session.Session, error){
			r.Touch, r.Resume, r.Idle, r.Park, r.Park, r.Unpark, r.Park, r.Resume, r.CloseSession, r.CloseSession,
		} {
			r.advance(time.Minute)
			assert.Equal(t, r.must(step(ctx, id)), r.get(id))
		}
		require.ErrorIs(t, errOf(r.Touch(ctx, id)), sessioncore.ErrState)
		require.ErrorIs(t, errOf(r.Begin(ctx, id)), sessioncore.ErrState)
		r.must(r.Adopt(ctx, session.Handle{ID: "old", AgentID: "coder", Status: session.StatusIdle, Runtime: time.Hour}))

		assert.Equal(t, []string{id, "old"}, r.ids(r.List(ctx, session.Filter{})))
		assert.Equal(t, []string{id}, r.ids(r.List(ctx, session.Filter{Status: session.StatusClosed})))
		assert.Equal(t, []string{"old"}, r.ids(r.List(ctx, session.Filter{AgentID: "coder"})))
		one, err1 := r.Usage(ctx, id)
		byAgent, err2 := r.UsageByAgent(ctx)
		total, err3 := r.TotalUsage(ctx, session.Filter{})
		require.NoError(t, errors.Join(err1, err2, err3))
		assert.Equal(t, session.Usage{Sessions: 1, Runtime: 4 * time.Minute, Idle: 2 * time.Minute}, one)
		assert.Equal(t, map[string]session.Usage{"writer": one, "coder": {Sessions: 1, Active: 1, Runtime: time.Hour}}, byAgent)
		assert.Equal(t, session.Usage{Sessions: 2, Active: 1, Runtime: 64 * time.Minute, Idle: 2 * time.Minute}, total)

		require.NoError(t, r.Remove(ctx, id))
		require.ErrorIs(t, r.Remove(ctx, id), sessioncore.ErrNotFound)
		require.NoError(t, r.Close())
		require.ErrorIs(t, errOf(r.Get(ctx, "old")), sessioncore.ErrClosed)
		var got []session.EventType
		for ev, err := range events {
			require.NoError(t, err)
			got = append(got, ev.Type)
		}
		assert.Equal(t, "[created touched idle parked resumed parked resumed closed adopted removed]", fmt.Sprint(got))
	})
}

func TestCreateChecksItsInput(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		text := func(size int) json.RawMessage { return json.RawMessage(`"` + strings.Repeat("x", size-2) + `"`) }
		longest := strings.Repeat("x", session.MaxIDSize)
		for i, c := range []struct {
			opts session.CreateOptions
			want error
		}{
			{session.CreateOptions{ID: longest}, nil},
			{session.CreateOptions{ID: longest}, sessioncore.ErrExists},
			{session.CreateOptions{ID: longest + "x"}, sessioncore.ErrInvalid},
			{session.CreateOptions{ID: "../x"}, sessioncore.ErrInvalid},
			{session.CreateOptions{ParentID: "nobody"}, sessioncore.ErrNotFound},
			{session.CreateOptions{Policy: "yolo"}, sessioncore.ErrInvalid},
			{session.CreateOptions{Mode: "yolo"}, sessioncore.ErrInvalid},
			{session.CreateOptions{Budget: session.Budget{CostUSD: math.NaN()}}, sessioncore.ErrInvalid},
			{session.CreateOptions{Metadata: map[string]any{"f": t.Fail}}, sessioncore.ErrInvalid},
			{session.CreateOptions{Settings: json.RawMessage(`{`)}, sessioncore.ErrInvalid},
			{session.CreateOptions{Settings: text(session.MaxDataSize), Idle: true}, nil},
			{session.CreateOptions{Settings: text(session.MaxDataSize + 1)}, sessioncore.ErrLimit},
		} {
			c.opts.AgentID = "coder"
			require.ErrorIs(t, errOf(r.Create(t.Context(), c.opts)), c.want, "case %d", i)
		}
		assert.ErrorIs(t, errOf(r.Create(t.Context(), session.CreateOptions{})), sessioncore.ErrInvalid)
	})
}

func TestCallersGetCopies(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		tags := []any{"a"}
		s := r.must(r.Create(t.Context(), session.CreateOptions{AgentID: "coder", Metadata: map[string]any{"tags": tags}, Settings: []byte(`1`)}))
		tags[0], s.Metadata["tags"].([]any)[0], s.Settings[0] = "b", "c", '2'
		r.get(s.ID).Metadata["more"] = true
		require.ErrorContains(t, errOf(r.Update(t.Context(), s.ID, func(s *session.Session) error {
			clear(s.Metadata)
			panic("oops")
		})), "oops")
		assert.Equal(t, map[string]any{"tags": []any{"a"}}, r.get(s.ID).Metadata)
		assert.Equal(t, "1", string(r.get(s.ID).Settings))
	})
}

func TestUpdateKeepsPolicyAndPostureInStep(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		r.create("s1", "")
		s := r.update("s1", func(s *session.Session) { s.Posture, s.Status = approval.PostureFullAccess, session.StatusClosed })
		assert.Equal(t, approval.PolicyAutopilot, s.Policy)
		assert.Equal(t, session.StatusIdle, s.Status)
		s = r.update("s1", func(s *session.Session) { s.Mode = approval.ModePlan })
		assert.Equal(t, approval.PostureFullAccess, s.Posture)
		s = r.update("s1", func(s *session.Session) { s.Policy = approval.PolicyTrusted })
		assert.Equal(t, approval.PostureAsk, s.Posture)
		assert.Equal(t, approval.ModePlan, s.Mode)
	})
}

func TestAnUpdateFromElsewhereOutlivesTheOwnersWrites(t *testing.T) {
	home := t.TempDir()
	owner := newRig(t, openFiles(t, home))
	other := owner.peer(openFiles(t, home))
	owner.create("s1", "")
	work := owner.begin("s1")
	other.update("s1", func(s *session.Session) { s.Settings = []byte(`{"model":"big"}`) })
	require.NoError(t, work.End())
	assert.JSONEq(t, `{"model":"big"}`, string(owner.get("s1").Settings))
}

func TestManySessionsStaySmall(t *testing.T) {
	const count = 100_000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	m, before, goroutines := session.New(session.Options{}), heap(), runtime.NumGoroutine()
	for range count {
		if _, err := m.Create(t.Context(), session.CreateOptions{AgentID: "coder"}); err != nil {
			t.Fatal(err)
		}
	}
	each := (heap() - before) / count
	t.Log(each, "bytes a session")
	assert.Less(t, each, int64(1000))
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
	require.NoError(t, m.Close())
}

func BenchmarkCreate(b *testing.B) {
	b.ReportAllocs()
	var m *session.Manager
	for i := 0; b.Loop(); i++ {
		if i%100_000 == 0 {
			m = session.New(session.Options{})
		}
		if _, err := m.Create(b.Context(), session.CreateOptions{AgentID: "coder"}); err != nil {
			b.Fatal(err)
		}
	}
}
