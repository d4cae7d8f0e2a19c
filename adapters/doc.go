// Package adapters keeps a store in a home folder, in the files that the
// JavaScript implementation reads and writes too.
//
// [OpenFiles] returns a [store.Store] to hand to package host or to a concept.
// Any number of Go processes may use one home at once and lose nothing to each
// other. Opening and reading write nothing, so a read-only home can be read.
//
//	memory-store.json        store.Memories
//	beta-flags.json          store.BetaFlags
//	approval-policies.json   store.Policies
//	parked-sessions.json     store.ParkedSessions
//	sessions/<id>.jsonl      store.Transcripts
//	sessioncore/             other records and logs, leases and locks
//
// The JavaScript implementation takes no lock on the four JSON files, so it can
// overwrite a change made here at the same moment. docs/storage.md has the
// formats and the guarantees.
//
// The folders below this one hold the other adapters: PostgreSQL, model
// providers and MCP tools.
package adapters
