package mcptools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/internal/proctree"
)

const (
	// exitGrace is how long a server has to exit after its input ends.
	exitGrace = 2 * time.Second
	tailSize  = 2 << 10
)

// A process is a server's program, with all that it starts.
type process struct {
	stdin  io.WriteCloser
	stdout *os.File
	stderr tail
	kill   context.CancelFunc
	exited chan struct{}
}

func startProcess(server customize.Server, env []string) (_ *process, err error) {
	ctx, kill := context.WithCancel(context.Background())
	p := &process{kill: kill, exited: make(chan struct{})}
	defer func() {
		if err != nil {
			kill()
		}
	}()
	cmd := proctree.Command(ctx, server.Command, server.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = server.Dir, slices.Clip(env), &p.stderr
	if env == nil {
		cmd.Env = cmd.Environ()
	}
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}

	// Wait would close a StdoutPipe before the last answers have been read.
	stdout, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = childEnd.Close() }()
	p.stdout, cmd.Stdout = stdout, childEnd
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // The end of its output tells the session.
		proctree.Sweep(cmd)
	}()
	return p, nil
}

// stop asks the server to exit by ending its input, kills it if it does not,
// and returns when it is gone.
func (p *process) stop() {
	_ = p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.kill()
	<-p.exited
	_ = p.stdout.Close()
}

// messages returns the protocol's part of the server's output. The other lines,
// such as a banner or a log, count as error output.
func (p *process) messages() io.ReadCloser {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(nil, MaxMessageSize)
	return &messageReader{Closer: p.stdout, lines: lines, noise: &p.stderr}
}

type messageReader struct {
	io.Closer
	lines  *bufio.Scanner
	noise  *tail
	unread bytes.Buffer
}

func (r *messageReader) Read(p []byte) (int, error) {
	for r.unread.Len() == 0 {
		if !r.lines.Scan() {
			if errors.Is(r.lines.Err(), bufio.ErrTooLong) {
				return 0, fmt.Errorf("%w: a message has more than %d bytes", sessioncore.ErrLimit, MaxMessageSize)
			}
			return 0, cmp.Or(r.lines.Err(), io.EOF)
		}
		line := bytes.Trim(r.lines.Bytes(), "\ufeff \t\r")
		var to io.Writer = r.noise
		if bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line) {
			to = &r.unread
		}
		_, _ = fmt.Fprintf(to, "%s\n", line) // Neither can fail.
	}
	return r.unread.Read(p)
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(len(t.data)-tailSize, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.data), ""))
}
