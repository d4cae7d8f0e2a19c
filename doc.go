// Package sessioncore is the root of a library for everything around an AI
// agent's model call: sessions that park, resume and survive a crash,
// transcripts, memory, approvals, plans, teams and undo.
//
// Start with package host, which opens all of it in one call and runs turns.
// If you keep your own agent loop, import only the concepts that you want:
//
//   - session: the life cycle, idle parking, metering and budgets
//   - transcript and trace: what happened, on disk and in memory
//   - memstore and consolidate: what is remembered, and how it gets there
//   - approval and planmode: what may run
//   - tasklist and group: work shared in a team
//   - workspace and customize: file snapshots; skills and plugins
//   - llm and stream: messages, tools and the event stream of a model
//
// Each concept keeps its data in a store.Store. Package adapters stores it in
// the files that ChainlessChain's JavaScript session-core uses, and package
// adapters/postgres in a database that several machines share.
//
// This package holds the little that all of them have in common: the error
// sentinels with their wire codes, and the risk of a tool call.
package sessioncore
