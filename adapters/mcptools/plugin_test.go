package mcptools_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/adapters/mcptools"
	"github.com/sessioncore/sessioncore/customize"
)

// managerWithPlugin has the plugin "kit", with a skill, a hook and a real server.
func managerWithPlugin(t *testing.T) *customize.Manager[*customize.StandardRuntime] {
	server := stdioServer(t, "server")
	config, err := json.Marshal(map[string]any{"s": map[string]any{"command": server.Command, "env": server.Env}})
	require.NoError(t, err)
	dir := filepath.Join(t.TempDir(), "kit")
	for name, content := range map[string]string{
		".mcp.json":            string(config),
		"skills/tidy/SKILL.md": "Tidy up.",
		"hooks/hooks.json":     `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"exit 2"}]}]}}`,
	} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	build := customize.Standard(customize.StandardOptions{Connector: mcptools.New(mcptools.Options{})})
	m := customize.New(build, customize.Options{PluginDirs: []string{dir}})
	t.Cleanup(func() { assert.NoError(t, m.Close()) })
	return m
}

func TestPluginDisabledDuringATurnLastsUntilTheNext(t *testing.T) {
	m := managerWithPlugin(t)
	blocks := func(r *customize.StandardRuntime) bool {
		result, err := r.RunHooks(t.Context(), customize.HookInput{Event: customize.HookPreToolUse})
		require.NoError(t, err)
		return result.Blocked
	}
	turn, end, err := m.Begin(t.Context(), "a")
	require.NoError(t, err)
	alive := watchProcess(t, turn.Tools())

	require.NoError(t, m.Session("a").Switch(t.Context(), "plugin:kit", false))
	assert.Contains(t, turn.SystemPrompt(), "tidy")
	assert.True(t, blocks(turn))
	assert.Equal(t, "{}", call(t, turn.Tools(), "echo", "{}").Content)
	assert.True(t, alive())
	end()

	turn, end, err = m.Begin(t.Context(), "a")
	require.NoError(t, err)
	defer end()
	assert.Empty(t, turn.SystemPrompt())
	assert.Empty(t, turn.Tools())
	assert.False(t, blocks(turn))
	assert.False(t, alive())
}

func TestServerThatCrashedIsBackAtALaterTurn(t *testing.T) {
	m := managerWithPlugin(t)
	turn, end, err := m.Begin(t.Context(), "a")
	require.NoError(t, err)
	assert.True(t, call(t, turn.Tools(), "crash", "{}").IsError)
	end()

	require.Eventually(t, func() bool {
		turn, end, err := m.Begin(t.Context(), "a")
		require.NoError(t, err)
		defer end()
		return len(turn.Problems()) == 0 && !call(t, turn.Tools(), "echo", "{}").IsError
	}, time.Minute, 10*time.Millisecond)

	alive := watchProcess(t, turn.Tools())
	m.Release("a")
	assert.False(t, alive())
}
