// Package trace records what sessions do in a ring of recent events, for
// dashboards, debugging and the consolidation of memories.
//
// A [Recorder] lives in memory and is bounded: a new event takes the place of
// the oldest, at constant cost. [Recorder.Summary] still counts the events
// that the ring has dropped. To keep events for good, set [Options.Sink]; it
// runs beside recording and never holds it up. The durable record of a
// conversation is package transcript.
package trace
