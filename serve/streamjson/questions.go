package streamjson

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
)

var errNoInput = errors.New("there is no more input, so nobody can answer")

// questions is the [approval.Confirmer] that asks the client.
type questions struct {
	closed chan struct{}

	mu      sync.Mutex
	pending map[string]*question
}

type question struct {
	answered chan struct{}
	approve  bool
}

func (q *question) isAnswered() bool {
	select {
	case <-q.answered:
		return true
	default:
		return false
	}
}

func newQuestions() *questions {
	return &questions{closed: make(chan struct{}), pending: map[string]*question{}}
}

// open comes before the client hears of a question, since its answer may be
// faster than the gate's call of Confirm.
func (qs *questions) open(id string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.pending[id] = &question{answered: make(chan struct{})}
}

// settle forgets a question, and reports whether it had been asked.
func (qs *questions) settle(id string) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	_, asked := qs.pending[id]
	delete(qs.pending, id)
	return asked
}

// answer takes the first answer to a question.
func (qs *questions) answer(id string, approve bool) error {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.pending[id]
	if q == nil || q.isAnswered() {
		return fmt.Errorf("approval %.80q: %w: no such request is waiting", id, sessioncore.ErrNotFound)
	}
	q.approve = approve
	close(q.answered)
	return nil
}

// close denies what is unanswered, now and later.
func (qs *questions) close() { close(qs.closed) }

func (qs *questions) Confirm(ctx context.Context, p approval.Prompt) (bool, error) {
	qs.mu.Lock()
	q := qs.pending[p.ID]
	qs.mu.Unlock()
	if q == nil { // the gate has stopped waiting already
		return false, nil
	}
	select {
	case <-q.answered:
	case <-qs.closed:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if !q.isAnswered() { // an answer on the last line still counts
		return false, errNoInput
	}
	return q.approve, nil
}
