// Package planreview turns a plan into a Markdown document that a person
// annotates in an editor, and turns that document into a verdict. The document
// and the messages are those of the VS Code and JetBrains plugins.
//
// An IDE backend receives an [Update], writes it out with [Render], and reads
// the saved file with [Decode]. To approve or reject, it sends the [Control] of
// a [NewReview]; to ask for another plan, it sends a [FeedbackPrompt]. An
// [Editor] decides when the open document may be replaced. The agent's side
// puts [Review.SystemMessage] in the transcript.
//
// The package does no I/O, reads no clock and imports only the standard
// library, so its folder can be copied into another module.
package planreview
