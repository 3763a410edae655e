package engine

// waiters are the callers that wait for the GPU. The driver is polled while there are any.
type waiters struct {
	link    *link
	poller  poller
	waiting map[*waiter]struct{}
	onIdle  []func()
}

// waiter is finished exactly once, even if the device is lost.
type waiter struct {
	all         *waiters
	op          string
	done        func(error)
	stopPolling func()
}

func (ws *waiters) add(op string, done func(error)) *waiter {
	w := &waiter{all: ws, op: op, done: done}
	if ended := ws.link.ended; ended != nil {
		done(ended.during(op))
		return w
	}
	w.stopPolling = ws.poller.hold()
	ws.waiting[w] = struct{}{}
	return w
}

// whenIdle calls f after the last waiter has finished. There must be one.
func (ws *waiters) whenIdle(f func()) { ws.onIdle = append(ws.onIdle, f) }

func (w *waiter) finish(err *Error) {
	ws := w.all
	if _, waiting := ws.waiting[w]; !waiting {
		return
	}
	delete(ws.waiting, w)
	w.stopPolling()
	w.done(err.orNil())
	if len(ws.waiting) == 0 {
		callbacks := ws.onIdle
		ws.onIdle = nil
		for _, f := range callbacks {
			ws.link.later(f)
		}
	}
}

func (ws *waiters) failAll(reason *Error) {
	ws.poller.stop()
	for w := range ws.waiting {
		w.finish(reason.during(w.op))
	}
}
