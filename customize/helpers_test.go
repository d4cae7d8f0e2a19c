package customize_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/customize"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type files map[string]string

func (f files) write(t testing.TB, dir string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return dir
}

func (f files) dir(t testing.TB) string { return f.write(t, t.TempDir()) }

// recorder is a runtime of the caller's own, which only keeps its set.
type recorder struct {
	set    customize.Set
	closed atomic.Int32
}

func (r *recorder) Close() error { r.closed.Add(1); return nil }

func record(_ context.Context, set customize.Set) (*recorder, error) { return &recorder{set: set}, nil }

func open[R customize.Runtime](t testing.TB, build customize.Builder[R], opts customize.Options) *customize.Manager[R] {
	m := customize.New(build, opts)
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

// turn runs an empty turn and returns its runtime.
func turn[R customize.Runtime](t testing.TB, m *customize.Manager[R], sessionID string) R {
	t.Helper()
	runtime, end, err := m.Begin(t.Context(), sessionID)
	require.NoError(t, err)
	end()
	return runtime
}

func standard(t *testing.T, opts customize.Options) *customize.Manager[*customize.StandardRuntime] {
	return open(t, customize.Standard(customize.StandardOptions{}), opts)
}

func view(t *testing.T, s *customize.Session) customize.View {
	t.Helper()
	v, err := s.View(t.Context())
	require.NoError(t, err)
	return v
}

func discover(t *testing.T, opts customize.Options) customize.View {
	t.Helper()
	v, err := open(t, record, opts).View(t.Context())
	require.NoError(t, err)
	return v
}

func dirty(t *testing.T, s *customize.Session) bool {
	t.Helper()
	d, err := s.Dirty(t.Context())
	require.NoError(t, err)
	return d
}

func ids(items []customize.Item) (out []string) {
	for _, it := range items {
		out = append(out, it.ID)
	}
	return out
}

func hookFile(event, matcher, command string) string {
	return `{"hooks":{"` + event + `":[{"matcher":"` + matcher + `","hooks":[{"type":"command","command":"` + command + `"}]}]}}`
}
