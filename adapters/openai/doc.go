// Package openai is a [stream.Model] for OpenAI's Chat Completions API and the
// servers that are compatible with it.
//
// It takes nothing from the environment: the key in [Options] goes to the base
// URL there and nowhere else.
package openai
