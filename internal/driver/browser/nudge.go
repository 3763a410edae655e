//go:build js

package browser

import "syscall/js"

// These are in milliseconds. js/nudge.ts says what they are for.
const (
	firstNudge  = 0.3
	shortestGap = 0.15
	longWait    = 16
)

// nudger is js/nudge.ts for a program without a relay: while a readback waits, it gives the queue
// empty submits, on each of which Chromium looks for finished work.
type nudger struct {
	nudge func()
	// software is set for an adapter that needs the cores itself, and so gets only timers.
	software bool
	waits    int
	// since is when the latest wait began, and due when the next nudge is.
	since, due float64

	clock, document js.Value
	// ports are the ends of a MessageChannel. The first is the one to post to.
	ports              [2]js.Value
	posted             bool
	timer              js.Value
	onMessage, onTimer js.Func
}

func newNudger(nudge func(), software bool) *nudger {
	n := &nudger{nudge: nudge, software: software, clock: js.Global().Get("performance"), document: js.Global().Get("document")}
	n.onTimer = js.FuncOf(func(js.Value, []js.Value) any {
		n.tick()
		return nil
	})
	n.onMessage = js.FuncOf(func(js.Value, []js.Value) any {
		// The ports take turns, because Node empties one before it does anything else.
		n.ports[0], n.ports[1] = n.ports[1], n.ports[0]
		n.posted = false
		n.tick()
		return nil
	})
	channel := js.Global().Get("MessageChannel").New()
	n.ports = [2]js.Value{channel.Get("port1"), channel.Get("port2")}
	for _, port := range n.ports {
		port.Set("onmessage", n.onMessage)
		// Node's ports keep the process alive.
		if port.Get("unref").Truthy() {
			port.Call("unref")
		}
	}
	return n
}

// until nudges until the function that it returns is called, which then calls done.
func (n *nudger) until(done func(error)) func(error) {
	n.waits++
	n.since = n.clock.Call("now").Float()
	n.due = n.since + firstNudge
	n.schedule(0)
	return func(err error) {
		n.waits--
		if n.waits == 0 {
			n.stopTimer()
		}
		done(err)
	}
}

func (n *nudger) schedule(waited float64) {
	n.stopTimer()
	if n.software || waited >= longWait {
		n.timer = setTimeout.Invoke(n.onTimer, max(1, waited/16))
	} else if !n.posted {
		n.posted = true
		n.ports[0].Call("postMessage", nil)
	}
}

func (n *nudger) stopTimer() {
	if !n.timer.IsUndefined() {
		clearTimeout.Invoke(n.timer)
		n.timer = js.Undefined()
	}
}

func (n *nudger) tick() {
	if n.waits == 0 || n.document.Truthy() && n.document.Get("hidden").Truthy() {
		return
	}
	now := n.clock.Call("now").Float()
	waited := now - n.since
	if now >= n.due {
		n.nudge()
		n.due = max(now, n.due+max(shortestGap, waited/32))
	}
	n.schedule(waited)
}

func (n *nudger) close() {
	n.stopTimer()
	for _, port := range n.ports {
		port.Set("onmessage", nil)
		port.Call("close")
	}
	n.onMessage.Release()
	n.onTimer.Release()
}
