package idemcp

import (
	"context"
	"time"
)

// An Editor is the IDE as the tools see it. Its methods are called concurrently,
// and must return when ctx ends. An error or a panic fails that one call.
//
// It may also implement [ActiveFiler] and [CodeRunner].
type Editor interface {
	// Selection returns nil if no file has the focus.
	Selection(ctx context.Context) (*Selection, error)
	// Diagnostics returns the problems of a file, or of all if path is empty.
	Diagnostics(ctx context.Context, path string) ([]Diagnostic, error)
	OpenEditors(ctx context.Context) ([]Tab, error)
	// OpenDiff shows a change and waits for the person's verdict. The path is the
	// agent's, unchecked. The zero result is a rejection.
	OpenDiff(ctx context.Context, diff Diff) (DiffResult, error)
}

// An ActiveFiler is an [Editor] that knows its active file. For any other, that
// is worked out from the selection and the open editors.
type ActiveFiler interface {
	// ActiveFile returns nil if no file has the focus.
	ActiveFile(ctx context.Context) (*ActiveFile, error)
}

// A CodeRunner is an [Editor] that can run code, as in a notebook's kernel.
type CodeRunner interface {
	// ExecuteCode runs code. The call's timeout is the deadline of ctx. A failure
	// of the code itself is a result.
	ExecuteCode(ctx context.Context, code string) (Execution, error)
}

// How long executeCode may take.
const (
	DefaultCodeTimeout = 2 * time.Minute
	MaxCodeTimeout     = 24 * time.Hour
)

// A Position is a place in a file. Both numbers count from 0.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is the text from Start up to End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// An ActiveFile is the file that has the focus, without its text.
type ActiveFile struct {
	File       string   `json:"file"`
	LanguageID string   `json:"languageId"`
	IsDirty    bool     `json:"isDirty"`
	Cursor     Position `json:"cursor"`
}

// A Selection is the selected text of the active file. It is empty at a cursor.
type Selection struct {
	File       string `json:"file"`
	LanguageID string `json:"languageId"`
	Range      Range  `json:"selection"`
	Text       string `json:"text"`
}

// A Severity says how serious a [Diagnostic] is.
type Severity string

// The severities.
const (
	SeverityError       Severity = "error"
	SeverityWarning     Severity = "warning"
	SeverityInformation Severity = "information"
	SeverityHint        Severity = "hint"
)

// A Diagnostic is a problem that a compiler or a linter found.
type Diagnostic struct {
	File     string   `json:"file"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Position
	Source string `json:"source,omitempty"`
}

// A Tab is an open file.
type Tab struct {
	File       string `json:"file"`
	Active     bool   `json:"active"`
	LanguageID string `json:"languageId"`
	IsDirty    bool   `json:"isDirty"`
}

// A Diff is a change that the agent proposes.
type Diff struct {
	Path         string `json:"path" jsonschema:"The file to change"`
	ModifiedText string `json:"modifiedText" jsonschema:"The whole text that you propose"`
	// OriginalText is nil if the file's present text is meant.
	OriginalText *string `json:"originalText,omitempty" jsonschema:"The text to compare with; by default the file's"`
	Title        string  `json:"title,omitempty" jsonschema:"A title for the view"`
}

// An Outcome is a person's verdict on a [Diff].
type Outcome string

// The outcomes. Any other value is sent as OutcomeRejected.
const (
	OutcomeAccepted         Outcome = "accepted"
	OutcomeRejected         Outcome = "rejected"
	OutcomeChangesRequested Outcome = "changes-requested"
)

// A DiffResult is the answer to a [Diff].
type DiffResult struct {
	Outcome Outcome `json:"outcome"`
	// Path is by default the diff's.
	Path string `json:"path"`
	// FinalText, unless nil, is the text with the person's own edits.
	FinalText *string   `json:"finalText,omitempty"`
	Comments  []Comment `json:"comments,omitempty"`
}

// A Comment is a person's remark on a [Diff].
type Comment struct {
	// Line, from 0, is nil for a remark on the whole change.
	Line *int   `json:"line,omitempty"`
	Note string `json:"note"`
}

// An Execution is what came of running code.
type Execution struct {
	Success bool     `json:"success"`
	Outputs []Output `json:"outputs"`
}

// An Output is one thing that code printed or displayed.
type Output struct {
	MIME string `json:"mime"`
	Text string `json:"text"`
}
