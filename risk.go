package sessioncore

// Risk says how much harm a tool call can do. An unset or unknown Risk counts
// as [RiskHigh].
type Risk string

// The risk levels, from least to most harmful.
const (
	RiskLow    Risk = "low"
	RiskMedium Risk = "medium"
	RiskHigh   Risk = "high"
)

// Level returns 1 for low, 2 for medium and 3 for anything else, so that risks
// can be compared.
func (r Risk) Level() int {
	switch r {
	case RiskLow:
		return 1
	case RiskMedium:
		return 2
	default:
		return 3
	}
}

// OrHigh returns r if it is a known level, else [RiskHigh].
func (r Risk) OrHigh() Risk {
	if r == RiskLow || r == RiskMedium {
		return r
	}
	return RiskHigh
}

// A Rating is the judgement of one tool call with its arguments. Tools make
// ratings; the approval gate acts on them.
type Rating struct {
	Risk Risk
	// Reason tells a person why the call has this risk.
	Reason string
	// Forbidden marks a call that a deny rule matches. No policy allows it.
	Forbidden bool
	// Publishes marks a call that releases work to others, such as a push.
	Publishes bool
	// WorkspaceEdit marks an ordinary file edit inside the workspace.
	WorkspaceEdit bool
}
