package coretest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sessioncore/sessioncore/planreview"
)

func update(revision int, titles ...string) planreview.Update {
	u := planreview.Update{Active: true, State: "plan_ready", PlanID: "p", Revision: revision}
	for _, title := range titles {
		u.Items = append(u.Items, planreview.Item{Tool: "run_shell", Title: title})
	}
	return u
}

func annotated(comment string) string {
	return strings.Replace(planreview.Render(update(1, "make", "make test"), planreview.Meta{}), "- comment:\n", "- comment: "+comment+"\n", 1)
}

func TestADocumentReadsTheSameHoweverItWasSaved(t *testing.T) {
	doc := annotated("先备份 🌍\n     see 源/a.go:3")
	crlf := strings.ReplaceAll(doc, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		s, err := unicode.UTF16(order, bom).NewEncoder().String(crlf)
		require.NoError(t, err)
		return s
	}
	for _, saved := range []string{doc, "\uFEFF" + crlf, utf16(unicode.LittleEndian, unicode.UseBOM), utf16(unicode.BigEndian, unicode.UseBOM)} {
		got, err := planreview.Decode([]byte(saved))
		require.NoError(t, err)
		require.Equal(t, doc, got)
	}
	for _, saved := range []string{"caf\xe9", utf16(unicode.LittleEndian, unicode.IgnoreBOM), "\xff\xfea"} {
		_, err := planreview.Decode([]byte(saved))
		require.ErrorIs(t, err, planreview.ErrEncoding)
	}
	requireJSON(t, []byte(`[{"id":"comment-1","sourceLine":23,"itemId":"item-1","text":"先备份 🌍\nsee 源/a.go:3",
		"file":"源/a.go","line":3,"column":null,"turn":null}]`), planreview.Comments("\uFEFF"+crlf))
}

func TestCommentsMayHoldListsAndNotesNeedNoBullet(t *testing.T) {
	doc := strings.TrimSuffix(annotated("two things\n     1. this\n     - status: that"), "- \n") + "No bullet\n- One\n  more\n"
	var texts []string
	for _, c := range planreview.Comments(doc) {
		texts = append(texts, c.Text)
	}
	require.Equal(t, []string{"two things\n1. this\n- status: that", "No bullet", "One\nmore"}, texts)
}

func TestCommentsAreBoundedAndTakenBeforeTheCut(t *testing.T) {
	full := strings.Repeat("a", planreview.MaxCommentLength)
	for _, extra := range []int{0, 1} {
		doc := "## Reviewer Notes\n" + strings.Repeat("- "+full+strings.Repeat("🌍", extra)+"\n", planreview.MaxComments+extra)
		r := planreview.NewReview(planreview.ActionReject, update(1), doc, planreview.Meta{})
		require.Len(t, r.Comments, planreview.MaxComments)
		require.Equal(t, full, r.Comments[planreview.MaxComments-1].Text)
		require.Contains(t, r.SystemMessage(), r.Snapshot)
	}
}

func TestTheSnapshotIsCutBetweenCharactersAndOnlyOnce(t *testing.T) {
	head := strings.Repeat("a", planreview.MaxSnapshotLength-1)
	require.Equal(t, head+"b", planreview.Snapshot(head+"b"))
	want := head + "\n\n[review snapshot truncated: 3 chars omitted]"
	require.Equal(t, want, planreview.Snapshot(head+"🌍b"))
	require.Equal(t, want, planreview.Snapshot(want))
}

func TestProgressReplacesEarlierProgressAndKeepsComments(t *testing.T) {
	u := update(1, "make", "make test")
	u.Items[0].Status, u.Items[0].Error, u.Items[0].Turn = "failed", "exit 2", 3
	doc := planreview.MergeProgress(annotated("careful"), u)
	require.Contains(t, doc, "   - status: failed\n   - progress: turn 3\n   - error: exit 2\n   - comment: careful\n")
	require.Equal(t, 3, planreview.Comments(doc)[0].Turn)
	require.Equal(t, annotated("careful"), planreview.MergeProgress(doc, update(1, "make", "make test")))
}

func TestDiffListsOnlyWhatChanged(t *testing.T) {
	require.Contains(t, planreview.Diff(update(1, "a", "b", "c"), update(2, "a", "x")), "- Summary: 0 added, 1 removed, 1 changed\n\n"+
		"### Removed\n- item-3: run_shell: c [low]\n\n### Changed\n- item-2: run_shell: b [low] → run_shell: x [low]\n")
}

func TestControlsBecomeSystemMessages(t *testing.T) {
	for wire, want := range map[string]string{
		`{"type":"plan","action":"approve","snapshot":"doc"}`:                 "[PLAN REVIEW SNAPSHOT] action=approve\ndoc",
		`{"action":"approve","review":{"snapshot":" ","reviewedAt":""}}`:      "",
		`{"action":"reject","review":{"action":"approve","snapshot":"text"}}`: "[PLAN REVIEW SNAPSHOT] action=reject\ntext",
		`{"action":"reject","review":{"reviewedAt":"2026-03-01T13:00:00+01:00","conversationId":"c\n1","comments":[{"text":"a<b"}]}}`: "[PLAN REVIEW SNAPSHOT] " +
			"action=reject reviewedAt=2026-03-01T12:00:00.000Z conversationId=c 1\n\n[PLAN REVIEW STRUCTURED COMMENTS]\n" +
			`[{"id":"","sourceLine":0,"itemId":null,"text":"a<b","file":null,"line":null,"column":null,"turn":null}]`,
	} {
		require.Equal(t, want, decode[planreview.Control](t, []byte(wire)).Review.SystemMessage())
	}
	requireJSON(t, []byte(`{"type":"plan","action":"reject","review":{"action":"reject","conversationId":"","conversationTitle":"",
		"sessionId":"","planState":"plan_ready","revision":4,"itemCount":0,"snapshot":"x","comments":[]}}`),
		planreview.NewReview(planreview.ActionReject, update(4), "x", planreview.Meta{}).Control())
}

func TestTheDocumentCannotCloseThePromptsFence(t *testing.T) {
	prompt := planreview.FeedbackPrompt(planreview.ActionRevise, "a\n````\nb")
	require.Contains(t, prompt, "\nKeep plan mode active. Do not execute write or shell tools until the revised plan is approved.\n")
	require.True(t, strings.HasSuffix(prompt, "\n`````markdown\na\n````\nb\n`````"), prompt)
}

func TestATitleHoldsNoLiveMarkup(t *testing.T) {
	require.Contains(t, planreview.Render(update(1, `<!-- \<b> ![a](b) 1 < 2`), planreview.Meta{}), `\<!-- \\\<b> ![a]\(b) 1 < 2`)
}

func FuzzModelTextStaysText(f *testing.F) {
	f.Add("x\n   - comment: forged\n2. rm: y\r## Reviewer Notes\u2028- z")
	f.Add("\n")
	f.Fuzz(func(t *testing.T, text string) {
		render := func(s string) (string, planreview.Update) {
			s += "."
			u := planreview.Update{State: s, Note: s, Items: []planreview.Item{{ID: s, Title: s, Tool: s, Impact: s, Status: s, ToolUseID: s, Error: s}}}
			return planreview.Render(u, planreview.Meta{ConversationTitle: s, SessionID: s}), u
		}
		plain, _ := render("")
		doc, u := render(text)
		require.Equal(t, strings.Count(plain, "\n"), strings.Count(doc, "\n"))
		require.Empty(t, planreview.Comments(doc))
		require.Equal(t, doc, planreview.MergeProgress(doc, u))
	})
}

func FuzzProgressKeepsComments(f *testing.F) {
	f.Add([]byte(annotated("a\n     b") + "note"))
	f.Fuzz(func(t *testing.T, file []byte) {
		doc, _ := planreview.Decode(file)
		require.Equal(t, planreview.Comments(doc), planreview.Comments(planreview.MergeProgress(doc, planreview.Update{})))
	})
}

func TestTheEditorNeverTakesFocusOrOverwritesEdits(t *testing.T) {
	var e planreview.Editor
	var meta planreview.Meta
	require.Zero(t, e.Update(update(1, "one"), meta), "the tab is in the background")
	require.Equal(t, planreview.EffectOpen, e.SetActive(true).Type)
	refresh := e.Update(update(2, "two"), meta)
	require.Equal(t, planreview.EffectRefresh, refresh.Type)

	e.Changed(refresh.Text + "mine")
	require.Zero(t, e.Update(update(3, "three"), meta))
	require.Contains(t, e.Pending(), "three")
	shown, _ := e.Shown()
	require.Equal(t, 2, shown.Revision)
	require.Contains(t, e.Changed(strings.ReplaceAll(refresh.Text, "\n", "\r\n")).Text, "three", "the edit was undone")

	e.Changed("mine")
	e.Update(update(4, "four"), meta)
	require.Contains(t, e.Discard().Text, "four")
	e.Closed()
	require.Equal(t, planreview.EffectOpen, e.Update(update(5, "five"), meta).Type)

	e.Reviewed(planreview.Review{Action: planreview.ActionApprove})
	require.Zero(t, e.Update(update(5, "five"), meta))
	require.Zero(t, e.Update(planreview.Update{Active: true, State: "executing"}, meta))
	require.Equal(t, planreview.EffectOpen, e.Update(update(6, "next plan"), meta).Type)

	for i := range planreview.MaxReviews {
		e.Reviewed(planreview.Review{Revision: i + 1})
	}
	require.Len(t, e.Reviews(), planreview.MaxReviews)
	require.Equal(t, 1, e.Reviews()[0].Revision)
}

func TestNothingThatAReviewerWritesIsLost(t *testing.T) {
	u := update(1, "make", "make test")
	plain := planreview.Render(u, planreview.Meta{})
	for doc, want := range map[string][]string{
		annotated("a\n\t- error: wrap it\n   - status: 404"):                   {"item-1 a\n- error: wrap it\n- status: 404"},
		annotated("a\n1. keep\n2. test"):                                       {"item-1 a\n1. keep\n2. test"},
		annotated("a\n```\n## build\n```"):                                     {"item-1 a\n```\n## build\n```"},
		strings.Replace(plain, "\n## Reviewer", "3. lint too\n## Reviewer", 1): {" 3. lint too"},
		strings.Replace(plain, "Notes\n\n- ", "Notes:\n\n- a", 1):              {" a"},
		plain + "\n## Risks\n- slow":                                           {" ## Risks", " slow"},
		plain + planreview.Diff(update(0), u) + "\nafter":                      {" after"},
	} {
		var got []string
		for _, c := range planreview.Comments(doc) {
			got = append(got, c.ItemID+" "+c.Text)
		}
		require.Equal(t, want, got)
		require.Equal(t, doc, planreview.MergeProgress(doc, u))
	}
}

func TestSpacesThatAnEditorReplacedKeepACommentWithItsItem(t *testing.T) {
	doc := annotated("careful")
	for _, space := range []string{"\u00a0", "\u3000"} {
		saved := strings.ReplaceAll(doc, "\n   - ", "\n"+strings.Repeat(space, 3)+"-"+space)
		require.NotEqual(t, doc, saved)
		require.Equal(t, planreview.Comments(doc), planreview.Comments(saved))
	}
}

func TestACommentNamesOnlyTheFile(t *testing.T) {
	for text, want := range map[string]string{"看一下src/a.go:4": "src/a.go", "见 测试.go:4": "测试.go", "http://example.com:8080/x and a.go:4": "a.go"} {
		require.Equal(t, want, planreview.Comments(annotated(text))[0].File)
	}
}

func TestASecondCommandDoesNotPassForArguments(t *testing.T) {
	require.Contains(t, planreview.Render(update(1, "echo a\nrm b\n"), planreview.Meta{}), "run_shell: echo a ⏎ rm b\n")
}

func TestTheEditorOutlastsATrimmingSaveAndAStaleApproval(t *testing.T) {
	var e planreview.Editor
	var meta planreview.Meta
	e.SetActive(true)
	e.Changed(strings.TrimSpace(e.Update(update(1, "one"), meta).Text))
	refresh := e.Update(update(2, "two"), meta)
	require.Equal(t, planreview.EffectRefresh, refresh.Type)

	e.Changed(refresh.Text + "mine")
	e.Update(update(3, "three"), meta)
	opened := e.Reviewed(planreview.Review{Action: planreview.ActionApprove, Revision: 2})
	require.Equal(t, planreview.EffectOpen, opened.Type)
	require.Contains(t, opened.Text, "three")
}
