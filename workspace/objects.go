package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sessioncore/sessioncore"
)

// A digest is the SHA-256 of an object, and its name.
type digest [sha256.Size]byte

func (d digest) String() string { return hex.EncodeToString(d[:]) }

func parseDigest(text string) (d digest, ok bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(d) {
		return d, false
	}
	return digest(raw), true
}

// objects is a folder of files that are named after their content.
type objects struct{ dir string }

func (o objects) path(d digest) string { return filepath.Join(o.dir, d.String()) }

// put stores data, and returns how many bytes that added. The object is
// durable once the folder is synced.
func (o objects) put(data []byte) (d digest, added int64, err error) {
	d = sha256.Sum256(data)
	if info, err := os.Lstat(o.path(d)); err == nil && info.Size() == int64(len(data)) {
		return d, 0, nil
	}
	f, err := os.CreateTemp(o.dir, "tmp")
	if err != nil {
		return d, 0, err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), o.path(d))
	}
	if err != nil {
		return d, 0, errors.Join(err, os.Remove(f.Name()))
	}
	return d, int64(len(data)), nil
}

func (o objects) get(d digest) ([]byte, error) {
	data, err := os.ReadFile(o.path(d))
	if errors.Is(err, fs.ErrNotExist) || (err == nil && sha256.Sum256(data) != d) {
		return nil, fmt.Errorf("snapshot object %s: %w: it is missing or altered", o.path(d), sessioncore.ErrCorrupt)
	}
	return data, err
}
