//go:build !js

package main

var signalOperations = []operation{
	method("fft", "transforms complex numbers along an axis of any length. They are held as [..., 2], real part first, and "+
		"that last axis is not counted: axis -1 is the one before it", signalAxis).inGo("FFTAlong"),
	method("ifft", "inverts the Fourier transform along an axis", signalAxis).inGo("IFFTAlong"),
	method("rfft", "transforms real numbers along an axis, and gives the first length / 2 + 1 complex terms", signalAxis).inGo("RFFT"),
	method("irfft", "takes half of a spectrum back to length real numbers", signalLength, signalAxis).inGo("IRFFT").noting(evenLength),
	method("fft2", "transforms complex numbers along two axes: those given, or else the last two", signalAxes).inGo("FFT2"),
	method("ifft2", "inverts the Fourier transform along two axes", signalAxes).inGo("IFFT2"),
	method("rfft2", "transforms real numbers along two axes, and keeps length / 2 + 1 terms of the second", signalAxes).inGo("RFFT2"),
	method("irfft2", "takes half of a spectrum along two axes back to real numbers, with length of them along the second",
		signalLength, signalAxes).inGo("IRFFT2").noting(evenLength),
	method("complexMul", "multiplies complex numbers held as [..., 2], with broadcasting", arg("y", tensor)),
	method("conj", "negates the imaginary parts of complex numbers held as [..., 2]"),
}

var (
	signalAxis   = option("axis", integer).or("-1")
	signalAxes   = option("axes", allAxes)
	signalLength = option("length", optionalCount)
)

const evenLength = "Without a length, n terms give 2 (n - 1) numbers."
