package adapters_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/store"
)

// A limit on the size of files stops a write halfway, as a full disk does.
func TestAWriteThatRunsOutOfSpaceLeavesNoTrace(t *testing.T) {
	h := asChild(t)
	if h == nil {
		newHome(t).runChildren(1)
		return
	}
	var unlimited syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: unlimited.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &unlimited)) }()
	large := `{"x":"` + strings.Repeat("x", 8192) + `"}`

	require.ErrorIs(t, h.add("a", large), syscall.EFBIG)
	require.NoFileExists(t, h.path("sessions/a.jsonl"))
	require.NoError(t, h.add("a", `{}`))
	require.ErrorIs(t, h.add("a", large), syscall.EFBIG)
	require.Equal(t, "{}\n", h.text("sessions/a.jsonl"))

	for _, collection := range []string{"plans", store.ParkedSessions} {
		require.NoError(t, h.put(collection, "a", `{}`))
		require.ErrorIs(t, h.put(collection, "a", large), syscall.EFBIG)
		require.Equal(t, []string{"a={}"}, h.records(collection))
		require.NoError(t, h.put(collection, "b", `{}`))
		require.Equal(t, []string{"a={}", "b={}"}, openHome(t, h.Home()).records(collection))
	}
}
