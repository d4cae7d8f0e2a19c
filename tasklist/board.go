package tasklist

import (
	"cmp"
	"container/heap"
	"fmt"
	"maps"
	"slices"

	"github.com/sessioncore/sessioncore"
)

// A node is a task with its place among the others.
type node struct {
	Task
	token      int64 // of the live claim, or 0
	seq        int64 // the order of creation
	unmet      int   // dependencies that are not completed
	dependents map[*node]struct{}

	queue *queue // the one that holds the node, if any
	key   int64  // its order there
	index int

	room [3]HistoryEntry // for the usual history: created, claimed, completed
}

func (n *node) before(m *node) bool { return n.key < m.key || n.key == m.key && n.seq < m.seq }

// A queue is a heap of nodes.
type queue []*node

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].before(q[j]) }

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].index, q[j].index = i, j
}

func (q *queue) Push(v any) {
	n := v.(*node)
	n.queue, n.index = q, len(*q)
	*q = append(*q, n)
}

func (q *queue) Pop() any {
	last := len(*q) - 1
	n := (*q)[last]
	(*q)[last], n.queue = nil, nil
	*q = (*q)[:last]
	return n
}

// A board is the state of a list, indexed so that the next task to claim and
// the next claim to expire are found without a scan.
type board struct {
	nodes    map[string]*node
	seq      int64
	open     queue             // ready for anyone, by priority
	reserved map[string]*queue // ready for one assignee, by priority
	claimed  queue             // by expiry
}

func newBoard() *board {
	return &board{nodes: map[string]*node{}, reserved: map[string]*queue{}}
}

func (b *board) find(id string) (*node, error) {
	if n := b.nodes[id]; n != nil {
		return n, nil
	}
	return nil, fmt.Errorf("task %s: %w", id, sessioncore.ErrNotFound)
}

func (b *board) inOrder() []*node {
	return slices.SortedFunc(maps.Values(b.nodes), func(m, n *node) int { return cmp.Compare(m.seq, n.seq) })
}

// next returns the best task that agent may claim, or nil.
func (b *board) next(agent string) *node {
	var best *node
	if len(b.open) > 0 {
		best = b.open[0]
	}
	if q := b.reserved[agent]; q != nil && (best == nil || (*q)[0].before(best)) {
		best = (*q)[0]
	}
	return best
}

// settled reports whether no task is ready or in progress.
func (b *board) settled() bool { return len(b.open)+len(b.reserved)+len(b.claimed) == 0 }

// add makes an empty node for a new id.
func (b *board) add(id string) *node {
	b.seq++
	n := &node{seq: b.seq}
	n.History = n.room[:0]
	b.nodes[id] = n
	return n
}

// put sets a task, whose dependencies are on the board, and appends entries to
// its history.
func (b *board) put(n *node, t *Task, token int64, entries ...HistoryEntry) {
	b.dequeue(n)
	if !slices.Equal(n.DependsOn, t.DependsOn) {
		b.link(n, t.DependsOn)
	}
	completes := t.Status == StatusCompleted && n.Status != StatusCompleted
	history := n.History
	n.Task, n.token = *t, token
	n.History = history
	n.History = append(n.History, entries...)
	b.enqueue(n)
	if completes {
		for d := range n.dependents {
			if d.unmet--; d.queue == nil {
				b.enqueue(d)
			}
		}
	}
}

func (b *board) remove(n *node) {
	b.dequeue(n)
	b.link(n, nil)
	delete(b.nodes, n.ID)
}

func (b *board) link(n *node, dependsOn []string) {
	for _, id := range n.DependsOn {
		if d := b.nodes[id]; d != nil {
			delete(d.dependents, n)
		}
	}
	n.unmet = b.unmet(dependsOn)
	for _, id := range dependsOn {
		d := b.nodes[id]
		if d.dependents == nil {
			d.dependents = map[*node]struct{}{}
		}
		d.dependents[n] = struct{}{}
	}
}

func (b *board) unmet(dependsOn []string) (count int) {
	for _, id := range dependsOn {
		if b.nodes[id].Status != StatusCompleted {
			count++
		}
	}
	return count
}

func (b *board) enqueue(n *node) {
	switch {
	case n.Status == StatusInProgress:
		n.key = n.ClaimExpiresAt.UnixMilli()
		heap.Push(&b.claimed, n)
	case n.Status == StatusPending && n.unmet == 0:
		q := &b.open
		if n.Assignee != "" {
			q = cmp.Or(b.reserved[n.Assignee], new(queue))
			b.reserved[n.Assignee] = q
		}
		n.key = -n.Priority.rank()
		heap.Push(q, n)
	}
}

func (b *board) dequeue(n *node) {
	q := n.queue
	if q == nil {
		return
	}
	heap.Remove(q, n.index)
	if len(*q) == 0 && b.reserved[n.Assignee] == q {
		delete(b.reserved, n.Assignee)
	}
}
