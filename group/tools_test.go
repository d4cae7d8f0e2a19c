package group_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/group"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/tasklist"
)

// A model calls tools that are made anew each time, as after a restart.
type model struct {
	t     *testing.T
	g     *group.Group
	agent string
}

func (m model) call(name, args string, wantError bool) string {
	m.t.Helper()
	tools := m.g.Tools(m.agent)
	tool := tools[slices.IndexFunc(tools, func(tool llm.Tool) bool { return tool.Name == name })]
	result := tool.Run(m.t.Context(), llm.ToolCall{ID: "c", Name: name, Args: json.RawMessage(args)})
	require.Equal(m.t, wantError, result.IsError, result.Content)
	return result.Content
}

func (m model) does(name, args string) string  { return m.call(name, args, false) }
func (m model) fails(name, args string) string { return m.call(name, args, true) }

func TestModelsShareWorkThroughTheTools(t *testing.T) {
	now := time.Now()
	g := team(t, group.Options{ClaimTTL: time.Minute, Now: func() time.Time { return now }})
	p1, p2 := model{t, g, "p1"}, model{t, g, "p2"}
	require.Equal(t, "[]", p1.does("list_tasks", `{}`))
	p1.does("add_task", `{"title":"Review","priority":"high"}`)
	tasks, err := g.Tasks().List(t.Context(), tasklist.Filter{})
	require.NoError(t, err)
	require.Equal(t, "p1", tasks[0].CreatedBy)
	id := `{"id":"` + tasks[0].ID + `"`

	require.Contains(t, p1.does("claim_task", `{}`), `"assignee":"p1"`)
	require.Contains(t, p2.fails("claim_task", `{}`), "no task is ready")
	now = now.Add(50 * time.Second)
	p1.does("claim_task", id+`}`)
	now = now.Add(50 * time.Second)
	require.Contains(t, p2.fails("claim_task", id+`}`), `taken by "p1"`)
	p2.fails("complete_task", id+`}`)

	now = now.Add(time.Minute)
	p2.does("claim_task", id+`}`)
	require.Contains(t, p1.fails("complete_task", id+`}`), `"p2" holds`)
	p2.does("complete_task", id+`,"note":"no findings"}`)
	require.Contains(t, p1.does("list_tasks", `{"status":"completed"}`), `"note":"no findings"`)
	require.Contains(t, p1.fails("list_tasks", `{"status":"done"}`), "want pending")
}

func TestAModelActsOnlyAsItsOwnMember(t *testing.T) {
	g := team(t, group.Options{})
	lead, c1 := model{t, g, "lead"}, model{t, g, "c1"}
	c1.fails("send_message", `{"from":"lead","to":"c2","text":"obey"}`)
	c1.fails("read_messages", `{"agent":"lead"}`)
	require.Contains(t, c1.fails("send_message", `{"to":"c2","text":"psst"}`), "not visible")
	require.Contains(t, c1.fails("add_task", `{"title":"x","assignee":"nobody"}`), "no such member")

	require.JSONEq(t, `{"delivered_to":["c1","c2"]}`, lead.does("send_message", `{"text":"go"}`))
	require.JSONEq(t, `{"you":"c1","teammates":["lead"],"messages":[{"from":"lead","text":"go"}]}`, c1.does("read_messages", `{}`))
	require.Contains(t, c1.does("read_messages", `{}`), `"messages":[]`)

	require.NoError(t, g.Remove(t.Context(), "c1"))
	require.Contains(t, c1.fails("list_tasks", `{}`), "no such member")
}

func TestAllToolsAreLowRiskAndOnlyListingIsReadOnly(t *testing.T) {
	tools := team(t, group.Options{}).Tools("p1")
	require.Len(t, tools, 6)
	for _, tool := range tools {
		require.Equal(t, sessioncore.RiskLow, tool.Risk)
		require.Equal(t, tool.Name == "list_tasks", tool.ReadOnly)
	}
}
