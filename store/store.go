package store

import (
	"context"
	"iter"
)

// A Store keeps records, logs and leases. It is safe for concurrent use.
//
// Collections, ids and lease names obey [CheckName]. Errors wrap the sentinels
// of package sessioncore: ErrInvalid for a bad name or value, ErrLimit for one
// that is too large, ErrLeaseLost for a write under a lease that has ended, and
// ErrClosed after Close. Byte slices that a Store returns belong to the caller,
// and it keeps none that it is given.
type Store interface {
	// Get returns a record, or ErrNotFound. While the collection is damaged
	// and so reads as empty, the error wraps ErrCorrupt as well.
	Get(ctx context.Context, collection, id string) (Record, error)
	// List returns up to limit records (all, if limit is 0) in the order of
	// their creation, starting after the cursor of an earlier page.
	List(ctx context.Context, collection string, after Cursor, limit int) (Page, error)
	// Changes returns what was written and deleted since the cursor of an
	// earlier call. It is cheap when nothing was.
	Changes(ctx context.Context, collection string, since Cursor) (Changes, error)
	// Write applies the writes, which name different ids, and returns each
	// one's new version (Absent after a deletion). If any condition fails it
	// writes nothing and returns ErrConflict. A batch is no transaction: after
	// a crash or an I/O error, some of it may be there.
	Write(ctx context.Context, collection string, writes ...Write) ([]Version, error)

	// Append adds entries to a log, making the log if need be, and returns its
	// new end. If the log does not end at the position given (0 for a missing
	// log), it adds nothing and returns ErrConflict; pass AtEnd to add anyway.
	// After a crash, the first entries of a batch may be there without the rest.
	Append(ctx context.Context, collection, id string, at Position, entries ...[]byte) (Position, error)
	// Read yields the entries that start at or after from, oldest first. A
	// missing log yields ErrNotFound. The loop body may use the store.
	Read(ctx context.Context, collection, id string, from Position) iter.Seq2[Entry, error]
	// ReadBack yields a log's entries, newest first. Its cost depends on how
	// many are taken, not on the length of the log.
	ReadBack(ctx context.Context, collection, id string) iter.Seq2[Entry, error]
	// Stat describes a log, or returns ErrNotFound.
	Stat(ctx context.Context, collection, id string) (LogInfo, error)
	// Logs describes the logs of a collection, ordered by id.
	Logs(ctx context.Context, collection string) ([]LogInfo, error)
	// DeleteLog removes a log, or returns ErrNotFound.
	DeleteLog(ctx context.Context, collection, id string) error

	// Collections names the collections that hold something.
	Collections(ctx context.Context) (Collections, error)

	// Acquire takes the lease on a name, or returns ErrBusy at once if anyone,
	// this process included, holds it. The lease outlives ctx: the store keeps
	// it until it is released, the store is closed or the process ends.
	Acquire(ctx context.Context, name string) (Lease, error)
	// Held reports whether anyone holds the lease on a name. Asking never makes
	// an Acquire fail.
	Held(ctx context.Context, name string) (bool, error)

	// Close releases the store's leases, files and goroutines.
	Close() error
}

// Collections names what a store holds, each list sorted.
type Collections struct {
	Records []string
	Logs    []string
}

// These collections are shared with the JavaScript implementation: the file
// backend keeps each in that implementation's file, so their values must have
// the shapes given here.
const (
	// Memories holds memory objects, each under its "id" member.
	Memories = "memories"
	// BetaFlags holds the value true under each enabled flag.
	BetaFlags = "beta-flags"
	// Policies holds a policy name, as a JSON string, under a session id.
	Policies = "approval-policies"
	// ParkedSessions holds a session object under its id.
	ParkedSessions = "parked-sessions"
	// Transcripts holds a log of events under a session id.
	Transcripts = "transcripts"
)
