package adapters

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// quickOpen has no use here.
const quickOpen = 0

func fingerprintOf(path string) (fingerprint, error) {
	info, err := os.Stat(path)
	if err != nil {
		return fingerprint{}, err
	}
	modified := info.ModTime().UnixNano()
	fp := fingerprint{size: info.Size(), modified: modified, changed: modified}
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		fp.identity = uint64(data.CreationTime.Nanoseconds())
	}
	return fp, nil
}

func processLives(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	state, _ := windows.WaitForSingleObject(process, 0)
	_ = windows.CloseHandle(process)
	return state != windows.WAIT_OBJECT_0
}

// systemAllows reports whether a valid id can be a file name here.
func systemAllows(id string) bool {
	stem, _, _ := strings.Cut(id, ".")
	return !strings.ContainsAny(id, `<>:"|?*`) && (stem == "" || filepath.IsLocal(stem))
}
