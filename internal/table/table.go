// Package table is the in-memory side of a collection: rows by id, in the order
// of their creation, with a bounded history of which ids changed.
package table

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/sessioncore/sessioncore/internal/ids"
)

// minHistory is how many changes even a small table remembers.
const minHistory = 1024

// A Row is an id with its value.
type Row[V any] struct {
	ID    string
	Value V

	created uint64
	deleted bool
}

type change struct {
	id      string
	deleted bool
}

// A Table is not safe for concurrent use.
type Table[V any] struct {
	nonce   string // keeps out the cursors of other tables
	rows    map[string]*Row[V]
	order   []*Row[V] // by creation; deleted rows linger until they are half
	seq     uint64    // how many changes there have been
	history []change  // the latest of them
}

// New returns an empty table.
func New[V any]() *Table[V] {
	return &Table[V]{nonce: ids.New("", 8) + ":", rows: map[string]*Row[V]{}}
}

// Len returns the number of rows.
func (t *Table[V]) Len() int { return len(t.rows) }

// Get returns the value of id.
func (t *Table[V]) Get(id string) (v V, ok bool) {
	if r := t.rows[id]; r != nil {
		return r.Value, true
	}
	return v, false
}

// Put sets the value of id.
func (t *Table[V]) Put(id string, v V) {
	t.record(change{id: id})
	r := t.rows[id]
	if r == nil {
		r = &Row[V]{ID: id, created: t.seq}
		t.rows[id] = r
		t.order = append(t.order, r)
	}
	r.Value = v
}

// Delete removes id, if it is there.
func (t *Table[V]) Delete(id string) {
	r := t.rows[id]
	if r == nil {
		return
	}
	t.record(change{id: id, deleted: true})
	delete(t.rows, id)
	*r = Row[V]{created: r.created, deleted: true}
	if len(t.order) > 2*len(t.rows) {
		t.order = slices.DeleteFunc(t.order, func(r *Row[V]) bool { return r.deleted })
	}
}

func (t *Table[V]) record(c change) {
	if keep := max(minHistory, len(t.rows)); len(t.history) >= 2*keep {
		t.history = slices.Clone(t.history[len(t.history)-keep:])
	}
	t.history = append(t.history, c)
	t.seq++
}

// All yields the rows in the order of their creation. Changing a row's Value
// in place counts as no change.
func (t *Table[V]) All() iter.Seq[*Row[V]] {
	return func(yield func(*Row[V]) bool) {
		for _, r := range t.order {
			if !r.deleted && !yield(r) {
				return
			}
		}
	}
}

// Page returns up to limit rows (all, if limit is 0) after the cursor, and the
// cursor of the next page if there is one. ok is false for a foreign cursor.
func (t *Table[V]) Page(after string, limit int) (rows []*Row[V], next string, ok bool) {
	created, ok := t.parse(after)
	if !ok && after != "" {
		return nil, "", false
	}
	start, _ := slices.BinarySearchFunc(t.order, created+1, func(r *Row[V], n uint64) int { return cmp.Compare(r.created, n) })
	for _, r := range t.order[start:] {
		if r.deleted {
			continue
		}
		if limit > 0 && len(rows) == limit {
			return rows, t.cursor(rows[limit-1].created), true
		}
		rows = append(rows, r)
	}
	return rows, "", true
}

// A Delta is what changed after a cursor; see store.Changes.
type Delta[V any] struct {
	Reset   bool
	Deleted []string
	Rows    []*Row[V]
	Cursor  string
}

// Since returns what changed after the cursor of an earlier Delta.
func (t *Table[V]) Since(cursor string) Delta[V] {
	seq, ok := t.parse(cursor)
	if ok && seq == t.seq {
		return Delta[V]{Cursor: cursor}
	}
	d := Delta[V]{Cursor: t.cursor(t.seq)}
	if !ok || t.seq-seq > uint64(len(t.history)) {
		d.Reset, d.Rows = true, slices.Collect(t.All())
		return d
	}
	seen := map[change]bool{}
	for _, c := range t.history[uint64(len(t.history))-(t.seq-seq):] {
		switch r := t.rows[c.id]; {
		case seen[c]:
		case c.deleted:
			d.Deleted = append(d.Deleted, c.id)
		case r != nil:
			d.Rows = append(d.Rows, r)
		}
		seen[c] = true
	}
	slices.SortFunc(d.Rows, func(a, b *Row[V]) int { return cmp.Compare(a.created, b.created) })
	return d
}

func (t *Table[V]) cursor(n uint64) string { return t.nonce + strconv.FormatUint(n, 10) }

func (t *Table[V]) parse(cursor string) (uint64, bool) {
	digits, ours := strings.CutPrefix(cursor, t.nonce)
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, ours && err == nil
}
