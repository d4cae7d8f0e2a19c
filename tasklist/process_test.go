package tasklist_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/tasklist"
)

const roleVariable = "TASKLIST_TEST_ROLE"

// child is a re-executed test binary. It says that it is ready, and starts when
// its input is closed.
func child(role, home, name string) error {
	ctx := context.Background()
	s, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		return err
	}
	opts, workers, run := tasklist.Options{Store: s, ID: role}, 16, contend
	if role == "drain" {
		opts.ClaimTTL, workers, run = 2*time.Second, 8, drain
	}
	l := tasklist.New(opts)
	fmt.Println("ready")
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	var g errgroup.Group
	for i := range workers {
		g.Go(func() error { return run(ctx, l, role, name+strconv.Itoa(i)) })
	}
	return errors.Join(g.Wait(), s.Close())
}

func drain(ctx context.Context, l *tasklist.List, _, agent string) error {
	return l.Work(ctx, agent, func(ctx context.Context, task tasklist.Task) (string, error) {
		if agent == "victim0" {
			fmt.Println("stuck")
			<-ctx.Done()
			return "", ctx.Err()
		}
		for _, id := range task.DependsOn {
			if d, err := l.Get(ctx, id); err != nil || d.Status != tasklist.StatusCompleted {
				return "", errors.Join(err, fmt.Errorf("%s was handed out before %s", task.ID, id))
			}
		}
		fmt.Println(task.ID)
		return agent, nil
	})
}

func contend(ctx context.Context, l *tasklist.List, path, agent string) (err error) {
	switch path {
	case "claim":
		_, err = l.Claim(ctx, "t", agent)
	case "next":
		_, err = l.ClaimNext(ctx, agent)
	case "update":
		var task tasklist.Task
		if task, err = l.Get(ctx, "t"); err == nil {
			_, err = l.Update(ctx, "t", task.Rev, tasklist.Patch{Assignee: &agent, Actor: agent})
		}
	}
	if err == nil {
		fmt.Println(agent)
	}
	if errors.Is(err, tasklist.ErrTaken) || errors.Is(err, tasklist.ErrNoneReady) || errors.Is(err, sessioncore.ErrConflict) {
		return nil
	}
	return err
}

type process struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Scanner
}

func spawn(t *testing.T, role, home, name string) process {
	cmd := exec.CommandContext(t.Context(), os.Args[0], home, name)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role, "GORACE=atexit_sleep_ms=0"), os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	p := process{cmd, input, bufio.NewScanner(output)}
	p.readUntil("ready")
	return p
}

func (p process) readUntil(last string) (lines []string) {
	for p.output.Scan() && p.output.Text() != last {
		lines = append(lines, p.output.Text())
	}
	return lines
}

func TestOneOf32ClaimantsInTwoProcessesWins(t *testing.T) {
	for _, path := range []string{"claim", "next", "update"} {
		t.Run(path, func(t *testing.T) {
			home := t.TempDir()
			l := tasklist.New(tasklist.Options{Store: openFiles(t, home), ID: path})
			require.NoError(t, restore(t, l, `{"tasks":[{"id":"t","title":"wanted"}]}`))
			a, b := spawn(t, path, home, "a"), spawn(t, path, home, "b")
			require.NoError(t, errors.Join(a.input.Close(), b.input.Close()))
			winners := append(a.readUntil(""), b.readUntil("")...)
			require.NoError(t, errors.Join(a.Wait(), b.Wait()))
			require.Equal(t, []string{all(t, l)[0].Assignee}, winners)
		})
	}
}

func TestFourProcessesDrainAListWhileOneIsKilled(t *testing.T) {
	const total = 500
	home, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
	l := tasklist.New(tasklist.Options{Store: openFiles(t, home), ID: "drain"})
	// The victim's stuck worker must get a task, and must not hold up the rest:
	// the first task is reserved for it, and only the last depends on that.
	tasks := []tasklist.Task{{ID: "own", Title: "task", Assignee: "victim0", Priority: tasklist.PriorityUrgent}}
	for i := range total - 1 {
		task := tasklist.Task{ID: strconv.Itoa(i), Title: "task"}
		for range min(i/40, 3) {
			task.DependsOn = append(task.DependsOn, strconv.Itoa(random.IntN(i)))
		}
		tasks = append(tasks, task)
	}
	tasks[total-1].DependsOn = append(tasks[total-1].DependsOn, "own")
	require.NoError(t, l.Restore(t.Context(), tasklist.Snapshot{Tasks: tasks}))
	events := l.Subscribe(t.Context())

	victim := spawn(t, "drain", home, "victim")
	survivors := []process{spawn(t, "drain", home, "a"), spawn(t, "drain", home, "b"), spawn(t, "drain", home, "c")}
	for _, p := range append(survivors, victim) {
		require.NoError(t, p.input.Close())
	}
	started := victim.readUntil("stuck")

	completed, expiries := map[string]bool{}, map[string]int{}
	for ev, err := range events {
		require.NoError(t, err)
		if ev.Task.History[len(ev.Task.History)-1].Action == tasklist.ActionExpired {
			expiries[ev.Task.ID]++
		}
		if ev.Type != tasklist.EventCompleted {
			continue
		}
		require.False(t, completed[ev.Task.ID], "completed twice")
		require.Equal(t, ev.Task.Assignee, ev.Task.Note())
		for _, id := range ev.Task.DependsOn {
			require.True(t, completed[id], "completed before its dependency")
		}
		if completed[ev.Task.ID] = true; len(completed) == total/5 {
			require.NoError(t, victim.Process.Kill())
		} else if len(completed) == total {
			break
		}
	}
	started = append(started, victim.readUntil("")...)
	require.Error(t, victim.Wait())
	for _, p := range survivors {
		started = append(started, p.readUntil("")...)
		require.NoError(t, p.Wait())
	}

	require.Positive(t, expiries["own"])
	starts := map[string]int{}
	for _, id := range started {
		starts[id]++
	}
	for _, task := range tasks {
		require.Positive(t, starts[task.ID])
		require.LessOrEqual(t, starts[task.ID], 1+expiries[task.ID], "started again under a live claim")
	}
}
