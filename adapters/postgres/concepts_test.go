package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/group"
	"github.com/sessioncore/sessioncore/internal/pgtest"
)

func TestAGroupSpansTwoMachines(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	here, err := group.Create(ctx, group.Options{Store: open(t, url)})
	require.NoError(t, err)
	there, err := group.Open(ctx, group.Options{Store: open(t, url), ID: here.ID()})
	require.NoError(t, err)
	require.NoError(t, here.Add(ctx, group.Member{AgentID: "a"}))
	require.NoError(t, there.Add(ctx, group.Member{AgentID: "b"}))
	_, err = here.Send(ctx, "a", "b", "你好")
	require.NoError(t, err)

	messages, err := there.Receive(ctx, "b")
	require.NoError(t, err)
	require.Len(t, messages, 1)
	require.Equal(t, "你好", messages[0].Text)
	messages, err = here.Receive(ctx, "b")
	require.NoError(t, err)
	require.Empty(t, messages)
}

func TestCustomizationsSpanTwoMachines(t *testing.T) {
	ctx, url := t.Context(), pgtest.URL(t)
	machine := func() *customize.Session {
		m := customize.New(customize.Standard(customize.StandardOptions{}), customize.Options{Store: open(t, url)})
		t.Cleanup(func() { require.NoError(t, m.Close()) })
		return m.Session("s")
	}
	here, there := machine(), machine()
	require.NoError(t, here.Sync(ctx, "ide", []customize.Plugin{{ID: "notes", Path: t.TempDir()}}, nil))
	require.NoError(t, there.Switch(ctx, "notes", false))

	view, err := here.View(ctx)
	require.NoError(t, err)
	require.Len(t, view.Items, 1)
	require.False(t, view.Items[0].Enabled)
}
