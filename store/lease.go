package store

import "context"

// A Lease is the exclusive ownership of a name.
type Lease interface {
	// Epoch is higher than that of every earlier lease on the name.
	Epoch() uint64
	// Done is closed when the lease has been released or is known to be lost.
	Done() <-chan struct{}
	// Release ends the lease. Releasing one that has ended does nothing.
	Release(ctx context.Context) error
}

type leaseKey struct{}

// WithLease returns a context that fences writes: once the lease has ended, the
// store that granted it refuses Write, Append and DeleteLog under that context
// with ErrLeaseLost. Other stores ignore it. A later WithLease replaces an
// earlier one, and a nil lease lifts the fence.
//
// The lease travels in the context so that everything an owner does is fenced,
// through any concept, without that concept knowing.
func WithLease(ctx context.Context, l Lease) context.Context {
	return context.WithValue(ctx, leaseKey{}, l)
}

// LeaseFrom returns the lease that ctx carries, or nil. It is for backends.
func LeaseFrom(ctx context.Context) Lease {
	l, _ := ctx.Value(leaseKey{}).(Lease)
	return l
}
