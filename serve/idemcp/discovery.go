package idemcp

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sessioncore/sessioncore/internal/atomicfile"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

type discovery struct {
	IDE              string   `json:"ide"`
	Version          int      `json:"version"`
	Transport        string   `json:"transport"`
	URL              string   `json:"url"`
	Port             int      `json:"port"`
	WorkspaceFolders []string `json:"workspaceFolders"`
	Token            string   `json:"token"`
	PID              int      `json:"pid"`
	StartedAt        int64    `json:"started_at"`
}

// announce writes the discovery file, and returns the function that removes it.
func (s *Server) announce(opts Options) (withdraw func() error, err error) {
	if opts.Home == "" {
		return func() error { return nil }, nil
	}
	path, err := filepath.Abs(filepath.Join(opts.Home, "ide", strconv.Itoa(opts.Port)+".json"))
	if err != nil {
		return nil, err
	}
	data, err := jsonx.Marshal(discovery{
		IDE: opts.IDE, Version: 1, Transport: "http", URL: s.url, Port: opts.Port, WorkspaceFolders: list(opts.WorkspaceFolders),
		Token: s.token, PID: os.Getpid(), StartedAt: opts.Now().UnixMilli(),
	})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	withdraw = func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := withdraw(); err != nil { // a stale file would pass its mode on to the token
		return nil, err
	}
	return withdraw, atomicfile.Write(path, data, 0o600)
}
