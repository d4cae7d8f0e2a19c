package tasklist_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/tasklist"
)

// sample has a task that depends on a later one, which is in progress.
const sample = `{"groupId":null,"tasks":[
	{"id":"b","title":"second","description":"","status":"pending","assignee":null,"priority":"someday","metadata":{},
	 "dependsOn":["a"],"createdBy":null,"createdAt":1,"updatedAt":2,"rev":1,"history":[]},
	{"id":"a","title":"第一","description":"x","status":"in_progress","assignee":"ann","priority":"normal","metadata":{"n":[1.50]},
	 "createdBy":"lead","createdAt":1,"updatedAt":2,"rev":2,"history":[{"ts":2,"actor":null,"action":"updated","changes":[]}]}]}`

func restore(t *testing.T, l *tasklist.List, data string) error {
	var s tasklist.Snapshot
	require.NoError(t, json.Unmarshal([]byte(data), &s))
	return l.Restore(t.Context(), s)
}

func requireRoundTrip(t *testing.T, open opener, id string, data []byte) {
	require.NoError(t, restore(t, open(tasklist.Options{ID: id}), string(data)))
	s, err := open(tasklist.Options{ID: id}).Snapshot(t.Context())
	require.NoError(t, err)
	got, err := json.Marshal(s)
	require.NoError(t, err)
	var want bytes.Buffer
	require.NoError(t, json.Compact(&want, data))
	require.Equal(t, want.String(), string(got))
}

func TestAJavaScriptSnapshotRoundTrips(t *testing.T) {
	data := fixtures.Read(t, "vectors/tasklist-snapshot.json")
	everywhere(t, func(t *testing.T, open opener) { requireRoundTrip(t, open, "grp_0011223344556677", data) })
}

func TestWorkGoesOnAfterARestore(t *testing.T) {
	inProcess(t, func(t *testing.T, open opener) {
		requireRoundTrip(t, open, "", []byte(sample))
		ctx, l := t.Context(), open(tasklist.Options{})
		require.ErrorIs(t, failure(l.ClaimNext(ctx, "bob")), tasklist.ErrNoneReady)
		held, err := l.ClaimOf(ctx, "a", "ann")
		require.NoError(t, err)
		require.NoError(t, failure(l.Complete(ctx, held, "")))
		require.NoError(t, failure(l.ClaimNext(ctx, "bob")))
	})
}

func TestABadSnapshotRestoresNothing(t *testing.T) {
	l := tasklist.New(tasklist.Options{})
	for _, second := range []string{
		`{"id":"a","title":"again"}`, `{"title":"no id"}`, `{"id":"b"}`, `null`, `{"id":"b","title":"x","status":"done"}`,
		`{"id":"b","title":"x","dependsOn":["c"]}`, `{"id":"b","title":"x","dependsOn":["b"]}`,
	} {
		require.ErrorIs(t, restore(t, l, `{"tasks":[{"id":"a","title":"fine"},`+second+`]}`), sessioncore.ErrInvalid, second)
		require.Empty(t, all(t, l))
	}
	require.NoError(t, restore(t, l, `{"tasks":[{"id":"a","title":"only what is needed","metadata":null}]}`))
	claim(t, l, "a", "ann")
}

func logOf(t *testing.T, s store.Store) (entries [][]byte) {
	for e, err := range s.Read(t.Context(), "tasks", "default", 0) {
		require.NoError(t, err)
		entries = append(entries, e.Data)
	}
	return entries
}

func TestARestoreCutShortByACrashLeavesNothing(t *testing.T) {
	whole := store.NewMemory()
	require.NoError(t, restore(t, tasklist.New(tasklist.Options{Store: whole}), sample))
	entries := logOf(t, whole)
	require.Len(t, entries, 3)
	for kept := 1; kept < len(entries); kept++ {
		s := store.NewMemory()
		require.NoError(t, failure(s.Append(t.Context(), "tasks", "default", 0, entries[:kept]...)))
		require.Empty(t, all(t, tasklist.New(tasklist.Options{Store: s})))
		requireRoundTrip(t, onStore(func() store.Store { return s }), "", []byte(sample))
	}
}

func TestADamagedEntryStopsTheListAndSaysWhere(t *testing.T) {
	s := store.NewMemory()
	l := tasklist.New(tasklist.Options{Store: s})
	add(t, l, tasklist.Draft{})
	require.NoError(t, failure(s.Append(t.Context(), "tasks", "default", store.AtEnd, []byte(`{oops}`))))
	_, err := l.ClaimNext(t.Context(), "ann")
	require.ErrorIs(t, err, sessioncore.ErrCorrupt)
	require.ErrorContains(t, err, "at byte")
	require.Len(t, logOf(t, s), 2)
}

func TestDeleteEmptiesEveryHandle(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		l, other := open(tasklist.Options{}), open(tasklist.Options{})
		add(t, l, tasklist.Draft{})
		require.NoError(t, other.Delete(t.Context()))
		require.Empty(t, all(t, l))
	})
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(`{"type":"added","task":{"id":"a","status":"pending"}}
{"type":"added","task":{"id":"b","status":"pending","dependsOn":["a"]}}
{"type":"updated","task":{"id":"a","status":"in_progress","claimExpiresAt":5},"token":2}
{"type":"removed","task":{"id":"b"}}`))
	f.Add([]byte(`{"type":"staged","task":{"id":"a","status":"pending","assignee":"ann"}}
{"type":"restored","count":1}`))
	f.Fuzz(func(t *testing.T, log []byte) {
		s := store.NewMemory()
		if _, err := s.Append(t.Context(), "tasks", "default", 0, bytes.Split(log, []byte("\n"))...); err != nil {
			t.Skip()
		}
		_, err := tasklist.New(tasklist.Options{Store: s}).ClaimNext(t.Context(), "ann")
		require.Contains(t, []string{"", "NOT_FOUND", "CORRUPT"}, sessioncore.Code(err))
	})
}
