package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/planreview"
)

func TestTheScriptedRunRevisesExecutesAndIsListed(t *testing.T) {
	var out strings.Builder
	var home string
	scripted := scriptedReviewer(&out)
	require.NoError(t, run(t.Context(), &out, func(ctx context.Context, path string) (planreview.Action, error) {
		home = filepath.Dir(path)
		written, err := os.ReadDir(filepath.Join(home, "project"))
		require.NoError(t, err)
		require.Empty(t, written, "nothing runs before the approval")
		return scripted(ctx, path)
	}))
	require.Regexp(t, `(?s)Version 1.*comment: Write down how to roll back.*Version 2.*comment: Good now.*rollback.sql.*schema.sql.*carried out`+
		`.*second IDE lists "Move the store to SQLite" from first-ide`, out.String())
	require.NoDirExists(t, home)
}

func TestAPersonsAnswers(t *testing.T) {
	for answers, executed := range map[string]bool{"a\n": true, "what?\nc\r\nc\nApprove\n": true, "r\n": false, "c\n": false} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), &out, person(strings.NewReader(answers), &out)))
		require.Equal(t, executed, strings.Contains(out.String(), "carried out"), out.String())
	}
}
