//go:build !js

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"example.com/weft/e2e/harness"
)

// page is a browser of its own that runs page/main.js.
type page struct {
	// plan has the rows and contenders that the flags select, without results.
	plan     results
	jobs     chan job
	messages chan message
	// ctx ends when the page does, with the reason as its cause.
	ctx    context.Context
	stop   context.CancelCauseFunc
	exited chan struct{}
}

// job asks the page for some cells of a row.
type job struct {
	Row        string   `json:"row"`
	Contenders []string `json:"contenders"`
}

// message is what the page reports. It has one field set.
type message struct {
	Plan results
	// Turn names the contender whose code runs from now on.
	Turn  string
	Cells map[string]cell
	Note  string
	// Done ends a job.
	Done bool
}

func openPage(ctx context.Context, files http.Handler, launch harness.Launch) (*page, error) {
	p := &page{jobs: make(chan job, 1), messages: make(chan message), exited: make(chan struct{})}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	mux := http.NewServeMux()
	mux.Handle("/", files)
	mux.HandleFunc("POST /job", p.serveJob)
	query := url.Values{"only": {*only}, "who": {*who}, "quick": {fmt.Sprint(*quick)}, "sweep": {fmt.Sprint(*sweep)}, "cpu": {fmt.Sprint(*onCPU)}}
	launch.WithoutWebGPU = *onCPU
	script := harness.Script{
		Browser: *browser, Launch: launch, Files: mux, Module: "/main.js?" + query.Encode(),
		Output: os.Stderr, OnReport: p.receive,
	}
	go func() {
		defer close(p.exited)
		p.stop(script.Run(p.ctx))
	}()
	first, err := p.next()
	if err != nil {
		p.close()
		return nil, fmt.Errorf("opening the page: %w", err)
	}
	p.plan = first.Plan
	return p, nil
}

func (p *page) serveJob(w http.ResponseWriter, r *http.Request) {
	select {
	case next := <-p.jobs:
		_ = json.NewEncoder(w).Encode(next) // a page that misses its job runs into the time limit
	case <-r.Context().Done():
	}
}

func (p *page) receive(report json.RawMessage) {
	var m message
	if err := json.Unmarshal(report, &m); err != nil {
		p.stop(err)
		return
	}
	select {
	case p.messages <- m:
	case <-p.ctx.Done():
	}
}

// next waits for a message. The time limit is kept here, because a page that hangs cannot keep it.
func (p *page) next() (message, error) {
	select {
	case m := <-p.messages:
		return m, nil
	case <-p.ctx.Done():
		return message{}, context.Cause(p.ctx)
	case <-time.After(*limit):
		return message{}, fmt.Errorf("no answer in %v", *limit)
	}
}

func (p *page) close() {
	p.stop(nil)
	<-p.exited
}
