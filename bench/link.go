//go:build !js

package main

import (
	"bytes"
	"compress/gzip"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	roundTrip   = 50 * time.Millisecond
	packetBytes = 16 << 10
)

// slowLink serves a site as a distant host would: compressed, after a round trip, and at a limited rate.
// Each response gets the whole rate, since a page that is timed fetches one file after another.
type slowLink struct {
	bytesPerSecond float64
	compressed     map[string]func() []byte
}

func newSlowLink(files site, megabits float64) slowLink {
	link := slowLink{bytesPerSecond: megabits * 1e6 / 8, compressed: map[string]func() []byte{}}
	for name, contents := range files {
		link.compressed[name] = sync.OnceValue(func() []byte {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			_, _ = writer.Write(contents) // a bytes.Buffer cannot fail
			_ = writer.Close()
			return packed.Bytes()
		})
	}
	return link
}

func (l slowLink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	compressed, found := l.compressed[strings.TrimPrefix(r.URL.Path, "/")]
	if !found {
		http.NotFound(w, r)
		return
	}
	body := compressed()
	w.Header().Set("Cache-Control", "max-age=3600")
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(r.URL.Path)))
	due := time.Now().Add(roundTrip)
	for packet := range slices.Chunk(body, packetBytes) {
		due = due.Add(time.Duration(float64(len(packet)) / l.bytesPerSecond * float64(time.Second)))
		time.Sleep(time.Until(due))
		if _, err := w.Write(packet); err != nil {
			return
		}
	}
}
