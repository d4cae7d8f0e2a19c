// Package llm is the vocabulary of a model call, the same for every provider:
// a [Request] of [Message] values made of parts, the [Usage] that it cost, and
// the [Tool] values that the model may call.
//
// Its types are plain values. Package stream has the interface of a model and
// the events that it answers with.
package llm
