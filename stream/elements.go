package stream

import (
	"context"
	"iter"
	"slices"
)

// elements returns the events of a sequence, slice or channel of T, or nil if
// source is none of these.
func elements[T any](ctx context.Context, source any, event func(T) Event) iter.Seq2[Event, error] {
	var seq iter.Seq2[T, error]
	switch s := source.(type) {
	case iter.Seq2[T, error]:
		seq = s
	case func(func(T, error) bool):
		seq = s
	case iter.Seq[T]:
		seq = infallible(s)
	case func(func(T) bool):
		seq = infallible(s)
	case []T:
		seq = infallible(slices.Values(s))
	case chan T:
		seq = receive(ctx, s)
	case <-chan T:
		seq = receive(ctx, s)
	default:
		return nil
	}
	return func(yield func(Event, error) bool) {
		for v, err := range seq {
			if !yield(event(v), err) {
				return
			}
		}
	}
}

func infallible[T any](seq iter.Seq[T]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		seq(func(v T) bool { return yield(v, nil) })
	}
}

func receive[T any](ctx context.Context, ch <-chan T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			select {
			case v, ok := <-ch:
				if !ok || !yield(v, nil) {
					return
				}
			case <-ctx.Done():
				var zero T
				yield(zero, context.Cause(ctx))
				return
			}
		}
	}
}
