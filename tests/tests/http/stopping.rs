//! The graceful stop.

use super::*;

#[test]
fn a_signal_closes_idle_connections_and_lets_a_request_finish() {
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let mut server = Server::start(&[]);
        let mut idle = server.send(get("/"));
        let mut busy = server.send(put("/echo", "Expect: 100-continue\r\nContent-Length: 2"));
        idle.response();
        busy.head();
        server.signal(signal);
        assert_eq!(idle.rest(), "");
        busy.send("ab");
        assert!(busy.head().contains("Connection: close"));
        assert_eq!(busy.rest(), "ab");
        drop(busy);
        assert_eq!(server.wait(), (Some(0), String::new()));
    }
}

#[test]
fn a_handler_can_stop_its_server() {
    let mut server = Server::start(&[]);
    assert_eq!(server.curl(&["/stop"]).succeeds(), "bye");
    assert_eq!(server.wait(), (Some(0), String::new()));
}

#[test]
fn a_stop_gives_up_on_a_handler_that_never_ends() {
    let mut server = Server::start(&["--short", "stop"]);
    let mut peer = server.send(get("/block"));
    assert_eq!(server.next_line(), "blocked");
    server.stop();
    assert_eq!(peer.rest(), "");
}
