package coretest_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/planreview"
)

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(data, &v))
	return v
}

func requireJSON(t *testing.T, want json.RawMessage, got any) {
	t.Helper()
	data, err := json.Marshal(got)
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(data))
}

func TestPlanReviewAgreesWithJavaScript(t *testing.T) {
	v := decode[struct {
		Document               string
		Comments               json.RawMessage
		Progress, RevisionDiff struct {
			Plan, Previous, Next planreview.Update
			Want                 string
		}
		ApproveRecord struct {
			planreview.Meta
			Plan planreview.Update
			Want json.RawMessage
		}
		Truncation []struct {
			Unit, Suffix      string
			Repeat, KeptUnits int
		}
	}](t, fixtures.Read(t, "vectors/planreview.json"))

	requireJSON(t, v.Comments, planreview.Comments(v.Document))
	require.Equal(t, v.Progress.Want, planreview.MergeProgress(v.Document, v.Progress.Plan))
	require.Equal(t, v.RevisionDiff.Want, planreview.Diff(v.RevisionDiff.Previous, v.RevisionDiff.Next))
	requireJSON(t, v.ApproveRecord.Want, planreview.NewReview(planreview.ActionApprove, v.ApproveRecord.Plan, v.Document, v.ApproveRecord.Meta))
	require.NotEmpty(t, v.Truncation)
	for _, c := range v.Truncation {
		require.Equal(t, strings.Repeat(c.Unit, c.KeptUnits)+c.Suffix, planreview.Snapshot(strings.Repeat(c.Unit, c.Repeat)))
	}
}

func TestUpsertAgreesWithJavaScript(t *testing.T) {
	cases := decode[[]struct {
		Name           string
		Now            time.Time
		Existing, Want json.RawMessage
		Incoming       ideindex.Record
	}](t, fixtures.Read(t, "vectors/ideindex-upsert.json"))
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			index, err := ideindex.Parse(c.Existing, c.Now)
			require.NoError(t, err)
			index.Upsert(c.Incoming, c.Now)
			requireJSON(t, c.Want, index.Sessions)
		})
	}
}

func TestPickerAgreesWithJavaScript(t *testing.T) {
	v := decode[struct {
		Store []ideindex.Entry
		Index []ideindex.Record
		Want  json.RawMessage
	}](t, fixtures.Read(t, "vectors/ideindex-picker.json"))
	requireJSON(t, v.Want, ideindex.Merge(v.Store, v.Index))
}
