package openai

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/llm"
)

type chunk struct {
	modelcall.Chunk
	Object  string   `json:"object"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage"`
}

type choice struct {
	Index int `json:"index"`
	Delta struct {
		Content string `json:"content"`
		Refusal string `json:"refusal"`
		// Compatible servers send reasoning under one of these names, or both.
		Reasoning        string      `json:"reasoning"`
		ReasoningContent string      `json:"reasoning_content"`
		ToolCalls        []callPiece `json:"tool_calls"`
	} `json:"delta"`
	FinishReason llm.StopReason `json:"finish_reason"`
}

type usage struct {
	Prompt     *int64 `json:"prompt_tokens"`
	Completion int64  `json:"completion_tokens"`
	Details    struct {
		CacheRead  int64 `json:"cached_tokens"`
		CacheWrite int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

func (u *usage) convert() *llm.Usage {
	return &llm.Usage{
		InputTokens:      max(*u.Prompt-u.Details.CacheRead-u.Details.CacheWrite, 0),
		OutputTokens:     u.Completion,
		CacheReadTokens:  u.Details.CacheRead,
		CacheWriteTokens: u.Details.CacheWrite,
	}
}

// read takes either [DONE] or a finish reason for a proper end, since some
// compatible servers send only one of them.
func read(events ssestream.Decoder, answer *modelcall.Answer) error {
	calls := newAssembler(answer)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if string(data) == "[DONE]" {
			return nil
		}
		if len(data) == 0 {
			continue
		}
		var c chunk
		err := modelcall.Decode(data, &c)
		if c.Usage != nil && c.Usage.Prompt != nil {
			answer.Usage = c.Usage.convert()
		}
		// Not every compatible server puts a failure under "error".
		if events.Event().Type == "error" || c.Object == "error" {
			return modelcall.Reported(data)
		}
		if err == nil {
			err = apply(c.Choices, calls, answer)
		}
		if err != nil {
			return err
		}
	}
	if events.Err() != nil || answer.Stop == "" {
		return modelcall.EndedEarly(events.Err())
	}
	return nil
}

func apply(choices []choice, calls *assembler, answer *modelcall.Answer) error {
	for _, c := range choices {
		if c.Index != 0 {
			continue
		}
		if err := answer.Tokens(cmp.Or(c.Delta.ReasoningContent, c.Delta.Reasoning), c.Delta.Content+c.Delta.Refusal); err != nil {
			return err
		}
		for _, piece := range c.Delta.ToolCalls {
			calls.add(piece)
		}
		if c.FinishReason == "error" {
			return errors.New("the server ended the answer with an error")
		}
		answer.Stop = cmp.Or(c.FinishReason, answer.Stop)
	}
	return nil
}
