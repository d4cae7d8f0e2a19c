// Package anthropic is a [stream.Model] for Anthropic's Messages API.
//
// It takes nothing from the environment: the key in [Options] goes to the base
// URL there and nowhere else.
//
// An answer with signed thinking or opaque blocks ends in a message event that
// holds all its parts. Keep the message that [stream.Collect] returns in the
// history, and those blocks go back unchanged, as the API requires.
package anthropic
