package tasklist_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/tasklist"
)

// A row is a task in the reference model.
type row struct {
	id, assignee string
	status       tasklist.Status
	rev, token   int64
}

type input struct {
	op, id, agent string
	rev, token    int64
}

type output struct {
	row
	refusal error
}

// step is the list's rules for one caller at a time.
func step(rows []row, in input, newID string) ([]row, output) {
	if in.op == "add" {
		r := row{id: newID, status: tasklist.StatusPending, rev: 1}
		return append(slices.Clone(rows), r), output{row: r}
	}
	i := slices.IndexFunc(rows, func(r row) bool {
		return r.id == in.id && in.op != "next" || in.op == "next" && r.status == tasklist.StatusPending
	})
	if i < 0 {
		return rows, output{refusal: sessioncore.ErrNotFound}
	}
	r := rows[i]
	switch {
	case in.op == "complete" && (r.token == 0 || r.token != in.token):
		return rows, output{refusal: tasklist.ErrClaimLost}
	case in.op == "complete":
		r.status, r.token = tasklist.StatusCompleted, 0
	case in.op == "update" && in.rev != r.rev:
		return rows, output{refusal: sessioncore.ErrConflict}
	case r.status.Final():
		return rows, output{refusal: tasklist.ErrFinal}
	case in.op == "update": // takes the task from whoever has it
		r.status, r.assignee, r.token = tasklist.StatusPending, "", 0
	case r.status == tasklist.StatusInProgress:
		return rows, output{refusal: tasklist.ErrTaken}
	default:
		r.status, r.assignee, r.token = tasklist.StatusInProgress, in.agent, r.rev+1
	}
	r.rev++
	rows = slices.Clone(rows)
	rows[i] = r
	return rows, output{row: r}
}

func perform(ctx context.Context, l *tasklist.List, in input) output {
	var c tasklist.Claim
	var err error
	switch in.op {
	case "add":
		c.Task, err = l.Add(ctx, tasklist.Draft{Title: "task"})
	case "update":
		c.Task, err = l.Update(ctx, in.id, in.rev, tasklist.Patch{Status: tasklist.StatusPending, Force: true})
	case "claim":
		c, err = l.Claim(ctx, in.id, in.agent)
	case "next":
		c, err = l.ClaimNext(ctx, in.agent)
	case "complete":
		c.Task, err = l.Complete(ctx, tasklist.Claim{Task: tasklist.Task{ID: in.id}, Token: in.token}, "")
	}
	return output{row{c.Task.ID, c.Task.Assignee, c.Task.Status, c.Task.Rev, c.Token}, err}
}

func TestConcurrentHistoriesAreLinearizable(t *testing.T) {
	model := porcupine.Model{
		Init:  func() any { return []row(nil) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]row), b.([]row)) },
		Step: func(state, in, out any) (bool, any) {
			got := out.(output)
			next, want := step(state.([]row), in.(input), got.id)
			return got.row == want.row && errors.Is(got.refusal, want.refusal), next
		},
	}
	everywhere(t, func(t *testing.T, open opener) {
		const clients, rounds = 4, 15
		var lists []*tasklist.List
		for range clients {
			lists = append(lists, open(tasklist.Options{}))
		}
		var ticks atomic.Int64
		var latest atomic.Pointer[row] // everyone aims at it, to make them collide
		latest.Store(&row{})
		histories := make([][]porcupine.Operation, clients)
		random := rand.New(rand.NewPCG(3, 4))
		for range rounds { // rounds bound the overlap, and so the checker's search
			var wg sync.WaitGroup
			for client, l := range lists {
				ops := []string{"add", "update", "claim", "next", "complete"}
				random.Shuffle(len(ops), func(i, j int) { ops[i], ops[j] = ops[j], ops[i] })
				wg.Go(func() {
					for _, op := range ops {
						aim := latest.Load()
						in, start := input{op, aim.id, strconv.Itoa(client), aim.rev, aim.token}, ticks.Add(1)
						out := perform(t.Context(), l, in)
						histories[client] = append(histories[client], porcupine.Operation{ClientId: client, Input: in, Call: start, Output: out, Return: ticks.Add(1)})
						if out.refusal == nil {
							latest.Store(&out.row)
						}
					}
				})
			}
			wg.Wait()
		}
		require.True(t, porcupine.CheckOperations(model, slices.Concat(histories...)))
	})
}
