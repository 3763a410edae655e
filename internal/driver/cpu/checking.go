package cpu

import (
	"fmt"
	"slices"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader/simd"
)

// launchChecked lends the kernel a report and the shadows of its buffers, and passes on what it leaves in the report.
func (e *executor) launchChecked(groups int) error {
	kernel, heap, m := e.pipeline.kernel, e.device.heap, e.device.machine
	var lent []span
	defer func() {
		for _, block := range lent {
			heap.free(block.address, block.size)
		}
	}()
	lend := func(size, zeros int) (uint32, error) {
		address, err := heap.allocate(size)
		if err != nil {
			return 0, fmt.Errorf("%w, which the checker needs: check a smaller problem", err)
		}
		lent = append(lent, span{address, size})
		m.clear(address, zeros)
		return uint32(address), nil
	}
	var err error
	if e.dispatch.Report, err = lend(max(kernel.ReportSize, simd.ReportHeader), simd.ReportHeader); err != nil {
		return err
	}
	for i, binding := range kernel.Bindings {
		bound := &e.dispatch.Buffers[i]
		if size := int(bound.Size) * binding.ShadowFactor; size > 0 {
			if bound.Shadow, err = lend(size, size); err != nil {
				return err
			}
		}
	}
	if err := e.launch(groups); err != nil {
		return err
	}
	return e.readReport()
}

func (e *executor) readReport() error {
	kernel, m, address := e.pipeline.kernel, e.device.machine, int(e.dispatch.Report)
	data := make(driver.Bytes, simd.ReportHeader)
	if err := m.read(address, data); err != nil || slices.Max(data) == 0 {
		return err
	}
	data = make(driver.Bytes, kernel.ReportSize)
	if err := m.read(address, data); err != nil {
		return err
	}
	report, dispatch := kernel.ReadReport(data, e.dispatch.Grid), e.dispatches-1
	if onPrint := e.batch.OnPrint; onPrint != nil {
		for _, p := range report.Printed {
			onPrint(driver.Printed{Dispatch: dispatch, Line: p.Line, Invocation: p.Invocation, Text: p.Text})
		}
		if report.Dropped > 0 {
			onPrint(driver.Printed{Dispatch: dispatch, Text: fmt.Sprintf("%d more lines were left out", report.Dropped)})
		}
	}
	if f := report.Finding; f != nil {
		return &driver.Finding{Dispatch: dispatch, Line: f.Line, Column: f.Column, Message: f.Message}
	}
	return nil
}
