//! The client, against Python's `http.server`, our own server and scripted responses.

use super::*;
use std::net::TcpListener;

static CLIENT: LazyLock<PathBuf> =
    LazyLock::new(|| build("client", "tests/tests/http", "client.llrl", &[]));

/// The lines that `client.llrl` prints for requests that are each a method, a path and a body.
fn fetch(options: &[&str], address: &str, requests: &[[&str; 3]]) -> Vec<String> {
    let mut command = Command::new(&*CLIENT);
    command.args(options);
    for [method, path, body] in requests {
        command.args([method, &*format!("http://{address}{path}"), body]);
    }
    let run = Run::of(&mut command);
    let lines = run.succeeds().lines();
    lines.map(|it| it.replace(address, "HOST")).collect()
}

/// Serves the working folder. `HTTPServer` would look up the machine's name.
const PYTHON_SERVER: &str = r#"
import http.server, socketserver, sys
class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = sys.argv[1]
    error_message_format = "%(message)s"
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(body.upper())
        self.close_connection = True
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
print("listening on %s:%d" % server.server_address, flush=True)
server.serve_forever()
"#;

#[test]
fn it_talks_to_python() {
    let large = "0123456789".repeat(50_000);
    let scratch = Scratch::with(&[("é 1.txt", "small"), ("large", &large), ("folder/a", "")]);
    for version in ["HTTP/1.0", "HTTP/1.1"] {
        let server = Server::of(
            scratch
                .command("python3")
                .args(["-c", PYTHON_SERVER, version]),
        );
        let requests = [
            ["GET", "/é 1.txt?a#b", ""],
            ["HEAD", "/large", ""],
            ["GET", "/folder", ""],
            ["GET", "/absent", ""],
            ["POST", "", "shout"],
            ["GET", "/large", ""],
        ];
        let lines = fetch(&[], &server.address, &requests);
        assert_eq!(
            lines[..5],
            [
                "200 small",
                "200 ",
                "301 ",
                "404 File not found",
                "201 SHOUT"
            ]
        );
        assert!(lines[5] == format!("200 {large}"));
    }
}

#[test]
fn it_keeps_its_connection_to_our_server() {
    let server = Server::start(&[]);
    let requests = [
        ["GET", "/peer", ""],
        ["GET", "/stream", ""],
        ["PUT", "/echo", "é"],
        ["GET", "/peer", ""],
    ];
    let lines = fetch(&[], &server.address, &requests);
    assert_eq!(lines[1..], ["200 onetwo", "200 é", &lines[0]]);
}

/// The address of a server that answers each request of each connection from a script, and then
/// closes the connection.
fn scripted(connections: Vec<Vec<String>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for responses in connections {
            let mut peer = Peer::of(listener.accept().unwrap().0);
            for response in responses {
                peer.head();
                _ = peer.0.get_mut().write_all(response.as_bytes());
            }
        }
    });
    address
}

#[test]
fn it_reads_odd_responses_and_refuses_bad_ones() {
    let with = |rest: &str| format!("HTTP/1.1 200 OK\r\n{rest}");
    let cases = [
        (
            "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.0 200\r\n\r\nto the end".into(),
            "200 to the end",
        ),
        (
            with("X: a\r\n\tb\r\nContent-Length: 2\r\n\r\nabcd"),
            "200 ab",
        ),
        (
            "HTTP/1.1 304 Not Modified\r\nConnection: close\r\nContent-Length: 9\r\n\r\n".into(),
            "304 ",
        ),
        (with("Content-Length: 3\r\n\r\nab"), "unexpected-eof"),
        (
            with("Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n"),
            "unexpected-eof",
        ),
        (
            with("Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"),
            "there is both",
        ),
        (with("Content-Length: 11\r\n\r\n"), "longer than 10 bytes"),
        (with("\r\n0123456789a"), "longer than 10 bytes"),
        (
            "HTTP/1.1 100 Continue\r\n\r\n".repeat(20_000),
            "longer than 262144 bytes",
        ),
        ("HTTP/1.1 20 OK\r\n\r\n".into(), "no status"),
        (
            "SSH-2.0-x\r\n\r\n".into(),
            "invalid-data GET \"http://HOST/\": in the response, the first line",
        ),
    ];
    let address = scripted(cases.iter().map(|it| vec![it.0.clone()]).collect());
    let lines = fetch(
        &["--limit", "10"],
        &address,
        &vec![["GET", "/", ""]; cases.len()],
    );
    assert_eq!(lines.len(), cases.len());
    for (line, (_, says)) in lines.iter().zip(cases) {
        assert!(line.contains(says), "{line}");
    }
}

#[test]
fn only_an_idempotent_request_is_repeated_when_a_kept_connection_closes() {
    let answer_then_close = vec!["HTTP/1.1 204\r\n\r\n".to_owned(), String::new()];
    let address = scripted(vec![answer_then_close; 3]);
    let lines = fetch(
        &[],
        &address,
        &[["GET", "/", ""], ["GET", "/", ""], ["POST", "/", ""]],
    );
    assert_eq!(lines[..2], ["204 ", "204 "]);
    assert!(
        lines[2].starts_with("io-error:unexpected-eof POST"),
        "{}",
        lines[2]
    );
}

#[test]
fn it_gives_up_on_a_silent_server() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let lines = fetch(&["--timeout", "100"], &address, &[["GET", "/", ""]]);
    assert!(
        lines[0].starts_with("io-error:timed-out GET"),
        "{}",
        lines[0]
    );
}
