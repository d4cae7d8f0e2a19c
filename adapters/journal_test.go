package adapters_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const plansJournal = "sessioncore/records/plans.journal"

func TestAJournalOfThisFormatIsRead(t *testing.T) {
	h := newHome(t)
	h.save(plansJournal, "sessioncore journal 0123456789abcdef\n95458af2\ta\t1\n104f4676\tb\t{\"n\":2}\nf5aa00df\ta\t\n")
	require.Equal(t, []string{`b={"n":2}`}, h.records("plans"))
	require.Empty(t, h.logged.String())
}

func TestAJournalCutAnywhereKeepsItsWholeWrites(t *testing.T) {
	h := newHome(t)
	require.NoError(t, h.put("plans", "a", "1"))
	intact := len(h.text(plansJournal))
	require.NoError(t, h.put("plans", "b", "22"))
	content := h.text(plansJournal)
	for cut := intact; cut < len(content); cut++ {
		h.save(plansJournal, content[:cut])
		require.NoError(t, h.put("plans", "c", "3"))
		want := []string{"a=1", "c=3"}
		if cut == len(content)-1 { // only the line feed is missing
			want = []string{"a=1", "b=22", "c=3"}
		}
		require.Equal(t, want, openHome(t, h.Home()).records("plans"))
	}
}

func TestADamagedJournalLineIsSkippedAndKept(t *testing.T) {
	h := newHome(t)
	for _, id := range []string{"a", "b", "c"} {
		require.NoError(t, h.put("plans", id, `"`+id+`"`))
	}
	damaged := strings.Replace(h.text(plansJournal), `"b"`, `"x"`, 1)
	h.save(plansJournal, damaged)
	h = openHome(t, h.Home())
	require.Equal(t, []string{`a="a"`, `c="c"`}, h.records("plans"))
	require.Contains(t, h.logged.String(), "lines=1")
	require.NoError(t, h.put("plans", "d", "1"))
	require.Equal(t, damaged, h.text(plansJournal+".corrupt-*"))
	require.NotContains(t, h.text(plansJournal), `"x"`)
}

func TestAJournalIsCompactedUnderItsReaders(t *testing.T) {
	writer := newHome(t)
	reader := openHome(t, writer.Home())
	require.NoError(t, writer.put("plans", "first", "1"))
	for i := range 60 {
		value := fmt.Sprintf(`"%020000d"`, i)
		require.NoError(t, writer.put("plans", "busy", value))
		require.Equal(t, []string{"first=1", "busy=" + value}, reader.records("plans"))
	}
	require.Less(t, len(writer.text(plansJournal)), 400<<10)
}

func FuzzJournal(f *testing.F) {
	f.Add("sessioncore journal 0\n95458af2\ta\t1\nnoise\nf5aa00df\ta")
	f.Add("sessioncore journal ")
	f.Add("95458af2\ta\t1\r\n\n")
	f.Fuzz(func(t *testing.T, content string) {
		h := newHome(t)
		h.save(plansJournal, content)
		want := append(h.records("plans"), "new=1")
		require.NoError(t, h.put("plans", "new", "1"))
		require.Equal(t, want, openHome(t, h.Home()).records("plans"))
	})
}
