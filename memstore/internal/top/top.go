// Package top keeps the best few of many values.
package top

import "slices"

// A List keeps the values that sort first. Of equal ones it keeps the earlier.
type List[T any] struct {
	limit   int
	compare func(a, b T) int
	values  []T
	full    bool // values[:limit] is sorted
}

// New returns a list for at most limit values. limit is at least 1.
func New[T any](limit int, compare func(a, b T) int) *List[T] {
	return &List[T]{limit: limit, compare: compare}
}

// Of returns the best limit of values, the best first.
func Of[T any](values []T, limit int, compare func(a, b T) int) []T {
	l := New(limit, compare)
	for _, v := range values {
		l.Add(v)
	}
	return l.Sorted()
}

// Add offers a value. Sorting only when the list has doubled keeps the cost per
// value logarithmic.
func (l *List[T]) Add(v T) {
	if l.full && l.compare(v, l.values[l.limit-1]) >= 0 {
		return
	}
	l.values = append(l.values, v)
	if len(l.values) == l.limit || len(l.values)/2 >= l.limit {
		l.Sorted()
	}
}

// Bar returns a value that any further one must beat, if there is one yet.
func (l *List[T]) Bar() (bar T, ok bool) {
	if !l.full {
		return bar, false
	}
	return l.values[l.limit-1], true
}

// Sorted returns the best values so far, the best first.
func (l *List[T]) Sorted() []T {
	slices.SortStableFunc(l.values, l.compare)
	l.values = l.values[:min(l.limit, len(l.values))]
	l.full = len(l.values) == l.limit
	return l.values
}
