package group_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/group"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/tasklist"
)

const homeVariable = "GROUP_TEST_HOME"

func TestMain(m *testing.M) {
	if home := os.Getenv(homeVariable); home != "" {
		if err := joinAndSend(home, os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// team has the peers p1 and p2, and the children c1 and c2 of lead.
func team(t *testing.T, opts group.Options) *group.Group {
	opts.Parent = "lead"
	g, err := group.Create(t.Context(), opts)
	require.NoError(t, err)
	for _, m := range []group.Member{
		{AgentID: "p1", SessionID: "sess_1", Role: "reviewer"}, {AgentID: "p2"},
		{AgentID: "c1", Relationship: group.RelationshipChild}, {AgentID: "c2", Relationship: group.RelationshipChild},
	} {
		require.NoError(t, g.Add(t.Context(), m))
	}
	return g
}

func failure[T any](_ T, err error) error { return err }

func texts(messages []group.Message, err error) []string {
	if err != nil {
		return []string{err.Error()}
	}
	var all []string
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return all
}

func TestOnlyPeersAndParentWithChildSeeEachOther(t *testing.T) {
	ctx, g := t.Context(), team(t, group.Options{})
	require.Regexp(t, `^grp_[0-9a-f]{16}$`, g.ID())
	sees := map[string][]string{"lead": {"c1", "c2"}, "c1": {"lead"}, "c2": {"lead"}, "p1": {"p2"}, "p2": {"p1"}}
	for from := range sees {
		require.NoError(t, failure(g.Broadcast(ctx, from, from)))
		for to := range sees {
			if _, err := g.Send(ctx, from, to, from); slices.Contains(sees[from], to) {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, group.ErrNotVisible, "%s to %s", from, to)
			}
		}
	}
	for agent, senders := range sees {
		require.ElementsMatch(t, slices.Repeat(senders, 2), texts(g.Inbox(ctx, agent, 0)))
	}

	require.NoError(t, g.Add(ctx, group.Member{AgentID: "lead"}))
	info, err := g.Info(ctx)
	require.NoError(t, err)
	require.Equal(t, []string{"p1", "p2", "c1", "c2"}, info.Visible("lead"))
	require.Empty(t, info.Visible("stranger"))
}

func TestEachRefusalHasItsOwnErrorAndChangesNothing(t *testing.T) {
	ctx, s := t.Context(), store.NewMemory()
	g := team(t, group.Options{Store: s})
	alone, err := group.Create(ctx, group.Options{Store: s})
	require.NoError(t, err)
	require.NoError(t, alone.Add(ctx, group.Member{AgentID: "solo"}))
	before, err := s.List(ctx, "groups", "", 0)
	require.NoError(t, err)
	for i, c := range []struct{ got, want error }{
		{g.Add(ctx, group.Member{AgentID: "p1", Relationship: group.RelationshipChild}), sessioncore.ErrExists},
		{g.Add(ctx, group.Member{AgentID: "lead", Relationship: group.RelationshipChild}), sessioncore.ErrInvalid},
		{alone.Add(ctx, group.Member{AgentID: "orphan", Relationship: group.RelationshipChild}), sessioncore.ErrInvalid},
		{g.Add(ctx, group.Member{AgentID: "x", Relationship: "boss"}), sessioncore.ErrInvalid},
		{g.Add(ctx, group.Member{}), sessioncore.ErrInvalid},
		{g.Remove(ctx, "x"), group.ErrUnknownMember},
		{g.Ack(ctx, "x", 0), group.ErrUnknownMember},
		{g.Ack(ctx, "p1", 1), sessioncore.ErrInvalid},
		{failure(g.Send(ctx, "x", "p1", "hi")), group.ErrUnknownMember},
		{failure(g.Send(ctx, "p1", "x", "hi")), group.ErrUnknownMember},
		{failure(g.Send(ctx, "p1", "p2", " ")), sessioncore.ErrInvalid},
		{failure(g.Inbox(ctx, "x", 0)), group.ErrUnknownMember},
		{failure(g.Wait(ctx, "x", 0)), group.ErrUnknownMember},
		{failure(alone.Receive(ctx, "")), group.ErrUnknownMember},
		{failure(alone.Broadcast(ctx, "solo", "anyone?")), group.ErrNotVisible},
		{failure(group.Create(ctx, group.Options{Store: s, ID: g.ID()})), sessioncore.ErrExists},
		{failure(group.Create(ctx, group.Options{Store: s, ID: "../out"})), sessioncore.ErrInvalid},
		{failure(group.Open(ctx, group.Options{Store: s, ID: "nope"})), sessioncore.ErrNotFound},
	} {
		require.ErrorIs(t, c.got, c.want, "case %d", i)
	}
	after, err := s.List(ctx, "groups", "", 0)
	require.NoError(t, err)
	require.Equal(t, before, after)
	require.Empty(t, texts(g.Inbox(ctx, "p2", 0)))
}

func TestCursorsAndAcknowledgements(t *testing.T) {
	ctx, g := t.Context(), team(t, group.Options{})
	first, err := g.Send(ctx, "p1", "p2", "one")
	require.NoError(t, err)
	require.NoError(t, failure(g.Send(ctx, "p1", "p2", "two\n你好")))
	require.Equal(t, []string{"two\n你好"}, texts(g.Inbox(ctx, "p2", first.Cursor)))

	require.NoError(t, g.Ack(ctx, "p2", first.Cursor))
	require.NoError(t, g.Ack(ctx, "p2", 0))
	acked, err := g.Acked(ctx, "p2")
	require.NoError(t, err)
	require.Equal(t, first.Cursor, acked)
	require.Equal(t, []string{"two\n你好"}, texts(g.Receive(ctx, "p2")))
	require.Empty(t, texts(g.Receive(ctx, "p2")))

	require.NoError(t, g.Remove(ctx, "p2"))
	require.NoError(t, g.Add(ctx, group.Member{AgentID: "p2"}))
	require.Empty(t, texts(g.Receive(ctx, "p2")))
}

func TestWaitReturnsWithTheFirstMessageForTheAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, g, start := t.Context(), team(t, group.Options{PollInterval: time.Hour}), time.Now()
		time.AfterFunc(time.Second, func() { require.NoError(t, failure(g.Send(ctx, "c1", "lead", "other"))) })
		time.AfterFunc(time.Minute, func() { require.NoError(t, failure(g.Send(ctx, "p1", "p2", "yours"))) })
		require.Equal(t, []string{"yours"}, texts(g.Wait(ctx, "p2", 0)))
		require.Equal(t, time.Minute, time.Since(start))

		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		require.ErrorIs(t, failure(g.Wait(brief, "c2", 0)), context.DeadlineExceeded)
	})
}

func TestLimits(t *testing.T) {
	ctx, g := t.Context(), team(t, group.Options{})
	require.NoError(t, failure(g.Send(ctx, "p2", "p1", strings.Repeat("x", group.MaxMessageSize))))
	require.ErrorIs(t, failure(g.Send(ctx, "p2", "p1", strings.Repeat("x", group.MaxMessageSize+1))), sessioncore.ErrLimit)

	for i := range group.MaxBatch + 1 {
		require.NoError(t, failure(g.Send(ctx, "p1", "p2", strconv.Itoa(i))))
	}
	require.Len(t, texts(g.Receive(ctx, "p2")), group.MaxBatch)
	require.Equal(t, []string{strconv.Itoa(group.MaxBatch)}, texts(g.Receive(ctx, "p2")))

	s := store.NewMemory()
	members := strings.Repeat(`,{"agentId":"x"}`, group.MaxMembers-1)[1:]
	require.NoError(t, failure(s.Write(ctx, "groups", store.Write{ID: "full", Value: []byte(`{"later":1,"members":[` + members + `]}`)})))
	g, err := group.Open(ctx, group.Options{Store: s, ID: "full"})
	require.NoError(t, err)
	require.NoError(t, g.Add(ctx, group.Member{AgentID: "last"}))
	require.ErrorIs(t, g.Add(ctx, group.Member{AgentID: "extra"}), sessioncore.ErrLimit)
	stored, err := s.Get(ctx, "groups", "full")
	require.NoError(t, err)
	require.Contains(t, string(stored.Value), `"later":1`)
}

const perProcess = 20

func joinAndSend(home, agent string) error {
	ctx := context.Background()
	s, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		return err
	}
	g, err := group.Open(ctx, group.Options{Store: s, ID: "team"})
	if err != nil {
		return err
	}
	if err := g.Add(ctx, group.Member{AgentID: agent}); err != nil {
		return err
	}
	for i := range perProcess {
		if _, err := g.Send(ctx, agent, "p1", agent+strconv.Itoa(i)); err != nil {
			return err
		}
	}
	return failure(g.Tasks().Add(ctx, tasklist.Draft{Title: agent}))
}

func TestATeamSpansProcessesAndEachMessageIsReceivedOnce(t *testing.T) {
	ctx, home := t.Context(), t.TempDir()
	s, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	require.NoError(t, err)
	defer func() { require.NoError(t, s.Close()) }()
	g := team(t, group.Options{Store: s, ID: "team"})

	var running errgroup.Group
	var want []string
	received := make([][]string, 3)
	for n, agent := range []string{"a", "b", "c"} {
		for i := range perProcess {
			want = append(want, agent+strconv.Itoa(i))
		}
		cmd := exec.CommandContext(ctx, os.Args[0], agent)
		cmd.Env, cmd.Stderr = append(os.Environ(), homeVariable+"="+home), os.Stderr
		running.Go(func() error {
			err := cmd.Run()
			received[n] = texts(g.Receive(ctx, "p1"))
			return err
		})
	}
	require.NoError(t, running.Wait())
	require.ElementsMatch(t, want, slices.Concat(received...))

	infos, err := group.List(ctx, s)
	require.NoError(t, err)
	require.Len(t, infos[0].Members, 7)
	require.Equal(t, group.Member{AgentID: "p1", SessionID: "sess_1", Relationship: group.RelationshipPeer, Role: "reviewer"}, infos[0].Members[0])
	counts, err := g.Tasks().Counts(ctx)
	require.NoError(t, err)
	require.Equal(t, 3, counts.Total)

	require.NoError(t, g.Delete(ctx))
	left, err := s.Collections(ctx)
	require.NoError(t, err)
	require.Empty(t, append(left.Logs, left.Records...))
	require.ErrorIs(t, g.Add(ctx, group.Member{AgentID: "late"}), sessioncore.ErrNotFound)
}
