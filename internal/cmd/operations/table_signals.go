//go:build !js

package main

var signalOperations = []operation{
	method("fft", "transforms complex numbers held as [..., length, 2], real part first. The length is a power of two").inGo("FFT"),
	method("ifft", "inverts the Fourier transform").inGo("IFFT"),
}
