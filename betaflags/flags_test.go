package betaflags_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/betaflags"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/store"
)

const flagA, flagB = "a-2026-01-01", "b-2026-01-01"

func openHome(t *testing.T, home string) *betaflags.Flags {
	t.Helper()
	files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, files.Close()) })
	return betaflags.New(betaflags.Options{Store: files})
}

func listed(t *testing.T, f *betaflags.Flags) string {
	t.Helper()
	listing, err := f.List(t.Context())
	require.NoError(t, err)
	data, err := json.Marshal(listing)
	require.NoError(t, err)
	return string(data)
}

func TestKnownFlagsAreThoseRegisteredOrEnabled(t *testing.T) {
	f := betaflags.New(betaflags.Options{})
	assert.JSONEq(t, `{"enabled":[],"known":[]}`, listed(t, f))
	require.NoError(t, f.Register(flagB, "the second"))
	require.NoError(t, f.Enable(t.Context(), flagA))
	assert.JSONEq(t, `{"enabled":["a-2026-01-01"],"known":["a-2026-01-01","b-2026-01-01"]}`, listed(t, f))
	description, registered := f.Description(flagB)
	assert.True(t, registered)
	assert.Equal(t, "the second", description)
}

func TestRequireNamesTheFlagThatIsOff(t *testing.T) {
	err := betaflags.New(betaflags.Options{}).Require(t.Context(), flagA)
	var off *betaflags.NotEnabledError
	require.ErrorAs(t, err, &off)
	assert.Equal(t, flagA, off.Flag)
	assert.Equal(t, "feature_not_enabled", off.Code())
	assert.ErrorIs(t, err, sessioncore.ErrDenied)
}

func TestAStoreFailureIsNotTakenForAnAnswer(t *testing.T) {
	backing := store.NewMemory()
	require.NoError(t, backing.Close())
	f := betaflags.New(betaflags.Options{Store: backing})
	assert.ErrorIs(t, f.Require(t.Context(), flagA), sessioncore.ErrClosed)
	assert.ErrorIs(t, f.Enable(t.Context(), flagA), sessioncore.ErrClosed)
}

func TestMalformedFlagsAreRefused(t *testing.T) {
	f := betaflags.New(betaflags.Options{})
	for _, flag := range []string{"", "a", "A-2026-01-01", "1-2026-01-01", "a-2026-1-1", flagA + "\n", "../" + flagA} {
		assert.ErrorIs(t, f.Register(flag, ""), sessioncore.ErrInvalid)
		assert.ErrorIs(t, f.Enable(t.Context(), flag), sessioncore.ErrInvalid)
		assert.ErrorIs(t, f.Disable(t.Context(), flag), sessioncore.ErrInvalid)
		assert.ErrorIs(t, f.Require(t.Context(), flag), sessioncore.ErrDenied)
	}
	longest := strings.Repeat("a", betaflags.MaxNameSize-len(flagA)) + flagA
	assert.NoError(t, f.Enable(t.Context(), longest))
	assert.ErrorIs(t, f.Enable(t.Context(), "a"+longest), sessioncore.ErrLimit)
}

func TestOnlyChangesEmitEvents(t *testing.T) {
	f := betaflags.New(betaflags.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	events := f.Subscribe(ctx)
	for _, change := range []func(context.Context, string) error{f.Disable, f.Enable, f.Enable, f.Disable} {
		require.NoError(t, change(ctx, flagA))
	}
	cancel()
	var got []betaflags.Event
	for e, err := range events {
		require.NoError(t, err)
		got = append(got, e)
	}
	assert.Equal(t, []betaflags.Event{{Type: betaflags.EventEnabled, Flag: flagA}, {Type: betaflags.EventDisabled, Flag: flagA}}, got)
}

func TestTheFileIsSharedAndItsMalformedFlagsAreKeptButOff(t *testing.T) {
	home := t.TempDir()
	file := filepath.Join(home, "beta-flags.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"flags":[7,"Bad","a-2026-01-01"]}`), 0o600))
	writer, reader := openHome(t, home), openHome(t, home)
	require.NoError(t, reader.Require(t.Context(), flagA))
	require.ErrorIs(t, reader.Require(t.Context(), "Bad"), sessioncore.ErrDenied)

	require.NoError(t, writer.Enable(t.Context(), flagB))
	require.NoError(t, writer.Disable(t.Context(), flagA))
	assert.JSONEq(t, `{"enabled":["b-2026-01-01"],"known":["b-2026-01-01"]}`, listed(t, reader))
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.JSONEq(t, `{"flags":[7,"Bad","b-2026-01-01"]}`, string(data))
}

func TestTheJavaScriptHomeOpens(t *testing.T) {
	listing, err := openHome(t, fixtures.Copy(t, "home")).List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"idle-park-2026-05-01", "managed-agents-2026-04-01"}, listing.Enabled)
}
