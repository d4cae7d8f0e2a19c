// Package ollama is a [stream.Model] for an Ollama server's chat API.
//
// Ollama drops the oldest messages of a history that outgrows the model's
// context, and does not say so. Set [Options.ContextSize] to what your sessions
// need.
package ollama
