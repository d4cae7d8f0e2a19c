package approval_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/store"
)

func effective(t *testing.T, g *approval.Gate, id string, own approval.Setting) approval.Setting {
	t.Helper()
	s, err := g.Effective(t.Context(), id, own)
	require.NoError(t, err)
	return s
}

func TestStoredBeatsOwnBeatsDefault(t *testing.T) {
	home := t.TempDir()
	gate := approval.New(approval.Options{Store: openFiles(t, home), Default: approval.PolicyTrusted})
	other := approval.New(approval.Options{Store: openFiles(t, home)})
	assert.Equal(t, trusted, effective(t, gate, "s1", approval.Setting{}))
	for _, s := range []approval.Setting{autoReview, strict, autoReview, trusted, autopilot, autoReview} {
		require.NoError(t, other.Set(t.Context(), "s1", s))
		assert.Equal(t, s, effective(t, gate, "s1", autopilot))
	}
	require.NoError(t, other.Remove(t.Context(), "s1"))
	assert.Equal(t, autopilot, effective(t, gate, "s1", autopilot))
	_, err := gate.Get(t.Context(), "s1")
	assert.ErrorIs(t, err, sessioncore.ErrNotFound)
}

func TestSetRefusesBadInput(t *testing.T) {
	gate := approval.New(approval.Options{})
	for _, s := range []approval.Setting{{}, {Policy: "yolo"}, {Posture: "full-access"}} {
		require.ErrorIs(t, gate.Set(t.Context(), "s1", s), sessioncore.ErrInvalid)
	}
	assert.ErrorIs(t, gate.Set(t.Context(), "../s1", strict), sessioncore.ErrInvalid)
}

func TestAutoReviewIsSharedAsStrictAndLosesToAnotherProgramsChange(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "approval-policies.json")
	gate := approval.New(approval.Options{Store: openFiles(t, home)})
	require.NoError(t, gate.Set(t.Context(), "s1", approval.Setting{Posture: approval.PostureAutoReview}))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `{"policies":{"s1":"strict"}}`, string(data))

	for _, s := range []approval.Setting{trusted, strict} {
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `{"policies":{"s1":%q}}`, s.Policy), 0o600))
		assert.Equal(t, s, effective(t, gate, "s1", autoReview))
	}
}

func TestUnreadablePoliciesMakeASessionStrict(t *testing.T) {
	req := risky()
	req.Policy = approval.PolicyAutopilot
	for _, content := range []string{`{"policies":{"s1":"auto`, `{"policies":{"s1":"unheard of"}}`, `{"policies":{"s1":7}}`} {
		home := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(home, "approval-policies.json"), []byte(content), 0o600))
		r := decide(t, approval.New(approval.Options{Store: openFiles(t, home)}), req)
		assert.Equal(t, approval.PolicyStrict, r.Policy, content)
	}
	closed := store.NewMemory()
	require.NoError(t, closed.Close())
	assert.False(t, decide(t, approval.New(approval.Options{Store: closed}), req).Allowed())
}

func TestPoliciesThatJavaScriptWrote(t *testing.T) {
	gate := approval.New(approval.Options{Store: openFiles(t, fixtures.Copy(t, "home"))})
	assert.Equal(t, trusted, effective(t, gate, "sess_00c0ffee00c0ffee", strict))
	assert.Equal(t, autopilot, effective(t, gate, "session-legacy-1", strict))
}
