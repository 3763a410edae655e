package cpu

import (
	"runtime"
	"sync"
)

// inline reports whether all work runs on its caller's goroutine. Go has one thread in WebAssembly, so
// another goroutine would gain nothing there.
const inline = runtime.GOOS == "js"

// queue runs jobs one at a time, in order.
type queue struct {
	mu       sync.Mutex // guards jobs and busy
	jobs     []func()
	busy     bool
	draining sync.WaitGroup
}

func (q *queue) add(job func()) {
	if inline {
		job()
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	if !q.busy {
		q.busy = true
		q.draining.Go(q.drain)
	}
}

func (q *queue) drain() {
	for job := q.next(); job != nil; job = q.next() {
		job()
	}
}

func (q *queue) next() (job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		q.busy = false
		return nil
	}
	job, q.jobs[0], q.jobs = q.jobs[0], nil, q.jobs[1:]
	return job
}

func (q *queue) isBusy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.busy
}

// wait returns when all jobs have run.
func (q *queue) wait() { q.draining.Wait() }
