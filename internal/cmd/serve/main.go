//go:build !js

// Command serve serves the demo on localhost, from the repository root.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	address := "localhost:8080"
	if len(os.Args) > 1 {
		address = "localhost:" + os.Args[1]
	}
	http.Handle("/", http.FileServer(http.Dir("web")))
	http.Handle("/dist/", http.FileServer(http.Dir(".")))
	log.Printf("Serving the demo at http://%s/", address)
	log.Fatal(http.ListenAndServe(address, nil))
}
