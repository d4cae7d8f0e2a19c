package customize_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/store"
)

type outsideAgent struct {
	recorder
	err error
}

func (a *outsideAgent) Report(context.Context) ([]customize.Item, []customize.Problem, error) {
	return []customize.Item{
		{Kind: customize.KindSkill, Name: "loaded"},
		{Kind: customize.KindSkill, Name: "own", Scope: customize.ScopeBuiltin, Editable: true},
	}, nil, a.err
}

func TestLiveTierFiltersTheDiskAndAddsItsOwn(t *testing.T) {
	var log bytes.Buffer
	agent := &outsideAgent{}
	root := files{".claude/skills/loaded/SKILL.md": "", ".claude/skills/off/SKILL.md": "", ".claude/skills/refused/SKILL.md": ""}.dir(t)
	m := open(t, func(context.Context, customize.Set) (*outsideAgent, error) { return agent, nil },
		customize.Options{Roots: []string{root}, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	s := m.Session("s")
	require.NoError(t, s.Sync(t.Context(), "c", []customize.Plugin{{ID: "p", Path: t.TempDir()}}, nil))
	require.NoError(t, s.Switch(t.Context(), "skill:off", false))
	turn(t, m, "s")
	files{".claude/skills/new/SKILL.md": ""}.write(t, root)

	items := view(t, s).Items
	require.Equal(t, []string{"p", "skill:loaded", "skill:new", "skill:off", "live:skill:own"}, ids(items))
	assert.Equal(t, customize.Item{
		ID: "live:skill:own", Kind: customize.KindSkill, Name: "own", Tier: customize.TierLive, Scope: customize.ScopeBuiltin, Enabled: true,
	}, items[4])

	agent.err = errors.New("no answer")
	assert.Equal(t, []string{"p", "skill:loaded", "skill:new", "skill:off", "skill:refused"}, ids(view(t, s).Items))
	assert.Contains(t, log.String(), "no answer")
}

func TestViewsAreCopiesAndTheirJSONHasNoSecrets(t *testing.T) {
	s := open(t, record, customize.Options{Roots: []string{files{".mcp.json": `{"a":{"command":"x","env":{"KEY":"secret"}}}`}.dir(t)}, Now: func() time.Time { return time.Time{} }}).Session("s")
	v := view(t, s)
	data, err := json.Marshal(v)
	require.NoError(t, err)
	assert.NotContains(t, string(data), "secret")
	assert.NotContains(t, string(data), "null")

	v.Items[0].Server.Env["KEY"], v.Untrusted[0].Items[0].Server.Env["KEY"] = "changed", "changed"
	assert.Equal(t, "secret", view(t, s).Items[0].Server.Env["KEY"])
}

func TestWritesAndBuildsAreAnnouncedOnce(t *testing.T) {
	ctx := t.Context()
	m := open(t, record, customize.Options{Home: files{".claude/skills/a/SKILL.md": ""}.dir(t)})
	s := m.Session("s")
	events := s.Subscribe(ctx)
	turn(t, m, "s")
	turn(t, m, "s")
	require.NoError(t, s.Switch(ctx, "skill:a", false))
	require.NoError(t, s.Switch(ctx, "skill:a", false))
	require.NoError(t, m.Session("other").Switch(ctx, "skill:a", false))
	turn(t, m, "s")
	require.NoError(t, m.Switch(ctx, "skill:a", true))
	require.NoError(t, m.Close())

	var got []customize.EventType
	for event, err := range events {
		require.NoError(t, err)
		got = append(got, event.Type)
	}
	assert.Equal(t, []customize.EventType{customize.EventBuilt, customize.EventChanged, customize.EventBuilt, customize.EventChanged}, got)
}

// follow returns a function that waits for the session's next event.
func follow(t *testing.T, s *customize.Session) (await, stop func()) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	next, stopPulling := iter.Pull2(s.Subscribe(ctx))
	return func() {
		event, err, ok := next()
		require.NoError(t, err)
		require.True(t, ok, "no event came")
		assert.Equal(t, customize.Event{Type: customize.EventChanged, SessionID: "s"}, event)
	}, func() { cancel(); stopPulling() }
}

func TestWatcherAnnouncesFilesInNewFolders(t *testing.T) {
	root := t.TempDir()
	s := open(t, record, customize.Options{Roots: []string{root}, PollInterval: time.Hour}).Session("s")
	await, stop := follow(t, s)
	defer stop()
	for _, name := range []string{"AGENTS.md", ".claude/skills/a/SKILL.md", ".claude/rules/x/y/z.md", ".claude/skills/b/SKILL.md"} {
		files{name: ""}.write(t, root)
		await()
	}
}

func TestPollingSeesOtherProcessesAndStopsWithTheLastSubscriber(t *testing.T) {
	before := goleak.IgnoreCurrent()
	opts := customize.Options{Store: store.NewMemory(), PollInterval: 5 * time.Millisecond}
	m := open(t, record, opts)
	turn(t, m, "s")
	await, stop := follow(t, m.Session("s"))
	require.NoError(t, open(t, record, opts).Session("s").Switch(t.Context(), "p", false))
	await()
	assert.True(t, dirty(t, m.Session("s")))

	stop()
	for deadline := time.Now().Add(time.Minute); goleak.Find(before) != nil; {
		require.True(t, time.Now().Before(deadline), "the watcher is still running")
	}
}
