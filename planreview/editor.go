package planreview

import (
	"slices"
	"strings"
)

// MaxReviews is how many reviews an [Editor] remembers.
const MaxReviews = 20

// An EffectType says what the IDE has to do.
type EffectType string

// The types of effect.
const (
	EffectNone EffectType = ""
	// EffectOpen opens a new document.
	EffectOpen EffectType = "open"
	// EffectRefresh replaces the text of the open document.
	EffectRefresh EffectType = "refresh"
)

// An Effect is an [Editor]'s answer to an input.
type Effect struct {
	Type EffectType
	Text string
}

// An Editor decides when the review document of one conversation opens and
// changes. Tell it what happens, and carry out the effects that it returns. The
// zero value is a tab in the background with no document. It is not safe for
// concurrent use.
type Editor struct {
	active  bool
	edited  bool
	shown   *draft
	pending *draft
	decided *draft // stragglers of this revision open nothing
	reviews []Review
}

type draft struct {
	plan Update
	text string
}

// Update takes a plan_update. Once a plan is approved or rejected its document
// is left alone, and the next plan gets a new one.
func (e *Editor) Update(u Update, meta Meta) Effect {
	inReview := u.Active && slices.Contains([]string{"", "analyzing", "plan_ready", "awaiting_approval"}, u.State)
	if !inReview {
		e.shown, e.pending, e.decided, e.edited = nil, nil, nil, false
		return Effect{}
	}
	if d := e.decided; d != nil && d.plan.PlanID == u.PlanID && d.plan.Revision == u.Revision && slices.Equal(d.plan.Items, u.Items) {
		return Effect{}
	}
	u.Items = slices.Clone(u.Items)
	e.pending, e.decided = &draft{u, Render(u, meta)}, nil
	return e.sync()
}

// SetActive says whether the conversation's tab is the one in front.
func (e *Editor) SetActive(active bool) Effect {
	e.active = active
	return e.sync()
}

// Changed takes the document's text after each edit. While it differs from what
// was shown by more than space at the ends of lines, updates are held back.
func (e *Editor) Changed(text string) Effect {
	e.edited = e.shown != nil && trimmed(text) != trimmed(e.shown.text)
	return e.sync()
}

// trimmed leaves out what editors strip or add when they save.
func trimmed(doc string) string {
	lines := strings.Split(strings.TrimSpace(clean(doc)), "\n")
	for i, l := range lines {
		lines[i] = strings.TrimRight(l, " \t")
	}
	return strings.Join(lines, "\n")
}

// Discard gives up the person's edits for the text that is held back.
func (e *Editor) Discard() Effect {
	if e.pending == nil {
		return Effect{}
	}
	e.edited = false
	return e.sync()
}

// Closed says that the person closed the document. The next update opens one.
func (e *Editor) Closed() { e.shown, e.edited = nil, false }

// Reviewed remembers a review that was sent. An approval or a rejection ends
// the syncing of the revision shown. After a request for changes the document
// still holds the edits, so the next version waits for [Editor.Discard].
//
// If a newer revision was held back, the agent will refuse the approval as
// stale, so that revision opens.
func (e *Editor) Reviewed(r Review) Effect {
	e.reviews = append(e.reviews[max(0, len(e.reviews)+1-MaxReviews):], r)
	if r.Action != ActionApprove && r.Action != ActionReject {
		return Effect{}
	}
	if r.Action == ActionReject || e.shown == nil || e.pending != nil && e.pending.plan.Revision == e.shown.plan.Revision {
		e.pending = nil
	}
	e.decided, e.shown, e.edited = e.shown, nil, false
	return e.sync()
}

// Shown returns the plan that the open document shows. That is the one to pass
// to [NewReview], even if a newer one is held back.
func (e *Editor) Shown() (Update, bool) {
	if e.shown == nil {
		return Update{}, false
	}
	return e.shown.plan, true
}

// Pending returns the text that is held back, or "".
func (e *Editor) Pending() string {
	if e.pending == nil {
		return ""
	}
	return e.pending.text
}

// Reviews returns the last [MaxReviews] reviews, oldest first.
func (e *Editor) Reviews() []Review { return slices.Clone(e.reviews) }

func (e *Editor) sync() Effect {
	if e.pending == nil || !e.active || e.edited {
		return Effect{}
	}
	effect := Effect{EffectRefresh, e.pending.text}
	if e.shown == nil {
		effect.Type = EffectOpen
	}
	e.shown, e.pending = e.pending, nil
	return effect
}
