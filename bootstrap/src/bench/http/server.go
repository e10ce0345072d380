// Answers each request with JSON that it makes from a struct, as server.llrl does.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
)

type greeting struct {
	Message string `json:"message"`
}

func greet(response http.ResponseWriter, _ *http.Request) {
	body, err := json.Marshal(greeting{"Hello, World!"})
	if err != nil {
		log.Fatal(err)
	}
	response.Header().Set("Content-Type", "application/json")
	response.Write(body)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(greet)))
}
