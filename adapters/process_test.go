package adapters_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
)

const childHomeVariable = "SESSIONCORE_TEST_CHILD_HOME"

// asChild returns the home if this process is a child of the test, else nil.
func asChild(t *testing.T) *home {
	if dir := os.Getenv(childHomeVariable); dir != "" {
		return openHome(t, dir)
	}
	return nil
}

// child returns a command that runs the current test as a child.
func (h *home) child() *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), os.Args[0], "-test.run=^"+h.t.Name()+"$")
	cmd.Env = append(os.Environ(), childHomeVariable+"="+h.Home(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (h *home) runChildren(n int) {
	h.t.Helper()
	failures := make(chan string)
	for range n {
		go func() {
			out, err := h.child().CombinedOutput()
			if err == nil {
				out = nil
			}
			failures <- string(fmt.Append(out, err))
		}()
	}
	for range n {
		assert.Equal(h.t, "<nil>", <-failures)
	}
}

func TestEightProcessesLoseNothingToEachOther(t *testing.T) {
	if h := asChild(t); h != nil {
		for i := range 50 {
			id := fmt.Sprint(os.Getpid(), "-", i)
			value := `{"id":"` + id + `"}`
			require.NoError(t, h.put(store.Memories, id, value))
			require.NoError(t, h.put("plans", id, value))
			require.NoError(t, h.add("a", value))
		}
		return
	}
	h := newHome(t)
	h.runChildren(8)
	require.Len(t, h.records(store.Memories), 400)
	require.ElementsMatch(t, h.records(store.Memories), h.records("plans"))
	require.Len(t, h.entries(), 400)
}

func TestALeaseEndsWithItsProcess(t *testing.T) {
	if h := asChild(t); h != nil {
		lease, err := h.Acquire(t.Context(), "a")
		require.NoError(t, err)
		require.NoError(t, h.add("a", `{}`))
		fmt.Println(lease.Epoch())
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed
		return
	}
	h := newHome(t)
	holder := h.child()
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	out, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	var epoch uint64
	_, err = fmt.Fscanln(bufio.NewReader(out), &epoch)
	require.NoError(t, err)

	_, err = h.Acquire(t.Context(), "a")
	require.ErrorIs(t, err, sessioncore.ErrBusy)
	require.Len(t, h.entries(), 1)

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	lease, err := h.Acquire(t.Context(), "a")
	require.NoError(t, err)
	require.Greater(t, lease.Epoch(), epoch)
}
