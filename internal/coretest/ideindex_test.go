package coretest_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/ideindex"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestParseTakesWhatPeopleSaveAndReportsDamage(t *testing.T) {
	for text, want := range map[string]int{
		"": 0, " \r\n": 0, "{}": 0, "null": 0, `{"sessions":null}`: 0,
		"\uFEFF[{\"id\":\"a\"}]\r\n": 1,
		`{"sessions":[null,7,{},{"id":"a","title":5,"workspaceFolders":"x","updatedAt":1e300},{"id":" a"}]}`: 1,
	} {
		index, err := ideindex.Parse([]byte(text), noon)
		require.NoError(t, err, text)
		require.Len(t, index.Sessions, want, text)
	}
	for _, text := range []string{"{", "[{]", "7", `{"sessions":{}}`} {
		index, err := ideindex.Parse([]byte(text), noon)
		require.ErrorIs(t, err, ideindex.ErrDamaged, text)
		require.NotContains(t, err.Error(), "Go value")
		require.Empty(t, index.Sessions)
	}
}

func TestIndexKeepsWhatItDoesNotKnow(t *testing.T) {
	index, err := ideindex.Parse([]byte(`{"version":2,"x":[1],"sessions":[{"id":"a","title":"T","y":2,"createdAt":1000}]}`), noon)
	require.NoError(t, err)
	index.Upsert(ideindex.Record{ID: "a", Status: "Running", WorkspaceFolders: []string{" /w "}}, noon)
	require.True(t, index.Rename("a", "New", noon.Add(time.Second)))
	requireJSON(t, []byte(`{"version":2,"x":[1],"sessions":[{"id":"a","title":"New","ide":"unknown","conversationId":"",
		"workspace":"/w","workspaceFolders":["/w"],"status":"running","mode":"default",
		"createdAt":"1970-01-01T00:00:01.000Z","updatedAt":"2026-03-01T12:00:01.000Z","y":2}]}`), index)
}

func TestTheOldestRecordGivesWay(t *testing.T) {
	var index ideindex.Index
	for i := range ideindex.MaxRecords + 1 {
		require.Len(t, index.Sessions, i)
		index.Upsert(ideindex.Record{ID: strconv.Itoa(i)}, noon.Add(time.Duration(i)*time.Second))
	}
	require.Len(t, index.Sessions, ideindex.MaxRecords)
	require.Equal(t, "1", index.Sessions[ideindex.MaxRecords-1].ID)
}

func TestSearchPutsUnbrokenMatchesFirst(t *testing.T) {
	entries := []ideindex.Entry{
		{ID: "1", Title: "Sort the score", Status: ideindex.StatusRunning},
		{ID: "2", Title: "Move the Store", Workspace: "/srv/app"},
		{ID: "3", Title: "重构会话存储", Status: ideindex.StatusWaitingApproval},
	}
	for query, want := range map[string]string{"": "123", "STORE": "21", "store srv": "2", "重存 wait": "3", "zz": ""} {
		got := ""
		for _, e := range ideindex.Search(entries, query) {
			got += e.ID
		}
		require.Equal(t, want, got, query)
	}
}

func FuzzIndexSurvivesRewriting(f *testing.F) {
	f.Add(`[{"sessionId":"a","x":{"y":1},"updatedAt":"2026-07-10T09:30:00.1234+08:00"},{"id":"b"}]`)
	f.Add(`{"version":3,"z":null}`)
	f.Fuzz(func(t *testing.T, text string) {
		index, _ := ideindex.Parse([]byte(text), noon)
		written, err := json.Marshal(index)
		require.NoError(t, err)
		again, err := ideindex.Parse(written, noon.Add(time.Hour))
		require.NoError(t, err)
		rewritten, err := json.Marshal(again)
		require.NoError(t, err)
		require.Equal(t, string(written), string(rewritten))
	})
}

func TestARecordKeepsItsFirstFolders(t *testing.T) {
	folders := strings.Split("abcdefghi", "")
	for over := range 2 {
		var index ideindex.Index
		index.Upsert(ideindex.Record{ID: "a", WorkspaceFolders: folders[:ideindex.MaxFolders+over]}, noon)
		require.Equal(t, folders[:ideindex.MaxFolders], index.Sessions[0].WorkspaceFolders)
	}
}
