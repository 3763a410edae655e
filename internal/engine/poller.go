package engine

import (
	"sync"
	"time"

	"example.com/weft/internal/driver"
)

// poller makes a driver's callbacks fire while someone waits for one.
type poller interface {
	// hold keeps the poller polling until release is called.
	hold() (release func())
	// close ends the poller once the current holders have released it.
	close()
	// stop ends it at once.
	stop()
}

func newPoller(device driver.Device) poller {
	pause := time.Duration(device.Info().PollEvery) * time.Microsecond
	if pause == 0 {
		return noPoller{}
	}
	p := &backgroundPoller{poll: device.Poll, pause: pause}
	p.changed.L = &p.mu
	go p.loop()
	return p
}

// noPoller serves a browser, whose event loop delivers callbacks.
type noPoller struct{}

func (noPoller) hold() func() { return func() {} }
func (noPoller) close()       {}
func (noPoller) stop()        {}

type backgroundPoller struct {
	poll  func()
	pause time.Duration

	mu               sync.Mutex // guards the fields below
	changed          sync.Cond
	holders          int
	closing, stopped bool
}

func (p *backgroundPoller) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.changed.Signal()
}

func (p *backgroundPoller) hold() func() {
	p.update(func() { p.holders++ })
	return sync.OnceFunc(func() { p.update(func() { p.holders-- }) })
}

func (p *backgroundPoller) close() { p.update(func() { p.closing = true }) }
func (p *backgroundPoller) stop()  { p.update(func() { p.stopped = true }) }

// wanted sleeps until there is a holder, and returns false when there will be no more.
func (p *backgroundPoller) wanted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.holders == 0 && !p.closing && !p.stopped {
		p.changed.Wait()
	}
	return p.holders > 0 && !p.stopped
}

// loop polls and sleeps: a blocking poll would hold up every submit until the GPU is idle.
func (p *backgroundPoller) loop() {
	for p.wanted() {
		p.poll()
		pause(p.pause)
	}
}
