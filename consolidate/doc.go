// Package consolidate turns what happened in a session into memories.
//
// Three rules find the facts: a user message that states a preference, an
// error, and a tool that succeeded. With [Options.Model], a long session is
// summarized by the model instead, and by the rules if that fails.
//
// A fact that its scope already holds is not written again, so consolidating is
// safe to repeat, also from several processes at once. System messages, where
// recalled memories stand, are never read. Credentials of well-known shapes
// are masked before any text reaches the model or the memory.
package consolidate
