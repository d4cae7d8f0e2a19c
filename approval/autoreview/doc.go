// Package autoreview lets a model judge tool calls under the auto-review
// posture.
//
// Each review is one model call without tools or history, so nothing that the
// agent has read can address the reviewer, except through the call itself. The
// call is shown as fenced data. Only a complete, well-formed "allow" allows.
//
// A model can be wrong or be misled: deny rules, not this package, are the
// place for what must never run.
package autoreview
