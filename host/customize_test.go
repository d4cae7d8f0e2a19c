package host_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/adapters/mcptools"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

const blockingHook = `{"hooks":{"PreToolUse":[{"matcher":"list_dir","hooks":[{"type":"command","command":"touch ran; echo not here >&2; exit 2"}]}]}}`

func TestRulesSkillsAndTrustedHooksTakeEffect(t *testing.T) {
	list := call("list_dir", `{"path":"."}`)
	p := newProject(t, calls(list, call("load_skill", `{"name":"review"}`)), say("ok"), list, say("ok"))
	p.write("AGENTS.md", "Use tabs.")
	p.write(".claude/skills/review/SKILL.md", "---\ndescription: Reviews code\n---\nRead it twice.")
	p.write(".claude/settings.json", blockingHook)
	s := start(t, p.cfg, host.SessionOptions{})

	results := send(t, s, "go").Results
	system := lastRequest(p.cfg.Model.(*streamtest.Model)).Messages[0].Text()
	assert.Contains(t, system, "Use tabs.")
	assert.Contains(t, system, "Reviews code")
	assert.Contains(t, results[1].Content, "Read it twice.")
	assert.NoFileExists(t, filepath.Join(p.root, "ran"), "an untrusted hook never runs")

	view, err := s.Host().Customizations().View(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.Host().Customizations().Trust(t.Context(), view.Untrusted[0].Dir, view.Untrusted[0].Hash))
	assert.Equal(t, "denied by a PreToolUse hook: not here", send(t, s, "again").Results[0].Content)
}

// serveMCP is an MCP server on standard input, whose tool tells its process id.
func serveMCP() {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "pid"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strconv.Itoa(os.Getpid())}}}, nil, nil
	})
	_ = server.Run(context.Background(), &mcp.StdioTransport{}) // ends when the host hangs up
	os.Exit(0)
}

func TestAPluginDisabledDuringATurnIsGoneFromTheNext(t *testing.T) {
	both := calls(call("mcp__srv__pid", "{}"), call("list_dir", `{"path":"."}`))
	p := newProject(t, both, say("ok"), both, say("ok"))
	p.write("kit/skills/deploy/SKILL.md", "---\ndescription: Ships it\n---\nShip.")
	p.write("kit/hooks/hooks.json", blockingHook)
	p.write("kit/.mcp.json", fmt.Sprintf(`{"srv":{"command":%q,"env":{%q:"1"}}}`, os.Args[0], mcpServer))
	asked := &person{yes: true}
	p.cfg.Policy, p.cfg.Confirmer = approval.PolicyTrusted, asked
	p.cfg.Customize = host.CustomizeConfig{PluginDirs: []string{filepath.Join(p.root, "kit")}, Connector: mcptools.New(mcptools.Options{})}
	s := start(t, p.cfg, host.SessionOptions{})
	model := p.cfg.Model.(*streamtest.Model)

	during, err := stream.Router{OnToolCall: func(llm.ToolCall) {
		assert.NoError(t, s.Host().Customizations().Session(s.ID()).Switch(t.Context(), "plugin:kit", false))
	}}.Route(s.Send(t.Context(), "go"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(during.Results[0].Content)
	require.NoError(t, err)
	assert.Equal(t, []string{"mcp__srv__pid{}"}, asked.asked, "a server's tool passes the gate")
	assert.Contains(t, during.Results[1].Content, "not here")
	assert.Contains(t, lastRequest(model).Messages[0].Text(), "Ships it")

	next := send(t, s, "again").Results
	assert.Contains(t, next[0].Content, "no tool named")
	assert.False(t, next[1].IsError)
	assert.NotContains(t, lastRequest(model).Messages[0].Text(), "Ships it")
	server, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.ErrorIs(t, server.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
