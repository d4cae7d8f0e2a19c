// Package transcript keeps what happened in a session as an append-only log of
// hash-chained events, in the format of ChainlessChain's JavaScript tools.
//
// Build events with the constructors, such as [UserMessage] and [ToolResult],
// and give them to [Store.Append]. One call is one durable write, and anyone
// may append at any time.
//
// To continue a conversation, load its [History] once, and refresh it after
// each append. Its messages always pair tool calls with results, whatever a
// crash left behind. [History.Repair] makes that pairing permanent. When the
// history outgrows the model, [Cut], [Compacted] and [Compact] shorten it.
//
// The other readers are [Store.Events], [Store.Last], [Store.Tail],
// [Store.Replay], [Store.List], [Store.Usage] and [Store.Verify]. None stops
// at a damaged line: each goes on, and reports what it skipped.
package transcript
