//! What the server answers to curl, and to requests that are unusual or malformed.

use super::*;
use std::net::Shutdown;

const CHUNKED: &str = "Transfer-Encoding: chunked";

#[test]
fn curl_keeps_its_connection_and_reads_each_kind_of_body() {
    let server = Server::start(&[]);
    let paths = [
        "/",
        "/json?text=a+%22%C3%A9",
        "/stream",
        "/empty",
        "/no%20such",
    ];
    let words = [
        &["--write-out", " %{http_code} %{num_connects}\n"],
        &paths[..],
    ]
    .concat();
    assert_eq!(
        server.curl(&words).succeeds(),
        "hello 200 1\n\"a \\\"é\" 200 0\nonetwo 200 0\n 204 0\n/no such 404 0\n"
    );
    assert!(server.curl(&["/large"]).succeeds() == "0123456789".repeat(800_000));
    assert_eq!(server.curl(&["--http1.0", "/stream"]).succeeds(), "onetwo");
    assert!(server.curl(&["/peer"]).succeeds().starts_with("127.0.0.1:"));
    let head = server.curl(&["--head", "/"]);
    let date = head.succeeds().lines().find(|it| it.starts_with("Date: "));
    assert!(date.unwrap().ends_with(" GMT"));
    assert_eq!(server.stop(), "");
}

#[test]
fn curl_uploads_with_a_length_and_in_chunks() {
    let server = Server::start(&[]);
    let body: String = (0..400_000).map(|number| format!("{number},")).collect();
    let scratch = Scratch::with(&[("body", &body)]);
    let file = format!("@{}", scratch.path("body").display());
    for header in ["Expect:", "Expect: 100-continue", CHUNKED] {
        let run = server.curl(&["--header", header, "--data-binary", &file, "/echo"]);
        assert!(run.succeeds() == body, "{header}");
    }
}

#[test]
fn it_serves_ipv6() {
    if std::net::TcpListener::bind("[::1]:0").is_ok() {
        let server = Server::start(&["--address", "[::1]:0"]);
        assert!(server.curl(&["/peer"]).succeeds().starts_with("[::1]:"));
    }
}

#[test]
fn pipelined_requests_are_answered_in_order_also_behind_unsent_output() {
    let server = Server::start(&[]);
    let numbered: String = (0..2000).map(|it| get(&format!("/{it}"))).collect();
    let mut peer =
        server.send(get("/large") + &put("/echo", "Content-Length: 2") + "ab" + &numbered);
    peer.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(peer.response().1.len(), 8_000_000);
    assert_eq!(peer.response(), ok("ab"));
    for number in 0..2000 {
        assert_eq!(peer.response(), (404, format!("/{number}")));
    }
    assert_eq!(peer.rest(), "");
}

#[test]
fn each_response_has_the_framing_that_its_request_allows() {
    const PLAIN: &str = "Content-Type: text/plain";
    let text = format!("HTTP/1.1 200 OK\r\n{PLAIN}; charset=utf-8\r\nContent-Length: 5\r\n");
    let stream = format!("HTTP/1.1 200 OK\r\n{PLAIN}\r\n");
    let (close, chunks) = (
        "Connection: close\r\n\r\n",
        "3\r\none\r\n3\r\ntwo\r\n0\r\n\r\n",
    );
    let server = Server::start(&[]);
    for (request, expected) in [
        ("HEAD / HTTP/1.1", format!("{text}\r\n")),
        (
            "HEAD /stream HTTP/1.1",
            format!("{stream}{CHUNKED}\r\n\r\n"),
        ),
        (
            "GET /stream HTTP/1.1",
            format!("{stream}{CHUNKED}\r\n\r\n{chunks}"),
        ),
        (
            "GET /empty HTTP/1.1",
            format!("HTTP/1.1 204 No Content\r\n{PLAIN}; charset=utf-8\r\n\r\n"),
        ),
        (
            "GET /reset HTTP/1.1",
            format!(
                "HTTP/1.1 205 Reset Content\r\n{PLAIN}; charset=utf-8\r\nContent-Length: 0\r\n\r\n"
            ),
        ),
        ("GET / HTTP/1.0", format!("{text}{close}hello")),
        (
            "GET / HTTP/1.0\r\nConnection: Keep-Alive",
            format!("{text}Connection: keep-alive\r\n\r\nhello"),
        ),
        (
            "GET /stream HTTP/1.0\r\nConnection: keep-alive",
            format!("{stream}{close}onetwo"),
        ),
        (
            "GET / HTTP/1.1\r\nConnection: x, Close",
            format!("{text}{close}hello"),
        ),
    ] {
        let last = "GET /last HTTP/1.0\r\n\r\n";
        let mut peer = server.send(format!("{request}\r\nHost: h\r\n\r\n{last}"));
        let all = peer.head() + &peer.rest();
        assert_eq!(all.split("HTTP/1.1 404").next().unwrap(), expected);
        assert_eq!(
            all.ends_with("/last"),
            !expected.contains(close),
            "{request}"
        );
    }
}

#[test]
fn a_handler_cannot_misstate_the_length_and_can_close() {
    let server = Server::start(&[]);
    let mut peer = server.send(get("/set?name=content-length&value=1"));
    assert_eq!(peer.response(), ok("set"));
    peer.send(get("/set?name=Connection&value=close"));
    assert_eq!((peer.response(), peer.rest()), (ok("set"), String::new()));
}

#[test]
fn each_of_several_connection_headers_counts() {
    let server = Server::start(&[]);
    let many = "Connection: other\r\n".repeat(1500) + "Connection: close";
    for request in [put("/", &many), get("/close-last")] {
        assert!(server.send(request).head().contains("Connection: close"));
    }
}

#[test]
fn a_whole_url_gives_the_host() {
    let server = Server::start(&[]);
    let mut peer = server.send(get("http://localhost:1/header?name=host"));
    assert_eq!(peer.response(), ok("localhost:1"));
}

#[test]
fn continue_is_sent_only_for_a_body_that_will_be_taken() {
    let server = Server::start(&[]);
    let mut peer = server.send(put("/echo", "Expect: 100-continue\r\nContent-Length: 2"));
    assert_eq!(peer.head(), "HTTP/1.1 100 Continue\r\n\r\n");
    peer.send("ab");
    assert_eq!(peer.response(), ok("ab"));
    peer.send(put(
        "/echo",
        "Expect: 100-continue\r\nContent-Length: 9000000",
    ));
    assert_eq!(peer.response().0, 413);
}

#[test]
fn a_malformed_request_is_refused_and_nothing_behind_it_is_served() {
    let with = |headers: &str| put("/echo", headers);
    let chunks = |body: &str| with(CHUNKED) + body;
    let line = |line: &str| format!("{line}\r\nHost: h\r\n\r\n");
    let long = "x".repeat(40_000);
    let server = Server::start(&[]);
    for (request, status, says) in [
        (line("GET /"), 400, "first line"),
        (line("GET  / HTTP/1.1"), 400, "version"),
        (line("G(T / HTTP/1.1"), 400, "first line"),
        (line("GET / http/1.1"), 400, "version"),
        (line("GET / HTTP/2.0"), 505, "HTTP/1"),
        (line("CONNECT h:1 HTTP/1.1"), 501, "tunnel"),
        ("GET / HTTP/1.1\nHost: h\n\n".into(), 400, "without CR"),
        ("GET / HTTP/1.1\r\n\r\n".into(), 400, "no Host"),
        (get("a"), 400, "neither"),
        (get("/\x7f"), 400, "character"),
        (get("/%zz"), 400, "percent"),
        (get("/%ff"), 400, "UTF-8"),
        (get("/%00"), 400, "NUL"),
        (get("/a/%2e%2e%2fb"), 400, "segment .."),
        (get(&format!("/{long}")), 414, "32768 bytes"),
        ("\r\n".repeat(20_000), 431, "32768 bytes"),
        (with(&format!("X: {long}")), 431, "32768 bytes"),
        (with("Host: other"), 400, "two Host"),
        (with("X : y"), 400, "name and a colon"),
        (with("X: y\r\n z"), 400, "name and a colon"),
        (with("X: y\rz"), 400, "control character"),
        (with("X: y\0"), 400, "control character"),
        (with("Expect: more"), 417, "100-continue"),
        (
            with("Content-Length: 1\r\nContent-Length: 1"),
            400,
            "two Content",
        ),
        (with("Content-Length: 1, 2"), 400, "not a number"),
        (with("Content-Length: +1"), 400, "not a number"),
        (with("Content-Length:"), 400, "not a number"),
        (with("Content-Length: 8388609"), 413, "8388608 bytes"),
        (with("Content-Length: 18446744073709551617"), 413, "longer"),
        (
            with(&format!("Content-Length: 5\r\n{CHUNKED}")),
            400,
            "both",
        ),
        (with(&format!("{CHUNKED}\r\n{CHUNKED}")), 400, "one chunked"),
        (with("Transfer-Encoding: chunked, gzip"), 400, "one chunked"),
        (with("Transfer-Encoding:"), 400, "one chunked"),
        (with("Transfer-Encoding: gzip, chunked"), 501, "only"),
        (
            format!("PUT / HTTP/1.0\r\n{CHUNKED}\r\n\r\n"),
            400,
            "HTTP/1.0",
        ),
        (chunks("0x1\r\n"), 400, "size of a chunk"),
        (chunks(" 1\r\n"), 400, "size of a chunk"),
        (chunks("1;a\nb\r\n"), 400, "without CR"),
        (chunks("1\r\nab\r\n"), 400, "longer than its size"),
        (chunks("1\r\na\r\n10000000000000000\r\n"), 413, "longer"),
        (
            chunks(&format!("1;{}\r\na\r\n", &long[..999]).repeat(40)),
            431,
            "32768",
        ),
        (chunks("0\r\nbad\r\n\r\n"), 400, "name and a colon"),
    ] {
        let mut peer = server.send(request.clone() + &get("/"));
        let (found, body) = peer.response();
        assert!(
            found == status && body.contains(says),
            "{request:.99?}: {body}"
        );
        assert_eq!(peer.rest(), "", "{request:.99?}");
    }
    assert!(server.send(b"\x16\x03\x01").response().1.contains("no TLS"));
    let mut cut_short = server.send(with("Content-Length: 2") + "a");
    cut_short.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert!(cut_short.response().1.contains("ended early"));
    assert_eq!(server.stop(), "");
}

#[test]
fn a_fault_of_the_handler_is_a_500_whose_cause_only_the_log_has() {
    let server = Server::start(&[]);
    let mut peer = server.connect();
    let faults = [
        ("/panic", "a secret"),
        ("/overflow", "stack overflow"),
        ("/interim", "the status 100"),
        (
            "/set?name=X&value=a%0D%0AY:b",
            "the header X has a line break",
        ),
        ("/set?name=X%0A&value=a", "cannot be the name of a header"),
    ];
    for (path, _) in faults {
        peer.send(get(path));
        let says = "Internal Server Error: the request could not be handled\n";
        assert_eq!(peer.response(), (500, says.to_owned()));
    }
    peer.send(get("/broken-stream"));
    peer.head();
    assert_eq!(peer.rest(), "3\r\none\r\n");
    drop(peer);
    let log = server.stop();
    assert_eq!(log.lines().count(), faults.len() + 1, "{log}");
    for (line, (path, cause)) in log.lines().zip(faults) {
        assert!(line.contains(path) && line.contains(cause), "{line}");
    }
}

#[test]
fn a_stream_without_chunks_that_panics_does_not_look_complete() {
    let server = Server::start(&[]);
    let mut peer = server.send("GET /broken-stream HTTP/1.0\r\n\r\n");
    let error = peer.0.read_to_end(&mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    assert!(server.stop().contains("no more"));
}

#[test]
fn it_serves_with_a_collection_at_every_allocation() {
    let optimised = build("server-O", "tests/tests/http", "server.llrl", &["-O"]);
    for program in [&*SERVER, &optimised] {
        let server = Server::of(Command::new(program).arg("--stress"));
        std::thread::scope(|scope| {
            for name in ["a", "b", "c"] {
                let mut peer = server.connect();
                scope.spawn(move || {
                    peer.send(put("/echo", &format!("Expect: 100-continue\r\n{CHUNKED}")));
                    peer.head();
                    peer.send(format!("1\r\n{name}\r\n0\r\n\r\n{}", get("/panic")));
                    assert_eq!((peer.response(), peer.response().0), (ok(name), 500));
                });
            }
        });
        server.stop();
    }
}
