package mcptools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/llm"
)

const (
	// DefaultCallTimeout is how long one tool call may take.
	DefaultCallTimeout = 10 * time.Minute
	// MaxTools is the most tools that one server may have.
	MaxTools = 1000
	// MaxMessageSize is the most bytes in one message from a server.
	MaxMessageSize = 16 << 20
)

// Options configures a [Connector].
type Options struct {
	// Env is the environment of server processes, before each server's own
	// variables are added. Nil is the environment of this process.
	Env []string
	// Transport carries the requests to HTTP servers. Nil is http.DefaultTransport.
	Transport http.RoundTripper
	// CallTimeout bounds a tool call. Zero is [DefaultCallTimeout].
	CallTimeout time.Duration
}

// A Connector implements [customize.Connector]. It is safe for concurrent use.
type Connector struct {
	opts Options
}

// New returns a Connector.
func New(opts Options) *Connector {
	if opts.CallTimeout <= 0 {
		opts.CallTimeout = DefaultCallTimeout
	}
	if opts.Transport == nil {
		opts.Transport = http.DefaultTransport
	}
	opts.Env = slices.Clone(opts.Env)
	return &Connector{opts}
}

// Connect starts or reaches a server and lists its tools. ctx bounds only that;
// the server runs until the connection is closed.
func (c *Connector) Connect(ctx context.Context, server customize.Server) (customize.Connection, error) {
	conn := &connection{callTimeout: c.opts.CallTimeout}
	conn.life, conn.end = context.WithCancelCause(context.Background())
	transport, err := c.transport(server, conn)
	if err == nil {
		err = conn.open(ctx, server.Name, transport)
	}
	if err != nil {
		_ = conn.Close() // The first error is the one that explains.
		return nil, conn.explain(errors.Join(err, unlessIn(err, ctx.Err())))
	}
	return conn, nil
}

// unlessIn returns cause, or nil if err says it already.
func unlessIn(err, cause error) error {
	if errors.Is(err, cause) {
		return nil
	}
	return cause
}

func (c *Connector) transport(server customize.Server, conn *connection) (_ mcp.Transport, err error) {
	switch {
	case server.Type == "sse" || server.Type == "ws":
		return nil, fmt.Errorf("%w: the transport %q is not supported; use stdio or streamable HTTP", sessioncore.ErrInvalid, server.Type)
	case (server.Command == "") == (server.URL == ""):
		return nil, fmt.Errorf("%w: a server needs either a command or a URL", sessioncore.ErrInvalid)
	case server.URL != "":
		return httpTransport(server, c.opts.Transport)
	}
	if conn.process, err = startProcess(server, c.opts.Env); err != nil {
		return nil, err
	}
	return &mcp.IOTransport{Reader: conn.process.messages(), Writer: conn.process.stdin, MaxLineLength: MaxMessageSize}, nil
}

type connection struct {
	callTimeout time.Duration
	process     *process // nil over HTTP
	session     *mcp.ClientSession
	tools       []llm.Tool

	life    context.Context // its cause is why the server cannot be used
	end     context.CancelCauseFunc
	waiting sync.WaitGroup
}

func (c *connection) open(ctx context.Context, name string, transport mcp.Transport) (err error) {
	if c.process != nil {
		defer context.AfterFunc(ctx, c.process.kill)()
	}
	// The empty capabilities turn off the SDK's default offer of roots.
	client := mcp.NewClient(&mcp.Implementation{Name: "sessioncore", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	c.waiting.Go(func() { c.end(errors.Join(errors.New("the server has ended"), c.session.Wait())) })

	if capabilities := c.session.InitializeResult().Capabilities; capabilities != nil && capabilities.Tools == nil {
		return nil
	}
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if len(c.tools) == MaxTools {
			return fmt.Errorf("%w: the server has more than %d tools", sessioncore.ErrLimit, MaxTools)
		}
		c.tools = append(c.tools, c.wrap(name, tool))
	}
	return nil
}

// explain adds what the server's process last complained of, or hides its URL.
func (c *connection) explain(err error) error {
	if err == nil || c.process == nil {
		return hideURL(err)
	}
	if text := c.process.stderr.String(); text != "" {
		return fmt.Errorf("%w; it printed %q", err, text)
	}
	return err
}

func (c *connection) Tools() []llm.Tool { return slices.Clone(c.tools) }

func (c *connection) Err() error { return c.explain(context.Cause(c.life)) }

func (c *connection) Close() (err error) {
	wasUp := c.life.Err() == nil
	// The SDK's Close waits for calls in flight, so they are ended first.
	c.end(fmt.Errorf("the connection is %w", sessioncore.ErrClosed))
	if c.process != nil {
		c.process.stop()
	}
	if c.session != nil {
		err = c.session.Close()
	}
	c.waiting.Wait()
	if c.process != nil || !wasUp {
		return nil // All that is left to fail is closing what is closed.
	}
	return hideURL(err)
}
