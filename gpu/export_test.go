package gpu

import "example.com/weft/internal/driver"

// Through puts wrap's result between the runtime and the real driver.
func Through(wrap func(driver.Device) (driver.Device, error)) Option {
	return optionFunc(func(s *settings) { s.wrap = wrap })
}
