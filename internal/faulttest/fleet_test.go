//go:build unix

package faulttest_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestThreeHostsFinishEveryTurnWhileOneIsKilled(t *testing.T) {
	t.Parallel()
	const clients = 24
	w, r, sessions := onPostgres(t), random(t), size(30, 1000)
	hosts := []*process{w.start(shortLease), w.start(shortLease), w.start(shortLease)}
	// Beside the turns that the kill happens to cut, it is sure to cut one.
	victim, hanging := hosts[r.IntN(len(hosts))], sessions/2+r.IntN(sessions/4)
	prompts := func(n int) []string {
		if n == hanging {
			return []string{toolWait, toolWork + " second", toolWork + " third"}
		}
		return []string{toolWork + " first", toolWork + " second", toolWork + " third"}
	}

	began := time.Now()
	var serving errgroup.Group
	serving.SetLimit(clients)
	for n := range sessions {
		if n == hanging {
			victim.sendAndHang(fmt.Sprint("s", n))
			victim.kill()
		}
		serving.Go(func() error {
			for i, prompt := range prompts(n) { // each turn of a session goes to another host
				if err := deliver(hosts, n+i, command{Op: opFinish, Session: fmt.Sprint("s", n), Prompt: prompt}); err != nil {
					return fmt.Errorf("session %d: %w", n, err)
				}
			}
			return nil
		})
	}
	require.NoError(t, serving.Wait())
	took := time.Since(began)

	a, _, leave := w.join()
	defer leave()
	takenOver := 0
	for n := range sessions {
		history, err := a.Transcripts().History(t.Context(), fmt.Sprint("s", n))
		require.NoError(t, err)
		var answered []string
		var asked string
		for _, turn := range history.Turns() {
			if slices.Contains(prompts(n), turn.UserText) {
				asked = turn.UserText
			}
			if turn.Status == transcript.TurnCompleted {
				answered = append(answered, asked)
			} else {
				takenOver++
			}
		}
		require.Equal(t, prompts(n), answered, "session %d", n)
	}
	require.Positive(t, takenOver)
	for _, p := range hosts {
		w.bury(p)
	}
	w.audit()
	t.Logf("%d sessions finished their turns in %v; %d turns were taken over", sessions, took.Round(time.Second/10), takenOver)
}

// deliver is a load balancer: it tries the next host if one is dead, or if the
// session is not free yet.
func deliver(hosts []*process, first int, c command) error {
	giveUp := time.Now().Add(patience)
	for i := first; ; i++ {
		err := hosts[i%len(hosts)].begin(c)()
		busy := mentions(err, sessioncore.ErrBusy, sessioncore.ErrLeaseLost)
		if !busy && !errors.Is(err, errGone) || time.Now().After(giveUp) {
			return err
		}
		if busy {
			time.Sleep(100 * time.Millisecond)
		}
	}
}
