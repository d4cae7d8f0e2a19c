//go:build unix

package faulttest_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/ids"
)

var (
	errGone     = errors.New("the host is gone")
	errNoAnswer = errors.New("the host does not answer")
)

// A process is a host that a test has started.
type process struct {
	w    *world
	name string // its application_name in PostgreSQL
	cmd  *exec.Cmd
	gone chan struct{} // closed when all its output has been read
	once sync.Once

	mu       sync.Mutex
	commands *json.Encoder
	outcomes []chan error // by command id
}

// start runs a host. Only PostgreSQL heeds the lease's TTL.
func (w *world) start(leaseTTL time.Duration) *process {
	w.t.Helper()
	p := &process{w: w, name: ids.New("host_", 12), cmd: exec.Command(os.Args[0]), gone: make(chan struct{})}
	location := w.location
	if w.db != nil {
		location += "&lease_ttl=" + leaseTTL.String() + "&application_name=" + p.name
	}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), storeVariable+"="+location), os.Stderr
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	require.NoError(w.t, errors.Join(inErr, outErr, p.cmd.Start()))
	p.commands = json.NewEncoder(in)
	go p.listen(out)
	w.t.Cleanup(p.kill)
	return p
}

func (p *process) listen(out io.Reader) {
	defer close(p.gone)
	for messages := json.NewDecoder(out); ; {
		var m message
		if messages.Decode(&m) != nil {
			return
		}
		if m.Fact != nil {
			p.w.add(*m.Fact)
			continue
		}
		p.mu.Lock()
		if outcome := p.outcomes[m.ID]; m.Error == "" {
			outcome <- nil
		} else {
			outcome <- errors.New(m.Error)
		}
		p.mu.Unlock()
	}
}

// begin gives a command, and returns the function that waits for its outcome.
func (p *process) begin(c command) (wait func() error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	outcome := make(chan error, 1)
	c.ID, p.outcomes = len(p.outcomes), append(p.outcomes, outcome)
	if p.commands.Encode(c) != nil {
		outcome <- errGone
	}
	return func() error {
		select {
		case err := <-outcome:
			return err
		case <-p.gone:
			return errGone
		case <-time.After(patience):
			return errNoAnswer
		}
	}
}

func (p *process) must(c command) {
	p.w.t.Helper()
	require.NoError(p.w.t, p.begin(c)())
}

func (p *process) send(session, prompt string) (wait func() error) {
	return p.begin(command{Op: opSend, Session: session, Prompt: prompt})
}

// sendAndHang starts a turn, and returns when its tool is waiting.
func (p *process) sendAndHang(session string) (wait func() error) {
	p.w.t.Helper()
	mark := p.w.mark()
	wait = p.send(session, toolWait)
	await(p.w.t, "the tool", func() bool {
		return slices.ContainsFunc(p.w.since(mark, kindRun), func(f fact) bool { return f.Session == session })
	})
	return wait
}

// kill returns when all that the host had reported is in the ledger.
func (p *process) kill() {
	p.once.Do(func() {
		assert.NoError(p.w.t, p.cmd.Process.Kill())
		<-p.gone
		assert.EqualError(p.w.t, p.cmd.Wait(), "signal: killed", "the host ended by itself")
	})
}

// stop returns when the host has stopped.
func (p *process) stop() {
	p.w.t.Helper()
	require.NoError(p.w.t, p.cmd.Process.Signal(syscall.SIGSTOP))
	var status syscall.WaitStatus
	await(p.w.t, "the host to stop", func() bool {
		pid, _ := syscall.Wait4(p.cmd.Process.Pid, &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return pid > 0
	})
}

func (p *process) resume() {
	p.w.t.Helper()
	require.NoError(p.w.t, p.cmd.Process.Signal(syscall.SIGCONT))
}
